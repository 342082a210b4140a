// The fold at the end of a run: the reports over all suites, the exit code and the last screen.
import type { TestModule, TestRunEndReason, Vitest } from 'vitest/node'
import { writeRepositoryReports } from '../../../report/formats.js'
import { matrixText } from '../../../report/matrix.js'
import { missingBeside } from '../../../results/repository/expected.js'
import { repositoryOf } from '../../../results/repository/repository.js'
import { outputLocation } from '../../../run/request.js'
import { messageOf } from '../../../system/errors.js'
import { closingLines } from '../reporting/closing.js'
import { awaitsMerge } from '../reporting/terminal.js'
import { decideRun } from './exit-code.js'
import type { FinishedSuite } from './finished-suite.js'

export interface RunEnd {
  tested: readonly TestModule[]
  reason: TestRunEndReason
  /** An unhandled error, or an exit code that was set before Vitest counted the failed tests. */
  failedOtherwise: boolean
}

/** Projects that share an output folder share its reports. */
async function writeReportsOverAll(suites: FinishedSuite[]): Promise<string[]> {
  const folderOf = ({ evals }: FinishedSuite): string => outputLocation(evals.catalog.request).folder
  const files: string[] = []
  for (const folder of new Set(suites.map(folderOf))) {
    const own = suites.filter((suite) => folderOf(suite) === folder)
    const formats = [...new Set(own.flatMap(({ evals }) => evals.options.format ?? []))]
    if (formats.length === 0) continue
    const all = [...own, ...missingBeside(folder, own)]
    if (all.length > 1) files.push(...(await writeRepositoryReports(repositoryOf(all), formats, folder)))
  }
  return files
}

/** Sets the exit code, and gives the lines to print. `problems` fail the run. */
export async function conclude(
  vitest: Vitest,
  suites: FinishedSuite[],
  problems: string[],
  end: RunEnd,
): Promise<string[]> {
  const reports = await writeReportsOverAll(suites).catch((error: unknown) => {
    problems.push(`the report of all suites cannot be written: ${messageOf(error)}`)
    return []
  })
  const { passed, lines } = decideRun(suites, end.tested, awaitsMerge(vitest))
  if (passed === false || problems.length > 0) process.exitCode = 1
  else if (passed && end.reason === 'failed' && !end.failedOtherwise) {
    process.exitCode = 0
    lines.push('the failed cases are within what the gate allows, so the run passes')
  }
  const matrices = suites.some(({ label }) => label !== undefined)
    ? repositoryOf(suites).matrices.map(matrixText)
    : []
  return closingLines(vitest, suites, { reports, verdicts: [...matrices, ...lines, ...problems] })
}
