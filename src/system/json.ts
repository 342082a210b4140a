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

export function parseJsonOrUndefined(text: string): Json | undefined {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}

/** Looks at the text, because parsing a deep nest costs far more memory than its size. */
export function nestsDeeperThan(json: string, limit: number): boolean {
  const token = /["[\]{}\\]/g
  let depth = 0
  let inString = false
  while (token.test(json)) {
    const char = json[token.lastIndex - 1]
    if (char === '\\') token.lastIndex++
    else if (char === '"') inString = !inString
    else if (!inString) depth += char === '[' || char === '{' ? 1 : -1
    if (depth > limit) return true
  }
  return false
}
