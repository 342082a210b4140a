// The size of a change on a fixed set of cases: Mantel and Haenszel's difference, with Miettinen and Nurminen's interval.

import { groupBy, sum } from '../../system/collections.js'
import { type Interval, Z } from '../statistics.js'
import type { Stratum } from './tails.js'

const HALVINGS = 30

/** With equal trials, all cases weigh the same. */
function weightOf({ before, after }: Stratum): number {
  return (before.trials * after.trials) / (before.trials + after.trials)
}

export function changeOf({ before, after }: Stratum): number {
  return after.passes / after.trials - before.passes / before.trials
}

export function differenceOf(strata: Stratum[]): number {
  const difference = sum(strata.map((each) => weightOf(each) * changeOf(each))) / sum(strata.map(weightOf))
  // Changes that cancel out can leave a floating-point error, which would read as a direction.
  return Math.abs(difference) < 1e-12 ? 0 : difference
}

/** The likeliest earlier pass rate, if the later one is `shift` above it. It is where the likelihood's slope is 0. */
function likeliestRate({ before, after }: Stratum, shift: number): number {
  let [low, high] = [Math.max(0, -shift), Math.min(1, 1 - shift)]
  const slope = ({ passes, trials }: Stratum['before'], rate: number): number =>
    passes / rate - (trials - passes) / (1 - rate)
  for (let step = 0; step < HALVINGS; step++) {
    const middle = (low + high) / 2
    if (slope(before, middle) + slope(after, middle + shift) > 0) low = middle
    else high = middle
  }
  return (low + high) / 2
}

function varianceAt(stratum: Stratum, shift: number): number {
  const { before, after } = stratum
  const from = likeliestRate(stratum, shift)
  const to = from + shift
  const trials = before.trials + after.trials
  const plain = (from * (1 - from)) / before.trials + (to * (1 - to)) / after.trials
  return (weightOf(stratum) ** 2 * plain * trials) / (trials - 1)
}

/** Thousands of cases have only a few dozen distinct outcomes. */
function distinct(strata: Stratum[]): { stratum: Stratum; times: number }[] {
  const groups = groupBy(strata, ({ before, after }) => JSON.stringify([before, after]))
  return Array.from(groups.values(), (same) => ({ stratum: same[0] as Stratum, times: same.length }))
}

/** The differences that a score test would not reject. It allows half a pass, since passes are whole. */
export function scoreInterval(strata: Stratum[]): Interval {
  const groups = distinct(strata)
  const [difference, weight] = [differenceOf(strata), sum(strata.map(weightOf))]
  const isPlausible = (shift: number): boolean =>
    Math.abs(difference - shift) * weight - 0.5 <=
    Z * Math.sqrt(sum(groups.map(({ stratum, times }) => times * varianceAt(stratum, shift))))
  const limitTowards = (end: number): number => {
    let [inside, outside] = [difference, end]
    for (let step = 0; step < HALVINGS && Math.abs(outside - inside) > 1e-6; step++) {
      const middle = (inside + outside) / 2
      if (isPlausible(middle)) inside = middle
      else outside = middle
    }
    return outside
  }
  return [limitTowards(-1), limitTowards(1)]
}
