// How well a judge's verdicts agree with labels.
import { type Interval, wilsonInterval } from './statistics.js'

/** A share of `n` replies, with its 95% Wilson interval. Both are null when there is no such reply. */
export interface Share {
  value: number | null
  n: number
  interval: Interval | null
}

export interface Agreement {
  n: number
  agreement: number | null
  agreement_interval: Interval | null
  /** Cohen's kappa. It is null when labels and verdicts are all one and the same, since chance then agrees as often. */
  kappa: number | null
  false_passes: number
  false_fails: number
  good_passed: Share
  bad_failed: Share
}

function shareOf(hits: number, n: number): Share {
  return n > 0
    ? { value: hits / n, n, interval: wilsonInterval(hits, n) }
    : { value: null, n, interval: null }
}

export function agreementOf(pairs: { label: boolean; verdict: boolean }[]): Agreement {
  const countOf = (label: boolean, verdict: boolean): number =>
    pairs.filter((pair) => pair.label === label && pair.verdict === verdict).length
  const [goodPassed, goodFailed] = [countOf(true, true), countOf(true, false)]
  const [badPassed, badFailed] = [countOf(false, true), countOf(false, false)]
  const [good, bad, n] = [goodPassed + goodFailed, badPassed + badFailed, pairs.length]
  // These count pairs of one label and one verdict, so they are whole numbers and a kappa of 0 is exactly 0.
  const agreeing = (goodPassed + badFailed) * n
  const byChance = good * (goodPassed + badPassed) + bad * (goodFailed + badFailed)
  const { value, interval } = shareOf(goodPassed + badFailed, n)
  return {
    n,
    agreement: value,
    agreement_interval: interval,
    kappa: byChance < n * n ? (agreeing - byChance) / (n * n - byChance) : null,
    false_passes: badPassed,
    false_fails: goodFailed,
    good_passed: shareOf(goodPassed, good),
    bad_failed: shareOf(badFailed, bad),
  }
}
