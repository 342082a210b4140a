// What the entries of one evals.json share while they are read.
import type { Place } from '../../system/place.js'
import type { Reporter } from '../diagnostics.js'
import type { Placed } from '../yaml/build.js'

export interface EntryContext {
  diagnostics: Reporter
  /** The folders in which an entry's files are looked for. */
  bases: string[]
  /** The criteria that the file gives every entry. */
  shared: Placed<string>[]
  /** Each unknown key is warned of once, and then listed here. */
  warned: Set<string>
  /** The ids of the cases so far. */
  ids: Set<string>
  /** Whether triggers get ids such as `trigger-1`. In an evals.json they are numbered with the other entries. */
  numbersTriggers: boolean
  /** How a rule names the skill under test. */
  main: string | true
  /** The skill's own name, or undefined if it cannot be found. */
  nameOf(name: string): string | undefined
  /** The name under which this skill is installed, or undefined if it cannot be found. */
  install(name: string): string | undefined
}

export function warnOnce(
  { diagnostics, warned }: EntryContext,
  key: string,
  at: Place,
  message: string,
): void {
  if (!warned.has(key)) diagnostics.warn(at, message)
  warned.add(key)
}
