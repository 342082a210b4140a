import { existsSync } from 'node:fs'
import { join } from 'node:path'
import type { ReportFormat } from '../options/options.js'
import type { RunResults } from '../results/stored-run.js'
import { writeAtomically } from '../system/evidence.js'

export interface ReportFolders {
  /** The iteration that the results are from. */
  source: string
  /** Where the report goes. */
  target: string
}

interface Report {
  file: string
  /** On demand, so that a run pays only for the reports that it asks for. */
  load(): Promise<(results: RunResults, folders: ReportFolders) => Iterable<string>>
}

/** `json` is not here because result.json is always written. */
const REPORTS: Record<Exclude<ReportFormat, 'json'>, Report> = {
  junit: { file: 'report.xml', load: async () => (await import('./junit.js')).renderJunit },
  html: { file: 'report.html', load: async () => (await import('./html/run.js')).renderHtml },
  markdown: { file: 'report.md', load: async () => (await import('./markdown.js')).renderMarkdown },
}

export function formatsIn(folder: string): ReportFormat[] {
  return Object.entries(REPORTS).flatMap(([format, { file }]) =>
    existsSync(join(folder, file)) ? [format as ReportFormat] : [],
  )
}

/** Returns the files that it wrote. */
export async function writeReports(
  source: string,
  formats: ReportFormat[],
  results: RunResults,
  target = source,
): Promise<string[]> {
  const files: string[] = []
  for (const report of new Set(formats.flatMap((format) => (format === 'json' ? [] : REPORTS[format])))) {
    const file = join(target, report.file)
    writeAtomically(file, (await report.load())(results, { source, target }))
    files.push(file)
  }
  return files
}
