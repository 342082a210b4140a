// Numbers and statistics, in the words that every report shares.

import type { Scores } from '../model/measure.js'
import { tokensOf, type Usage } from '../model/recording.js'
import { type CaseRow, countStatus } from '../results/case-result.js'
import type { Counts } from '../results/samples.js'
import { spentIn, totalSpending } from '../results/spending.js'
import type { Decision, Reason, ResultHeader, Spending } from '../results/store/schema/result.js'
import type { TrialStats } from '../results/trial-stats.js'
import { count, withCommas } from '../system/text.js'

/** Rounding never gives 100% or 0% to a rate that is not exactly that. */
export function percent(rate: number | undefined): string {
  if (rate === undefined) return '-'
  const rounded = Math.round(rate * 100)
  if (rounded === 100 && rate < 1) return '>99%'
  return rounded === 0 && rate > 0 ? '<1%' : `${rounded}%`
}

export function whole(amount: number): string {
  return withCommas(Math.round(amount))
}

function duration(seconds: number): string {
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`
  return seconds < 120 ? `${seconds.toFixed(1)} s` : `${(seconds / 60).toFixed(1)} min`
}

export function dollars(cost: number | undefined): string {
  if (cost === undefined) return 'unknown'
  if (cost >= 0.1 || cost === 0) return `$${cost.toFixed(2)}`
  return cost < 0.000001 ? '<$0.000001' : `$${Number(cost.toPrecision(2))}`
}

const UNITS = new Map([
  ['seconds', duration],
  ['tokens', whole],
  ['cost', dollars],
])

function decimal(value: number): string {
  return Math.abs(value) >= 1000 ? whole(value) : String(Number(value.toPrecision(3)))
}

/** Shows a measure in its unit. A score has no unit. */
export function showMeasure(name: string, value: number | undefined): string {
  return value === undefined ? 'unknown' : (UNITS.get(name) ?? decimal)(value)
}

const NO_COST = ', cost unknown'

/** Gives, for example, `120 tokens, $0.03`, or nothing when neither was reported. */
export function describeUsage(usage: Usage): string {
  const [tokens, cost] = [tokensOf(usage), usage.cost_usd]
  if (tokens === 0) return cost === undefined ? '' : dollars(cost)
  return `${count(tokens, 'token')}${cost === undefined ? NO_COST : `, ${dollars(cost)}`}`
}

export function describeCost({ total: { cost_usd }, unknown_attempts }: Spending): string {
  return `${cost_usd !== undefined && unknown_attempts ? 'at least ' : ''}${dollars(cost_usd)}`
}

const SPENDERS = {
  agent: 'the agent',
  retries: 'retried attempts',
  judges: 'judges',
  simulated_user: 'the simulated user',
} as const

/** All that the runs spent, with the shares when the agent's answers are not all of it. */
export function describeSpent(headers: ResultHeader[]): string {
  const spent = totalSpending(headers.map(spentIn))
  const total = describeUsage(spent.total)
  if (!total) return headers.some(({ total_tokens }) => total_tokens > 0) ? 'nothing spent' : 'tokens unknown'
  const shares = Object.entries(SPENDERS).flatMap(([key, name]) => {
    const share = describeUsage(spent[key as keyof typeof SPENDERS])
    // An unknown cost is said once, with the total.
    return share ? `${name}: ${total.endsWith(NO_COST) ? share.replace(NO_COST, '') : share}` : []
  })
  const known = describeUsage(spent.agent) === total ? total : `${total} (${shares.join('; ')})`
  const { unknown_attempts: unknown } = spent
  return unknown ? `${known}, and an unknown amount in ${count(unknown, 'attempt')}` : known
}

/** A share as a signed number of hundredths. */
export function hundredths(share: number): string {
  const rounded = Number((share * 100).toFixed(Math.abs(share) < 0.1 ? 1 : 0))
  return `${rounded > 0 ? '+' : ''}${rounded}`
}

export function describeCounts({ PASS, FAIL, ERROR, SKIP, known_failures: known = 0 }: Counts): string {
  const parts = [
    `${whole(PASS)} passed, ${whole(FAIL - known)} failed, ${count(ERROR, 'error')}`,
    known > 0 && count(known, 'known failure'),
    SKIP > 0 && `${whole(SKIP)} skipped`,
  ]
  return parts.filter(Boolean).join(', ')
}

/** The reasons that the counts of cases and suites, which every report begins with, do not already give. */
export function notableReasons({ reasons }: Decision): Reason[] {
  return reasons.filter(({ rule }) => rule !== 'cases' && rule !== 'suites')
}

type Tallied = Pick<CaseRow, 'trial_stats' | 'trials' | 'screening'>

/** Gives `3/4`. Under `--trials auto`, the trials that chose a case are told apart from those that were compared. */
export function describePasses({ trial_stats: stats, trials = [], screening }: Tallied): string {
  if (!screening || screening >= trials.length) return stats ? `${stats.passes}/${stats.trials}` : ''
  return [trials.slice(0, screening), trials.slice(screening)]
    .map((some) => `${countStatus(some, 'PASS')}/${some.length}`)
    .join(' at first, then ')
}

/** Gives, for example, `FAIL 3/4, flaky, replayed`. */
export function describeState(row: Tallied & Pick<CaseRow, 'status' | 'replayed' | 'known_failure'>): string {
  const { status, trial_stats: stats, replayed, known_failure } = row
  return [
    stats ? `${status} ${describePasses(row)}` : status,
    stats?.errors && count(stats.errors, 'error'),
    stats?.flaky && 'flaky',
    replayed && 'replayed',
    known_failure !== undefined && status === 'FAIL' && 'known failure',
    known_failure !== undefined && status === 'PASS' && 'though marked as a known failure',
  ]
    .filter(Boolean)
    .join(', ')
}

/** Gives, for example, `quality 0.85` for each score. */
export function describeScores(scores: Scores = {}): string[] {
  return Object.entries(scores).map(([name, value]) => `${name} ${showMeasure(name, value)}`)
}

export function describeTrialStats({
  pass_rate,
  interval,
  pass_at_k,
  pass_hat_k,
  passes,
  failures,
}: TrialStats): string {
  if (pass_rate === null || !interval) return 'no trial reached a verdict'
  const rate = `${percent(pass_rate)} of the verdicts are PASS (95% interval ${interval.map(percent).join(' to ')})`
  // Drawing all the trials gives only 0 or 1, so k stays below their number where it can.
  const k = Math.max(2, Math.min(3, passes + failures - 1))
  const [any, all] = [pass_at_k[k], pass_hat_k[k]]
  return any === undefined || all === undefined
    ? rate
    : `${rate}, pass@${k} ${percent(any)}, pass^${k} ${percent(all)}`
}
