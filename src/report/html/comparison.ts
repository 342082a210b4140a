// A comparison as one page, with no script.
import { cellText, outlineOf, type Section, type Table } from '../comparison-outline.js'
import { verdictCard } from './charts.js'
import { html, type Markup, page } from './markup.js'

function table({ title, columns, rows }: Table): Markup {
  const body = rows.map(
    (row) =>
      html`<tr>${row.map((cell) => html`<td${typeof cell !== 'string' && html` class="raw"`}>${cellText(cell)}</td>`)}</tr>`,
  )
  return html`<div class="card scroll" role="region" aria-label="${title}" tabindex="0"><table><caption>${title}</caption>
<thead><tr>${columns.map((column) => html`<th scope="col">${column}</th>`)}</tr></thead><tbody>${body}</tbody></table></div>`
}

function section({ candidate, reference, verdict, notes, gates, tables }: Section): Markup {
  const results = gates.map(({ gate, passed, detail }) => {
    const status = passed ? 'PASS' : 'FAIL'
    return html`<p><span class="badge ${status}">${status}</span> <code>${gate}</code> ${detail}</p>`
  })
  return html`<section><h2>${candidate} <span class="muted">against</span> ${reference}</h2>
${verdictCard(verdict, null, true)}${notes.length > 0 && html`<p class="muted">${notes.join(' ')}</p>`}${results}${tables.map(table)}</section>`
}

export function comparisonHtml(
  comparison: Parameters<typeof outlineOf>[0],
  _folders?: { target: string },
): string {
  const { runs, sections } = outlineOf(comparison)
  const body = html`<header><p class="eyebrow">evalcase</p><h1>Comparison of runs</h1></header>${table(runs)}${sections.map(section)}`
  return page('Comparison of runs', body, false)
}
