// The trials that two sides give for a test.
import { isOwn } from '../../model/arm.js'
import { mean } from '../../system/collections.js'
import { isKnownFailure, type Row } from '../case-result.js'
import { hasBothSides, type TestedCase } from '../exact/falls.js'
import { type Series, type Stratum, stratumOf } from '../exact/tails.js'
import { lettersOf, trialsOf } from '../samples.js'
import { isGraded } from '../store/attempt-record.js'
import type { SuiteKey } from '../store/run-folder.js'

type Side = 'before' | 'after'

interface NamedCheck extends Series {
  /** What it said when it failed on the later side, or else its name. */
  text: string
}

export interface SampledCase extends TestedCase {
  case_id: string
  title: string
  checks: NamedCheck[]
  /** How many of the tested trials the agent ended with a crash or a timeout. */
  crashes: Record<Side, number>
  /** No gate counts it. */
  isKnownFailure: boolean
  /** It is false when replays are all that one side has, and the test must leave those out. */
  isTested: boolean
}

export interface Sample {
  suite: SuiteKey
  /** The cases with a result on both sides. */
  cases: SampledCase[]
  /** How many cases passed the screening of `--trials auto`, and so needed no test. */
  screened: number
  /** How many cases should have a result on both sides and do not, because a judge broke or they are newly skipped. */
  lost: number
  /** Of the trials that should have a result, the share that lacks one, on each case's worse side. */
  lostShare: number
}

export function suiteName({ skill_name, eval_file, project }: SuiteKey): string {
  const place = [eval_file, project && `project ${project}`].filter(Boolean).join(', ')
  return place ? `${skill_name} (${place})` : skill_name
}

/** Several checks can have one name, so each is matched with the one that has the same place among those. */
function checksOf(before: Row, after: Row): NamedCheck[] {
  if (before.checks_digest !== after.checks_digest) return []
  const earlier = [...(before.checks ?? [])]
  return (after.checks ?? []).flatMap(({ text, failure, trials }) => {
    const index = earlier.findIndex((each) => each.text === text)
    const [match] = index < 0 ? [] : earlier.splice(index, 1)
    return match ? { text: failure ?? text, before: match.trials, after: trials } : []
  })
}

/** `liveSide` is the one whose replayed trials are no samples. */
export function testedCaseOf(before: Row, after: Row, liveSide?: Side): SampledCase {
  const isSequential = !isOwn(before) && after.screening !== undefined
  // The screening chose the case, so its trials would make any baseline look better.
  const start = { before: 0, after: isSequential ? Number(after.screening) : 0 }
  const trials = { before: trialsOf(before), after: trialsOf(after) }
  const counted = (series: Series, side: Side): string =>
    series[side]
      .replace(/./g, (letter, index) => (side === liveSide && trials[side][index]?.replayed ? '-' : letter))
      .slice(start[side])
  const narrowed = <T extends Series>(series: T): T => ({
    ...series,
    before: counted(series, 'before'),
    after: counted(series, 'after'),
  })
  const series = narrowed({ before: lettersOf(trials.before), after: lettersOf(trials.after) })
  const crashes = (side: Side): number =>
    trials[side].slice(start[side]).filter(({ crashed }) => crashed).length
  return {
    ...series,
    case_id: after.case_id,
    title: after.title,
    checks: checksOf(before, after).map(narrowed).filter(hasBothSides),
    crashes: { before: crashes('before'), after: crashes('after') },
    isSequential,
    lacksVerdict: !hasBothSides(series) || !trials.before.some(isGraded),
    isKnownFailure: isKnownFailure(after),
    isTested: hasBothSides(series),
  }
}

function shareWithoutResult(row: Row): number {
  return mean([...lettersOf(trialsOf(row))].map((letter) => Number(letter === '-')))
}

export function sampleOf(suite: SuiteKey, pairs: [Row, Row][], liveSide?: Side, screened = 0): Sample {
  const cases = pairs.flatMap(([before, after]): SampledCase[] => {
    const live = testedCaseOf(before, after, liveSide)
    if (live.isTested || !liveSide) return live.isTested ? [live] : []
    const all = testedCaseOf(before, after)
    return all.isTested ? [{ ...all, isTested: false }] : []
  })
  const due = pairs.filter(([before]) => before.status !== 'SKIP')
  const shares = due.map((pair) => Math.max(...pair.map(shareWithoutResult)))
  const lostShare = mean([...shares, ...Array<number>(screened).fill(0)])
  return { suite, cases, screened, lost: due.length - cases.length, lostShare }
}

export function testedCases(samples: Sample[]): SampledCase[] {
  return samples.flatMap(({ cases }) => cases.filter(({ isTested }) => isTested))
}

export function strataOf(samples: Sample[]): Stratum[] {
  return testedCases(samples).map((each) => stratumOf(each))
}
