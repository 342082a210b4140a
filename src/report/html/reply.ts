// A reply's Markdown as HTML that can only be read: its own HTML is text, and it loads and hides nothing.
import markdownIt from 'markdown-it'
import { plain } from '../../system/text.js'

const LONGEST_RENDERED = 200_000
/** A table with many columns and short rows grows far beyond its source. */
const MOST_GROWTH = 8

// A link's definition would vanish from the page, and an image's address is fetched. Without the rules both stay text.
const markdown = markdownIt({ html: false, breaks: true }).disable(['reference', 'image'])
const { escapeHtml } = markdown.utils
markdown.validateLink = (url) => /^(https?:\/\/|mailto:)/i.test(url)
markdown.renderer.rules.link_open = (tokens, index) => {
  const href = escapeHtml(String(tokens[index]?.attrGet('href')))
  return `<a href="${href}" title="${href}" target="_blank" rel="noopener noreferrer">`
}
// Below the page's own headings, so that a reply cannot pass for a part of the report.
markdown.renderer.rules.heading_open = () => '<h5>'
markdown.renderer.rules.heading_close = () => '</h5>'

/** Undefined when the reply reads the same as plain text, or is too large to render. */
export function renderReply(text: string): string | undefined {
  if (text.length > LONGEST_RENDERED) return undefined
  const html = plain(markdown.render(text))
  const hasMarkup = /<(?!\/?p>|br>)/.test(html)
  return hasMarkup && html.length <= 1000 + MOST_GROWTH * text.length ? html : undefined
}
