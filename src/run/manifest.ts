// What a run sets out to do.
import { modelLabel } from '../engine/custom/variables.js'
import { FORMAT_VERSION } from '../results/attempt-record.js'
import { type Manifest, type PlannedCase, RUN_FILES, type SuiteKey } from '../results/run-folder.js'
import type { BrokenCase, Case } from '../suite/case/types.js'
import { isBroken, type Suite, type SuiteIdentity } from '../suite/types.js'
import { NameClaims } from '../system/names.js'
import { relativePath } from '../system/place.js'
import type { RunPlan } from './context.js'
import type { Redactor } from './redact.js'

export function isRunnable(evalCase: Case | BrokenCase): evalCase is Case {
  return !isBroken(evalCase) && !evalCase.skip
}

export function countAttempts({ variants }: Suite, evalCase: Case | BrokenCase): number {
  return isRunnable(evalCase) ? variants.length * evalCase.trials : 0
}

export function suiteKey({ name, file, projectRoot }: SuiteIdentity, project: string): SuiteKey {
  return { skill_name: name, eval_file: relativePath(projectRoot, file), project }
}

export function planRun(
  { suite, project }: RunPlan,
  redactor: Redactor,
  selected: ReadonlySet<string>,
): Manifest {
  // Every case claims its folder, so that a case has the same one whichever others are selected.
  const folders = new NameClaims(RUN_FILES)
  const cases = suite.cases.map(
    (evalCase): PlannedCase => ({
      id: evalCase.id,
      folder: folders.claim(evalCase.id),
      ...(isRunnable(evalCase)
        ? { variants: suite.variants, trials: evalCase.trials, min_pass_rate: evalCase.minPassRate }
        : { variants: ['with_skill'], trials: 1, min_pass_rate: 1 }),
    }),
  )
  return {
    format_version: FORMAT_VERSION,
    ...suiteKey(suite, project),
    engine_name: suite.engine.name,
    model_name: redactor.text(modelLabel(suite.engine.connection)),
    start_time: new Date().toISOString(),
    suite_cases: cases.length,
    formats: suite.formats,
    warnings: suite.warnings.map((warning) => redactor.problem(warning)),
    cases: cases.filter(({ id }) => selected.has(id)),
  }
}
