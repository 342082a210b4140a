// Runs matchers: those of `expect`, and those of a rule_based judge.
import {
  AmbiguousCheck,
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

/** The assertions of one list of checks. One with two readings is an ERROR only when no other fails for certain. */
class Assertions {
  readonly #made: Assertion[] = []
  #doubt: AmbiguousCheck | undefined

  constructor(private readonly grading: Grading) {}

  get hasFailed(): boolean {
    return this.#made.some(({ passed, skipped }) => !passed && !skipped)
  }

  skip(text: string, because: string): void {
    this.#made.push(skippedAssertion(text, because))
  }

  async add(text: string, checks: LoadedCheck<CheckName>[], forbidden = false): Promise<void> {
    try {
      this.#made.push(await assertChecks(this.grading, text, checks, forbidden))
    } catch (error) {
      // The FAIL of a known failure is excused, and must not excuse the doubt with it.
      if (!(error instanceof AmbiguousCheck) || this.grading.evalCase.knownFailure) throw error
      this.#doubt ??= error
      this.skip(text, error.message)
    }
  }

  all(): Assertion[] {
    if (this.#doubt && !this.hasFailed) throw this.#doubt
    return this.#made
  }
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
  const assertions = new Assertions(grading)
  for (const { text, checks } of groups) if (checks.length > 0) await assertions.add(text, checks)
  return assertions.all()
}

const failureText = (rule: LoadedCheck<RuleName>): string => `failure: ${ruleText(rule)}`

export const ruleJudge: JudgeKind<RuleJudge> = {
  assertionTexts: ({ failure, success }) => [...failure.map(failureText), ...success.map(ruleText)],

  async run({ failure, success }, grading) {
    const assertions = new Assertions(grading)
    for (const rule of failure) await assertions.add(failureText(rule), [rule], true)
    const fired = assertions.hasFailed
    for (const rule of success) {
      if (fired) assertions.skip(ruleText(rule), 'a failure rule fired')
      else await assertions.add(ruleText(rule), [rule])
    }
    return { passed: !assertions.hasFailed, assertions: assertions.all() }
  },
}
