// A run as its result.json tells it, whether evalcase or skill-up wrote the file.

import { existsSync, statSync } from 'node:fs'
import { dirname, join, posix } from 'node:path'
import { isOwn } from '../../model/arm.js'
import { type Turn, totalUsage } from '../../model/recording.js'
import { quote } from '../../system/text.js'
import { type CaseResult, type CaseRow, outcomeOf, scoresOf } from '../case-result.js'
import { trialsOf } from '../samples.js'
import { trialStats } from '../trial-stats.js'
import { type AttemptRecord, FORMAT_VERSION, isGraded } from './attempt-record.js'
import { type Manifest, RESULT_FILE } from './run-folder.js'
import { type ResultHeader, resultSchema, rowSchema } from './schema/result.js'
import { orDamage, readCheckedFile, StoredFileError, unlessDamaged } from './stored-file.js'
import {
  headerOf,
  type RunResults,
  readAttempt,
  readCase,
  readLeftOver,
  readManifest,
  runResults,
  totalsOfCase,
} from './stored-run.js'

export interface ResultFile {
  file: string
  header: ResultHeader
  rows: CaseRow[]
}

/** `path` is a result.json, or the folder that has one. */
export function readResultFile(path: string): ResultFile {
  const file = existsSync(path) && statSync(path).isDirectory() ? join(path, RESULT_FILE) : path
  const { case_results, ...header } = readCheckedFile(file, 'a result.json', resultSchema(rowSchema))
  const seen = new Set<string>()
  for (const { case_id, configuration } of case_results) {
    const key = `${configuration} ${case_id}`
    if (seen.has(key))
      throw new StoredFileError(`${file} is damaged: it has two ${configuration} rows for ${quote(case_id)}`)
    seen.add(key)
  }
  const rows = case_results.map((row) => ({
    ...row,
    scores: row.scores ?? scoresOf({ ...row, assertions: row.grading?.assertion_results ?? [] }),
    trial_stats: row.trials && trialStats(row.trials),
  }))
  return { file, header, rows }
}

/** Makes an incomplete run from those of its attempts that can be read. */
export function salvageRun(folder: string, manifest: Manifest): ResultFile {
  const leftOver: AttemptRecord[] = []
  const cases = manifest.cases.flatMap((planned) =>
    planned.variants.flatMap((variant) => {
      const result = unlessDamaged(() => readCase(folder, planned, variant))
      if (!result) leftOver.push(...(unlessDamaged(() => readLeftOver(folder, planned, variant)) ?? []))
      return result ? [{ row: result.row, totals: totalsOfCase(result) }] : []
    }),
  )
  const header = headerOf(
    folder,
    manifest,
    cases.map(({ totals }) => totals),
    { end_time: null, warnings: [], leftOver },
  )
  return {
    file: join(folder, RESULT_FILE),
    header: { ...header, complete: false },
    rows: cases.map(({ row }) => row),
  }
}

/** Like `readResultFile`, but a killed run, which has not yet written its rows, gets them from its attempts. */
export function readRun(path: string): ResultFile {
  const stored = readResultFile(path)
  const { file, header, rows } = stored
  const manifest = !header.complete && rows.length === 0 && readManifest(dirname(file))
  return manifest ? { ...salvageRun(dirname(file), manifest), file } : stored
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

/** Gives a trial's folder, relative to the iteration. A path that leads out of it is refused, since we write none. */
export function trialFolder({ evidence }: CaseRow, trial: number): string | undefined {
  if (!evidence || evidence.split(/[\\/]/).some((part) => part === '..' || part === '')) return undefined
  return posix.join(evidence.replace(/\/trial-\d+$/, ''), trial > 1 ? `trial-${trial}` : '')
}

function storedAttempt(
  { file }: ResultFile,
  row: CaseRow,
  trial: number,
): AttemptRecord | StoredFileError | undefined {
  const folder = trialFolder(row, trial)
  return folder ? orDamage(() => readAttempt(join(dirname(file), folder))) : undefined
}

/** The first attempt.json of the run that is there but cannot be read. */
export function findDamagedAttempt(run: ResultFile): StoredFileError | undefined {
  for (const row of run.rows) {
    for (const index of trialsOf(row).keys()) {
      const stored = storedAttempt(run, row, index + 1)
      if (stored instanceof StoredFileError) return stored
    }
  }
  return undefined
}

/** Reads each trial from its attempt.json. Without those, only the trial that the row shows has a conversation. */
export function caseOf(row: CaseRow, run: ResultFile): CaseResult {
  const outcomes = trialsOf(row)
  const shownAt = Math.max(
    0,
    outcomes.findIndex(({ status }) => status === row.status),
  )
  const trials = outcomes.map((outcome, index): AttemptRecord => {
    const isShown = index === shownAt
    const stored = storedAttempt(run, row, index + 1)
    if (stored && !(stored instanceof StoredFileError)) return stored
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
      start_time: run.header.start_time,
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
    }
  })
  return { row, shown: trials[shownAt] as AttemptRecord, trials }
}

export function resultsOf(run: ResultFile): RunResults {
  // Reports expect a baseline's row right after its case's, and skill-up's files do not promise that order.
  const order = new Map(run.rows.map(({ case_id }, index) => [case_id, index] as const).reverse())
  const rank = (row: CaseRow): number => 2 * Number(order.get(row.case_id)) + Number(!isOwn(row))
  const rows = run.rows.toSorted((a, b) => rank(a) - rank(b))
  function* cases(): Generator<CaseResult> {
    for (const row of rows) yield caseOf(row, run)
  }
  return runResults(run.header, rows.map(outcomeOf), cases)
}
