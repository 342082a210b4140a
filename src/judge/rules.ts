import { type Assertion, assertion, findFailures, skippedAssertion } from '../checks/assertion.js'
import type { Check } from '../checks/matcher.js'
import { RULES, type RuleName } from '../checks/tables.js'
import type { RuleJudge } from '../suite/grading/types.js'
import type { JudgeKind } from './types.js'

function textOf({ name, args }: Check, forbidden: boolean): string {
  return `${forbidden ? 'failure: ' : ''}${name} ${JSON.stringify(args)}`
}

export const ruleJudge: JudgeKind<RuleJudge> = {
  assertionTexts: ({ failure, success }) => [
    ...failure.map((rule) => textOf(rule, true)),
    ...success.map((rule) => textOf(rule, false)),
  ],

  run({ failure, success }, { recording, attempt: { workspace } }) {
    const evaluate = (rule: Check<RuleName>, forbidden: boolean): Assertion => {
      const failures = findFailures(RULES[rule.name], rule, { recording, workspace, forbidden })
      return assertion(
        textOf(rule, forbidden),
        failures,
        forbidden ? 'the rule did not fire' : 'the rule holds',
      )
    }
    const ofFailure = failure.map((rule) => evaluate(rule, true))
    const fired = ofFailure.some(({ passed }) => !passed)
    const ofSuccess = success.map((rule) =>
      fired ? skippedAssertion(textOf(rule, false), 'a failure rule fired') : evaluate(rule, false),
    )
    const assertions = [...ofFailure, ...ofSuccess]
    return { passed: assertions.every(({ passed }) => passed), assertions }
  },
}
