// From a check in a suite to its result.
import type { Scores } from '../model/measure.js'
import { asExecutionError } from '../system/errors.js'
import type { Problem } from '../system/place.js'
import { capturedValue, fillAll } from './fill.js'
import type { LoadedCheck, Matcher, Observation } from './matcher.js'
import type { Conversed } from './subject.js'

export interface Assertion {
  text: string
  passed: boolean
  /** Not evaluated, because an earlier check had already failed the case. */
  skipped?: boolean
  /** In words, what held or what did not. */
  evidence: string
  /** What was expected and did not hold, each with the line that asks for it. */
  failures: Problem[]
  /** What a check function gave as its score. */
  score?: number
  /** The named numbers that the check measured, whether or not it held. */
  scores?: Scores
}

export interface Failure extends Problem {
  /** The workspace file that was read. */
  file?: string
}

export interface Outcome {
  failures: Failure[]
  /** When there are no failures, the facts that made the check pass. */
  facts: string[]
  score?: number
}

const IRREGULAR_VERBS: Record<string, string> = { be: 'is', have: 'has', match: 'matches', pass: 'passes' }

function withSeen(sentence: string, { seen, detail }: Observation): string {
  return `${sentence}${seen ? ` (${seen})` : ''}${detail ? `:\n${detail}` : ''}`
}

function demand(observation: Observation, forbidden: boolean): string {
  const [subject, predicate] = observation.claim
  const not = Boolean(observation.negated) === forbidden ? '' : 'not '
  return withSeen(`${subject} should ${not}${predicate}`, observation)
}

function fact(observation: Observation): string {
  const [subject, predicate] = observation.claim
  const isSo = observation.holds !== Boolean(observation.negated)
  const stated = predicate.replace(/^\w+/, (verb) => {
    if (isSo) return IRREGULAR_VERBS[verb] ?? `${verb}s`
    return verb === 'be' ? 'is not' : `does not ${verb}`
  })
  return withSeen(`${subject} ${stated}`, observation)
}

function withCaptures(matcher: Matcher<unknown, never>, args: unknown, { captures }: Conversed): unknown {
  if (captures.size === 0) return args
  return fillAll(matcher.schema, args, (name) => capturedValue(captures, name))
}

/** A check fails by what does not hold or, when it is forbidden, by all of it when all of it holds. */
export async function evaluate<Seen extends Conversed>(
  matcher: Matcher<unknown, Seen>,
  check: LoadedCheck,
  subject: Seen,
): Promise<Outcome> {
  const { forbidden } = subject
  let observations: Observation[]
  try {
    observations = await matcher.observe(withCaptures(matcher, check.args, subject), subject)
  } catch (error) {
    throw asExecutionError(error, { at: check.at })
  }
  const unmet = observations.filter(({ holds }) => !holds)
  const deciding = unmet.length > 0 ? unmet : observations
  const score = observations.find((each) => each.score !== undefined)?.score
  if (unmet.length > 0 === forbidden) return { failures: [], facts: deciding.map(fact), score }
  const failures = deciding.map((observation) => ({
    message: demand(observation, forbidden),
    at: observation.at ?? check.places[observation.path.join('/')] ?? check.at,
    file: observation.file,
  }))
  return { failures, facts: [], score }
}

export function assertion(text: string, outcomes: Outcome[]): Assertion {
  const failures = outcomes.flatMap((each) => each.failures).map(({ message, at }) => ({ message, at }))
  const passed = failures.length === 0
  const said = passed ? outcomes.flatMap(({ facts }) => facts) : failures.map(({ message }) => message)
  const score = outcomes.find((each) => each.score !== undefined)?.score
  return { text, passed, evidence: said.join('; '), failures, ...(score !== undefined && { score }) }
}

export function skippedAssertion(text: string, because: string): Assertion {
  return { text, passed: false, skipped: true, evidence: `not evaluated: ${because}`, failures: [] }
}
