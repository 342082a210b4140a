// A run as its folder holds it: a manifest, and the attempts from which all else is folded.

import { existsSync } from 'node:fs'
import { join } from 'node:path'
import * as v from 'valibot'
import { isOwn, type Variant } from '../../model/arm.js'
import { tokensOf, totalUsage } from '../../model/recording.js'
import { sum, uniqueBy } from '../../system/collections.js'
import type { Problem } from '../../system/place.js'
import { type BenchmarkRun, benchmarkRuns, type RunSummary, summarizeRun } from '../benchmark.js'
import { type CaseOutcome, type CaseResult, foldTrials, outcomeOf, type Verdicts } from '../case-result.js'
import { decideSuite } from '../decision.js'
import { figuresOf } from '../figures.js'
import { type Counts, countCases } from '../samples.js'
import { sharesOf, totalSpending } from '../spending.js'
import { ATTEMPT_FILE, type AttemptRecord } from './attempt-record.js'
import {
  attemptPath,
  countStarts,
  MANIFEST_FILE,
  type Manifest,
  type PlannedCase,
  RESULT_FILE,
  trialCount,
} from './run-folder.js'
import { attemptSchema } from './schema/attempt.js'
import { manifestSchema } from './schema/manifest.js'
import {
  type Decision,
  type Figures,
  headerSchema,
  type ResultHeader,
  resultSchema,
} from './schema/result.js'
import { readStored } from './stored-file.js'

/** The totals of a run need this much of a case. It has no conversation, so all of a run's fit in memory. */
export interface CaseTotals {
  outcome: CaseOutcome
  runs: BenchmarkRun[]
  shares: ReturnType<typeof sharesOf>[]
  /** How many attempts were started for it. */
  starts: number
  warnings: Problem[]
}

const startsOf = ({ status, retries }: AttemptRecord): number => (status === 'SKIP' ? 0 : retries + 1)

export function totalsOfCase(result: CaseResult): CaseTotals {
  const { row, trials } = result
  return {
    outcome: outcomeOf(row),
    runs: benchmarkRuns(result),
    shares: trials.map(sharesOf),
    starts: row.broken ? 0 : sum(trials.map(startsOf)),
    warnings: trials.flatMap(({ warnings }) => warnings),
  }
}

/** Reports are made from this. Each call of `cases` reads the files again, so a large run is never in memory whole. */
export interface RunResults extends Verdicts {
  decision: Decision
  /** The figures and the counts are those of the suite's own arm. */
  figures: Figures
  counts: Counts
  summary: RunSummary
  cases(): Iterable<CaseResult>
  /** Replaces the decision in result.json. Only a run that has just been written has it. */
  storeDecision?(decision: Decision): void
}

export function runResults(
  header: ResultHeader,
  outcomes: CaseOutcome[],
  cases: RunResults['cases'],
): RunResults {
  const counts = countCases(outcomes.filter(isOwn))
  const figures = header.figures ?? figuresOf(outcomes.filter(isOwn))
  const decision = header.decision ?? decideSuite({ header, outcomes }, figures)
  return { header, decision, figures, counts, summary: summarizeRun(outcomes), outcomes, cases }
}

/** Like the readers below, it throws a `StoredFileError` for a damaged or newer file. */
export function readAttempt(folder: string): AttemptRecord | undefined {
  return readStored(join(folder, ATTEMPT_FILE), attemptSchema)
}

export function readManifest(folder: string): Manifest | undefined {
  return readStored(join(folder, MANIFEST_FILE), manifestSchema)
}

export function readResultHeader(folder: string): ResultHeader | undefined {
  const result = readStored(join(folder, RESULT_FILE), resultSchema(v.unknown()))
  return result && v.parse(headerSchema, result)
}

/** Gives undefined until all the trials have ended. */
export function readCase(folder: string, planned: PlannedCase, variant: Variant): CaseResult | undefined {
  const length = trialCount(planned, variant)
  const paths = Array.from({ length }, (_, index) => attemptPath(planned, variant, index + 1))
  const trials = paths.flatMap((path) => readAttempt(join(folder, path)) ?? [])
  return length > 0 && trials.length === length ? foldTrials(planned, trials) : undefined
}

/** The last stored attempt of each trial of a case that did not end, which may be one that awaited its retry. */
export function readLeftOver(folder: string, planned: PlannedCase, variant: Variant): AttemptRecord[] {
  return Array.from({ length: planned.trials }, (_, index) => {
    const trial = join(folder, attemptPath(planned, variant, index + 1))
    let retries = 0
    while (existsSync(join(trial, `retry-${retries + 1}`))) retries++
    return (
      readAttempt(trial) ?? (retries > 0 ? readAttempt(join(trial, `retry-${retries}`)) : undefined) ?? []
    )
  }).flat()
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

/** Its `warnings` are those that belong to no single attempt. */
export interface Ending {
  end_time: string | null
  warnings: Problem[]
  /** The attempts that belong to no row, since their case was cut short. */
  leftOver?: AttemptRecord[]
}

export function headerOf(
  folder: string,
  manifest: Manifest,
  ended: CaseTotals[],
  ending: Ending,
): ResultHeader {
  const { format_version, project, formats, warnings, cases, unselected, ...identity } = manifest
  const usage = totalUsage(ended.map(({ outcome }) => outcome))
  const { leftOver = [] } = ending
  const stored = sum([...ended.map(({ starts }) => starts), ...leftOver.map(startsOf)])
  const spent = totalSpending([
    ...ended.flatMap(({ shares }) => shares),
    ...leftOver.map(sharesOf),
    { unknown_attempts: Math.max(0, countStarts(folder) - stored) },
  ])
  const judgeTokens = tokensOf(spent.judges)
  const allWarnings = [...warnings, ...ending.warnings, ...ended.flatMap((each) => each.warnings)]
  return {
    format_version,
    schema_version: 'v1alpha1',
    ...identity,
    end_time: ending.end_time,
    complete: ended.length === sum(cases.map(({ variants }) => variants.length)),
    total_tokens: tokensOf(usage),
    judge_tokens: judgeTokens,
    overall_tokens: tokensOf(usage) + judgeTokens + tokensOf(spent.simulated_user),
    cost_usd: usage.cost_usd,
    spent,
    warnings: uniqueBy(allWarnings, JSON.stringify),
  }
}

export function foldRun(folder: string, manifest: Manifest, ended: CaseTotals[], ending: Ending): RunResults {
  const outcomes = ended.map(({ outcome }) => outcome)
  return runResults(headerOf(folder, manifest, ended, ending), outcomes, () => readCases(folder, manifest))
}

/** Folds a stored run, finished or not, and writes nothing. */
export function openRun(folder: string, manifest: Manifest): RunResults {
  const ending = readResultHeader(folder) ?? { end_time: null, warnings: [] }
  return foldRun(folder, manifest, Array.from(readCases(folder, manifest), totalsOfCase), ending)
}
