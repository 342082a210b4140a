import { createRequire } from 'node:module'
import type { RE2JS } from 're2js'

const require = createRequire(import.meta.url)
const compiled = new Map<string, RE2JS>()

/** Compiles Go's regex syntax, which matches in linear time. The library loads on first use. */
export function goRegex(pattern: string): RE2JS {
  const regex = compiled.get(pattern) ?? (require('re2js') as typeof import('re2js')).RE2JS.compile(pattern)
  compiled.set(pattern, regex)
  return regex
}
