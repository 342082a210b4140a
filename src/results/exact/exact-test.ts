// Whether a pass rate changed on these very cases. docs/reference/comparing.md explains the method.

import { mean, sum } from '../../system/collections.js'
import { ALPHA, corrected, type Interval, Z } from '../statistics.js'
import { changeOf, differenceOf, scoreInterval } from './interval.js'
import { type Stratum, tailsOf } from './tails.js'

export interface ExactTest {
  p: number
  stands_out: boolean
  cases: number
  /** It lies between -1 and 1. */
  difference: number
  interval: Interval
  /** About how many trials a case would settle a difference of this size. It is null when it stands out or is 0. */
  trials_to_settle: number | null
}

/** The normal quantile for finding a difference four times in five. */
const Z_OF_POWER = 0.8416212335729143

/** Fleiss's sample size for two rates, with its correction for whole passes, summed over the cases. */
function trialsToSettle(strata: Stratum[], difference: number): number {
  const gap = Math.abs(difference) * strata.length
  const spread = (rate: number): number => rate * (1 - rate)
  const rates = strata.map((each) => ({ from: each.before.passes / each.before.trials, by: changeOf(each) }))
  const ifSame = sum(rates.map(({ from, by }) => 2 * spread(from + by / 2)))
  const ifChanged = Math.max(0, sum(rates.map(({ from, by }) => spread(from) + spread(from + by))))
  const plain = ((Z * Math.sqrt(ifSame) + Z_OF_POWER * Math.sqrt(ifChanged)) / gap) ** 2
  const withWholePasses = (plain / 4) * (1 + Math.sqrt(1 + 4 / (plain * gap))) ** 2
  const had = mean(strata.map(({ before, after }) => Math.min(before.trials, after.trials)))
  // With fewer, not even a fall from all to none could stand out: 4 trials for one case, 3 for two, 2 for up to five.
  const fewest = [4, 3, 2, 2, 2][strata.length - 1] ?? 1
  return Math.max(Math.ceil(withWholePasses), Math.floor(had) + 1, fewest)
}

/** The interval is an approximation. Where it and the exact test disagree about 0, it ends there. */
function agreeing([low, high]: Interval, difference: number, standsOut: boolean): Interval {
  if (!standsOut) return [Math.min(low, 0), Math.max(high, 0)]
  return difference > 0 ? [Math.max(low, 0), high] : [low, Math.min(high, 0)]
}

function chanceOf(strata: Stratum[]): number {
  const { fall, rise } = tailsOf(strata)
  return Math.min(1, 2 * Math.min(fall, rise))
}

export function exactTest(strata: Stratum[], p = chanceOf(strata)): ExactTest | null {
  if (strata.length === 0) return null
  const stands_out = p < ALPHA
  const difference = differenceOf(strata)
  return {
    p,
    stands_out,
    cases: strata.length,
    difference,
    interval: agreeing(scoreInterval(strata), difference, stands_out),
    trials_to_settle: stands_out || difference === 0 ? null : trialsToSettle(strata, difference),
  }
}

/** Several tests that are read together, so that each p is corrected for their number. */
export function exactTests(samples: Stratum[][]): (ExactTest | null)[] {
  const tested = samples.filter(({ length }) => length > 0)
  const chances = corrected(tested.map(chanceOf))
  return samples.map((strata) => exactTest(strata, chances[tested.indexOf(strata)]))
}
