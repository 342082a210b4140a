// What went wrong in a case, as Markdown.

import type { Turn } from '../model/recording.js'
import { type CaseResult, isKnownFailure } from '../results/case-result.js'
import type { Counts } from '../results/samples.js'
import type { Decision } from '../results/store/schema/result.js'
import { formatPlace, type Problem } from '../system/place.js'
import { count, shorten } from '../system/text.js'
import { describeError } from './causes.js'
import { describeConversation, excerpt } from './conversation.js'
import { testName } from './failure.js'
import { fenced, fitting, foldedAway, inline, prose } from './markdown-text.js'
import { type Pair, tellingTrial } from './pairs.js'
import { describeState, notableReasons, whole } from './wording.js'

const MARKS = { PASS: '✅', FAIL: '❌', ERROR: '⚠️', SKIP: '⏭️' }
const MOST_CHECKS = 20

export function markOf({ passed }: { passed: boolean }): string {
  return passed ? MARKS.PASS : MARKS.FAIL
}

/** A known failure does not fail the run, and so has no red mark. */
export function caseMark(row: CaseResult['row']): string {
  return isKnownFailure(row) ? '➖' : MARKS[row.status]
}

/** What each rule of a decision means when it fails. The reasons below the heading give the particulars. */
const CAUSES = new Map([
  ['results', 'some results are missing'],
  ['min_pass_rate', 'the pass rate is too low'],
  ['limit', 'a figure does not meet its limit'],
  ['required', 'a required case did not pass'],
  ['loads', 'a case could not load'],
  ['untested', 'a red case has no baseline to be compared with'],
  ['decline', 'a decline could not be ruled out'],
])

/** The decision in plain words. `known` says, by rule, what the caller can tell more exactly. */
export function decisionHeading(
  subject: string,
  decision: Decision,
  counts: Counts,
  known: Record<string, string | undefined>,
): string {
  const start = `## ${markOf(decision)} ${subject}`
  if (decision.passed) {
    const red = counts.FAIL + counts.ERROR - (counts.known_failures ?? 0)
    const isPart = decision.reasons.some(({ rule }) => rule === 'part')
    const despite = red > 0 ? `, with ${count(red, 'red case')} that the gates allow` : ''
    return `${start} passed${despite}${isPart ? ', on only some of the cases' : ''}`
  }
  const causes = decision.reasons.flatMap(({ rule, passed, text }) =>
    passed ? [] : ((rule === 'cases' ? prose(text) : (known[rule] ?? CAUSES.get(rule))) ?? []),
  )
  return `${start} failed${causes.length > 0 ? ': ' : ''}${[...new Set(causes)].join(', and ')}`
}

export function reasonList(decision: Decision): string {
  return notableReasons(decision)
    .sort((a, b) => Number(a.passed) - Number(b.passed))
    .map((reason) => `- ${reason.rule === 'part' ? 'ℹ️' : markOf(reason)} ${prose(reason.text)}`)
    .join('\n')
}

/** The short form has only the failed checks, and the long one adds the conversation. */
export type Explanation = [short: string, long: string]

export function needsAttention({
  status,
  trial_stats,
}: Pick<CaseResult['row'], 'status' | 'trial_stats'>): boolean {
  return ['FAIL', 'ERROR'].includes(status) || Boolean(trial_stats?.flaky)
}

function describeProblem({ message, at }: Problem): string {
  return `- ${at ? `${inline(formatPlace(at))}: ` : ''}${prose(message, 400)}`
}

const conversation = (turns: Turn[]): string => fenced(shorten(describeConversation(turns), 4000, 'end'))

/** `against` is the baseline's git ref, and `suite` is named when the report has several. */
export function explain(
  { own: result, baseline }: Pair,
  against?: string,
  suite?: string,
): Explanation | undefined {
  if (!result || !needsAttention(result.row)) return undefined
  const { row } = result
  const before =
    against === undefined || !baseline ? undefined : { ...baseline, name: `At ${inline(against)}` }
  const { error, assertions, turns, row_at } = tellingTrial(result)
  const failures = assertions.flatMap((each) => each.failures)
  const checks = failures.slice(0, MOST_CHECKS).map(describeProblem)
  if (failures.length > MOST_CHECKS) checks.push(`- … and ${whole(failures.length - MOST_CHECKS)} more`)
  const name = [suite && inline(suite), inline(testName(row.case_id, row.title), 100)]
    .filter(Boolean)
    .join(' ')
  const short = [
    `#### ${caseMark(row)} ${name}${before ? '' : ` ${describeState(row)}`}`,
    before && `Now: ${describeState(row)}. ${before.name}: ${describeState(before.row)}.`,
    row.known_failure &&
      `${isKnownFailure(row) ? 'Known failure' : 'Marked as a known failure'}: ${inline(row.known_failure)}`,
    row_at && `From the row at ${inline(formatPlace(row_at))}`,
    error && describeProblem({ ...error, message: describeError(error.message) }),
    checks.join('\n'),
  ]
    .filter(Boolean)
    .join('\n\n')
  const evidence = [
    foldedAway('The whole error', error?.message.includes('\n') ? [fenced(excerpt(error.message))] : []),
    foldedAway('Conversation', [
      ...(turns.length > 0 ? [conversation(turns)] : []),
      ...(before?.shown.turns.length ? [`${before.name}:`, conversation(before.shown.turns)] : []),
    ]),
  ]
  return [short, [short, ...evidence].filter(Boolean).join('\n\n')]
}

export function leftOut(total: number, kept: string[], noun: string): string {
  return total > kept.length
    ? `… and ${count(total - kept.length, noun)}, left out to fit a comment. The HTML report has all.`
    : ''
}

/** The conversations are shown only when all of them fit in `room` bytes. */
export function whatWentWrong(explanations: Explanation[], room: number): string[] {
  const long = fitting(
    explanations.map(([, text]) => text),
    room,
  )
  const kept =
    long.length === explanations.length
      ? long
      : fitting(
          explanations.map(([text]) => text),
          room,
        )
  return [
    kept.length > 0 ? '### What went wrong' : '',
    ...kept,
    leftOut(explanations.length, kept, 'more failure'),
  ]
}
