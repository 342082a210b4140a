import type { TimeLimit } from '../system/deadline.js'
import type { Value } from './yaml/value.js'

/** A `timeout_seconds` value: 0 leaves it unset, and a negative one means no limit. */
export function loadTimeLimit(seconds: Value<number> | undefined): TimeLimit | undefined {
  if (!seconds?.value) return undefined
  return { seconds: seconds.value < 0 ? Infinity : seconds.value, key: seconds.field, at: seconds.at }
}

export function defaultTimeLimit(seconds: number, key: string): TimeLimit {
  return { seconds, key: `the default of ${key}` }
}
