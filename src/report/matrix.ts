// The table of a matrix: cases by label, then what each label came to.

import type { MatrixColumn, MatrixTable } from '../results/repository/types.js'
import type { Measures } from '../results/samples.js'
import { count, indent, oneLine, printable } from '../system/text.js'
import { summarizeTest } from './comparison-tables.js'
import { brief } from './conversation.js'
import { describeState, dollars, duration, percent, whole } from './figures.js'
import { inline } from './markdown-text.js'
import { alignedTable, type Cell, markdownTable, type Table } from './tables.js'

const MOST_CASES_IN_A_TERMINAL = 40

function totalRows(columns: MatrixColumn[]): Cell[][] {
  const row = (title: string, show: (measures: Measures) => string): Cell[] => [
    title,
    ...columns.map(({ measures }) => (measures ? show(measures) : '-')),
  ]
  const problems = columns.map(({ problem }): Cell => (problem ? { raw: brief(problem, 60) } : ''))
  return [
    row('pass rate', ({ pass_rate }) => percent(pass_rate)),
    ...(columns.some(({ errors }) => errors > 0)
      ? [['errors, left out', ...columns.map(({ errors }) => whole(errors))]]
      : []),
    row('time per attempt', ({ seconds }) => duration(seconds)),
    row('tokens per attempt', ({ tokens }) => whole(tokens)),
    row('cost per attempt', ({ cost_usd }) => dollars(cost_usd)),
    ['against the first', ...columns.map(({ exact_test }) => summarizeTest(exact_test))],
    ...(problems.some(Boolean) ? [['problem', ...problems]] : []),
  ]
}

/** Of more than `most` cases, those on which the labels disagree come first. */
function caseRows({ rows }: MatrixTable, most: number): Cell[][] {
  const all = rows.map(({ case_id, cells }): Cell[] => [
    { raw: case_id },
    ...cells.map((cell) => (cell ? describeState(cell) : '-')),
  ])
  if (all.length <= most) return all
  const agrees = ([, ...states]: Cell[]): number => Number(new Set(states).size === 1)
  return [
    ...all.sort((a, b) => agrees(a) - agrees(b)).slice(0, most),
    [`… and ${whole(all.length - most)} more`],
  ]
}

/** Says what the totals are of, when a label has not run all the cases. */
export function describeSharedCases({ columns, rows }: MatrixTable): string {
  const withResults = [...columns.keys()].filter((index) => rows.some(({ cells }) => cells[index]))
  const { length } = rows.filter(({ cells }) => withResults.every((index) => cells[index]))
  return length < rows.length ? `, with totals over the ${count(length, 'case')} that every label ran` : ''
}

/** Its title and its columns are the user's text. */
function matrixOutline(table: MatrixTable, mostCases = Number.POSITIVE_INFINITY): Table {
  return {
    title: `${table.name} (${table.eval_file})${describeSharedCases(table)}`,
    columns: ['Case', ...table.columns.map(({ label }) => label)],
    rows: [...caseRows(table, mostCases), ...totalRows(table.columns)],
  }
}

export function matrixText(table: MatrixTable): string {
  const outline = matrixOutline(table, MOST_CASES_IN_A_TERMINAL)
  return printable(`matrix of ${oneLine(outline.title)}\n${indent(alignedTable(outline), '  ')}`)
}

/** Cases make way, so that the totals fit in `room` bytes. */
export function matrixMarkdown(table: MatrixTable, room: number): string {
  for (let most = table.rows.length; ; most >>= 1) {
    const { title, columns, rows } = matrixOutline(table, most)
    const body = markdownTable(
      { columns: columns.map((text, index) => (index ? inline(text, 60) : text)), rows },
      Number.POSITIVE_INFINITY,
    )
    if (most === 0 || Buffer.byteLength(body) <= room) return `### Matrix of ${inline(title)}\n\n${body}`
  }
}
