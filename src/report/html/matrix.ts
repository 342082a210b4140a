// The same cases on several models or settings: how each did, and where they disagree.

import type { CaseOutcome } from '../../results/case-result.js'
import type { MatrixColumn, MatrixTable, SuiteEntry } from '../../results/repository/types.js'
import { trialsOf } from '../../results/samples.js'
import { passRateOf } from '../../results/trial-stats.js'
import { count } from '../../system/text.js'
import { describeChance } from '../change.js'
import { describeState, dollars, duration, hundredths, percent, whole } from '../figures.js'
import { describeSharedCases } from '../matrix.js'
import { addressOf } from './case-list.js'
import { statusBadge } from './case-marks.js'
import { changeLabel } from './charts.js'
import { type Content, html, type Markup } from './markup.js'
import { badge, grid } from './parts.js'
import type { WithPath } from './suite-path.js'

type Row = MatrixTable['rows'][number]

function spread({ cells }: Row): number {
  const rates = cells.map((cell) => (cell && passRateOf(trialsOf(cell))) ?? 0)
  return Math.max(...rates) - Math.min(...rates)
}

function figures({ measures, errors, exact_test: test, problem }: MatrixColumn, isFirst: boolean): Content[] {
  const against = test
    ? html`${badge(changeLabel(test, !problem))} ${hundredths(test.difference)} points <span class="muted">(${test.interval.map(hundredths).join(' to ')}, ${describeChance(test.p)})</span>`
    : html`<span class="muted">${isFirst ? 'the reference' : 'nothing to test'}</span>`
  return [
    [
      measures ? percent(measures.pass_rate) : '-',
      errors > 0 && html` <span class="muted">(${count(errors, 'error')} left out)</span>`,
      problem && html` <span class="tag FAIL problem-tag">${problem}</span>`,
    ],
    measures ? duration(measures.seconds) : '-',
    measures ? whole(measures.tokens) : '-',
    dollars(measures?.cost_usd),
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
    rows: columns.map((column, index) => [link(column.label, column.label), ...figures(column, index === 0)]),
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
  return html`<section class="matrix">${totals}${cases}</section>`
}
