// Tabs from an editor and no-break spaces from a web page, where YAML takes only plain spaces.
import { LineCounter } from 'yaml'
import { parseYaml } from './parse.js'

const TAB_WIDTHS = [2, 4, 8]
const MARGIN = /^[ \t\u00a0]*/
const STARTS_BLOCK = /(^|[:-] +)[|>][-+]?\s*(#.*)?$/
const QUOTED_OR_GAP = /"(?:[^"\\]|\\.)*"?|'[^']*'|([:,-])[\t\u00a0]+/g

/** The line with plain spaces in its margin, as far as the column `most`. */
function withPlainMargin(line: string, tabWidth: number, most = Infinity): string {
  let [column, taken] = [0, 0]
  for (const char of MARGIN.exec(line)?.[0] ?? '') {
    if (column >= most) break
    column += char === '\t' ? tabWidth - (column % tabWidth) : 1
    taken++
  }
  return ' '.repeat(column) + line.slice(taken)
}

/** The text of a `|` or `>` block keeps what it has after the block's own indent, such as a Makefile's tabs. */
function withPlainSpaces(text: string, tabWidth: number): string {
  let block: { indent?: number; keyIndent: number } | undefined
  const lines = text.split('\n').map((line) => {
    const plain = withPlainMargin(line, tabWidth)
    const indent = plain.search(/[^ ]/)
    if (indent === -1) return ''
    if (block && indent >= (block.indent ?? block.keyIndent + 1)) {
      block.indent ??= indent
      return withPlainMargin(line, tabWidth, block.indent)
    }
    const spaced = plain.replace(QUOTED_OR_GAP, (whole, mark?: string) => (mark ? `${mark} ` : whole))
    block = STARTS_BLOCK.test(spaced) ? { keyIndent: indent } : undefined
    return spaced
  })
  return lines.join('\n')
}

/** The text with plain spaces, if it is then YAML and says the same at each width of a tab at which it is. */
export function respaced(text: string): string | undefined {
  if (!/[\t\u00a0]/.test(text)) return undefined
  const byMeaning = new Map<string, string>()
  for (const spaced of new Set(TAB_WIDTHS.map((width) => withPlainSpaces(text, width)))) {
    const { root, faults } = parseYaml(spaced, new LineCounter())
    if (faults.length === 0) byMeaning.set(JSON.stringify(root), spaced)
  }
  return byMeaning.size === 1 ? [...byMeaning.values()][0] : undefined
}
