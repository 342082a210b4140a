import type { Options } from '../options/options.js'
import type { TimeLimit } from '../system/deadline.js'
import type { Diagnostics } from './diagnostics.js'
import type { KeyHolder } from './engine/types.js'
import type { Value } from './yaml/value.js'

/** The project and the options for which a suite is loaded. Paths in the options are absolute. */
export interface LoadRequest {
  projectRoot: string
  options: Options
  /** The user's own environment. */
  env: Record<string, string>
  /** Absolute paths of the files and folders that runs write. */
  outputs: string[]
}

/** What the parts of the loader share. `env` now includes `.env`. */
export interface LoadContext extends LoadRequest {
  evalFile: string
  /** The eval file is in another tool's format. */
  isImported: boolean
  skillRoot: string
  diagnostics: Diagnostics
  secrets: Set<string>
  /** Whether the suite has `before_each`, which is what gives templates a state. */
  hasHook?: boolean
  /** The agent, once it is loaded: it decides who is sent a key that names no provider. */
  agent?: KeyHolder
  /** The eval file, its case files and their data, which an agent must not see. It is complete when loading ends. */
  suiteFiles: Set<string>
  /** Those of them that hold datasets or triggers. */
  dataFiles: Set<string>
}

export function addSecrets({ secrets }: LoadContext, values: (string | undefined)[]): void {
  for (const value of values) if (value) secrets.add(value)
}

/** A `timeout_seconds` value: 0 leaves it unset, and a negative one means no limit. */
export function loadTimeLimit(seconds: Value<number> | undefined): TimeLimit | undefined {
  if (!seconds?.value) return undefined
  return { seconds: seconds.value < 0 ? Infinity : seconds.value, key: seconds.field, at: seconds.at }
}

export function defaultTimeLimit(seconds: number, key: string): TimeLimit {
  return { seconds, key: `the default of ${key}` }
}
