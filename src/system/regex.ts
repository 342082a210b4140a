import type { RE2JS } from 're2js'
import { library } from './library.js'

const compiled = new Map<string, RE2JS>()

/** Compiles Go's regex syntax, which matches in linear time. The library loads on first use. */
export function goRegex(pattern: string): RE2JS {
  const regex = compiled.get(pattern) ?? library<typeof import('re2js')>('re2js').RE2JS.compile(pattern)
  compiled.set(pattern, regex)
  return regex
}
