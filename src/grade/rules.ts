// Runs matchers: those of `expect`, and those of a rule_based judge.
import {
  type Assertion,
  assertion,
  evaluate,
  type Failure,
  type Finding,
  skippedAssertion,
} from '../checks/assertion.js'
import type { LoadedCheck } from '../checks/matcher.js'
import { type CheckName, EXPECTATIONS, MATCHERS, type RuleName, ruleText } from '../checks/tables.js'
import type { RuleJudge } from '../suite/grading/types.js'
import { showFile } from './show-file.js'
import { subjectOf } from './subject.js'
import type { Grading, JudgeKind, Judgement, Step } from './types.js'

/** Each file is shown once, under the last failure that read it. */
function withFiles(grading: Grading, failures: Failure[]): Failure[] {
  return failures.map((failure) => {
    const { file, message } = failure
    const isLast = file !== undefined && failures.findLast((each) => each.file === file) === failure
    return isLast ? { ...failure, message: message + showFile(grading, file) } : failure
  })
}

/** Evaluates the checks in order, as one assertion. `forbidden` is true under `failure`. */
async function assertChecks(
  grading: Grading,
  text: string,
  checks: LoadedCheck<CheckName>[],
  forbidden = false,
): Promise<Assertion> {
  const run = async (): Promise<Judgement> => {
    const findings: Finding[] = []
    for (const check of checks) {
      const finding = await evaluate(MATCHERS[check.name], check, subjectOf(grading, check, forbidden))
      findings.push({ ...finding, failures: withFiles(grading, finding.failures) })
    }
    const result = assertion(text, findings)
    return { passed: result.passed, assertions: [result] }
  }
  const { assertions } = await (grading.consult?.(checks[0] as Step, run) ?? run())
  return assertions[0] as Assertion
}

/** One assertion for each kind that the case or its defaults use, then one for each of `rules`. */
export async function checkExpect(grading: Grading): Promise<Assertion[]> {
  const { expect } = grading.evalCase
  const groups = [
    ...Object.keys(EXPECTATIONS).map((kind) => ({
      text: `expect.${kind}`,
      checks: expect.filter(({ name, isRule }) => name === kind && !isRule),
    })),
    ...expect.flatMap((rule) =>
      rule.isRule ? { text: `expect.rules: ${ruleText(rule)}`, checks: [rule] } : [],
    ),
  ]
  const assertions: Assertion[] = []
  for (const { text, checks } of groups)
    if (checks.length > 0) assertions.push(await assertChecks(grading, text, checks))
  return assertions
}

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
