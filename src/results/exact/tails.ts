// How likely the later run's passes are if nothing changed: given each case's passes, they fall on its trials at random.
import { sum } from '../../system/collections.js'

/** It counts only the trials that have a result. */
export interface Tally {
  passes: number
  trials: number
}

/** One case's trials in two runs. Each side has at least one. */
export interface Stratum {
  before: Tally
  after: Tally
}

/** How a case or a check did on each side, with a letter for each trial: `P` passed, `F` did not, `-` is unknown. */
export interface Series {
  before: string
  after: string
}

export function tallyOf(letters: string): Tally {
  const known = letters.replaceAll('-', '')
  return { passes: known.replaceAll('F', '').length, trials: known.length }
}

export function describeTally({ passes, trials }: Tally): string {
  return `${passes}/${trials}`
}

/** With `trials`, only so many of each side's count. */
export function stratumOf({ before, after }: Series, trials?: number): Stratum {
  return { before: tallyOf(before.slice(0, trials)), after: tallyOf(after.slice(0, trials)) }
}

/** `chances[i]` is that of `least + i` passes. */
interface Distribution {
  least: number
  chances: Float64Array
}

/** Dropping the outcomes that are rarer keeps thousands of cases quick, and changes no p above 1e-40. */
const NEGLIGIBLE = 1e-60

function trimmed({ least, chances }: Distribution): Distribution {
  const matters = (chance: number): boolean => chance > NEGLIGIBLE
  const first = chances.findIndex(matters)
  return { least: least + first, chances: chances.subarray(first, chances.findLastIndex(matters) + 1) }
}

function hypergeometric({ before, after }: Stratum): Distribution {
  const passes = before.passes + after.passes
  const least = Math.max(0, passes - before.trials)
  // As logarithms, since the binomial coefficients of a thousand trials overflow.
  const weights = [0]
  for (let k = least; k < Math.min(passes, after.trials); k++) {
    const ratio = ((passes - k) * (after.trials - k)) / ((k + 1) * (before.trials - passes + k + 1))
    weights.push(Number(weights.at(-1)) + Math.log(ratio))
  }
  const largest = weights.reduce((a, b) => Math.max(a, b))
  const scaled = weights.map((weight) => Math.exp(weight - largest))
  const total = sum(scaled)
  return trimmed({ least, chances: Float64Array.from(scaled, (weight) => weight / total) })
}

function convolve(a: Distribution, b: Distribution): Distribution {
  const chances = new Float64Array(a.chances.length + b.chances.length - 1)
  for (const [shift, factor] of b.chances.entries()) {
    for (let index = 0; index < a.chances.length; index++)
      chances[shift + index] = (chances[shift + index] as number) + factor * (a.chances[index] as number)
  }
  return trimmed({ least: a.least + b.least, chances })
}

/** Gives false when all its trials pass, or all fail: no split of them between the runs would differ. */
export function isInformative({ before, after }: Stratum): boolean {
  const passes = before.passes + after.passes
  return passes > 0 && passes < before.trials + after.trials
}

/** The chances of as few passes in the later run as it has, and of as many. For one case this is Fisher's test. */
export function tailsOf(strata: Stratum[]): { fall: number; rise: number } {
  const informative = strata.filter(isInformative)
  const { least, chances } = informative
    .map(hypergeometric)
    .reduce(convolve, { least: 0, chances: Float64Array.of(1) })
  const seen = sum(informative.map(({ after }) => after.passes)) - least
  const total = (part: Float64Array): number => part.reduce((a, b) => a + b, 0)
  return {
    fall: total(chances.subarray(0, Math.max(0, seen + 1))),
    rise: total(chances.subarray(Math.max(0, seen))),
  }
}
