import { expectSuites } from '../../../results/repository/expected.js'
import { suiteKey } from '../../../run/manifest.js'
import { errorCode } from '../../../system/errors.js'
import type { Entry } from '../eval-project.js'
import { problemOf } from '../module/refusal.js'

/** Notes what each eval file is to store, so that no report takes an older run for one that broke or never began. */
export function noteExpectedSuites(entries: Entry[], runId: string | undefined): void {
  const byFile = new Map<string, Entry[]>()
  for (const entry of entries) {
    const key = `${entry.evals.project.name}\0${entry.module.suite.file}`
    byFile.set(key, [...(byFile.get(key) ?? []), entry])
  }
  for (const cells of byFile.values()) {
    const {
      evals,
      module: { suite },
    } = cells[0] as Entry
    const { eval_file, project } = suiteKey(suite, evals.project.name)
    try {
      expectSuites(evals.output(suite.file), {
        root: suite.projectRoot,
        eval_file,
        project,
        run_id: runId,
        since: evals.options.resume ? undefined : new Date().toISOString(),
        suites: cells.map(({ module }) => suiteKey(module.suite, project)),
        refused: cells.map(({ module }) => problemOf(module)).find(Boolean)?.message,
      })
    } catch (error) {
      // An output folder that cannot be written is reported by the suite's own cases.
      if (!errorCode(error)) throw error
    }
  }
}
