// Putting values into a check's text, so that each stays plain text whatever the text is read as.
import type * as v from 'valibot'
import { ExecutionError } from '../system/errors.js'
import { escapeGlob } from '../system/globs.js'
import { isObject } from '../system/json.js'
import { shellWord } from '../system/shell-word.js'
import { glob, jsonPath, regex, shellText } from './fields.js'

/** The way to a regex in a JSON Schema, which is any data to the schema that reads it. */
export const SCHEMA_PATTERN = /(^|_json)\.schema\.(.+\.)?pattern$/

/** The value of a name, or undefined to leave its placeholder as it is written. */
export type Fill = (name: string) => string | undefined

interface Shape {
  type: string
  wrapped?: Shape
  item?: Shape
  key?: Shape
  value?: Shape
  entries?: Record<string, Shape>
  options?: Shape[]
}

const PLACEHOLDER = /\{\{([^{}]+)\}\}/g

/** In a group, so that a quantifier after the placeholder repeats all of it, and outside any `\Q…\E`. */
function inRegex(value: string, before: string): string {
  const group = `(?:${value.replace(/[\\.+*?()|[\]{}^$]/g, '\\$&')})`
  return before.replace(/\\Q.*?\\E|\\[^Q]/gs, '').includes('\\Q') ? `\\E${group}\\Q` : group
}

const ESCAPES = new Map<unknown, (value: string, before: string) => string>([
  [regex, inRegex],
  [glob, (value) => escapeGlob(value)],
  [
    jsonPath,
    (value) =>
      value.replace(/["'\\\p{Cc}]/gu, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`),
  ],
])

/** The kind of quotes that are open at the end of this shell text. */
function openQuote(text: string): string {
  return /^(?:\\.|'[^']*'|"(?:\\.|[^"\\])*"|[^\\'"])*(['"]?)/s.exec(text)?.[1] ?? ''
}

/** Each value goes in a variable, which a shell never reads as code, even where its quotes are misjudged. */
function fillShell(text: string, fill: Fill): string {
  const assignments: string[] = []
  const filled = text.replace(PLACEHOLDER, (whole, name: string, offset: number) => {
    const value = fill(name)
    if (value === undefined) return whole
    // Named by its place, so that filling the result again takes no variable that is in use.
    const variable = `value_${offset}_${text.length}`
    assignments.push(`${variable}=${shellWord(value)}; `)
    const quote = openQuote(text.slice(0, offset))
    return quote === '"' ? `\${${variable}}` : `${quote}"\${${variable}}"${quote}`
  })
  return assignments.join('') + filled
}

/** Fills each `{{name}}` in one pass. `field` is the schema that reads the text. */
export function fillAs(field: unknown, text: string, fill: Fill): string {
  if (field === shellText) return fillShell(text, fill)
  return text.replace(PLACEHOLDER, (whole, name: string, offset: number) => {
    const value = fill(name)
    return value === undefined ? whole : (ESCAPES.get(field)?.(value, text.slice(0, offset)) ?? value)
  })
}

function fillShape(declared: Shape | undefined, data: unknown, fill: Fill, way = ''): unknown {
  const given = declared?.wrapped ?? declared
  const isText = typeof data === 'string'
  const shape =
    given?.type === 'union'
      ? given.options?.find(({ type, entries, key }) => (isText ? type === 'string' : (entries ?? key)))
      : given
  if (isText) return fillAs(SCHEMA_PATTERN.test(way) ? regex : shape, data, fill)
  if (Array.isArray(data)) return data.map((item) => fillShape(shape?.item, item, fill, way))
  if (!isObject(data)) return data
  return Object.fromEntries(
    Object.entries(data).map(([key, value]) => [
      fillAs(shape?.key, key, fill),
      fillShape(shape?.entries?.[key] ?? shape?.value, value, fill, `${way}.${key}`),
    ]),
  )
}

/** Fills every text in data that the schema has read. */
export function fillAll<T>(schema: v.GenericSchema<T>, data: T, fill: Fill): T {
  return fillShape(schema, data, fill) as T
}

/** Throws for a name that the case captures and that has no value, since a check that forbids it would hold. */
export function capturedValue(
  captures: ReadonlyMap<string, string | undefined>,
  name: string,
): string | undefined {
  const value = captures.get(name)
  if (value !== undefined || !captures.has(name)) return value
  throw new ExecutionError(`the check needs {{${name}}}, and the turn that captures it did not complete`, {
    kind: 'permanent',
  })
}
