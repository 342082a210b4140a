// What the trials of one case and variant say about how often it passes.

import { allPass, anyPass, type Interval, wilsonInterval } from './statistics.js'
import { isGraded, type Status } from './store/attempt-record.js'

const USUAL_DRAWS = [1, 2, 3, 5, 10, 20, 50, 100]

/** An error says nothing about the agent, so the rates are over the passes and the failures alone. */
export interface TrialStats {
  trials: number
  passes: number
  failures: number
  errors: number
  flaky: boolean
  pass_rate: number | null
  interval: Interval | null
  /** These two are keyed by k. */
  pass_at_k: Record<number, number>
  pass_hat_k: Record<number, number>
}

/** The share of passes among the trials that reached a verdict, or null when none did. */
export function passRateOf(trials: { status: Status }[]): number | null {
  const graded = trials.filter(isGraded)
  return graded.length > 0 ? graded.filter(({ status }) => status === 'PASS').length / graded.length : null
}

export function trialStats(trials: { status: Status }[]): TrialStats {
  const graded = trials.filter(isGraded).length
  const passes = trials.filter(({ status }) => status === 'PASS').length
  const draws = [...USUAL_DRAWS, graded].filter((k) => k >= 1 && k <= graded)
  const byDraws = (estimate: typeof allPass): Record<number, number> =>
    Object.fromEntries(draws.map((k) => [k, estimate(passes, graded, k)]))
  return {
    trials: trials.length,
    passes,
    failures: graded - passes,
    errors: trials.length - graded,
    flaky: passes > 0 && passes < graded,
    pass_rate: passRateOf(trials),
    interval: graded > 0 ? wilsonInterval(passes, graded) : null,
    pass_at_k: byDraws(anyPass),
    pass_hat_k: byDraws(allPass),
  }
}
