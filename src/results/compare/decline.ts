// What the samples of two sides say about a decline, in words that name its cause.

import { sum } from '../../system/collections.js'
import { count, nameSome, oneLine, shorten } from '../../system/text.js'
import { couldShowFall, findFalls } from '../exact/falls.js'
import { changeOf } from '../exact/interval.js'
import { describeTally, type Series, type Stratum, stratumOf } from '../exact/tails.js'
import { type Sample, type SampledCase, suiteName, testedCases } from './sample.js'
import type { Move } from './types.js'

const MOST_NAMED = 3

export interface Decline {
  /** What fell by more than noise. It is undefined when nothing did. */
  found?: string
  /** What is worse, when the trials are too few for any fall to stand out. */
  untestable?: string
  /** The cases and checks whose own fall stands out. */
  singles: Set<Series>
}

const isWorse = (series: Series): boolean => changeOf(stratumOf(series)) < 0

export function describeFall({ before, after }: Stratum): string {
  return `${describeTally(before)} → ${describeTally(after)}`
}

function describeTrials(cases: SampledCase[]): string {
  const joined = (side: keyof Series): string => cases.map((each) => each[side]).join('')
  const crashes = (side: keyof Series): number => sum(cases.map((each) => each.crashes[side]))
  const cause =
    crashes('after') > crashes('before')
      ? `, crashes or timeouts ${crashes('before')} → ${crashes('after')}`
      : ''
  return `passed trials ${describeFall(stratumOf({ before: joined('before'), after: joined('after') }))}${cause}`
}

const said = ({ text }: { text: string }): string => shorten(oneLine(text), 100)

/** What the check that fell the most said. */
function causeOf({ checks }: SampledCase): string {
  const [check] = checks.filter(isWorse).sort((a, b) => changeOf(stratumOf(a)) - changeOf(stratumOf(b)))
  return check ? `: ${said(check)}` : ''
}

/** A check is named by itself only where its case is not. */
function describeSingles(
  samples: Sample[],
  counted: SampledCase[][],
  isNamed: (series: Series) => boolean,
): string[] {
  const named = counted.flatMap((cases, index) =>
    cases.map((each) => {
      const suite = samples.length > 1 ? `${samples[index]?.suite.skill_name} > ` : ''
      return { each, name: suite + each.case_id }
    }),
  )
  const cases = named
    .filter(({ each }) => isNamed(each))
    .map(({ each, name }) => `${name} (${describeTrials([each])}${causeOf(each)})`)
  const checks = named.flatMap(({ each, name }) =>
    (isNamed(each) ? [] : each.checks.filter(isNamed)).map(
      (check) => `${name} (${describeFall(stratumOf(check))}: ${said(check)})`,
    ),
  )
  return [
    cases.length > 0 && `${count(cases.length, 'case')}: ${nameSome(cases, MOST_NAMED)}`,
    checks.length > 0 && `${count(checks.length, 'check')}: ${nameSome(checks, MOST_NAMED)}`,
  ].filter((part) => part !== false)
}

export function declineIn(samples: Sample[]): Decline {
  const counted = samples.map((sample) => testedCases([sample]).filter((each) => !each.isKnownFailure))
  const { overall, suites, singles } = findFalls(counted)
  const all = counted.flat()
  const names = suites.map((index) => suiteName((samples[index] as Sample).suite))
  const isOneCase = all.length === 1 && singles.has(all[0] as Series)
  const where = [
    overall &&
      !isOneCase &&
      `${samples.length > 1 ? 'all suites together' : 'the suite'} (${describeTrials(all)})`,
    names.length > 0 && `${count(names.length, 'suite')}: ${nameSome(names, MOST_NAMED)}`,
    ...describeSingles(samples, counted, (series) => singles.has(series)),
  ].filter(Boolean)
  // A sequential test takes the trials that it needs.
  const fixed = counted.map((cases) => cases.filter(({ isSequential }) => !isSequential))
  const worse = couldShowFall(fixed.flat()) ? [] : describeSingles(samples, fixed, isWorse)
  return {
    found: where.length > 0 ? `a fall stands out from chance in ${where.join(', and in ')}` : undefined,
    untestable:
      worse.length > 0
        ? `the pass rate fell in ${worse.join(', and in ')}, and these trials are too few for any fall to stand out from chance`
        : undefined,
    singles,
  }
}

/** The largest fall comes first. A case whose own rate is the same is there when one of its checks fell. */
export function movesOf({ cases }: Sample, { singles }: Decline): Move[] {
  return cases
    .map((each): Move => {
      const fallen = singles.has(each) ? [] : each.checks.filter((check) => singles.has(check))
      const checks = fallen.map((check) => ({ text: check.text, ...stratumOf(check) }))
      const { case_id, title, crashes } = each
      return { case_id, title, ...stratumOf(each), crashes, declined: singles.has(each), checks }
    })
    .filter((move) => changeOf(move) !== 0 || move.checks.length > 0)
    .sort((a, b) => changeOf(a) - changeOf(b))
}
