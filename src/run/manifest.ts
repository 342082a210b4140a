// What a run sets out to do.

import { modelLabel } from '../agent/custom/variables.js'
import { OWN } from '../model/arm.js'
import { FORMAT_VERSION } from '../results/store/attempt-record.js'
import { type Manifest, type PlannedCase, RUN_FILES, type SuiteKey } from '../results/store/run-folder.js'
import type { BrokenCase, Case } from '../suite/case/types.js'
import { isBroken, type Suite, type SuiteIdentity, variantsOf } from '../suite/types.js'
import { NameClaims } from '../system/names.js'
import { relativePath } from '../system/place.js'
import type { RunPlan } from './plan.js'
import type { Redactor } from './redact.js'

export function isRunnable(evalCase: Case | BrokenCase): evalCase is Case {
  return !isBroken(evalCase) && !evalCase.skip
}

export function countAttempts(suite: Suite, evalCase: Case | BrokenCase): number {
  return isRunnable(evalCase) ? variantsOf(suite, evalCase).length * evalCase.trials : 0
}

export function suiteKey({ name, file, projectRoot, label }: SuiteIdentity, project: string): SuiteKey {
  return { skill_name: name, eval_file: relativePath(projectRoot, file), project, label }
}

export function planRun(
  { suite, project, options, awaitsMerge }: RunPlan,
  redactor: Redactor,
  selected: ReadonlySet<string>,
  runId: string,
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
            variants: variantsOf(suite, evalCase),
            trials: evalCase.trials,
            min_pass_rate: evalCase.minPassRate,
            known_failure: redactor.text(evalCase.knownFailure),
            required: evalCase.required || undefined,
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
    against: suite.against?.value,
    gate: suite.gate && { min_pass_rate: suite.gate.minPassRate },
    fail_on_decline: options.failOnDecline || undefined,
    awaits_merge: awaitsMerge || undefined,
    engine_name: suite.engine.name,
    model_name: redactor.text(modelLabel(suite.engine.connection)),
    start_time: new Date().toISOString(),
    suite_cases: cases.length,
    formats: suite.formats,
    warnings: suite.warnings.map((warning) => redactor.problem(warning)),
    cases: cases.filter(({ id }) => selected.has(id)),
  }
}
