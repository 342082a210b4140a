import { join } from 'node:path'
import type { RunResults } from '../results/stored-run.js'
import type { ReportFormat } from '../suite/options.js'
import { writeAtomically } from '../system/evidence.js'
import { renderJunit } from './junit.js'

interface Report {
  file: string
  render(results: RunResults): Iterable<string>
}

/** `json` is not here because result.json is always written. */
const REPORTS: Partial<Record<ReportFormat, Report>> = {
  junit: { file: 'report.xml', render: renderJunit },
}

export function unsupportedFormats(formats: ReportFormat[]): ReportFormat[] {
  return formats.filter((format) => format !== 'json' && !REPORTS[format])
}

export function writeReports(folder: string, formats: ReportFormat[], results: RunResults): void {
  for (const report of formats.flatMap((format) => REPORTS[format] ?? [])) {
    writeAtomically(join(folder, report.file), report.render(results))
  }
}
