// Putting values into a check's text, so that each stays plain text whatever the text is read as.
import type * as v from 'valibot'
import { ExecutionError } from '../system/errors.js'
import { escapeGlob } from '../system/globs.js'
import { asText, isObject, type Json, type JsonObject } from '../system/json.js'
import { escapeRegex } from '../system/regex.js'
import { shellWord } from '../system/text.js'
import type { Role } from './fields.js'
import type { Conversed } from './subject.js'

/** The path of a regex in a JSON Schema. The schema that reads it takes any data, and so gives it no role. */
export const SCHEMA_PATTERN = /(^|_json\.)schema\.(.+\.)?pattern$/

/** The value of a name, or undefined to leave its placeholder as it is written. */
export type Fill = (name: string) => string | undefined

interface Shape {
  role?: Role
  type: string
  wrapped?: Shape
  item?: Shape
  key?: Shape
  value?: Shape
  entries?: Record<string, Shape>
  options?: Shape[]
}

/** `{{name}}`, or `${vars.name}` as an engine's templates write it. `${{ vars.REGION }}` belongs to a GitHub workflow. */
const PLACEHOLDER =
  /(?!(?<=\$)\{\{ ?(?:vars\.[A-Z]|(?:env|github|inputs|matrix|secrets)\.))\{\{[^{}]+\}\}|\$\{vars\.[^{}]+\}/g

const nameIn = (placeholder: string): string => placeholder.replace(/^\$?\{+|\}+$/g, '')

/** The value goes in a group, so that a quantifier after the placeholder repeats all of it, and outside any `\Q…\E`. */
function inRegex(value: string, before: string): string {
  const group = `(?:${escapeRegex(value)})`
  return before.replace(/\\Q.*?\\E|\\[^Q]/gs, '').includes('\\Q') ? `\\E${group}\\Q` : group
}

const ESCAPES: Partial<Record<Role, (value: string, before: string) => string>> = {
  regex: inRegex,
  glob: (value) => escapeGlob(value),
  jsonpath: (value) =>
    value.replace(/["'\\\p{Cc}]/gu, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`),
}

/** The kind of quotes that are open at the end of this shell text. */
function openQuote(text: string): string {
  return /^(?:\\.|'[^']*'|"(?:\\.|[^"\\])*"|[^\\'"])*(['"]?)/s.exec(text)?.[1] ?? ''
}

/** Each value goes in a variable, which a shell never reads as code, even where its quotes are misjudged. */
function fillShell(text: string, fill: Fill): string {
  const assignments: string[] = []
  const filled = text.replace(PLACEHOLDER, (whole, offset: number) => {
    const value = fill(nameIn(whole))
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
export function fillAs(field: object | undefined, text: string, fill: Fill): string {
  const role = (field as Shape | undefined)?.role
  if (role === 'shell') return fillShell(text, fill)
  return text.replace(PLACEHOLDER, (whole, offset: number) => {
    const value = fill(nameIn(whole))
    return value === undefined ? whole : ((role && ESCAPES[role]?.(value, text.slice(0, offset))) ?? value)
  })
}

/** One text of a check's arguments. The path of a mapping's key is that of its entry. */
export interface CheckText {
  text: string
  role?: Role
  path: string[]
}

function shapeFor(declared: Shape | undefined, data: unknown): Shape | undefined {
  const shape = declared?.wrapped ?? declared
  if (shape?.type !== 'union') return shape
  const fits = ({ type, entries, key, item }: Shape): unknown =>
    Array.isArray(data) ? item : isObject(data) ? (entries ?? key) : type === 'string' || type === 'any'
  return shape.options?.find(fits)
}

function mapTexts(
  declared: Shape | undefined,
  data: unknown,
  map: (text: CheckText) => string,
  path: string[],
): unknown {
  const shape = shapeFor(declared, data)
  if (typeof data === 'string')
    return map({ text: data, role: SCHEMA_PATTERN.test(path.join('.')) ? 'regex' : shape?.role, path })
  const inner = shape?.type === 'any' ? shape : (shape?.item ?? shape?.value)
  if (Array.isArray(data))
    return data.map((item, index) => mapTexts(inner, item, map, [...path, String(index)]))
  if (!isObject(data)) return data
  return Object.fromEntries(
    Object.entries(data).map(([key, value]) => [
      map({ text: key, role: shape?.key?.role, path: [...path, key] }),
      mapTexts(shape?.entries?.[key] ?? inner, value, map, [...path, key]),
    ]),
  )
}

/** Every text in data that the schema has read. */
export function textsOf(schema: v.GenericSchema, data: unknown): CheckText[] {
  const texts: CheckText[] = []
  mapTexts(
    schema,
    data,
    (each) => {
      texts.push(each)
      return each.text
    },
    [],
  )
  return texts
}

export function fillAll<T>(schema: v.GenericSchema<T>, data: T, fill: Fill): T {
  return mapTexts(schema, data, (each) => fillAs(each, each.text, fill), []) as T
}

function varAt(vars: JsonObject, name: string): Json | undefined {
  if (Object.hasOwn(vars, name)) return vars[name]
  const step = (value: Json | undefined, key: string): Json | undefined =>
    typeof value === 'object' && value !== null && Object.hasOwn(value, key)
      ? (value as JsonObject)[key]
      : undefined
  return name.split('.').reduce(step, vars)
}

/** Puts a case's vars into one of its messages. Braces that name a capture, or no var, stay. */
export function fillVars(text: string, vars: JsonObject, captures: string[]): string {
  return fillAs(undefined, text, (written) => {
    const name = written.trim()
    const value = captures.includes(name) ? undefined : varAt(vars, name.replace(/^vars\./, ''))
    return value === undefined ? undefined : asText(value)
  })
}

/**
 * Gives a check the case's captures and vars, or is undefined when the case has neither. It throws for one that has no
 * text to give, since a check that forbids it would hold.
 */
export function fillFrom({ captures, vars = {} }: Pick<Conversed, 'captures' | 'vars'>): Fill | undefined {
  if (captures.size === 0 && Object.keys(vars).length === 0) return undefined
  const refuse = (why: string): never => {
    throw new ExecutionError(`the check needs ${why}`, { kind: 'permanent' })
  }
  return (written) => {
    const name = written.trim()
    if (captures.has(name))
      return captures.get(name) ?? refuse(`{{${name}}}, and the turn that captures it did not complete`)
    const key = name.replace(/^vars\./, '')
    const filtered = /^(.+?)\s*\|/.exec(key)?.[1]
    if (filtered && (captures.has(filtered) || varAt(vars, filtered) !== undefined))
      return refuse(`{{${filtered}}} without a filter, since only a dataset's column takes one`)
    const value = varAt(vars, key)
    if (value === undefined && key === name && !Object.hasOwn(vars, key.split('.')[0] as string))
      return undefined
    if (value === undefined) return refuse(`the var ${key}, which the case does not have`)
    return typeof value === 'object' || value === ''
      ? refuse(`a text, and the var ${key} is ${JSON.stringify(value)}`)
      : String(value)
  }
}
