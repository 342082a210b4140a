import { LIMITS } from './limits.js'

export type Json = null | boolean | number | string | Json[] | JsonObject
export interface JsonObject {
  [key: string]: Json
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}

export function mapValues<T, U>(
  record: Record<string, T>,
  map: (value: T, key: string) => U,
): Record<string, U> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, map(value, key)]))
}

export function mapStrings(value: Json, map: (text: string) => string): Json {
  if (typeof value === 'string') return map(value)
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, map))
  return isObject(value) ? mapValues(value, (item) => mapStrings(item, map)) : value
}

/** Gives a text as it is, and any other value as JSON. */
export function asText(value: unknown): string {
  return typeof value === 'string' ? value : JSON.stringify(value)
}

export function parseJsonOrUndefined(text: string): Json | undefined {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}

/** Whether the text is a whole number that a double would round, such as an id of 19 digits. */
export function isLongInteger(text: string): boolean {
  return /^-?\d{16,}$/.test(text) && !Number.isSafeInteger(Number(text))
}

/** Like `parseJsonOrUndefined`, but a long integer is kept as the text of its digits. */
export function parseExactJson(text: string): Json | undefined {
  const data = parseJsonOrUndefined(text)
  if (data === undefined || !/\d{16}/.test(text)) return data
  const stringOrNumber = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g
  return JSON.parse(text.replace(stringOrNumber, (token) => (isLongInteger(token) ? `"${token}"` : token)))
}

/** Searching for the quote alone passes over a long text many times faster than a pattern does. */
function endOfString(json: string, start: number): number {
  for (let end = json.indexOf('"', start); end !== -1; end = json.indexOf('"', end + 1)) {
    let backslashes = 0
    while (json[end - backslashes - 1] === '\\') backslashes++
    if (backslashes % 2 === 0) return end + 1
  }
  return json.length
}

/** Looks at the text, because parsing a deep nest costs far more memory than its size. */
export function nestsDeeperThan(json: string, limit: number): boolean {
  const token = /["[\]{}]/g
  let depth = 0
  while (token.test(json)) {
    const char = json[token.lastIndex - 1]
    if (char === '"') token.lastIndex = endOfString(json, token.lastIndex)
    else depth += char === '[' || char === '{' ? 1 : -1
    if (depth > limit) return true
  }
  return false
}

/** Parses text from an agent or a model, which may nest without end. */
export function parseShallowJson(text: string): Json | undefined {
  return nestsDeeperThan(text, LIMITS.resultDepth) ? undefined : parseJsonOrUndefined(text)
}

function onlyPlain(_key: string, value: unknown): unknown {
  const isInstance = isObject(value) && ![Object.prototype, null].includes(Object.getPrototypeOf(value))
  if (isInstance || typeof value === 'function') throw new TypeError('not plain data')
  return value
}

/** The entries that JSON can hold without losing anything of them, each as JSON. */
export function plainPart(record: Record<string, unknown>): Record<string, string> {
  const entries = Object.entries(record).flatMap(([name, value]) => {
    try {
      return value === undefined ? [] : [[name, JSON.stringify(value, onlyPlain)]]
    } catch {
      return []
    }
  })
  return Object.fromEntries(entries)
}
