// Untrusted text as Markdown that shows it and does nothing else.
import { printable } from '../system/text.js'
import { brief } from './conversation.js'

/** GitHub refuses a comment of more than 65,536 characters. */
export const COMMENT_BUDGET = 60_000

function fenceFor(text: string, least: number): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0)
  return '`'.repeat(Math.max(least, longest + 1))
}

/** Makes a code span, since anywhere else GitHub turns an address, an `@name` or a `#123` into a link. */
export function inline(text: string, length = 200): string {
  const line = brief(text, length) || ' '
  const fence = fenceFor(line, 1)
  return fence.length > 1 ? `${fence} ${line} ${fence}` : `${fence}${line}${fence}`
}

/** A quotation, or else a word. */
const PIECE = /\(?"(?:[^"\\]|\\.)*"\S*|\S+/g
/** Words and short numbers, in which GitHub sees no markup, address, commit or reference. */
const HARMLESS = /^(?!www$|[a-f]{7,}$)(?:\p{L}+(?:['’]\p{L}+)?|[+-]?\d{1,6}(?:[.,/]\d{1,6})*%?|→)$/iu

/** A sentence that may hold untrusted text. Its plain words stay plain, and all else is set as code. */
export function prose(text: string, length = 600): string {
  return brief(text, length).replace(PIECE, (piece) => {
    const [, before = '', word = '', after = ''] = /^(\(?)(.+?)([).,:;]*)$/.exec(piece) ?? []
    return before + (HARMLESS.test(word) ? word : inline(word, length)) + after
  })
}

/** `title` is our own text. */
export function foldedAway(title: string, blocks: string[]): string {
  const body = blocks.filter(Boolean).join('\n\n')
  return body && `<details><summary>${title}</summary>\n\n${body}\n\n</details>`
}

export function fenced(text: string): string {
  const shown = printable(text)
  const fence = fenceFor(shown, 3)
  return `${fence}text\n${shown}\n${fence}`
}

/** A pipe ends a cell even inside a code span. Backslashes before one are doubled, or they would cancel its escape. */
export function tableRow(cells: string[]): string {
  const escaped = cells.map((cell) => cell.replace(/(\\*)\|/g, '$1$1\\|'))
  return `| ${escaped.join(' | ')} |`
}

export function tableHead(titles: string[]): string {
  return `${tableRow(titles)}\n|${'---|'.repeat(titles.length)}`
}

/** The leading pieces that fit in `room` bytes. */
export function fitting(pieces: string[], room: number): string[] {
  let used = 0
  const end = pieces.findIndex((piece) => {
    used += Buffer.byteLength(piece) + 2
    return used > room
  })
  return end < 0 ? pieces : pieces.slice(0, end)
}
