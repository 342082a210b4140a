// What went wrong in a case, as Markdown.

import type { CaseResult } from '../results/case-result.js'
import type { Decision } from '../results/store/schema/result.js'
import { formatPlace, formatProblem } from '../system/place.js'
import { count, shorten } from '../system/text.js'
import { describeConversation, excerpt } from './conversation.js'
import { testName } from './failure.js'
import { describeState, notableReasons, whole } from './figures.js'
import { fenced, fitting, inline } from './markdown-text.js'
import { tellingTrial } from './pairs.js'

export const MARKS = { PASS: '✅', FAIL: '❌', ERROR: '⚠️', SKIP: '⏭️' }
const MOST_CHECKS = 20

export function markOf({ passed }: { passed: boolean }): string {
  return passed ? MARKS.PASS : MARKS.FAIL
}

export function reasonList(decision: Decision): string {
  return notableReasons(decision)
    .map((reason) => `- ${reason.rule === 'part' ? 'ℹ️' : markOf(reason)} ${inline(reason.text, 600)}`)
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

/** `suite` is named when the report has several. */
export function explain(result: CaseResult, suite?: string): Explanation {
  const { row } = result
  const { error, assertions, turns, row_at } = tellingTrial(result)
  const failures = assertions.flatMap((each) => each.failures)
  const checks = failures
    .slice(0, MOST_CHECKS)
    .map((failure) => `- ${inline(formatProblem('', failure), 400)}`)
  if (failures.length > MOST_CHECKS) checks.push(`- … and ${whole(failures.length - MOST_CHECKS)} more`)
  const name = [suite && inline(suite), inline(testName(row.case_id, row.title), 100)]
    .filter(Boolean)
    .join(' ')
  const short = [
    `#### ${MARKS[row.status]} ${name} ${describeState(row)}`,
    row.known_failure && `Known failure: ${inline(row.known_failure)}`,
    row_at && `From the row at ${inline(formatPlace(row_at))}`,
    error && fenced(excerpt(formatProblem('', error))),
    checks.join('\n'),
  ]
    .filter(Boolean)
    .join('\n\n')
  if (turns.length === 0) return [short, short]
  const talk = fenced(shorten(describeConversation(turns), 4000, 'end'))
  return [short, `${short}\n\n<details><summary>Conversation</summary>\n\n${talk}\n\n</details>`]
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
