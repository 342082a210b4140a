import { type Assertion, skippedAssertion } from '../checks/assertion.js'
import type { LoadedCheck } from '../checks/matcher.js'
import { ruleText } from '../checks/needs.js'
import type { RuleName } from '../checks/tables.js'
import type { RuleJudge } from '../suite/grading/types.js'
import { assertChecks } from './checks.js'
import type { JudgeKind } from './types.js'

const failureText = (rule: LoadedCheck<RuleName>): string => `failure: ${ruleText(rule)}`

export const ruleJudge: JudgeKind<RuleJudge> = {
  assertionTexts: ({ failure, success }) => [...failure.map(failureText), ...success.map(ruleText)],

  async run({ failure, success }, grading) {
    const assertions: Assertion[] = []
    for (const rule of failure) assertions.push(await assertChecks(grading, failureText(rule), [rule], true))
    const fired = assertions.some(({ passed }) => !passed)
    for (const rule of success) {
      const text = ruleText(rule)
      assertions.push(
        fired ? skippedAssertion(text, 'a failure rule fired') : await assertChecks(grading, text, [rule]),
      )
    }
    return { passed: assertions.every(({ passed }) => passed), assertions }
  },
}
