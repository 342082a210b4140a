import type { Place } from '../system/place.js'
import type { Field } from './fields.js'
import type { Conversed, Subject } from './subject.js'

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
  /** Lines to show below the sentence, such as a command's output. */
  detail?: string
  /** The workspace file that was read. If the check fails, it is shown and kept. */
  file?: string
  /** The user's line to blame, when it is not in the YAML. */
  at?: Place
  score?: number
}

/** `golden` and `schema` are data. A `module` is code that runs in the worker, and brings its imports with it. */
export type CheckFileKind = 'golden' | 'schema' | 'module'

export interface Needs {
  /** `changes` also compares the workspace with how it was before the agent ran. */
  workspace?: 'files' | 'changes'
  /** A file of the suite, named by the argument `key` or else by the arguments themselves. Loading makes it absolute. */
  file?: { key?: string; kind: CheckFileKind }
}

export interface Matcher<Args = unknown, Seen extends Conversed = Subject> {
  schema: Field<Args>
  needs: Needs
  /** Throws only when there can be no verdict. */
  observe(args: Args, subject: Seen): Observation[] | Promise<Observation[]>
}

export function defineMatcher<Args, Seen extends Conversed = Subject>(
  schema: Field<Args>,
  observe: Matcher<Args, Seen>['observe'],
  needs: Needs = {},
): Matcher<Args, Seen> {
  return { schema, observe, needs }
}

/** A matcher with its arguments, as one place in a suite uses it. */
export interface LoadedCheck<Name extends string = string> {
  name: Name
  args: unknown
  at: Place
  /** The place of each value in `args`, by its path joined with slashes. */
  places: Record<string, Place>
  /** An item of `expect.rules`, which is reported by itself. */
  isRule?: true
}

export function negate(observation: Observation): Observation {
  return { ...observation, holds: !observation.holds, negated: !observation.negated }
}

export function under(key: string | number, observations: Observation[]): Observation[] {
  return observations.map((observation) => ({ ...observation, path: [key, ...observation.path] }))
}
