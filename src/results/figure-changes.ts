// How each figure changed between two sides, and how sure that is. docs/reference/scores.md explains the intervals.
import type { Row } from './case-result.js'
import {
  type CaseNumbers,
  type Estimate,
  estimatesOf,
  numbersOf,
  percentilesOf,
  totalsOf,
} from './figures.js'
import { ALPHA, type Interval, meanInterval, pairedTest } from './statistics.js'

const RESAMPLES = 1000
/** Fewer cases cannot show a percentile's spread. */
const FEWEST_TO_RESAMPLE = 20
/** Five cases that all move one way do so by chance more than once in twenty. */
const FEWEST_TO_BE_CLEAR = 6

export interface FigureChange {
  before: number
  after: number
  /** The measure that it is of. A rate has none. */
  measure?: string
  /** The 95% interval of `after` less `before`. */
  interval?: Interval
  /** The interval leaves out zero, and there are enough cases to believe it. */
  moved: boolean
}

export type FigureChanges = Record<string, FigureChange>

/** A number that one side of a case lacks is left out of the other too. */
function sharedWith(own: CaseNumbers, other: CaseNumbers): CaseNumbers {
  const values = new Map([...own.values].filter(([name]) => other.values.has(name)))
  return { row: own.row, share: other.share === undefined ? undefined : own.share, values }
}

/**
 * One number for each case, whose mean is the change and whose spread is its doubt. For a mean these are the cases'
 * own differences. For a ratio such as precision they are its linear approximation, which is the delta method.
 */
function differencesOf(before: Estimate, after: Estimate): number[] {
  const pulls = new Map<number, number>()
  for (const [sign, { ratios = [] }] of [
    [-1, before],
    [1, after],
  ] as const) {
    for (const parts of ratios) {
      const total = totalsOf(parts)
      for (const { at, above, below } of parts) {
        const pull = (above - total.ratio * below) / total.below / ratios.length
        pulls.set(at, (pulls.get(at) ?? 0) + sign * pull)
      }
    }
  }
  return Array.from(pulls.values(), (pull) => after.value - before.value + pull * pulls.size)
}

/** Draws the cases again and again, both sides of each together. The seed is fixed, so a report never varies. */
function resampledInterval(before: number[][], after: number[][], rank: number): Interval | undefined {
  const { length } = before
  if (length < FEWEST_TO_RESAMPLE || rank === 0 || rank === 1) return undefined
  const [from, to] = [percentilesOf(before), percentilesOf(after)]
  let state = 20_260_101
  const differences = Float64Array.from({ length: RESAMPLES }, () => {
    const times = new Uint32Array(length)
    for (let drawn = 0; drawn < length; drawn++) {
      state = (state * 48_271) % 2_147_483_647
      const at = Math.floor((state / 2_147_483_647) * length)
      times[at] = (times[at] as number) + 1
    }
    return to(rank, times) - from(rank, times)
  }).sort()
  const at = (share: number): number => Number(differences[Math.round(share * RESAMPLES) - 1])
  return [at(ALPHA / 2), at(1 - ALPHA / 2)]
}

/** Takes the two sides of each case, and gives the figures that both have. */
export function figureChanges(pairs: [before: Row, after: Row][]): FigureChanges {
  const numbers = pairs
    .filter((pair) => pair.every(({ status }) => status !== 'SKIP'))
    .map(([before, after]) => [numbersOf(before), numbersOf(after)] as const)
  const earlier = numbers.map(([before, after]) => sharedWith(before, after))
  const later = numbers.map(([before, after]) => sharedWith(after, before))

  function doubtOf(before: Estimate, after: Estimate): { interval?: Interval; cases: number } {
    const { measure, rank } = after
    if (rank === undefined) {
      const differences = differencesOf(before, after)
      const interval = measure === undefined ? pairedTest(differences)?.interval : meanInterval(differences)
      return { interval, cases: differences.length }
    }
    const valuesIn = (side: CaseNumbers[]): number[][] =>
      side.map(({ values }) => values.get(String(measure))).filter((each) => each !== undefined)
    const [from, to] = [valuesIn(earlier), valuesIn(later)]
    return { interval: resampledInterval(from, to, rank), cases: to.length }
  }

  const estimates = estimatesOf(earlier)
  const changes = [...estimatesOf(later)].flatMap(([name, after]): [string, FigureChange][] => {
    const before = estimates.get(name)
    if (!before) return []
    const { interval, cases } = doubtOf(before, after)
    const [low, high] = interval ?? [0, 0]
    const moved = cases >= FEWEST_TO_BE_CLEAR && (low > 1e-12 || high < -1e-12)
    return [[name, { before: before.value, after: after.value, measure: after.measure, interval, moved }]]
  })
  return Object.fromEntries(changes)
}
