// JSON is YAML, and that parser knows the place of each value. But it would read a missing comma or a comment as
// part of a value and so lose the key after it, which is why the text must be JSON first.
import { messageOf } from '../../system/errors.js'
import { oneLine } from '../../system/text.js'
import type { Diagnostics } from '../diagnostics.js'
import { parseDocument, readYamlText, startOfFile, type YamlDocument } from './document.js'

/** Common faults, for which Node's message has no position or does not say what to do. */
const SLIPS: [sign: RegExp, advice: string][] = [
  [/^```/m, 'remove the ``` lines of the Markdown code block'],
  [/^[ \t]*(\/\/|\/\*|#)/m, 'it cannot have comments'],
  [/,\s*([\]}]|$)/, 'remove the comma after the last item'],
  [/\b(NaN|Infinity|None|True|False)\b/, 'a value is text in quotes, a number, true, false or null'],
]

function outsideStrings(text: string): string {
  return text.replace(/"[^"\\\n]*(?:\\.[^"\\\n]*)*"/g, (string) => '_'.repeat(string.length))
}

/** `firstLine` is the line of the file on which the text starts. Undefined once a fault is reported. */
export function parseJson(file: string, text: string, diagnostics: Diagnostics, firstLine = 1): unknown {
  try {
    return JSON.parse(text)
  } catch (error) {
    const bare = outsideStrings(text)
    const slip = SLIPS.map(([sign, advice]) => ({ offset: sign.exec(bare)?.index, advice })).find(
      ({ offset }) => offset !== undefined,
    )
    const offset = slip?.offset ?? /at position (\d+)/.exec(messageOf(error))?.[1] ?? 0
    const lines = text.slice(0, Number(offset)).split('\n')
    const at = { file, line: firstLine + lines.length - 1, column: (lines.at(-1)?.length ?? 0) + 1 }
    // Node quotes a piece of the text, and a secret that was cut in two would not be masked.
    const cause = oneLine(messageOf(error)).replace(/, (\.\.\.)?".*is not valid JSON$/, '')
    return void diagnostics.error(at, `not valid JSON: ${slip?.advice ?? cause}`)
  }
}

export function openJson(file: string, diagnostics: Diagnostics): YamlDocument | undefined {
  const text = readYamlText(file, diagnostics)
  if (text?.trim() === '') return void diagnostics.error(startOfFile(file), 'the file is empty')
  if (text === undefined || parseJson(file, text, diagnostics) === undefined) return undefined
  return parseDocument(file, text, diagnostics)
}
