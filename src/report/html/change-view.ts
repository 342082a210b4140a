// What moved between the two sides of a case.
import { finalReply } from '../../model/recording.js'
import type { CaseResult } from '../../results/case-result.js'
import type { CheckChange } from '../../results/compare/types.js'
import { describeTally, type Tally } from '../../results/exact/tails.js'
import type { AttemptRecord } from '../../results/store/attempt-record.js'
import { passRateOf } from '../../results/trial-stats.js'
import { count } from '../../system/text.js'
import { brief } from '../conversation.js'
import type { Differ, TextDiff } from './text-diff.js'

const LONGEST_MESSAGE = 400
const MOST_MESSAGES = 20

/** Two texts to show as a diff. */
export interface TextPair {
  title: string
  before: string
  after: string
}

export interface Change {
  /** Of the older side and the newer. */
  names: [string, string]
  checks: CheckChange[]
  texts: TextPair[]
}

interface CheckChangeView {
  text: string
  trend: 'worse' | 'better' | 'changed'
  before: string
  after: string
  messages: { state: 'new' | 'gone' | 'both'; text: string }[]
}

export interface ChangeView extends Pick<Change, 'names'> {
  checks: CheckChangeView[]
  diffs: (TextDiff & { title: string })[]
}

/** The two trials that best show a move: a pass on the better side, and what went wrong on the other. */
export function contrastingTrials(before: CaseResult, after: CaseResult): [AttemptRecord, AttemptRecord] {
  const [from, to] = [before, after].map(({ trials }) => passRateOf(trials) ?? -1) as [number, number]
  const pick = ({ trials, shown }: CaseResult, isBetter: boolean): AttemptRecord => {
    const wanted = isBetter ? 'PASS' : shown.status === 'ERROR' ? 'ERROR' : 'FAIL'
    return trials.find(({ status, turns }) => status === wanted && turns.length > 0) ?? shown
  }
  const fell = from > to || (from === to && before.row.status === 'PASS')
  return [pick(before, fell), pick(after, to > from || (!fell && after.row.status === 'PASS'))]
}

/** A pair for each turn that has a reply on both sides, or for the last replies when the turns do not match. */
export function replyPairs(before: AttemptRecord, after: AttemptRecord, hasTrials: boolean): TextPair[] {
  const which =
    before.trial === after.trial
      ? ` in trial ${after.trial}`
      : `, from trial ${before.trial} to trial ${after.trial}`
  const trials = hasTrials ? which : ''
  const answered = [before, after].every(({ turns }) => turns.some(({ response }) => response !== undefined))
  if (!answered) return []
  if (before.turns.length === 1 || before.turns.length !== after.turns.length)
    return [{ title: `The reply${trials}`, before: finalReply(before), after: finalReply(after) }]
  return after.turns.map(({ turn_number, response = '' }, index) => ({
    title: `The reply of turn ${turn_number}${trials}`,
    before: before.turns[index]?.response ?? '',
    after: response,
  }))
}

function trendOf({ before, after }: CheckChange): CheckChangeView['trend'] {
  const rate = (tally: Tally | null): number => (tally ? tally.passes / tally.trials : Number.NaN)
  if (rate(after) < rate(before)) return 'worse'
  return rate(after) > rate(before) ? 'better' : 'changed'
}

function checkChangeView(change: CheckChange): CheckChangeView {
  const [old, fresh] = [new Set(change.failures.before), new Set(change.failures.after)]
  const messages = [
    ...[...fresh].filter((text) => !old.has(text)).map((text) => ({ state: 'new' as const, text })),
    ...[...old].map((text) => ({ state: fresh.has(text) ? ('both' as const) : ('gone' as const), text })),
  ]
  const rest = messages.length - MOST_MESSAGES
  const held = (tally: Tally | null): string => (tally?.trials ? describeTally(tally) : 'not checked')
  return {
    text: brief(change.text, LONGEST_MESSAGE),
    trend: trendOf(change),
    before: held(change.before),
    after: held(change.after),
    messages: [
      ...messages
        .slice(0, MOST_MESSAGES)
        .map((each) => ({ ...each, text: brief(each.text, LONGEST_MESSAGE) })),
      ...(rest > 0
        ? [{ state: 'both' as const, text: `${count(rest, 'more message')}, in the trials below` }]
        : []),
    ],
  }
}

export function changeView({ names, checks, texts }: Change, differ: Differ): ChangeView {
  return {
    names,
    checks: checks.map(checkChangeView),
    diffs: texts.map(({ title, before, after }) => ({ title, ...differ.diff(before, after) })),
  }
}
