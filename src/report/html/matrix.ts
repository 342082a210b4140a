// The same cases on several models or settings: how each did, and where they disagree.

import { BUILT_IN_MEASURES } from '../../model/measure.js'
import type { CaseOutcome } from '../../results/case-result.js'
import type { MatrixColumn, MatrixTable, SuiteEntry } from '../../results/repository/types.js'
import { trialsOf } from '../../results/samples.js'
import { passRateOf } from '../../results/trial-stats.js'
import { count } from '../../system/text.js'
import { describeChance } from '../change.js'
import { describeSharedCases, figureRows, matrixChecks } from '../matrix.js'
import { showValue } from '../scores.js'
import { describeState, hundredths, percent } from '../wording.js'
import { addressOf, type WithPath } from './case-list.js'
import { statusBadge } from './case-marks.js'
import { changeLabel, costChart } from './charts.js'
import { type Content, html, type Markup } from './markup.js'
import { badge, grid, outlineGrid } from './parts.js'
import { MOST_CHECKS_ON_A_PAGE } from './scores.js'

type Row = MatrixTable['rows'][number]

function spread({ cells }: Row): number {
  const rates = cells.map((cell) => (cell && passRateOf(trialsOf(cell))) ?? 0)
  return Math.max(...rates) - Math.min(...rates)
}

function totalsOf({ figures, errors, exact_test: test, problem }: MatrixColumn, isFirst: boolean): Content[] {
  const against = test
    ? html`${badge(changeLabel(test, !problem))} ${hundredths(test.difference)} points<details class="muted small"><summary>Statistics</summary>95% interval ${test.interval.map(hundredths).join(' to ')}, ${describeChance(test.p)}</details>`
    : html`<span class="muted">${isFirst ? 'the reference' : 'nothing to test'}</span>`
  return [
    [
      percent(figures.pass_rate?.value),
      errors > 0 && html` <span class="muted">(${count(errors, 'error')})</span>`,
      problem && html` <span class="tag FAIL problem-tag">${problem}</span>`,
    ],
    ...BUILT_IN_MEASURES.map((name) => showValue(figures[name])),
    against,
  ]
}

export function matrixSection(table: MatrixTable, suites: WithPath<SuiteEntry>[]): Markup {
  const { name, eval_file, columns, rows } = table
  const link = (label: string, content: Content, view: Record<string, string> = {}): Content => {
    const suite = suites.find((each) => each.eval_file === eval_file && each.label === label)
    return suite ? html`<a href="${addressOf({ suite: suite.path, ...view })}">${content}</a>` : content
  }
  const cellOf = (cell: CaseOutcome | null, label: string): Content =>
    cell
      ? link(label, badge({ ...statusBadge(cell), text: describeState(cell) }), { case: cell.case_id })
      : html`<span class="muted">no result</span>`
  const totals = grid({
    title: `Matrix of ${name} (${eval_file})${describeSharedCases(table)}`,
    noun: 'label',
    columns: [
      'Label',
      'Pass rate',
      'Time per attempt',
      'Tokens per attempt',
      'Cost per attempt',
      `Against ${columns[0]?.label}`,
    ],
    rows: columns.map((column, index) => [
      link(column.label, column.label),
      ...totalsOf(column, index === 0),
    ]),
  })
  const cases = grid({
    title: `Cases of ${name} by label`,
    noun: 'case',
    columns: ['Case', ...columns.map(({ label }) => label)],
    rows: rows
      .toSorted((a, b) => spread(b) - spread(a))
      .map(({ case_id, cells }) => [
        html`<span class="raw">${case_id}</span>`,
        ...columns.map(({ label }, index) => cellOf(cells[index] ?? null, label)),
      ]),
  })
  const [figures, checks] = [
    {
      title: 'Figures, with the change from the first label and its 95% interval',
      columns: ['Figure', ...columns.map(({ label }) => label)],
      rows: figureRows(table),
    },
    matrixChecks(table, MOST_CHECKS_ON_A_PAGE),
  ].map((each) => each.rows.length > 0 && outlineGrid(each))
  return html`<section class="matrix">${totals}<div class="columns">${costChart(columns)}${figures}</div>${cases}${checks}</section>`
}
