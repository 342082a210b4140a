import { runInNewContext } from 'node:vm'
import type { RE2JS } from 're2js'
import { getOrInsert } from './collections.js'
import { ExecutionError, errorCode } from './errors.js'
import { library } from './library.js'

const compiled = new Map<string, RE2JS>()

/** Compiles Go's regex syntax, which matches in linear time. The library loads on first use. */
export function goRegex(pattern: string): RE2JS {
  return getOrInsert(compiled, pattern, () => library<typeof import('re2js')>('re2js').RE2JS.compile(pattern))
}

export function escapeRegex(text: string): string {
  return text.replace(/[\\.+*?()|[\]{}^$]/g, '\\$&')
}

const REGEX_SECONDS = 5

/** A JavaScript regex can backtrack for ever, so it runs where it can be stopped. This gives each text's matches. */
export function matchesIn(texts: string[], source: string, flags = ''): string[][] {
  const regex = new RegExp(source, flags.includes('g') ? flags : `${flags}g`)
  try {
    const search = (): string[][] => texts.map((each) => each.match(regex) ?? [])
    return runInNewContext('search()', { search }, { timeout: REGEX_SECONDS * 1000 })
  } catch (error) {
    if (errorCode(error) !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error
    const message = `/${source}/ was stopped after ${REGEX_SECONDS} seconds. Write it without one repetition inside another`
    throw new ExecutionError(message, { kind: 'permanent' })
  }
}
