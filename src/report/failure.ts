// Why a case is red, in the words that the terminal and JUnit share.
import { type CaseResult, countStatus } from '../results/case-result.js'
import { formatPlace, type Place, type Problem } from '../system/place.js'
import { count, indent, printable, shorten } from '../system/text.js'
import { describeConversation, excerpt } from './conversation.js'

export const ERROR_NAMES = { FAIL: 'AssertionFailure', ERROR: 'ExecutionError' } as const
export const ERROR_LABEL = 'ERROR, no verdict:'

const MOST_FAILURES = 50
const LONGEST_HEADLINE = 2000

export interface Failure {
  name: (typeof ERROR_NAMES)[keyof typeof ERROR_NAMES]
  headline: string
  /** The headline, then the conversation and each failed check. */
  message: string
  /** The user's line to show. Its file is relative to the project root. */
  at?: Place
}

export function describeTrials({ trials }: CaseResult): string {
  const errors = countStatus(trials, 'ERROR')
  return `${countStatus(trials, 'PASS')}/${trials.length} trials passed${errors ? `, ${count(errors, 'error')}` : ''}`
}

/** Gives the text of a line of the user's, where the reader has no code frame. */
export type LineReader = (at: Place) => string | undefined

function describeCheck({ message, at }: Problem, lineAt?: LineReader): string {
  const [first = '', ...rest] = excerpt(message).split('\n')
  // The colon that leads to the lines below would stand before the place.
  const heading = at ? `${first.replace(/:$/, '')}  [${formatPlace(at)}]` : first
  const source = at && lineAt?.(at)
  if (source) rest.push(`${at.line}| ${source}`)
  return [`✗ ${heading}`, ...rest.map((line) => indent(line, '  '))].join('\n')
}

function headlineOf(result: CaseResult): string {
  const { assertions, error, trial } = result.shown
  const failed = assertions.filter(({ passed, skipped }) => !passed && !skipped).length
  const skipped = assertions.filter((each) => each.skipped).length
  const own = error
    ? `${ERROR_LABEL} ${shorten(error.message.split('\n', 1)[0] ?? '', LONGEST_HEADLINE)}`
    : `${failed} of ${count(assertions.length, 'check')} failed${skipped ? `, ${skipped} not evaluated` : ''}`
  return printable(result.trials.length > 1 ? `${describeTrials(result)}; trial ${trial}: ${own}` : own)
}

/** `evidence` is the attempt's folder as the reader should see it. */
export function describeFailure(result: CaseResult, evidence: string, lineAt?: LineReader): Failure {
  const { error, assertions, turns, workspace, retries, row_at } = result.shown
  const failures = assertions.flatMap((each) => each.failures)
  const checks = failures.slice(0, MOST_FAILURES).map((failure) => describeCheck(failure, lineAt))
  if (failures.length > MOST_FAILURES) checks.push(`… and ${failures.length - MOST_FAILURES} more`)
  const footer = [
    ...checks,
    row_at && `row: ${formatPlace(row_at)}`,
    retries > 0 && `retried ${count(retries, 'time')}`,
    `evidence: ${evidence}`,
    workspace && `workspace: ${workspace}`,
  ]
  const cause = error?.message.split('\n').slice(1).join('\n')
  const body = [cause, describeConversation(turns), footer.filter(Boolean).join('\n')]
    .filter(Boolean)
    .join('\n\n')
  const headline = headlineOf(result)
  return {
    name: ERROR_NAMES[error ? 'ERROR' : 'FAIL'],
    headline,
    message: `${headline}\n\n${indent(printable(body), '  ')}\n`,
    at: error ? error.at : failures[0]?.at,
  }
}

/** A case as a test is named. */
export function testName(id: string, title: string): string {
  return title && title !== id ? `${id}: ${title}` : id
}
