// JSON is YAML, and that parser knows the place of each value. But it would read a missing comma or a comment as
// part of a value and so lose the key after it, which is why the text must be JSON first.
import { messageOf } from '../../system/errors.js'
import { parseJsonOrUndefined } from '../../system/json.js'
import { oneLine } from '../../system/text.js'
import type { Diagnostics } from '../diagnostics.js'
import { parseDocument, readYamlText, type YamlDocument } from './document.js'

const STRING = String.raw`"[^"\\\n]*(?:\\.[^"\\\n]*)*"?`
const COMMENT = new RegExp(String.raw`${STRING}|((?://|#).*|/\*[^*]*(?:\*(?!/)[^*]*)*\*/)|/\*[^]*`, 'g')
const LAST_COMMA = new RegExp(String.raw`${STRING}|(,)(?=\s*(?:[\]}]|$))`, 'g')

/** Common faults, for which Node's message has no position or does not say what to do. */
const SLIPS: [sign: RegExp, advice: string][] = [
  [/^```/m, 'remove the ``` lines of the Markdown code block, and the text around it'],
  [/\b(NaN|Infinity|None|True|False)\b/, 'a value is text in quotes, a number, true, false or null'],
]

/** Spaces take the place of the pattern's group, so that all else stays on its line and column. */
function blanked(text: string, pattern: RegExp): string {
  return text.replace(pattern, (whole, dropped?: string) => dropped?.replace(/./g, ' ') ?? whole)
}

function refuse(
  file: string,
  text: string,
  error: unknown,
  diagnostics: Diagnostics,
  firstLine: number,
): void {
  const bare = text.replace(new RegExp(STRING, 'g'), (string) => '_'.repeat(string.length))
  const slip = SLIPS.map(([sign, advice]) => ({ offset: sign.exec(bare)?.index, advice })).find(
    ({ offset }) => offset !== undefined,
  )
  const offset = slip?.offset ?? /at position (\d+)/.exec(messageOf(error))?.[1] ?? 0
  const lines = text.slice(0, Number(offset)).split('\n')
  const at = { file, line: firstLine + lines.length - 1, column: (lines.at(-1)?.length ?? 0) + 1 }
  // Node quotes a piece of the text, and a secret that was cut in two would not be masked.
  const cause = oneLine(messageOf(error)).replace(/, (\.\.\.)?".*is not valid JSON$/, '')
  diagnostics.error(at, `not valid JSON: ${slip?.advice ?? cause}`)
}

/**
 * The text without comments and without commas after last items, and its data unless nothing is left.
 * `firstLine` is the line of the file on which it starts. Undefined once a fault is reported.
 */
export function strictJson(
  file: string,
  written: string,
  diagnostics: Diagnostics,
  firstLine = 1,
): { text: string; data?: unknown } | undefined {
  const data = parseJsonOrUndefined(written)
  if (data !== undefined) return { text: written, data }
  const text = blanked(blanked(written, COMMENT), LAST_COMMA)
  try {
    return text.trim() ? { text, data: JSON.parse(text) } : { text: '' }
  } catch (error) {
    return void refuse(file, text, error, diagnostics, firstLine)
  }
}

/** JSON lines become a list in which each item keeps its line. Some save a whole list under that ending. */
function asList(lines: string): string {
  if (lines.trimStart().startsWith('[')) return lines
  return `[${lines.replace(/(?<=[}\]"])[ \t]*$/gm, ',')}\n]`
}

export function openJson(file: string, diagnostics: Diagnostics): YamlDocument | undefined {
  const written = readYamlText(file, diagnostics)
  if (written === undefined) return undefined
  const json = strictJson(file, file.endsWith('.jsonl') ? asList(written) : written, diagnostics)
  return json && parseDocument(file, json.text, diagnostics)
}
