// Which falls are real, with at most 5% false alarms over all the tests together.
import { ALPHA, corrected } from '../statistics.js'
import { isInformative, type Stratum, tailsOf } from './tails.js'

export interface Declines<Case> {
  /** The fall over all cases together stands out. */
  overall: boolean
  /** Indexes of the suites whose own fall does. Always empty for a single suite. */
  suites: number[]
  cases: Case[]
}

/** Holm's method: the items whose fall stands out, with `level` as the chance of any false alarm among them. */
function standingOut<T>(items: T[], chanceOf: (item: T) => number, level: number): T[] {
  const chances = corrected(items.map(chanceOf))
  return items.filter((_, index) => Number(chances[index]) < level)
}

/**
 * Half of the 5% goes to the test over all cases, which is thus the one that reports show. The other half goes to
 * the single cases or, with several suites, in equal parts to those and to the single suites.
 */
export function findDeclines<Case extends Stratum>(suites: Case[][]): Declines<Case> {
  const cases = suites.flat()
  const fallOf = (strata: Stratum[]): number => tailsOf(strata).fall
  const overall = fallOf(cases) < ALPHA / 2
  if (suites.length <= 1)
    return { overall, suites: [], cases: standingOut(cases, (each) => fallOf([each]), ALPHA / 2) }
  // What always passes or always fails can raise no alarm, and most of a repository does.
  const open = [...suites.entries()].filter(([, strata]) => strata.some(isInformative))
  return {
    overall,
    suites: standingOut(open, ([, strata]) => fallOf(strata), ALPHA / 4).map(([index]) => index),
    cases: standingOut(cases.filter(isInformative), (each) => fallOf([each]), ALPHA / 4),
  }
}
