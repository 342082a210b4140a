// A run's figures on its page, with a confusion matrix whose cells open their cases.
import { isOwn } from '../../model/arm.js'
import { type Answer, type Confusion, confusionOf } from '../../results/labels.js'
import type { RunResults } from '../../results/store/stored-run.js'
import { sum } from '../../system/collections.js'
import { baselineTables, figureTables, mistakesOf, showCases } from '../scores.js'
import { addressOf } from './case-list.js'
import { type Content, html, type Markup } from './markup.js'
import { grid, outlineGrid } from './parts.js'

const WIDEST_MATRIX = 24
export const MOST_CHECKS_ON_A_PAGE = 200

/** The filter under which the list has a cell's cases. */
export function cellFilter({ expected, given }: Omit<Answer, 'share'>): string {
  return `${expected} → ${given}`
}

function confusionCard(confusion: Confusion, suite: string): Markup {
  const { labels, columns, cases } = confusion
  const link = (expected: string, given: string, total: number): Markup =>
    html`<a href="${addressOf({ suite, filter: cellFilter({ expected, given }) })}" title="Expected ${expected}, answered ${given}">${showCases(total)}</a>`
  if (labels.length > WIDEST_MATRIX) {
    const rows = mistakesOf(confusion).map((each) => [
      each.expected,
      each.given,
      link(each.expected, each.given, each.cases),
    ])
    return grid({ title: 'Confusions', noun: 'confusion', columns: ['Expected', 'Answered', 'Cases'], rows })
  }
  const rows = labels.map((expected, row) => {
    const totals = cases[row] ?? []
    const cells = columns.map((given, column) => {
      const total = Number(totals[column])
      if (total === 0) return html`<td class="muted">·</td>`
      const depth = Math.round(10 + (30 * total) / sum(totals))
      return html`<td class="${given === expected ? 'PASS' : 'FAIL'}" style="--depth:${depth}%">${link(expected, given, total)}</td>`
    })
    return html`<tr><th scope="row">${expected}</th>${cells}</tr>`
  })
  return html`<div class="card scroll" role="region" aria-label="Confusion matrix" tabindex="0"><h2>Confusion matrix</h2>
<p class="muted small">A row is the expected label, and a column the answer. A number opens its cases.</p>
<table class="confusion"><thead><tr><td></td>${columns.map((given) => html`<th scope="col">${given}</th>`)}</tr></thead><tbody>${rows}</tbody></table></div>`
}

/** `suite` is the suite's name in the page's address. */
export function scoreCards(results: RunResults, suite: string): Content {
  const confusion = confusionOf(results.outcomes.filter(isOwn))
  const tables = figureTables(results).map(outlineGrid)
  const ofLabels =
    confusion && html`<div class="columns">${confusionCard(confusion, suite)}${tables.shift()}</div>`
  return [ofLabels, tables, baselineTables(results, MOST_CHECKS_ON_A_PAGE, true).map(outlineGrid)]
}
