import type { Place } from '../system/place.js'
import type { Field } from './fields.js'
import type { Recording } from './recording.js'

export interface Subject {
  recording: Recording
  workspace: string
  /** True under `failure`, where a rule that holds fails the case. */
  forbidden: boolean
}

/** One thing that a matcher looked at. The matcher holds when all of its observations do. */
export interface Observation {
  holds: boolean
  /** Where in the matcher's arguments it was asked for. */
  path: (string | number)[]
  /** What holds, around the word "should": `['the reply', 'contain "x"']`. */
  claim: [subject: string, predicate: string]
  /** True when the claim is what must not be so. */
  negated?: boolean
  /** What was there instead, or what matched. */
  seen?: string
}

export interface Matcher<Args = unknown> {
  schema: Field<Args>
  /** Throws only when there can be no verdict. */
  observe(args: Args, subject: Subject): Observation[] | Promise<Observation[]>
}

export function defineMatcher<Args>(schema: Field<Args>, observe: Matcher<Args>['observe']): Matcher<Args> {
  return { schema, observe }
}

/** A matcher with its arguments, as one place in a suite uses it. */
export interface Check<Name extends string = string> {
  name: Name
  args: unknown
  at: Place
  /** The place of each value in `args`, by its path joined with slashes. */
  places: Record<string, Place>
}

export function negate(observation: Observation): Observation {
  return { ...observation, holds: !observation.holds, negated: !observation.negated }
}

export function under(key: string, observations: Observation[]): Observation[] {
  return observations.map((observation) => ({ ...observation, path: [key, ...observation.path] }))
}
