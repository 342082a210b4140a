// The trials that two sides give for a test, and what they say about a decline.

import { count, nameSome } from '../../system/text.js'
import { type CaseOutcome, isKnownFailure } from '../case-result.js'
import { findDeclines } from '../exact/decline.js'
import { changeOf } from '../exact/interval.js'
import type { Stratum } from '../exact/tails.js'
import { liveTrialsOf, stratumOf, trialsOf } from '../samples.js'
import { isGraded } from '../store/attempt-record.js'
import type { SuiteKey } from '../store/run-folder.js'
import { mean } from '../summary.js'
import type { Move } from './types.js'

const MOST_NAMED = 5

type Row = Omit<CaseOutcome, 'pass_rate'>

interface SampledCase extends Stratum {
  case_id: string
  title: string
  /** No gate counts it. */
  isKnownFailure: boolean
  /** False when replays are all that one side has, and the test must leave those out. */
  isTested: boolean
}

export interface Sample {
  suite: SuiteKey
  /** The cases with a verdict on both sides. */
  cases: SampledCase[]
  /** Cases that should have one, and have only errors on a side or are newly skipped. */
  lost: number
  /** Of the trials that should have a verdict, the share that lacks one, on each case's worse side. */
  lostShare: number
}

export function suiteName({ skill_name, eval_file, project }: SuiteKey): string {
  const place = [eval_file, project && `project ${project}`].filter(Boolean).join(', ')
  return place ? `${skill_name} (${place})` : skill_name
}

function shareWithoutVerdict(row: Row): number {
  return mean(trialsOf(row).map((trial) => Number(!isGraded(trial))))
}

/** `liveSide` is the one whose replayed trials are no samples. */
export function sampleOf(suite: SuiteKey, pairs: [Row, Row][], liveSide?: 'before' | 'after'): Sample {
  const cases = pairs.flatMap(([before, after]): SampledCase[] => {
    const all = stratumOf(trialsOf(before), trialsOf(after))
    const tested = stratumOf(
      liveSide === 'before' ? liveTrialsOf(before) : trialsOf(before),
      liveSide === 'after' ? liveTrialsOf(after) : trialsOf(after),
    )
    const marks = { isKnownFailure: isKnownFailure(after), isTested: tested !== undefined }
    return all ? [{ case_id: after.case_id, title: after.title, ...(tested ?? all), ...marks }] : []
  })
  const due = pairs.filter(([before]) => before.status !== 'SKIP')
  const lostShare = mean(due.map((pair) => Math.max(...pair.map(shareWithoutVerdict))))
  return { suite, cases, lost: due.length - cases.length, lostShare }
}

export function testedCases(samples: Sample[]): SampledCase[] {
  return samples.flatMap(({ cases }) => cases.filter(({ isTested }) => isTested))
}

export interface Decline {
  /** What fell by more than noise, in words. Undefined when nothing did. */
  found?: string
  cases: Set<SampledCase>
}

export function declineIn(samples: Sample[]): Decline {
  const counted = samples.map((sample) => testedCases([sample]).filter((each) => !each.isKnownFailure))
  const { overall, suites, cases } = findDeclines(counted)
  const names = suites.map((index) => suiteName((samples[index] as Sample).suite))
  const where = [
    overall && (samples.length > 1 ? 'all suites together' : 'the suite'),
    names.length > 0 && `${count(names.length, 'suite')}: ${nameSome(names, MOST_NAMED)}`,
    cases.length > 0 &&
      `${count(cases.length, 'case')}: ${nameSome(
        cases.map(({ case_id }) => case_id),
        MOST_NAMED,
      )}`,
  ].filter(Boolean)
  const found = `the pass rate fell by more than noise in ${where.join(', and in ')}`
  return { found: where.length > 0 ? found : undefined, cases: new Set(cases) }
}

/** The largest fall first. */
export function movesOf({ cases }: Sample, decline?: Decline): Move[] {
  return cases
    .filter((each) => changeOf(each) !== 0)
    .sort((a, b) => changeOf(a) - changeOf(b))
    .map((each) => {
      const { case_id, title, before, after } = each
      return { case_id, title, before, after, declined: decline?.cases.has(each) ?? false }
    })
}
