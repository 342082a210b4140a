import type { Scores } from '../model/measure.js'
import { not, type Outcome, Unknown } from '../model/outcome.js'
import { answeredTurns, type Recording } from '../model/recording.js'
import type { Place } from '../system/place.js'
import type { Field } from './fields.js'
import type { Conversed, Reading, Subject } from './subject.js'

/** One thing that a matcher looked at. The matcher holds when all of its observations do. */
export interface Observation {
  holds: Outcome
  /** Where in the matcher's arguments it was asked for. */
  path: (string | number)[]
  /** What holds, around the word "should": `['the reply', 'contain "x"']`. */
  claim: [subject: string, predicate: string]
  /** It is true when the claim is what must not be so. */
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
  scores?: Scores
  /** The label that the agent gave, or '' when it gave none. */
  label?: string
}

const IRREGULAR_VERBS: Record<string, string> = { be: 'is', have: 'has', match: 'matches', pass: 'passes' }

/** A claim as a statement, such as `the reply contains "x"`, or as its denial. */
export function stated([subject, predicate]: Observation['claim'], isSo: boolean): string {
  const verbed = predicate.replace(/^\w+/, (verb) => {
    if (isSo) return IRREGULAR_VERBS[verb] ?? `${verb}s`
    return verb === 'be' ? 'is not' : `does not ${verb}`
  })
  return `${subject} ${verbed}`
}

/** `golden` and `schema` are data. A `module` is code that runs in the worker, and brings its imports with it. */
export type CheckFileKind = 'golden' | 'schema' | 'module'

/** The evidence that a matcher rests on, besides the replies. */
export interface Needs {
  /** Every tool call. When the agent did not report them all, the matcher cannot tell and is not asked. */
  calls?: true
  /** `changes` also compares the workspace with how it was before the agent ran. */
  workspace?: 'files' | 'changes'
  /** A file of the suite, named by the argument `key` or else by the arguments themselves. Loading makes it absolute. */
  file?: { key?: string; kind: CheckFileKind }
}

export interface Matcher<Args = unknown, Seen extends Conversed = Subject> {
  schema: Field<Args>
  needs: Needs
  /** Whether the argument at this path names something that must not be there. */
  forbids(args: Args, path: Observation['path']): boolean
  /** A throw is an ERROR, like an observation that cannot tell. */
  observe(args: Args, subject: Seen): Observation[] | Promise<Observation[]>
}

export function unreportedCalls(recording: Recording): Unknown | undefined {
  const silent = answeredTurns(recording).find((turn) => !turn.tools_reported)
  return (
    silent &&
    new Unknown(
      `the agent returned no transcript for turn ${silent.turn_number}, or left its calls out. ` +
        'Return a transcript in the result, with a tool_call entry for each call',
    )
  )
}

export function defineMatcher<Args, Seen extends Conversed = Subject>(
  schema: Field<Args>,
  observe: Matcher<Args, Seen>['observe'],
  { forbids, ...needs }: Needs & { forbids?: true | Matcher<Args>['forbids'] } = {},
): Matcher<Args, Seen> {
  return {
    schema,
    needs,
    forbids: typeof forbids === 'function' ? forbids : () => forbids === true,
    observe(args, subject) {
      const unknown = needs.calls && unreportedCalls(subject.recording)
      if (!unknown) return observe(args, subject)
      return [{ holds: unknown, path: [], claim: ['the agent', 'make the calls that this check is about'] }]
    },
  }
}

/** The matcher that holds where each observation of this one does not. */
export function opposite<Args>(matcher: Matcher<Args>, schema = matcher.schema): Matcher<Args> {
  return {
    schema,
    needs: matcher.needs,
    forbids: (args, path) => !matcher.forbids(args, path),
    observe: async (args, subject) =>
      (await matcher.observe(args, { ...subject, forbidden: !subject.forbidden })).map(negate),
  }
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
  /** It comes from `cases.defaults.expect`. */
  isDefault?: true
  /** The second reading of each text that has one, with the text's path in `args`. */
  readings?: (Reading & { path: string[] })[]
}

export function negate(observation: Observation): Observation {
  return { ...observation, holds: not(observation.holds), negated: !observation.negated }
}

export function under(key: string | number, observations: Observation[]): Observation[] {
  return observations.map((observation) => ({ ...observation, path: [key, ...observation.path] }))
}
