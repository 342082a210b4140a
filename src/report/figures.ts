// Numbers and statistics, in the words that every report shares.
import type { Status } from '../results/attempt-record.js'
import type { CaseRow } from '../results/case-result.js'
import type { ExactTest, Tally } from '../results/compare/types.js'
import type { PairedTest } from '../results/statistics.js'
import type { RunResults } from '../results/stored-run.js'
import type { TrialStats } from '../results/trial-stats.js'
import { count, withCommas } from '../system/text.js'

/** Only all is 100%, and only none is 0%. */
export function percent(rate: number): string {
  const rounded = Math.round(rate * 100)
  if (rounded === 100 && rate < 1) return '>99%'
  return rounded === 0 && rate > 0 ? '<1%' : `${rounded}%`
}

export function whole(amount: number): string {
  return withCommas(Math.round(amount))
}

export function duration(seconds: number): string {
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`
  return seconds < 120 ? `${seconds.toFixed(1)} s` : `${(seconds / 60).toFixed(1)} min`
}

export function dollars(cost: number | undefined): string {
  if (cost === undefined) return 'unknown'
  if (cost >= 0.1 || cost === 0) return `$${cost.toFixed(2)}`
  return cost < 0.000001 ? '<$0.000001' : `$${Number(cost.toPrecision(2))}`
}

/** A share as a signed number of hundredths. */
export function hundredths(share: number): string {
  const rounded = Number((share * 100).toFixed(Math.abs(share) < 0.1 ? 1 : 0))
  return `${rounded > 0 ? '+' : ''}${rounded}`
}

export function describeCounts({ PASS, FAIL, ERROR, SKIP }: Record<Status, number>): string {
  return `${whole(PASS)} passed, ${whole(FAIL)} failed, ${count(ERROR, 'error')}${SKIP ? `, ${whole(SKIP)} skipped` : ''}`
}

/** Such as `FAIL 3/4, flaky, replayed`. */
export function describeState({
  status,
  trial_stats: stats,
  replayed,
}: Pick<CaseRow, 'status' | 'trial_stats' | 'replayed'>): string {
  return [
    stats ? `${status} ${stats.passes}/${stats.trials}` : status,
    stats?.errors && count(stats.errors, 'error'),
    stats?.flaky && 'flaky',
    replayed && 'replayed',
  ]
    .filter(Boolean)
    .join(', ')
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
  const rate = `pass rate ${percent(pass_rate)} (95% interval ${interval.map(percent).join(' to ')})`
  // Drawing all the trials gives only 0 or 1, so k stays below their number where it can.
  const k = Math.max(2, Math.min(3, passes + failures - 1))
  const [any, all] = [pass_at_k[k], pass_hat_k[k]]
  return any === undefined || all === undefined
    ? rate
    : `${rate}, pass@${k} ${percent(any)}, pass^${k} ${percent(all)}`
}

export function describeTally({ passes, trials }: Tally): string {
  return `${passes}/${trials}`
}

/** "without the skill", or "at main" for a run with `--against main`. A ref is the user's text. */
export function baselineName({ against }: { against?: string }): string {
  return against === undefined ? 'without the skill' : `at ${against}`
}

export function describeChance(p: number): string {
  return p < 0.001 ? 'p < 0.001' : `p = ${p.toFixed(3)}`
}

const VERDICTS: Record<PairedTest['verdict'], string> = {
  better: 'an improvement that stands out from noise',
  worse: 'a decline that stands out from noise',
  noise: 'which does not stand out from noise',
}

export function describeTest({ cases, difference, interval, p_value, verdict }: PairedTest): string {
  const chance = describeChance(p_value)
  const range = `95% interval ${interval.map(hundredths).join(' to ')}`
  return `${hundredths(difference)} points over ${count(cases, 'case')}, ${VERDICTS[verdict]} (${range}, ${chance})`
}

/** Follows "changed by". */
export function describeExactTest({ cases, difference, interval, p, stands_out }: ExactTest): string {
  const verdict = VERDICTS[stands_out ? (difference > 0 ? 'better' : 'worse') : 'noise']
  const range = `95% interval ${interval.map(hundredths).join(' to ')}`
  return `${hundredths(difference)} points over ${count(cases, 'case')}, ${verdict} (${range}, ${describeChance(p)})`
}

/** The skill against its baseline in one sentence, or undefined for a run with no baseline. Reads no attempt. */
export function describeBaseline({
  summary: { paired_test: test, errors },
}: Pick<RunResults, 'summary'>): string | undefined {
  if (test === undefined) return undefined
  if (test === null) return 'No case has a verdict both with the skill and without it.'
  const notes = [
    errors > 0 ? `; ${count(errors, 'case')} left out for an error` : '',
    test.replayed > 0 ? `; ${count(test.replayed, 'case')} replayed, which is no new evidence` : '',
  ]
  return `The skill changes the pass rate by ${describeTest(test)}${notes.join('')}.`
}
