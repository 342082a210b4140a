// A run as its folder holds it: begun with a manifest, and finished by a fold over its attempts.
import { join } from 'node:path'
import { totalUsage } from '../checks/recording.js'
import type { Variant } from '../suite/types.js'
import { writeAtomically } from '../system/evidence.js'
import type { Problem } from '../system/place.js'
import { ATTEMPT_FILE, type AttemptRecord, type Status, toJsonFile } from './attempt-record.js'
import { Benchmark, type RunSummary, tokensOf } from './benchmark.js'
import { type CaseOutcome, type CaseResult, foldTrials, outcomeOf } from './case-result.js'
import {
  type AgentIdentity,
  attemptPath,
  type Coverage,
  MANIFEST_FILE,
  type Manifest,
  type PlannedCase,
  RESULT_FILE,
  type RunMarks,
} from './run-folder.js'
import { readStored, SHAPES } from './stored-file.js'
import { sum } from './summary.js'

/** result.json without its `case_results`. */
export interface ResultHeader extends Partial<AgentIdentity>, Coverage, RunMarks {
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
  /** The agent's, the judges' and the simulated user's. */
  overall_tokens: number
  /** The agent's, in dollars. Absent when it is not known. */
  cost_usd?: number
  warnings: Problem[]
}

/** What reports are made from. Each call of `cases` reads them again, so a large run is never in memory whole. */
export interface RunResults {
  header: ResultHeader
  /** Of the `with_skill` rows. */
  counts: Record<Status, number>
  summary: RunSummary
  /** Every row, of both variants, without its texts. */
  outcomes: CaseOutcome[]
  cases(): Iterable<CaseResult>
}

function identityOf({ format_version, project, formats, warnings, cases, ...identity }: Manifest) {
  return { format_version, schema_version: 'v1alpha1' as const, ...identity }
}

function openingTotals({ warnings }: Manifest): Omit<ResultHeader, keyof ReturnType<typeof identityOf>> {
  return { end_time: null, complete: false, total_tokens: 0, judge_tokens: 0, overall_tokens: 0, warnings }
}

export function beginRun(folder: string, manifest: Manifest): void {
  writeAtomically(join(folder, MANIFEST_FILE), [toJsonFile(manifest)])
  const opening = { ...identityOf(manifest), case_results: [], ...openingTotals(manifest) }
  writeAtomically(join(folder, RESULT_FILE), [toJsonFile(opening)])
}

/** Like the readers below, it throws a `StoredFileError` for a damaged or newer file. */
export function readAttempt(folder: string): AttemptRecord | undefined {
  return readStored(join(folder, ATTEMPT_FILE), SHAPES.attempt)
}

export function readManifest(folder: string): Manifest | undefined {
  return readStored(join(folder, MANIFEST_FILE), SHAPES.manifest)
}

export function readResultHeader(folder: string): ResultHeader | undefined {
  const result = readStored<ResultHeader & { case_results: unknown }>(
    join(folder, RESULT_FILE),
    SHAPES.result,
  )
  if (!result) return undefined
  const { case_results: _rows, ...header } = result
  return header
}

/** Undefined until all the trials have ended. */
export function readCase(folder: string, planned: PlannedCase, variant: Variant): CaseResult | undefined {
  const paths = Array.from({ length: planned.trials }, (_, index) => attemptPath(planned, variant, index + 1))
  const trials = paths.flatMap((path) => readAttempt(join(folder, path)) ?? [])
  return trials.length === planned.trials ? foldTrials(planned, trials) : undefined
}

/** The cases and variants whose trials have all ended, in the manifest's order. */
export function* readCases(folder: string, { cases }: Manifest): Generator<CaseResult> {
  for (const planned of cases) {
    for (const variant of planned.variants) {
      const result = readCase(folder, planned, variant)
      if (result) yield result
    }
  }
}

class RunFold {
  readonly benchmark = new Benchmark()
  readonly #counts = { PASS: 0, FAIL: 0, ERROR: 0, SKIP: 0 }
  readonly #tokens = { agent: 0, judges: 0, simulator: 0 }
  readonly #warnings = new Map<string, Problem>()
  readonly #outcomes: CaseOutcome[] = []
  rows = 0

  constructor(
    private readonly folder: string,
    private readonly manifest: Manifest,
  ) {
    this.warn(manifest.warnings)
  }

  warn(warnings: Problem[]): void {
    for (const warning of warnings) this.#warnings.set(JSON.stringify(warning), warning)
  }

  add(result: CaseResult): void {
    const { row, trials } = result
    this.rows++
    this.#outcomes.push(outcomeOf(row))
    this.benchmark.add(result)
    if (row.configuration === 'with_skill') this.#counts[row.status]++
    this.#tokens.agent += tokensOf(row)
    for (const { judge_usage, simulator_usage, warnings } of trials) {
      this.#tokens.judges += tokensOf(judge_usage)
      this.#tokens.simulator += simulator_usage ? tokensOf(simulator_usage) : 0
      this.warn(warnings)
    }
  }

  totals(end_time: string | null): ReturnType<typeof openingTotals> {
    return {
      end_time,
      complete: this.rows === sum(this.manifest.cases.map(({ variants }) => variants.length)),
      total_tokens: this.#tokens.agent,
      judge_tokens: this.#tokens.judges,
      overall_tokens: sum(Object.values(this.#tokens)),
      cost_usd: totalUsage(this.#outcomes).cost_usd,
      warnings: [...this.#warnings.values()],
    }
  }

  results(end_time: string | null): RunResults {
    const { folder, manifest } = this
    return {
      header: { ...identityOf(manifest), ...this.totals(end_time) },
      counts: this.#counts,
      outcomes: this.#outcomes,
      summary: this.benchmark.summary(),
      cases: () => readCases(folder, manifest),
    }
  }
}

/** Folds a stored run, finished or not, and writes nothing. */
export function openRun(folder: string, manifest: Manifest): RunResults {
  const stored = readResultHeader(folder)
  const fold = new RunFold(folder, manifest)
  fold.warn(stored?.warnings ?? [])
  for (const result of readCases(folder, manifest)) fold.add(result)
  return fold.results(stored?.end_time ?? null)
}

/** Writes result.json, a row at a time, and benchmark.json. `warnings` are those of no single attempt. */
export function finishRun(folder: string, manifest: Manifest, warnings: Problem[] = []): RunResults {
  const fold = new RunFold(folder, manifest)
  const endTime = new Date().toISOString()
  fold.warn(warnings)

  function* resultFile(): Generator<string> {
    yield `${JSON.stringify(identityOf(manifest), null, 2).slice(0, -2)},\n  "case_results": [`
    for (const result of readCases(folder, manifest)) {
      yield `${fold.rows > 0 ? ',' : ''}\n    ${JSON.stringify(result.row, null, 2).replaceAll('\n', '\n    ')}`
      fold.add(result)
    }
    yield `\n  ],${toJsonFile(fold.totals(endTime)).slice(1)}`
  }

  writeAtomically(join(folder, MANIFEST_FILE), [toJsonFile(manifest)])
  writeAtomically(join(folder, RESULT_FILE), resultFile())
  writeAtomically(join(folder, 'benchmark.json'), [toJsonFile(fold.benchmark.file(manifest))])
  return fold.results(endTime)
}
