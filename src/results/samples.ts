// What is counted in rows: their trials, their statuses and the pass rate.

import { OWN, type Variant } from '../model/arm.js'
import { meansByName, measuresOf } from '../model/measure.js'
import { mean } from '../system/collections.js'
import { type CaseRow, countStatus, countStatuses, isKnownFailure, type TrialResult } from './case-result.js'
import { type Stratum, tallyOf } from './exact/tails.js'
import { isGraded } from './store/attempt-record.js'

export type StoredTrial = Omit<TrialResult, 'pass_rate'>

type Sampled = StoredTrial & Pick<CaseRow, 'trials' | 'known_failure'>

/** Known failures are among `FAIL`, as they are stored, and are also counted apart when there are any. */
export type Counts = ReturnType<typeof countStatuses> & { known_failures?: number }

export function countCases(rows: Sampled[]): Counts {
  const { length } = rows.filter(isKnownFailure)
  return { ...countStatuses(rows), ...(length > 0 && { known_failures: length }) }
}

export function trialsOf(row: Sampled): StoredTrial[] {
  return row.trials ?? [row]
}

/** Each measure's mean over the trials that reached a verdict. */
export function meanMeasures(trials: StoredTrial[]): Map<string, number> {
  return meansByName(trials.filter(isGraded).flatMap(measuresOf))
}

export function liveTrialsOf(row: Sampled): StoredTrial[] {
  return trialsOf(row).filter(({ replayed }) => !replayed)
}

/** The share of a case's trials that passed, in which an ERROR is no pass. A skip or a known failure has none. */
export function passedShare(row: Sampled): number | undefined {
  if (row.status === 'SKIP' || isKnownFailure(row)) return undefined
  const trials = trialsOf(row)
  return countStatus(trials, 'PASS') / trials.length
}

/** The one meaning of "pass rate": the mean of the cases' shares of passed trials. */
export function passRate(rows: Sampled[]): number | undefined {
  const shares = rows.flatMap((row) => passedShare(row) ?? [])
  return shares.length > 0 ? mean(shares) : undefined
}

/** The agent's own crash or timeout is a trial that did not pass. Any other error says nothing about the agent. */
export function lettersOf(trials: StoredTrial[]): string {
  return trials
    .map(({ status, crashed }) => (status === 'PASS' ? 'P' : status === 'FAIL' || crashed ? 'F' : '-'))
    .join('')
}

/** Gives undefined when a side has no trial with a result. */
export function stratumOfTrials(earlier: StoredTrial[], later: StoredTrial[]): Stratum | undefined {
  const [before, after] = [tallyOf(lettersOf(earlier)), tallyOf(lettersOf(later))]
  return before.trials > 0 && after.trials > 0 ? { before, after } : undefined
}

export function liveStrataOf(pairs: [before: Sampled, after: Sampled][]): Stratum[] {
  return pairs.flatMap(([before, after]) => stratumOfTrials(liveTrialsOf(before), liveTrialsOf(after)) ?? [])
}

/** Whether the run had `--trials auto`, so that its baseline has only the cases that the screening chose. */
export function isScreened(rows: Pick<CaseRow, 'screening'>[]): boolean {
  return rows.some(({ screening }) => screening !== undefined)
}

export function rowsById<Row extends Pick<CaseRow, 'case_id' | 'configuration'>>(
  rows: Row[],
  variant: Variant = OWN,
): Map<string, Row> {
  return new Map(rows.filter((row) => row.configuration === variant).map((row) => [row.case_id, row]))
}

/** Pairs each of the later rows with the earlier one of its case, where there is one. */
export function pairedById<Row extends Pick<CaseRow, 'case_id'>>(
  earlier: Map<string, Row>,
  later: Iterable<Row>,
): [before: Row, after: Row][] {
  return [...later].flatMap((after) => {
    const before = earlier.get(after.case_id)
    return before ? [[before, after]] : []
  })
}
