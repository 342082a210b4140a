// Reads a file as one YAML document, within the limits on size and depth.
import { readFileSync, statSync } from 'node:fs'
import { LineCounter } from 'yaml'
import { messageOf } from '../../system/errors.js'
import { LIMITS, overLimit } from '../../system/limits.js'
import type { Place } from '../../system/place.js'
import { decode, isUtf8Text, NOT_UTF8 } from '../../system/text.js'
import type { Diagnostics } from '../diagnostics.js'
import { resolveAliases } from './aliases.js'
import { isNothing, type YamlDocument } from './nodes.js'
import { parseYaml } from './parse.js'
import { respaced } from './spacing.js'

export { spelling, type YamlDocument } from './nodes.js'

export function startOfFile(file: string): Place {
  return { file, line: 1, column: 1 }
}

/** People save a file with the Markdown code block that they copied it in. Its lines keep their numbers here. */
export function withoutCodeFence(text: string): string {
  const opening = /^(\s*)(`{3,})\w*[ \t]*(?=\n)/.exec(text)
  if (!opening) return text
  const [whole, above, fence = ''] = opening
  const rest = text.slice(whole.length).trimEnd()
  return rest.endsWith(`\n${fence}`) ? above + rest.slice(0, -fence.length) : text
}

export function readText(file: string, diagnostics: Diagnostics): string | undefined {
  try {
    const stats = statSync(file)
    if (!stats.isFile()) throw new Error('this is not a regular file')
    if (stats.size > LIMITS.yamlBytes) throw new Error(overLimit('the file', LIMITS.yamlBytes))
    const bytes = readFileSync(file)
    if (!isUtf8Text(bytes)) throw new Error(`the file ${NOT_UTF8}`)
    return decode(bytes).replace(/\r\n?/g, '\n')
  } catch (error) {
    return void diagnostics.error(startOfFile(file), messageOf(error))
  }
}

export function readYamlText(file: string, diagnostics: Diagnostics): string | undefined {
  const text = readText(file, diagnostics)
  return text && withoutCodeFence(text)
}

export function openYaml(file: string, diagnostics: Diagnostics): YamlDocument | undefined {
  const text = readYamlText(file, diagnostics)
  return text === undefined ? undefined : parseDocument(file, text, diagnostics)
}

export function parseDocument(
  file: string,
  text: string,
  diagnostics: Diagnostics,
): YamlDocument | undefined {
  const lines = new LineCounter()
  const placeAt = (offset: number): Place => {
    const { line, col } = lines.linePos(offset)
    return { file, line, column: col }
  }
  const { root, faults } = parseYaml(text, lines)
  const spaced = faults.length > 0 && respaced(text)
  if (spaced) return parseDocument(file, spaced, diagnostics)
  for (const { offset, message } of faults) diagnostics.error(placeAt(offset), message)
  if (faults.length > 0) return undefined
  if (!root || isNothing(root)) return void diagnostics.error(startOfFile(file), 'the file is empty')
  const document: YamlDocument = { root, text, targets: new Map(), placeOf: ({ range }) => placeAt(range[0]) }
  return resolveAliases(document, diagnostics) ? document : undefined
}
