// The table of a matrix: cases by label, then what each label came to.

import type { MatrixTable } from '../results/repository/types.js'
import { count, indent, oneLine, printable } from '../system/text.js'
import { summarizeTest } from './comparison-tables.js'
import { brief } from './conversation.js'
import { inline } from './markdown-text.js'
import { checksTable, describeChange, ownFigures, showValue, USUAL_FIGURES } from './scores.js'
import { alignedTable, type Cell, markdownTable, type Table } from './tables.js'
import { describeState, whole } from './wording.js'

const MOST_CASES_IN_A_TERMINAL = 40

const MOST_CHECKS = 10

/** A row for each figure that the suite asked for, with each label's change from the first. */
export function figureRows({ columns, gate }: MatrixTable): Cell[][] {
  const all = Object.assign({}, ...columns.map(({ figures }) => figures))
  const names = ownFigures(all, gate).filter((name) => !USUAL_FIGURES.has(name))
  const changes = names.length > 0 ? columns.map((column) => column.changes()) : []
  return names.map((name) => [
    { raw: name },
    ...columns.map(({ figures }, index) => {
      const change = changes[index]?.[name]
      return `${showValue(figures[name])}${change ? `, ${describeChange(change)}` : ''}`
    }),
  ])
}

export function matrixChecks(table: MatrixTable, most: number): Table {
  return checksTable(
    table.byCheck(),
    table.columns.map(({ label }) => ({ raw: label })),
    most,
  )
}

function totalRows(table: MatrixTable): Cell[][] {
  const { columns } = table
  const [rate = [], ...spending] = Array.from(USUAL_FIGURES, ([name, title]): Cell[] => [
    title,
    ...columns.map(({ figures }) => (figures.pass_rate || figures.seconds ? showValue(figures[name]) : '-')),
  ])
  const problems = columns.map(({ problem }): Cell => (problem ? { raw: brief(problem, 60) } : ''))
  return [
    rate,
    ...(columns.some(({ errors }) => errors > 0)
      ? [['errors', ...columns.map(({ errors }) => whole(errors))]]
      : []),
    ...figureRows(table),
    ...spending,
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

/** Its title is the user's text. */
function matrixOutline(table: MatrixTable, mostCases: number, totals = totalRows(table)): Table {
  return {
    title: `${table.name} (${table.eval_file})${describeSharedCases(table)}`,
    columns: ['Case', ...table.columns.map(({ label }) => ({ raw: brief(label, 60) }))],
    rows: [...caseRows(table, mostCases), ...totals],
  }
}

export function matrixText(table: MatrixTable): string {
  const outline = matrixOutline(table, MOST_CASES_IN_A_TERMINAL)
  return printable(`matrix of ${oneLine(outline.title)}\n${indent(alignedTable(outline), '  ')}`)
}

/** Cases make way, so that the totals fit in `room` bytes. */
export function matrixMarkdown(table: MatrixTable, room: number): string {
  const [totals, checks] = [totalRows(table), matrixChecks(table, MOST_CHECKS)]
  const byCheck =
    checks.rows.length > 0 ? `\n\n#### ${checks.title}\n\n${markdownTable(checks, room / 3)}` : ''
  for (let most = table.rows.length; ; most >>= 1) {
    const outline = matrixOutline(table, most, totals)
    const body = markdownTable(outline, Number.POSITIVE_INFINITY) + byCheck
    if (most === 0 || Buffer.byteLength(body) <= room)
      return `### Matrix of ${inline(outline.title)}\n\n${body}`
  }
}
