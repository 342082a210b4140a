// JSON is YAML, and that parser knows the place of each value. But it would read a missing comma or a comment as
// part of a value and so lose the key after it, which is why the text must be JSON first.
import { messageOf } from '../../system/errors.js'
import { oneLine } from '../../system/text.js'
import type { Diagnostics } from '../diagnostics.js'
import { parseDocument, readYamlText, startOfFile, type YamlDocument } from './document.js'

/** `firstLine` is the line of the file on which the text starts. Undefined once a fault is reported. */
export function parseJson(file: string, text: string, diagnostics: Diagnostics, firstLine = 1): unknown {
  try {
    return JSON.parse(text)
  } catch (error) {
    const offset = /at position (\d+)/.exec(messageOf(error))?.[1] ?? guessOffset(text)
    const lines = text.slice(0, Number(offset)).split('\n')
    const at = { file, line: firstLine + lines.length - 1, column: (lines.at(-1)?.length ?? 0) + 1 }
    // Node quotes a piece of the text, and a secret that was cut in two would not be masked.
    const cause = oneLine(messageOf(error)).replace(/, (\.\.\.)?".*is not valid JSON$/, '')
    return void diagnostics.error(at, `not valid JSON: ${cause}`)
  }
}

/** Node gives no position for the commonest fault, a comma after the last item. */
function guessOffset(text: string): number {
  return Math.max(0, text.search(/,\s*\n\s*\]/))
}

export function openJson(file: string, diagnostics: Diagnostics): YamlDocument | undefined {
  const text = readYamlText(file, diagnostics)
  if (text?.trim() === '') return void diagnostics.error(startOfFile(file), 'the file is empty')
  if (text === undefined || parseJson(file, text, diagnostics) === undefined) return undefined
  return parseDocument(file, text, diagnostics)
}
