// Rows as samples of an agent: one a case, however many trials it had.
import { totalUsage } from '../checks/recording.js'
import type { Variant } from '../suite/types.js'
import { isGraded } from './attempt-record.js'
import { tokensOf } from './benchmark.js'
import type { CaseOutcome, TrialResult } from './case-result.js'
import { mean } from './summary.js'
import { passRateOf } from './trial-stats.js'

export type Trial = Omit<TrialResult, 'pass_rate'>

/** Time, tokens and cost are those of one attempt. */
export interface Measures {
  pass_rate: number
  seconds: number
  tokens: number
  /** Absent when it is not known. */
  cost_usd?: number
}

export function trialsOf({
  trials,
  status,
  duration_ms,
  input_tokens,
  output_tokens,
  cost_usd,
  replayed,
}: CaseOutcome): Trial[] {
  return trials ?? [{ status, duration_ms, input_tokens, output_tokens, cost_usd, replayed }]
}

export function liveTrialsOf(row: CaseOutcome): Trial[] {
  return trialsOf(row).filter(({ replayed }) => !replayed)
}

export function rowsById<Row extends CaseOutcome>(rows: Row[], variant: Variant): Map<string, Row> {
  return new Map(rows.filter((row) => row.configuration === variant).map((row) => [row.case_id, row]))
}

/** Takes each case's trials, and weighs the cases equally. Null when no trial reached a verdict. */
export function measure(cases: Trial[][]): Measures | null {
  const graded = cases.map((trials) => trials.filter(isGraded)).filter((trials) => trials.length > 0)
  if (graded.length === 0) return null
  const average = (read: (trial: Trial) => number): number =>
    mean(graded.map((trials) => mean(trials.map(read))))
  return {
    pass_rate: mean(graded.map((trials) => Number(passRateOf(trials)))),
    seconds: average((trial) => trial.duration_ms / 1000),
    tokens: average(tokensOf),
    cost_usd:
      totalUsage(graded.flat()).cost_usd === undefined ? undefined : average((trial) => trial.cost_usd ?? 0),
  }
}
