import { copyFileSync, existsSync, mkdirSync, readFileSync, statSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { OPTIONS, REPORT_FORMATS, type ReportFormat } from '../options/options.js'
import { readFeedback, renderFeedback, renderRepositoryFeedback } from '../report/feedback.js'
import { writeReports, writeRepositoryReports } from '../report/formats.js'
import { suiteName } from '../results/compare/sample.js'
import { entryOf, repositoryOf } from '../results/repository/repository.js'
import { isFolderOfRuns, readNewestRun, readSource } from '../results/repository/source.js'
import { withEarlierCases } from '../results/repository/state.js'
import type { SuiteEntry } from '../results/repository/types.js'
import { findDamagedAttempt, type ResultFile, resultsOf } from '../results/store/result-file.js'
import { RESULT_FILE } from '../results/store/run-folder.js'
import { UsageError } from '../system/errors.js'
import { displayPath } from '../system/place.js'
import { oneLine } from '../system/text.js'
import { writeAtomically } from '../system/write-file.js'
import { type Command, flagsOf } from './command.js'
import { usualOutputFolder } from './suites.js'

interface Request {
  formats: ReportFormat[]
  target: string
  feedback?: ReturnType<typeof readFeedback>
}

function copyResults(file: string, folder: string): string {
  const copy = join(folder, RESULT_FILE)
  if (!existsSync(copy)) copyFileSync(file, copy)
  else if (!readFileSync(copy).equals(readFileSync(file)))
    throw new UsageError(`${copy} holds another run, and is left as it is. Choose another --output-dir`)
  return copy
}

function writeFeedback(target: string, pieces: string[]): string {
  const file = join(target, 'feedback.md')
  writeAtomically(file, pieces)
  return file
}

async function reportSuite(run: ResultFile, { formats, target, feedback }: Request): Promise<string[]> {
  const damage = findDamagedAttempt(run)
  if (damage) throw damage
  const results = resultsOf(run)
  mkdirSync(target, { recursive: true })
  return [
    ...(formats.includes('json') ? [copyResults(run.file, target)] : []),
    ...(await writeReports(dirname(run.file), formats, results, target)),
    ...(feedback ? [writeFeedback(target, renderFeedback(results, feedback))] : []),
  ]
}

async function reportRepository(
  suites: SuiteEntry[],
  { formats, target, feedback }: Request,
): Promise<string[]> {
  if (!feedback && formats.every((format) => format === 'json'))
    throw new UsageError("--format json copies one suite's result.json: name that suite's folder")
  const repository = repositoryOf(suites)
  for (const suite of repository.suites.filter(({ problem }) => problem !== undefined)) {
    console.error(oneLine(`evalcase: ${suiteName(suite)}: ${suite.problem}`))
    process.exitCode = 1
  }
  mkdirSync(target, { recursive: true })
  return [
    ...(await writeRepositoryReports(repository, formats, target)),
    ...(feedback ? [writeFeedback(target, renderRepositoryFeedback(repository, feedback))] : []),
  ]
}

export const report: Command = {
  usage: '[run or folder of runs] [options]',
  summary: 'Write reports of a stored run, by default the newest. No agent is started.',
  options: {
    format: { ...OPTIONS.format, help: `write this report: ${REPORT_FORMATS.join(', ')} (default: html)` },
    outputDir: {
      ...OPTIONS.outputDir,
      help: 'write the reports to this folder (default: beside the results)',
    },
    feedback: {
      kind: 'text',
      value: 'FILE',
      help: "write feedback.md, with the notes in the HTML report's feedback.json",
    },
  },
  async run(args) {
    const [path, ...others] = args.positionals
    if (others.length > 0)
      throw new UsageError("report takes one result.json, iteration, suite's folder or output folder")
    const notesFile = args.values.feedback as string | undefined
    const source = path === undefined ? readNewestRun(await usualOutputFolder()) : readSource(path)
    // A folder of runs stands for the state of its suites, which a run of a part does not give by itself.
    const isState = path !== undefined && isFolderOfRuns(path)
    const newest = source.single && !isState ? [] : source.suites.map(entryOf)
    const suites = isState ? newest.map(withEarlierCases) : newest
    const isOneRun = suites.every((suite, index) => suite === newest[index])
    const single = isOneRun || flagsOf(args).format?.includes('json') ? source.single : undefined
    const {
      outputDir: target = single ? dirname(single.file) : source.path,
      format: formats = notesFile === undefined ? ['html'] : [],
    } = flagsOf(args)
    if (existsSync(target) && !statSync(target).isDirectory())
      throw new UsageError(`--output-dir ${target} is a file, and must be a folder`)
    const request = {
      formats,
      target,
      feedback: notesFile === undefined ? undefined : readFeedback(notesFile),
    }
    const files = await (single ? reportSuite(single, request) : reportRepository(suites, request))
    for (const { stored, problem } of source.suites) {
      if (problem === undefined && stored && !stored.header.complete)
        console.error(
          `evalcase: warning: ${stored.file} is incomplete. \`evalcase run --resume\` finishes the run`,
        )
    }
    for (const file of new Set(files)) console.log(`wrote ${displayPath(process.cwd(), file)}`)
  },
}
