import { type Assertion, assertion, findFailures, skippedAssertion } from '../checks/assertion.js'
import type { Check } from '../checks/matcher.js'
import { ruleText } from '../checks/needs.js'
import { RULES, type RuleName } from '../checks/tables.js'
import type { RuleJudge } from '../suite/grading/types.js'
import { subjectOf } from './subject.js'
import type { JudgeKind } from './types.js'

function textOf(rule: Check<RuleName>, forbidden: boolean): string {
  return `${forbidden ? 'failure: ' : ''}${ruleText(rule)}`
}

export const ruleJudge: JudgeKind<RuleJudge> = {
  assertionTexts: ({ failure, success }) => [
    ...failure.map((rule) => textOf(rule, true)),
    ...success.map((rule) => textOf(rule, false)),
  ],

  async run({ failure, success }, grading) {
    const evaluate = async (rule: Check<RuleName>, forbidden: boolean): Promise<Assertion> => {
      const failures = await findFailures(RULES[rule.name], rule, subjectOf(grading, rule, forbidden))
      return assertion(
        textOf(rule, forbidden),
        failures,
        forbidden ? 'the rule did not fire' : 'the rule holds',
      )
    }
    const assertions: Assertion[] = []
    for (const rule of failure) assertions.push(await evaluate(rule, true))
    const fired = assertions.some(({ passed }) => !passed)
    for (const rule of success)
      assertions.push(
        fired ? skippedAssertion(textOf(rule, false), 'a failure rule fired') : await evaluate(rule, false),
      )
    return { passed: assertions.every(({ passed }) => passed), assertions }
  },
}
