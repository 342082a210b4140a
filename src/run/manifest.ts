// What a run sets out to do.

import { modelLabel } from '../agent/transports/templates.js'
import { OWN, type Variant } from '../model/arm.js'
import { FORMAT_VERSION } from '../results/store/attempt-record.js'
import { type Manifest, type PlannedCase, RUN_FILES, type SuiteKey } from '../results/store/run-folder.js'
import type { BrokenCase, Case } from '../suite/case/types.js'
import { whyNoPast } from '../suite/engine/custom/abilities.js'
import { expectedLabel, scorersOf } from '../suite/grading/measured.js'
import { isBroken, type Suite, type SuiteIdentity, variantsOf } from '../suite/types.js'
import { sum } from '../system/collections.js'
import { NameClaims } from '../system/names.js'
import { relativePath } from '../system/place.js'
import { count, withCommas } from '../system/text.js'
import { MOST_TEST_TRIALS, SCREENING_TRIALS } from './auto-trials.js'
import type { RunPlan } from './plan.js'
import type { Redactor } from './redact.js'

/** What a run's manifest says of its baseline. */
export type BaselineMarks = Pick<Manifest, 'against' | 'at_ref' | 'no_baseline' | 'blind_baseline'>

export function isRunnable(evalCase: Case | BrokenCase): evalCase is Case {
  return !isBroken(evalCase) && !evalCase.skip
}

/** The least and the most attempts of a case, without retries. They differ only under `--trials auto`. */
export function rangeOfAttempts(suite: Suite, evalCase: Case | BrokenCase): [least: number, most: number] {
  if (!isRunnable(evalCase)) return [0, 0]
  const arms = suite.against && whyNoPast(suite.engine) ? 1 : variantsOf(suite, evalCase).length
  if (evalCase.trials !== 'auto') return [arms * evalCase.trials, arms * evalCase.trials]
  const isTested = arms > 1 && evalCase.knownFailure === undefined
  return isTested ? [SCREENING_TRIALS, SCREENING_TRIALS + 2 * MOST_TEST_TRIALS] : [1, SCREENING_TRIALS]
}

/** Gives a text such as "12 attempts" or "40 to 360 attempts". */
export function describeAttempts(ranges: [least: number, most: number][]): string {
  const [least = 0, most = 0] = [0, 1].map((end) => sum(ranges.map((range) => Number(range[end]))))
  return `${least < most ? `${withCommas(least)} to ` : ''}${count(most, 'attempt')}`
}

function planTrials(
  suite: Suite,
  evalCase: Case,
  marks: BaselineMarks,
): Pick<PlannedCase, 'variants' | 'trials' | 'screening'> {
  const variants: Variant[] = marks.no_baseline ? [OWN] : variantsOf(suite, evalCase)
  if (evalCase.trials !== 'auto') return { variants, trials: evalCase.trials }
  return { variants, trials: SCREENING_TRIALS + MOST_TEST_TRIALS, screening: 0 }
}

/** What the decision and the figures read of a case. A resumed run takes today's. */
export function decidingMarks(evalCase: Case, redactor: Redactor): Partial<PlannedCase> {
  return {
    known_failure: redactor.text(evalCase.knownFailure),
    required: evalCase.required || undefined,
    expected_label: redactor.text(expectedLabel(evalCase)),
    scorers: scorersOf(evalCase),
  }
}

export function suiteKey({ name, file, projectRoot, label }: SuiteIdentity, project: string): SuiteKey {
  return { skill_name: name, eval_file: relativePath(projectRoot, file), project, label }
}

export function planRun(
  { suite, project, options, awaitsMerge }: RunPlan,
  redactor: Redactor,
  selected: ReadonlySet<string>,
  runId: string,
  marks: BaselineMarks = {},
): Manifest {
  // Every case claims its folder, so that a case has the same one whichever others are selected.
  const folders = new NameClaims(RUN_FILES)
  const cases = suite.cases.map(
    (evalCase): PlannedCase => ({
      id: evalCase.id,
      folder: folders.claim(evalCase.id),
      tags: evalCase.tags.length > 0 ? evalCase.tags : undefined,
      ...(isRunnable(evalCase)
        ? {
            ...planTrials(suite, evalCase, marks),
            min_pass_rate: evalCase.minPassRate,
            ...decidingMarks(evalCase, redactor),
            trigger: evalCase.trigger,
          }
        : { variants: [OWN], trials: 1, min_pass_rate: 1, broken: isBroken(evalCase) || undefined }),
    }),
  )
  return {
    format_version: FORMAT_VERSION,
    ...suiteKey(suite, project),
    labels: suite.labels,
    run_id: runId,
    ...marks,
    gate: suite.gate && { min_pass_rate: suite.gate.minPassRate, limits: suite.gate.limits },
    fail_on_decline: options.failOnDecline || undefined,
    awaits_merge: awaitsMerge || undefined,
    engine_name: suite.engine.name,
    model_name: redactor.text(modelLabel(suite.engine.connection)),
    start_time: new Date().toISOString(),
    suite_cases: cases.length,
    formats: suite.formats,
    warnings: suite.warnings.map((warning) => redactor.problem(warning)),
    cases: cases.filter(({ id }) => selected.has(id)),
    unselected:
      selected.size < cases.length ? cases.flatMap(({ id }) => (selected.has(id) ? [] : id)) : undefined,
  }
}
