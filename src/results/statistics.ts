// The estimators that reports use. docs/reference/comparing.md explains the choices.
import { mean, sum } from '../system/collections.js'

export const ALPHA = 0.05
/** The normal quantile for a two-sided interval at that level. */
export const Z = 1.959963984540054

/** A sum of fractions can miss the very bound that it equals by this much. */
export const ROUNDING = 1e-9

export type Interval = [low: number, high: number]

export function wilsonInterval(passes: number, samples: number): Interval {
  const centre = passes + Z ** 2 / 2
  const radius = Z * Math.sqrt((passes * (samples - passes)) / samples + Z ** 2 / 4)
  const scale = samples + Z ** 2
  return [passes === 0 ? 0 : (centre - radius) / scale, passes === samples ? 1 : (centre + radius) / scale]
}

/** Holm's correction: each chance, made larger for the number of tests that it is among. */
export function corrected(chances: number[]): number[] {
  const result = [...chances]
  let largest = 0
  for (const [rank, [index, chance]] of [...chances.entries()].sort((a, b) => a[1] - b[1]).entries()) {
    largest = Math.max(largest, Math.min(1, chance * (chances.length - rank)))
    result[index] = largest
  }
  return result
}

/** pass^k: the chance that k of the samples, drawn without replacement, all pass. */
export function allPass(passes: number, samples: number, k: number): number {
  let chance = 1
  for (let drawn = 0; drawn < k; drawn++) chance *= Math.max(0, passes - drawn) / (samples - drawn)
  return chance
}

/** pass@k: the chance that at least one of them does. */
export function anyPass(passes: number, samples: number, k: number): number {
  return 1 - allPass(samples - passes, samples, k)
}

/** P(|T| < √freedom · tan(angle)) for Student's T, which is a finite series for whole degrees of freedom. */
function centralMass(angle: number, freedom: number): number {
  const odd = freedom % 2
  const cosine = Math.cos(angle)
  let series = 0
  for (let power = odd, term = cosine ** odd; power <= freedom - 2; power += 2) {
    series += term
    term *= (cosine ** 2 * (power + 1)) / (power + 2)
  }
  return odd ? (2 / Math.PI) * (angle + Math.sin(angle) * series) : Math.sin(angle) * series
}

function criticalT(freedom: number): number {
  let [low, high] = [0, Math.PI / 2]
  while (high - low > 1e-14) {
    const middle = (low + high) / 2
    if (centralMass(middle, freedom) < 1 - ALPHA) low = middle
    else high = middle
  }
  return Math.sqrt(freedom) * Math.tan(low)
}

function standardError(values: number[]): number {
  const centre = mean(values)
  return Math.sqrt(sum(values.map((value) => (value - centre) ** 2)) / (values.length - 1) / values.length)
}

/** Student's interval for the mean. One value gives none. */
export function meanInterval(values: number[]): Interval | undefined {
  if (values.length < 2) return undefined
  const [centre, radius] = [mean(values), criticalT(values.length - 1) * standardError(values)]
  return [centre - radius, centre + radius]
}

export interface PairedTest {
  cases: number
  /** The mean of the cases' differences in pass rate. */
  difference: number
  interval: Interval
  p_value: number
  verdict: 'better' | 'worse' | 'noise'
}

/**
 * A t test on one difference a case, each from -1 to 1. One win and one loss are added first: without them a few
 * cases that agree by chance have no variance, and would pass for certainty.
 */
export function pairedTest(differences: number[]): PairedTest | null {
  if (differences.length === 0) return null
  const padded = [...differences, 1, -1]
  const centre = mean(padded)
  const freedom = padded.length - 1
  const error = standardError(padded)
  const radius = criticalT(freedom) * error
  const direction = centre > 0 ? 'better' : 'worse'
  return {
    cases: differences.length,
    difference: mean(differences),
    interval: [Math.max(-1, centre - radius), Math.min(1, centre + radius)],
    p_value: Math.max(0, 1 - centralMass(Math.atan(Math.abs(centre) / error / Math.sqrt(freedom)), freedom)),
    verdict: Math.abs(centre) > radius ? direction : 'noise',
  }
}
