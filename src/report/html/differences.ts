// What changed in the skill, the agent or the cases between two sides.
import type { Contrast, Difference } from '../../results/compare/types.js'
import { differenceRow } from '../comparison-tables.js'
import { cellText } from '../tables.js'
import { type Content, html, type Markup } from './markup.js'
import { folded } from './parts.js'
import type { Differ, DiffPart } from './text-diff.js'

/** So many diffs are open at first. */
const MOST_OPEN = 3

function diffPart([kind, text]: DiffPart): Content {
  if (kind === 'removed') return html`<del>${text}</del>`
  if (kind === 'added') return html`<ins>${text}</ins>`
  return kind === 'gap' ? html`<i>${text}</i>` : text
}

export function differenceCard(
  differences: Difference[],
  textsOf: Contrast['textsOf'],
  differ: Differ,
): Content {
  const item = (difference: Difference, index: number): Markup => {
    const [what, detail] = differenceRow(difference).map(cellText)
    const title = html`${what} <b class="raw">${detail}</b>`
    const texts = textsOf(difference)
    if (!texts) return html`<div class="difference">${title}</div>`
    const { parts, remark } = differ.diff(texts.before, texts.after)
    const isOpen = index < MOST_OPEN && difference.case_id === undefined
    const body = remark
      ? html`<p class="muted">${remark}</p>`
      : html`<pre class="diff" tabindex="0"><span>${parts.map(diffPart)}</span></pre>`
    return html`<details class="difference"${isOpen && html` open`}><summary>${title}</summary>${body}</details>`
  }
  const items = differences.map(item)
  return (
    items.length > 0 &&
    html`<section class="card"><h2>What changed</h2>${folded(items, 'difference', (some) => some)}</section>`
  )
}
