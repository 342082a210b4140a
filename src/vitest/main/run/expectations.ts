// Notes what each eval file is to store, so that no report takes an older run for one that broke or never began.
import { expectSuites, noteDeleted } from '../../../results/repository/expected.js'
import type { OutputLocation, SuiteKey } from '../../../results/store/run-folder.js'
import { suiteKey } from '../../../run/manifest.js'
import { groupBy } from '../../../system/collections.js'
import { errorCode } from '../../../system/errors.js'
import type { Entry, EvalProject } from '../eval-project.js'
import { problemOf } from '../module/refusal.js'

export interface AwaitedSuite {
  evals: EvalProject
  output: OutputLocation
  key: SuiteKey
  refused?: string
}

export function noteAwaited(suites: AwaitedSuite[], runId: string | undefined): void {
  const byFile = groupBy(suites, ({ key }) => `${key.project}\0${key.eval_file}`)
  const swept = new Set<EvalProject>()
  for (const cells of byFile.values()) {
    const { evals, output, key } = cells[0] as AwaitedSuite
    const root = evals.catalog.request.projectRoot
    try {
      if (!swept.has(evals)) noteDeleted(output, root)
      swept.add(evals)
      expectSuites(output, {
        root,
        eval_file: key.eval_file,
        project: key.project,
        run_id: runId,
        since: evals.options.resume ? undefined : new Date().toISOString(),
        suites: cells.map((cell) => cell.key),
        refused: cells.map(({ refused }) => refused).find(Boolean),
      })
    } catch (error) {
      // An output folder that cannot be written is reported by the suite's own cases.
      if (!errorCode(error)) throw error
    }
  }
}

export function noteExpectedSuites(entries: Entry[], runId: string | undefined): void {
  const suites = entries.map(({ evals, module }) => ({
    evals,
    output: evals.output(module.suite.file),
    key: suiteKey(module.suite, evals.project.name),
    refused: problemOf(module)?.message,
  }))
  noteAwaited(suites, runId)
}
