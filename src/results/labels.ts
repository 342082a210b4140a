// The labels that cases expected, against those that the agent gave.
import type { Row } from './case-result.js'
import { trialsOf } from './samples.js'

const ANOTHER_ANSWER = '(another answer)'
const NO_ANSWER = '(no answer)'

/** The share of one case's trials that gave one answer. A case weighs 1, whatever its trials. */
export interface Answer {
  expected: string
  given: string
  share: number
}

export interface Confusion {
  /** The labels that some case expects, in alphabetical order. */
  labels: string[]
  /** The same labels, and the two answers that are no label if any case gave them. */
  columns: string[]
  /** The counts are by the expected label, and then by column. */
  cases: number[][]
}

const isLabelled = (row: Row): boolean => row.expected_label !== undefined && row.status !== 'SKIP'

export function expectedLabels(rows: Row[]): Set<string> {
  return new Set(rows.flatMap((row) => (isLabelled(row) ? String(row.expected_label) : [])).sort())
}

/** An ERROR gave no answer, and so is a miss. */
export function answersOf(row: Row, labels: Set<string>): Answer[] {
  if (!isLabelled(row)) return []
  const trials = trialsOf(row)
  return trials.map(({ label }) => ({
    expected: String(row.expected_label),
    given: !label ? NO_ANSWER : labels.has(label) ? label : ANOTHER_ANSWER,
    share: 1 / trials.length,
  }))
}

/** Gives undefined when no case expects a label. */
export function confusionOf(rows: Row[]): Confusion | undefined {
  const known = expectedLabels(rows)
  if (known.size === 0) return undefined
  const answers = rows.flatMap((row) => answersOf(row, known))
  const labels = [...known]
  const others = [ANOTHER_ANSWER, NO_ANSWER].filter((other) => answers.some(({ given }) => given === other))
  const columns = [...labels, ...others]
  const cases = labels.map(() => columns.map(() => 0))
  for (const { expected, given, share } of answers) {
    const [counts, column] = [cases[labels.indexOf(expected)] as number[], columns.indexOf(given)]
    counts[column] = Number(counts[column]) + share
  }
  return { labels, columns, cases }
}
