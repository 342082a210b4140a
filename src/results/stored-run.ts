// A run as its folder holds it: begun with a manifest, and finished by a fold over its attempts.
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { writeAtomically } from '../system/evidence.js'
import type { Problem } from '../system/place.js'
import { ATTEMPT_FILE, type AttemptRecord, type Status, toJsonFile } from './attempt-record.js'
import { Benchmark, type RunSummary, tokensOf } from './benchmark.js'
import { type CaseResult, foldTrials } from './case-result.js'
import { attemptPath, MANIFEST_FILE, type Manifest, RESULT_FILE } from './run-folder.js'
import { sum } from './summary.js'

/** result.json without its `case_results`. */
export interface ResultHeader {
  format_version: number
  schema_version: 'v1alpha1'
  skill_name: string
  eval_file: string
  engine_name: string
  model_name: string
  start_time: string
  end_time: string | null
  complete: boolean
  total_tokens: number
  judge_tokens: number
  overall_tokens: number
  warnings: Problem[]
}

/** What reports are made from. Each call of `cases` reads them again, so a large run is never in memory whole. */
export interface RunResults {
  header: ResultHeader
  /** Of the `with_skill` rows. */
  counts: Record<Status, number>
  summary: RunSummary
  cases(): Iterable<CaseResult>
}

function identityOf({
  format_version,
  skill_name,
  eval_file,
  engine_name,
  model_name,
  start_time,
}: Manifest) {
  return {
    format_version,
    schema_version: 'v1alpha1' as const,
    skill_name,
    eval_file,
    engine_name,
    model_name,
    start_time,
  }
}

function openingTotals({ warnings }: Manifest): Omit<ResultHeader, keyof ReturnType<typeof identityOf>> {
  return { end_time: null, complete: false, total_tokens: 0, judge_tokens: 0, overall_tokens: 0, warnings }
}

export function beginRun(folder: string, manifest: Manifest): void {
  writeAtomically(join(folder, MANIFEST_FILE), [toJsonFile(manifest)])
  const opening = { ...identityOf(manifest), case_results: [], ...openingTotals(manifest) }
  writeAtomically(join(folder, RESULT_FILE), [toJsonFile(opening)])
}

export function readAttempt(folder: string): AttemptRecord | undefined {
  const file = join(folder, ATTEMPT_FILE)
  return existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : undefined
}

/** The cases and variants whose trials have all ended, in the manifest's order. */
export function* readCases(folder: string, { cases }: Manifest): Generator<CaseResult> {
  for (const planned of cases) {
    for (const variant of planned.variants) {
      const paths = Array.from({ length: planned.trials }, (_, index) =>
        attemptPath(planned, variant, index + 1),
      )
      const trials = paths.flatMap((path) => readAttempt(join(folder, path)) ?? [])
      if (trials.length === planned.trials) yield foldTrials(planned, trials)
    }
  }
}

/** Writes result.json, a row at a time, and benchmark.json. */
export function finishRun(folder: string, manifest: Manifest): RunResults {
  const benchmark = new Benchmark()
  const counts = { PASS: 0, FAIL: 0, ERROR: 0, SKIP: 0 }
  const totals = openingTotals(manifest)
  const warnings = new Map(manifest.warnings.map((warning) => [JSON.stringify(warning), warning]))

  function* resultFile(): Generator<string> {
    let rows = 0
    yield `${JSON.stringify(identityOf(manifest), null, 2).slice(0, -2)},\n  "case_results": [`
    for (const result of readCases(folder, manifest)) {
      const { row, trials } = result
      yield `${rows++ > 0 ? ',' : ''}\n    ${JSON.stringify(row, null, 2).replaceAll('\n', '\n    ')}`
      benchmark.add(result)
      if (row.configuration === 'with_skill') counts[row.status]++
      totals.total_tokens += tokensOf(row)
      totals.judge_tokens += sum(trials.map((trial) => tokensOf(trial.judge_usage)))
      for (const warning of trials.flatMap((trial) => trial.warnings))
        warnings.set(JSON.stringify(warning), warning)
    }
    totals.end_time = new Date().toISOString()
    totals.complete = rows === sum(manifest.cases.map(({ variants }) => variants.length))
    totals.overall_tokens = totals.total_tokens + totals.judge_tokens
    totals.warnings = [...warnings.values()]
    yield `\n  ],${toJsonFile(totals).slice(1)}`
  }

  writeAtomically(join(folder, RESULT_FILE), resultFile())
  writeAtomically(join(folder, 'benchmark.json'), [toJsonFile(benchmark.file(manifest))])
  const header = { ...identityOf(manifest), ...totals }
  return { header, counts, summary: benchmark.summary(), cases: () => readCases(folder, manifest) }
}
