// What `evalcase calibrate` found, in words.
import type { Agreement, Share } from '../results/agreement.js'
import type { Interval } from '../results/statistics.js'
import { groupBy } from '../system/collections.js'
import { count, oneLine, quote, shorten } from '../system/text.js'
import { alignedTable } from './tables.js'
import { percent } from './wording.js'

const MOST_LISTED = 20

/** A reply that the judge was given, and what it said of it. These are also the names in the JSON output. */
export interface JudgedReply {
  suite: string
  case_id: string
  /** The line of the label, or of the case's judge. */
  at: string
  reply: string
  label?: boolean
  passed?: boolean
  criteria: { text: string; passed: boolean; evidence: string }[]
  error?: string
  /** It holds the prompts and the answers. */
  folder: string
}

function describeReply({ suite, case_id, at, reply, label, passed, criteria, folder }: JudgedReply): string {
  const kind = label === undefined ? '' : passed ? 'passed a bad reply: ' : 'failed a good reply: '
  return [
    `✗ ${kind}${oneLine(`${suite} > ${case_id}`)} (${at})`,
    ...(label === undefined ? [] : [`  reply: ${shorten(oneLine(reply), 300)}`]),
    ...criteria
      .filter((each) => each.passed === passed)
      .flatMap((each) => [
        `  ${each.passed ? 'met' : 'unmet'}: ${oneLine(each.text)}`,
        `    ${shorten(oneLine(each.evidence), 600)}`,
      ]),
    `  prompts and answers: ${folder}`,
  ].join('\n')
}

function list(replies: JudgedReply[]): string[] {
  const rest = replies.length - MOST_LISTED
  return [
    ...replies.slice(0, MOST_LISTED).map(describeReply),
    ...(rest > 0 ? [`… and ${rest} more, which --format json lists`] : []),
  ]
}

/** Each cause is said once, with its count. */
function listErrors(errors: JudgedReply[]): string[] {
  const byCause = groupBy(errors, ({ error }) => error)
  return [...byCause].slice(0, MOST_LISTED).map(([cause, alike]) => {
    const [first, ...more] = alike as [JudgedReply]
    const others = more.length > 0 ? ` and ${more.length} more` : ''
    return `ERROR ${oneLine(`${first.suite} > ${first.case_id}`)} (${first.at})${others}\n  ${cause?.replaceAll('\n', '\n  ')}`
  })
}

function shareRow(name: string, { value, n, interval }: Share): string[] {
  if (value === null) return [name, 'unknown', 'no such label', '']
  const [low, high] = interval as Interval
  return [name, percent(value), `${Math.round(value * n)} of ${n}`, `${percent(low)} to ${percent(high)}`]
}

function describeKappa(kappa: number | null): string {
  if (kappa === null) return "Cohen's kappa is unknown: label both good and bad replies."
  return `Cohen's kappa is ${kappa.toFixed(2)}, where 1 is full agreement and 0 is no better than chance.`
}

export function describeAgreement(
  found: Agreement,
  disagreements: JudgedReply[],
  errors: JudgedReply[],
): string[] {
  const { n, agreement, agreement_interval, kappa, good_passed, bad_failed } = found
  const rows = [
    shareRow('Agrees with the label', { value: agreement, n, interval: agreement_interval }),
    shareRow('Good replies passed', good_passed),
    shareRow('Bad replies failed', bad_failed),
  ]
  return [
    ...list(disagreements),
    ...listErrors(errors),
    ...(n > 0
      ? [alignedTable({ columns: ['', 'Share', 'Labels', '95% interval'], rows }), describeKappa(kappa)]
      : []),
    ...(errors.length > 0
      ? [`The judge gave no verdict for ${count(errors.length, 'label')}, which no figure counts.`]
      : []),
  ]
}

export function describeIdleTest(
  n: number,
  reply: string,
  passing: JudgedReply[],
  errors: JudgedReply[],
): string[] {
  const summary = `${passing.length} of ${count(n, 'case')} had a judge that passed the reply ${quote(reply)}, with no tool called and no file changed.`
  return [
    ...list(passing),
    ...listErrors(errors),
    ...(n > 0
      ? [passing.length > 0 ? `${summary}\nGive each a criterion that only real work can meet.` : summary]
      : []),
    ...(errors.length > 0 ? [`The judge gave no verdict for ${count(errors.length, 'case')}.`] : []),
  ]
}
