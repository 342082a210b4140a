// A reply's Markdown as HTML that can only be read: its own HTML is text, and it loads, hides and changes nothing.
import markdownIt from 'markdown-it'
import { plain } from '../../system/text.js'

const LONGEST_RENDERED = 200_000
/** A table with many columns and short rows grows far beyond its source. */
const MOST_GROWTH = 8
/** The marks that draw a table, a list or a block, which the layout stands for. */
const LAYOUT = /[\s|:#>*+_`~.)-]/g

// These rules would hide an address, or show other characters than those that were graded.
const markdown = markdownIt({ html: false, breaks: true }).disable([
  'reference',
  'image',
  'link',
  'autolink',
  'entity',
  'escape',
  'lheading',
])
const { escapeHtml } = markdown.utils
const { rules } = markdown.renderer

// Marks stay in sight, since `__init__`, `2*3*4` and `> 5` are often no Markdown at all.
const mark = (text = ''): string => `<span class="muted">${escapeHtml(text)}</span>`
// The styles draw the two commonest, `**` and `-`, which would otherwise swell the page.
for (const tag of ['em', 'strong', 's']) {
  rules[`${tag}_open`] = (tokens, index) => {
    const { markup } = tokens[index] ?? {}
    return markup === '**' ? '<strong>' : `${mark(markup)}<${tag} class="marked">`
  }
  rules[`${tag}_close`] = (tokens, index) => {
    const { markup } = tokens[index] ?? {}
    return `</${tag}>${markup === '**' ? '' : mark(markup)}`
  }
}
rules.list_item_open = (tokens, index) => {
  const { info = '', markup = '' } = tokens[index] ?? {}
  return markup === '-' ? '<li>' : `<li data-mark="${escapeHtml(info + markup)}">`
}
rules.fence = (tokens, index) => {
  const { info = '', content = '' } = tokens[index] ?? {}
  return `<pre>${info && mark(`${info}\n`)}${escapeHtml(content)}</pre>`
}
// These are below the page's own headings, so that a reply cannot pass for a part of the report.
rules.heading_open = (tokens, index) => `<h5>${mark(tokens[index]?.markup)} `
rules.heading_close = () => '</h5>'

/** Undefined when the reply reads the same as plain text, is too large, or would lose text, as a row with too many cells does. */
export function renderReply(text: string): string | undefined {
  if (text.length > LONGEST_RENDERED) return undefined
  const tokens = markdown.parse(text, {})
  const kept = tokens.map(({ info, content }) => info + content).join('')
  if (kept.replace(LAYOUT, '') !== text.replace(LAYOUT, '')) return undefined
  const html = plain(markdown.renderer.render(tokens, markdown.options, {}))
  const hasMarkup = /<(?!\/?p>|br>)/.test(html)
  return hasMarkup && html.length <= 2000 + MOST_GROWTH * text.length ? html : undefined
}
