// The end of a run: its decision, which becomes the exit code, the reports over all suites, and the last screen.
import { join } from 'node:path'
import type { TestModule, TestRunEndReason, Vitest } from 'vitest/node'
import { formatsIn, writeReports, writeRepositoryReports } from '../../../report/formats.js'
import { matrixText } from '../../../report/matrix.js'
import { rankingText } from '../../../report/ranking.js'
import { decideRun, decideTogether, isGated, withFaults } from '../../../results/decision.js'
import { missingBeside } from '../../../results/repository/expected.js'
import { repositoryOf } from '../../../results/repository/repository.js'
import { rowsById } from '../../../results/samples.js'
import { FORMAT_VERSION } from '../../../results/store/attempt-record.js'
import type { Decision } from '../../../results/store/schema/result.js'
import { outputLocation } from '../../../run/plan.js'
import { messageOf } from '../../../system/errors.js'
import { writeJsonFile } from '../../../system/write-file.js'
import { isOurError } from '../../test-error.js'
import { closingLines, type FinishedSuite } from '../reporting/closing.js'

export interface RunEnd {
  tested: readonly TestModule[]
  reason: TestRunEndReason
  /** An unhandled error, or an exit code that was set before Vitest counted the failed tests. */
  failedOtherwise: boolean
}

export interface Conclusion {
  /** What to print last. */
  lines: string[]
  /** It is there when a gate has a say, so that the failed tests alone do not tell it. */
  gate?: Decision
}

/** What failed in a suite's tests and is no stored verdict, such as a hook. No gate excuses it. */
function faultsIn({ modules, run }: FinishedSuite): string[] {
  const stored = rowsById(run?.results.outcomes ?? [])
  const ofGroups = modules
    .flatMap((module) => [module, ...module.children.allSuites()])
    .flatMap((group) => group.errors())
  const ofTests = modules
    .flatMap((module) => [...module.children.allTests('failed')])
    .flatMap((test) => {
      const verdict = test.meta().evalcase
      const isStored = verdict?.evidence !== undefined && stored.get(verdict.id)?.status === verdict.status
      return (test.result().errors ?? []).filter(
        (error) => !(isOurError(error) && (isStored || verdict?.earlier)),
      )
    })
  // The message is left to Vitest, since it is not masked and a decision is stored.
  return ofGroups.length + ofTests.length > 0
    ? ['a test failed for another cause than its stored verdict']
    : []
}

/**
 * A suite is stored when it ends, before the whole run is known. Where that changes its decision, this stores the
 * new one. Faults that no suite shows go to all of them, so that no later report takes the run for a pass.
 */
async function settleSuites(suites: FinishedSuite[], faults: string[]): Promise<void> {
  const decisions = decideTogether(suites)
  const shared = suites.every(({ problem }, at) => decisions[at]?.passed && problem === undefined)
    ? faults
    : []
  for (const [index, together] of decisions.entries()) {
    const suite = suites[index] as FinishedSuite
    if (!suite.run || !together) continue
    const { folder, results } = suite.run
    const decision = together.passed ? withFaults(together, [...faultsIn(suite), ...shared]) : together
    if (JSON.stringify(decision) === JSON.stringify(results.decision)) continue
    results.decision = decision
    if (!results.storeDecision) continue
    results.storeDecision(decision)
    await writeReports(folder, formatsIn(folder), results)
  }
}

/** The suites of each output folder, with those that were to run and never began. */
function byOutputFolder(suites: FinishedSuite[], runId: string | undefined) {
  const folderOf = ({ evals }: FinishedSuite): string => outputLocation(evals.catalog.request).folder
  return [...new Set(suites.map(folderOf))].map((folder) => {
    const finished = suites.filter((suite) => folderOf(suite) === folder)
    const formats = [...new Set(finished.flatMap(({ evals }) => evals.options.format ?? []))]
    return {
      folder,
      formats,
      entries: [...finished, ...(runId ? missingBeside(folder, finished, runId) : [])],
    }
  })
}

/** Sets the exit code. `problems` fail the run, and `runId` is that of the suites that it stored. */
export async function conclude(
  vitest: Vitest,
  suites: FinishedSuite[],
  { problems, runId }: { problems: string[]; runId?: string },
  { tested, reason, failedOtherwise }: RunEnd,
): Promise<Conclusion> {
  const ours = new Set(suites.flatMap(({ modules }) => modules))
  const others = tested.filter((module) => !ours.has(module))
  const faults = [...problems]
  if (failedOtherwise && others.length === 0) faults.push('Vitest reported an error outside the cases')
  if (suites.length === 0 && faults.length === 0) return { lines: [] }

  const folders = byOutputFolder(suites, reason === 'passed' && faults.length === 0 ? undefined : runId)
  const entries = folders.flatMap((each) => each.entries)
  const reports: string[] = []
  let decision: Decision | undefined
  try {
    // A suite that is missing already fails every later report.
    await settleSuites(suites, entries.length > suites.length ? [] : faults)
    decision = withFaults(decideRun(entries), faults)
    for (const { folder, formats, entries } of folders.filter((each) => each.entries.length > 1)) {
      writeJsonFile(join(folder, 'decision.json'), {
        format_version: FORMAT_VERSION,
        run_id: runId,
        ...decision,
      })
      if (formats.length > 0)
        reports.push(...(await writeRepositoryReports(repositoryOf(entries, decision), formats, folder)))
    }
  } catch (error) {
    decision = withFaults(decision ?? decideRun(entries), [
      `the run's reports cannot be written: ${messageOf(error)}`,
    ])
  }

  const othersFailed = failedOtherwise || others.some((module) => !module.ok())
  if (!decision.passed) process.exitCode = 1
  else if (reason === 'failed' && !othersFailed && !vitest.config.watch) process.exitCode = 0
  const matrices = repositoryOf(suites, decision).matrices.map(matrixText)
  const hasGate = suites.some(({ run }) => run && isGated(run.results.decision))
  return {
    lines: closingLines(vitest, suites, {
      decision,
      othersFailed,
      reports,
      tables: [...matrices, ...rankingText(suites)],
    }),
    gate: hasGate ? decision : undefined,
  }
}
