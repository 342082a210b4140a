// Anthropic's evals.json, read into cases of our own format.
import { readFileSync } from 'node:fs'
import { basename } from 'node:path'
import * as v from 'valibot'
import { optional } from 'valibot'
import { filledText, json, text, words, workspacePath } from '../../checks/fields.js'
import { messageOf } from '../../system/errors.js'
import { isObject } from '../../system/json.js'
import type { Located, Place } from '../../system/place.js'
import { nearest } from '../../system/spelling.js'
import { decode, oneLine, quote } from '../../system/text.js'
import type { Diagnostics } from '../diagnostics.js'
import { openYaml } from '../yaml/document.js'
import { readYaml } from '../yaml/reader.js'
import type { Value } from '../yaml/value.js'

const entrySchema = v.object({
  id: optional(filledText),
  name: optional(text),
  prompt: words,
  expected_output: optional(text),
  files: optional(v.array(workspacePath)),
  expectations: optional(v.array(json)),
  assertions: optional(v.array(json)),
})

const fileSchema = v.object({ evals: v.array(entrySchema) })

export const DEFAULT_ENGINE = 'claude_code'

export interface EvalEntry {
  id: string
  title?: string
  description?: string
  prompt: Located<string>
  files: Located<string>[]
  criteria: Located<string>[]
  at: Place
}

export function isEvalsJson(file: string): boolean {
  return basename(file) === 'evals.json'
}

/** An expectation is text, or an object that has its text in `text` or `description`. */
function criterionOf({ value, at, field }: Value, diagnostics: Diagnostics): Located<string>[] {
  const written = isObject(value) ? (value.text ?? value.description) : value
  if (typeof written === 'string' && written.trim()) return [{ value: written, at }]
  diagnostics.error(at, `${field} must be a sentence that a judge can check`)
  return []
}

function readEntry(
  entry: Value<v.InferOutput<typeof entrySchema>>,
  index: number,
  diagnostics: Diagnostics,
): EvalEntry {
  for (const { value: key, at } of entry.extras) {
    const likely = nearest(key, Object.keys(entrySchema.entries))
    const unknown = `unknown key ${quote(key)} in ${entry.field}`
    if (likely) diagnostics.error(at, `${unknown}. Did you mean "${likely}"?`)
    else diagnostics.warn(at, `${unknown} is ignored`)
  }
  const listed = [entry.get('expectations'), entry.get('assertions')].flatMap((list) => list?.items() ?? [])
  const criteria = listed.flatMap((item) => criterionOf(item, diagnostics))
  const expected = entry.get('expected_output')
  if (listed.length === 0 && expected?.value.trim())
    criteria.push({ value: `The result fits this description: ${expected.value}`, at: expected.at })
  return {
    id: `case-${entry.value.id ?? index + 1}`,
    title: entry.value.name,
    description: expected?.value,
    prompt: entry.get('prompt').located(),
    files: (entry.get('files')?.items() ?? []).map((file) => file.located()),
    criteria,
    at: entry.at,
  }
}

/** YAML would read a missing comma or a comment as part of a value, and so lose the key after it. */
function isJson(file: string, diagnostics: Diagnostics): boolean {
  const source = decode(readFileSync(file))
  try {
    JSON.parse(source)
    return true
  } catch (error) {
    const offset = Number(/at position (\d+)/.exec(messageOf(error))?.[1] ?? 0)
    const lines = source.slice(0, offset).split('\n')
    const at = { file, line: lines.length, column: (lines.at(-1)?.length ?? 0) + 1 }
    diagnostics.error(at, `not valid JSON: ${oneLine(messageOf(error))}`)
    return false
  }
}

/** JSON is YAML, and that parser knows the place of each value. */
export function readEvalsJson(file: string, diagnostics: Diagnostics): EvalEntry[] | undefined {
  const document = openYaml(file, diagnostics)
  const evals =
    document && isJson(file, diagnostics) && readYaml(fileSchema, { document }, diagnostics)?.get('evals')
  if (!evals) return undefined
  if (evals.value.length === 0 && !evals.damaged)
    diagnostics.error(evals.keyAt, 'evals is empty: add an entry')
  const entries = evals.items().map((entry, index) => readEntry(entry, index, diagnostics))
  return entries.length > 0 ? entries : undefined
}
