// The pieces that the tops of all pages are built from.
import type { Reason } from '../../results/store/schema/result.js'
import { capitalized, count } from '../../system/text.js'
import { type Cell, cellText, hasAsides, type Table } from '../tables.js'
import { type Content, html, type Markup } from './markup.js'
import type { Mark } from './side-view.js'

const ROWS_IN_SIGHT = 10
const MOST_NARROW_COLUMNS = 3

export function badge({ text, tone }: Mark): Markup {
  return html`<span class="badge ${tone}">${text}</span>`
}

export function verdictBadge(passed: boolean): Markup {
  return badge(passed ? { text: 'PASS', tone: 'PASS' } : { text: 'FAIL', tone: 'FAIL' })
}

/** `above` is what the page is, or the way back from one of its suites. */
export function heading(above: Content, title: Content, facts: (string | false | undefined)[]): Markup {
  return html`<header><p class="eyebrow">${above}</p><h1>${title}</h1>
<p class="muted">${facts.filter(Boolean).join(' · ')}</p></header>`
}

export const ALL_SUITES = html`<a href="#">‹ All suites</a>`

/** The top of the page while the address names the suite, or none for ''. */
export function panel(suite: string, content: Content): Markup {
  return html`<div data-suite="${suite}"${suite !== '' && html` hidden`}>${content}</div>`
}

/** What a narrow screen folds away behind `title`. */
export function overview(title: Content, content: Content): Markup {
  return html`<details class="overview" open><summary>${title}</summary>${content}</details>`
}

/** The first few in sight, and the rest folded away. */
export function folded<T>(items: T[], noun: string, show: (some: T[]) => Content): Content {
  if (items.length <= ROWS_IN_SIGHT + 2) return show(items)
  const rest = items.slice(ROWS_IN_SIGHT)
  return html`${show(items.slice(0, ROWS_IN_SIGHT))}<details class="rest"><summary>${count(rest.length, `more ${noun}`)}</summary>${show(rest)}</details>`
}

/** What keeps the results from standing for the whole. */
export function alarms(texts: Content[]): Content {
  const list = (some: Content[]): Markup => html`${some.map((text) => html`<p>${text}</p>`)}`
  return texts.length > 0 && html`<div class="card alarm">${folded(texts, 'problem', list)}</div>`
}

/** Why the run passed or failed. What the alarms say is left to them. */
export function reasonCard(reasons: Reason[]): Content {
  const lines = reasons
    .filter(({ rule }) => rule !== 'results')
    .toSorted((a, b) => Number(a.passed) - Number(b.passed))
    .map(({ rule, passed, text }) => {
      const mark = rule === 'part' ? badge({ text: 'PART', tone: 'SKIP' }) : verdictBadge(passed)
      return html`<p>${mark} ${text}</p>`
    })
  return lines.length > 0 && html`<div class="card lines">${lines}</div>`
}

export interface Grid {
  title: string
  /** What a row stands for. */
  noun: string
  columns: string[]
  rows: Content[][]
  below?: Content
}

export function grid({ title, noun, columns, rows, below }: Grid): Markup {
  // A phone has no room for more columns, and stacks each row's cells under their names.
  const isWide = columns.length > MOST_NARROW_COLUMNS
  const table = (some: Content[][]): Markup =>
    html`<table aria-label="${title}"${isWide && html` class="wide"`}><thead><tr>${columns.map((column) => html`<th scope="col">${column}</th>`)}</tr></thead>
<tbody>${some.map((row) => html`<tr>${row.map((cell, column) => html`<td${isWide && html` data-label="${columns[column]}"`}>${cell}</td>`)}</tr>`)}</tbody></table>`
  return html`<div class="card scroll" role="region" aria-label="${title}" tabindex="0"><h2>${title}</h2>${folded(rows, noun, table)}${below}</div>`
}

function cellView(cell: Cell): Content {
  if (typeof cell === 'string') return cell
  if ('sentence' in cell) return html`<span class="sentence">${cell.sentence}</span>`
  if ('raw' in cell) return html`<span class="raw">${cell.raw}</span>`
  return html`${cell.text} <span class="muted small aside">(${cell.aside})</span>`
}

export function outlineGrid({ title, columns, rows }: Table): Markup {
  return grid({
    title,
    noun: 'row',
    columns: columns.map(cellText),
    rows: rows.map((row) => row.map(cellView)),
    below:
      hasAsides({ rows }) &&
      html`<label class="muted small"><input type="checkbox"> Show the 95% intervals</label>`,
  })
}

export function sentence(text: string): string {
  return `${capitalized(text)}.`
}
