// A run as its result.json tells it, whether evalcase or skill-up wrote the file.
import { existsSync, statSync } from 'node:fs'
import { dirname, join, posix } from 'node:path'
import type { InferOutput } from 'valibot'
import { type Turn, totalUsage } from '../checks/recording.js'
import { UsageError } from '../system/errors.js'
import { quote } from '../system/text.js'
import { ATTEMPT_FILE, type AttemptRecord, FORMAT_VERSION, isGraded } from './attempt-record.js'
import { Benchmark } from './benchmark.js'
import { type CaseResult, type CaseRow, outcomeOf } from './case-result.js'
import { readCheckedFile } from './checked-file.js'
import { attemptDetailSchema, resultSchema } from './result-schema.js'
import { iterationFolder, listIterations, RESULT_FILE } from './run-folder.js'
import { trialsOf } from './samples.js'
import { openRun, type RunResults, readManifest } from './stored-run.js'
import { trialStats } from './trial-stats.js'

export interface ResultFile {
  file: string
  header: Omit<InferOutput<typeof resultSchema>, 'case_results'>
  rows: CaseRow[]
}

function locate(path: string): string {
  if (!existsSync(path) || !statSync(path).isDirectory()) return path
  const file = join(path, RESULT_FILE)
  const newest = listIterations(path).at(-1)
  if (newest === undefined || existsSync(file)) return file
  throw new UsageError(`${path} holds a suite's runs: name one, such as ${iterationFolder(path, newest)}`)
}

/** `path` is a result.json, or the folder that has one. */
export function readResultFile(path: string): ResultFile {
  const file = locate(path)
  const { case_results, ...header } = readCheckedFile(file, 'a result.json', resultSchema)
  const seen = new Set<string>()
  for (const { case_id, configuration } of case_results) {
    const key = `${configuration} ${case_id}`
    if (seen.has(key))
      throw new UsageError(`${file} is damaged: it has two ${configuration} rows for ${quote(case_id)}`)
    seen.add(key)
  }
  const rows = case_results.map((row) => ({ ...row, trial_stats: row.trials && trialStats(row.trials) }))
  return { file, header, rows }
}

/** Like `readResultFile`, but a killed run, which has not yet written its rows, gets them from its attempts. */
export function readRun(path: string): ResultFile {
  const stored = readResultFile(path)
  const { file, header, rows } = stored
  const manifest = !header.complete && rows.length === 0 && readManifest(dirname(file))
  if (!manifest) return stored
  const run = openRun(dirname(file), manifest)
  return {
    file,
    header: { ...header, ...run.header, complete: false },
    rows: Array.from(run.cases(), ({ row }) => row),
  }
}

function turnsOf(row: CaseRow): Turn[] {
  if (!row.turn_results && !row.prompt && !row.response) return []
  const only = { turn_number: 1, content: row.prompt, response: row.response }
  const results = row.turn_results ?? [{ ...only, status: row.status === 'ERROR' ? 'error' : 'completed' }]
  return results.map(({ content, response, ...turn }) => ({
    ...turn,
    ...totalUsage([]),
    messages: [content],
    response: response || (['completed', 'failed'].includes(turn.status) ? '' : undefined),
    duration_ms: 0,
    captures: {},
    transcript: [],
    tools_reported: false,
  }))
}

/** The folder of a trial's evidence, from the iteration's. A path that leads out of the iteration is none of ours. */
export function trialFolder({ evidence }: CaseRow, trial: number): string | undefined {
  if (!evidence || evidence.split(/[\\/]/).some((part) => part === '..' || part === '')) return undefined
  return posix.join(evidence.replace(/\/trial-\d+$/, ''), trial > 1 ? `trial-${trial}` : '')
}

/** Each trial has its conversation from its attempt.json. Without that file, only the row's own trial has one. */
function caseOf(row: CaseRow, { file, header }: ResultFile): CaseResult {
  const outcomes = trialsOf(row)
  const shownAt = Math.max(
    0,
    outcomes.findIndex(({ status }) => status === row.status),
  )
  const trials = outcomes.map((outcome, index): AttemptRecord => {
    const isShown = index === shownAt
    const folder = trialFolder(row, index + 1)
    const stored = folder && join(dirname(file), folder, ATTEMPT_FILE)
    const message = row.error ?? 'no cause was recorded'
    return {
      format_version: FORMAT_VERSION,
      case_id: row.case_id,
      title: row.title,
      variant: row.configuration,
      trial: index + 1,
      retries: 0,
      status: outcome.status,
      skip_reason: row.skip_reason,
      error: isShown && row.status === 'ERROR' ? { message } : undefined,
      start_time: header.start_time,
      wall_ms: outcome.duration_ms,
      prompt: row.prompt,
      turn_by_turn: row.turn_results !== undefined,
      turns: isShown ? turnsOf(row) : [],
      usage: totalUsage([outcome]),
      judge_usage: totalUsage([]),
      artifacts: [],
      assertions: isShown && isGraded(row) ? (row.grading?.assertion_results ?? []) : [],
      warnings: [],
      replayed: outcome.replayed,
      ...(stored && existsSync(stored)
        ? readCheckedFile(stored, 'an attempt.json', attemptDetailSchema)
        : {}),
    }
  })
  return { row, shown: trials[shownAt] as AttemptRecord, trials }
}

export function resultsOf(run: ResultFile): RunResults {
  // Reports take a baseline to follow its case, and skill-up's files do not promise that.
  const order = new Map(run.rows.map(({ case_id }, index) => [case_id, index] as const).reverse())
  const rank = (row: CaseRow): number =>
    2 * Number(order.get(row.case_id)) + Number(row.configuration === 'without_skill')
  const rows = run.rows.toSorted((a, b) => rank(a) - rank(b))
  function* cases(): Generator<CaseResult> {
    for (const row of rows) yield caseOf(row, run)
  }
  const benchmark = new Benchmark()
  const counts = { PASS: 0, FAIL: 0, ERROR: 0, SKIP: 0 }
  for (const result of cases()) {
    benchmark.add(result)
    if (result.row.configuration === 'with_skill') counts[result.row.status]++
  }
  return {
    header: { ...run.header, schema_version: 'v1alpha1' },
    counts,
    outcomes: rows.map(outcomeOf),
    summary: benchmark.summary(),
    cases,
  }
}
