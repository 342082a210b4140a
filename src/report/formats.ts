import { existsSync } from 'node:fs'
import { join } from 'node:path'
import type { ReportFormat } from '../options/options.js'
import type { Repository } from '../results/repository/types.js'
import type { RunResults } from '../results/store/stored-run.js'
import { writeAtomically } from '../system/write-file.js'
import type { ReportFolders } from './html/side-view.js'

/** The renderers load on demand, so that a run pays only for the reports that it asks for. */
interface Report {
  file: string
  ofSuite(results: RunResults, folders: ReportFolders): Promise<Iterable<string>>
  ofRepository(repository: Repository, target: string): Promise<Iterable<string>>
}

/** `json` is not here because result.json is always written. */
const REPORTS: Record<Exclude<ReportFormat, 'json'>, Report> = {
  junit: {
    file: 'report.xml',
    ofSuite: async (results) => (await import('./junit.js')).renderJunit(results),
    ofRepository: async (repository) => (await import('./junit.js')).renderRepositoryJunit(repository),
  },
  html: {
    file: 'report.html',
    ofSuite: async (results, folders) => (await import('./html/run.js')).renderHtml(results, folders),
    ofRepository: async (repository, target) =>
      (await import('./html/repository.js')).renderRepositoryHtml(repository, target),
  },
  markdown: {
    file: 'report.md',
    ofSuite: async (results) => (await import('./markdown.js')).renderMarkdown(results),
    ofRepository: async (repository) =>
      (await import('./markdown-repository.js')).renderRepositoryMarkdown(repository),
  },
  feedback: {
    file: 'feedback.md',
    ofSuite: async (results) => (await import('./feedback.js')).renderFeedback(results, { notes: [] }),
    ofRepository: async (repository) =>
      (await import('./feedback.js')).renderRepositoryFeedback(repository, { notes: [] }),
  },
}

export function reportsIn(folder: string): string[] {
  return Object.values(REPORTS)
    .map(({ file }) => join(folder, file))
    .filter(existsSync)
}

/** The reports that should be written again when the results change. A feedback.md may hold the user's notes, and stays. */
export function formatsIn(folder: string): ReportFormat[] {
  return Object.entries(REPORTS).flatMap(([format, { file }]) =>
    format !== 'feedback' && existsSync(join(folder, file)) ? [format as ReportFormat] : [],
  )
}

async function write(
  formats: ReportFormat[],
  target: string,
  render: (report: Report) => Promise<Iterable<string>>,
): Promise<string[]> {
  const files: string[] = []
  for (const report of new Set(formats.flatMap((format) => (format === 'json' ? [] : REPORTS[format])))) {
    const file = join(target, report.file)
    writeAtomically(file, await render(report))
    files.push(file)
  }
  return files
}

/** Returns the files that it wrote. */
export function writeReports(
  source: string,
  formats: ReportFormat[],
  results: RunResults,
  target = source,
): Promise<string[]> {
  return write(formats, target, (report) => report.ofSuite(results, { source, target }))
}

/** One file of each format for all the suites. */
export function writeRepositoryReports(
  repository: Repository,
  formats: ReportFormat[],
  target: string,
): Promise<string[]> {
  return write(formats, target, (report) => report.ofRepository(repository, target))
}
