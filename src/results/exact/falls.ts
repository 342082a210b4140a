// Which falls are real, with at most 5% false alarms over all the tests together.
import { ALPHA, corrected, ROUNDING } from '../statistics.js'
import { isInformative, type Series, type Stratum, stratumOf, tailsOf } from './tails.js'

export interface TestedCase extends Series {
  checks: Series[]
  /** Its number of trials depended on how they went, as under `--trials auto`. */
  isSequential?: boolean
  /** A side has only errors so far. */
  lacksVerdict?: boolean
}

export interface Falls {
  /** The fall over all cases together stands out. */
  overall: boolean
  /** The indexes of the suites whose own fall stands out. It is empty for a single suite. */
  suites: number[]
  /** The cases and checks whose own fall stands out. */
  singles: Set<Series>
}

/**
 * A sequential test looks at the results after these numbers of trials, and spends a share of its false alarms on each
 * look. A fall that chance would give more often than `hopeless` gets no further trials.
 */
export const LOOKS = [
  { trials: 3, share: 0.1, hopeless: 0.5 },
  { trials: 6, share: 0.15, hopeless: 0.4 },
  { trials: 10, share: 0.35, hopeless: 0.3 },
  { trials: 16, share: 0.4, hopeless: 0 },
]

type Look = (typeof LOOKS)[number]

const ONLY_LOOK = [{ trials: Number.POSITIVE_INFINITY, share: 1 }]

export function hasBothSides(series: Series): boolean {
  const { before, after } = stratumOf(series)
  return before.trials > 0 && after.trials > 0
}

const chanceOf = (strata: Stratum[]): number => tailsOf(strata).fall

/** A check that went exactly as its case did, or as another check did, is the same test and is made once. */
function seriesOf(tested: TestedCase): Series[] {
  const all = [tested, ...tested.checks]
  return all.filter(
    ({ before, after }, index) =>
      all.findIndex((other) => other.before === before && other.after === after) === index,
  )
}

/** The cases together have `pooledLevel` as their chance of a false alarm, and the single ones `singleLevel`. */
function testCases(cases: TestedCase[], pooledLevel: number, singleLevel: number): Omit<Falls, 'suites'> {
  const falls = { overall: false, singles: new Set<Series>() }
  for (const { trials, share } of cases.some((each) => each.isSequential) ? LOOKS : ONLY_LOOK) {
    const seen = (tested: TestedCase, series: Series = tested): Stratum =>
      stratumOf(series, tested.isSequential ? trials : undefined)
    falls.overall ||= chanceOf(cases.map((each) => seen(each))) < pooledLevel * share
    // What always passes or always fails can raise no alarm, so it does not count among the tests.
    const singles = (singleLevel > 0 ? cases : [])
      .flatMap((each) => seriesOf(each).map((series) => ({ series, stratum: seen(each, series) })))
      .filter(({ stratum }) => isInformative(stratum))
    const chances = corrected(singles.map(({ stratum }) => chanceOf([stratum])))
    for (const [index, { series }] of singles.entries())
      if (Number(chances[index]) < singleLevel * share) falls.singles.add(series)
  }
  return falls
}

/** The chance of a false alarm that one of so many suites may have. The rest goes to all of them together. */
export function levelOfSuite(suites: number): number {
  return suites > 1 ? ALPHA / 2 / suites : ALPHA
}

const testSuite = (cases: TestedCase[], level: number): Omit<Falls, 'suites'> =>
  testCases(cases, level / 2, level / 2)

export function findFalls(suites: TestedCase[][]): Falls {
  if (suites.length <= 1) return { ...testSuite(suites.flat(), ALPHA), suites: [] }
  const varies = (series: Series): boolean => isInformative(stratumOf(series))
  const open = [...suites.entries()].filter(([, cases]) => cases.flatMap(seriesOf).some(varies))
  const found = open.map(([index, cases]) => ({ index, ...testSuite(cases, ALPHA / 2 / open.length) }))
  return {
    overall: testCases(suites.flat(), ALPHA / 2, 0).overall,
    suites: found.filter(({ overall }) => overall).map(({ index }) => index),
    singles: new Set(found.flatMap(({ singles }) => [...singles])),
  }
}

/** Whether these numbers of trials could show a fall, if every trial went from a pass to a failure. */
export function couldShowFall(cases: TestedCase[]): boolean {
  const worst = ({ before, after }: Series): Stratum =>
    stratumOf({ before: before.replaceAll('F', 'P'), after: after.replaceAll('P', 'F') })
  return chanceOf(cases.map(worst)) < ALPHA / 2
}

/**
 * Which of a suite's cases are worth more trials after a look. None is once a fall stands out at `level`. Until then a
 * case goes on while it, one of its checks or the whole suite may yet show a fall.
 */
export function worthMoreTrials(
  cases: TestedCase[],
  level: number,
): (tested: TestedCase, look: Look) => boolean {
  const { overall, singles } = testSuite(cases.filter(hasBothSides), level)
  if (overall || singles.size > 0) return () => false
  const ofSuite = chanceOf(cases.map((each) => stratumOf(each)))
  return (tested, look) =>
    (tested.lacksVerdict && look === LOOKS[0]) ||
    [ofSuite, ...seriesOf(tested).map((series) => chanceOf([stratumOf(series)]))].some(
      (chance) => chance <= look.hopeless + ROUNDING,
    )
}
