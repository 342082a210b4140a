// From a check in a suite to its result.
import type { Scores } from '../model/measure.js'
import { every, isUnknown } from '../model/outcome.js'
import { asExecutionError, ExecutionError } from '../system/errors.js'
import type { Problem } from '../system/place.js'
import { regex } from './fields.js'
import { type Fill, fillAll, fillAs, fillFrom } from './fill.js'
import { type LoadedCheck, type Matcher, type Observation, stated } from './matcher.js'
import { TwoReadings } from './readings.js'
import type { Conversed, Reading } from './subject.js'

export interface Assertion {
  text: string
  passed: boolean
  /** It was not evaluated, because an earlier check had already failed the case. */
  skipped?: boolean
  /** It says in words what held or what did not. */
  evidence: string
  /** What was expected and did not hold, each with the line that asks for it. */
  failures: Problem[]
  /** What a check function gave as its score. */
  score?: number
  /** The named numbers that the check measured, whether or not it held. */
  scores?: Scores
  /** A model judge's verdict has the criterion's name, or else its number in the case, as a file of labels gives it. */
  criterion?: string
  /** What the agent answered to a `label` rule, or '' when it gave no label. */
  label?: string
  /** It broke a prohibition of `cases.defaults.expect`, which `known_failure` does not excuse. */
  broke_guard?: true
}

/** A check whose readings disagree. Nothing is broken, so the other checks of the case can still fail it. */
export class AmbiguousCheck extends ExecutionError {}

type Measured = Pick<Assertion, 'score' | 'scores' | 'label'>

export interface Failure extends Problem {
  /** The workspace file that was read. */
  file?: string
}

/** What one check found. */
export interface Finding extends Measured {
  failures: Failure[]
  /** When there are no failures, the facts that made the check pass. */
  facts: string[]
  brokeGuard?: boolean
}

function measuredIn(parts: Measured[]): Measured {
  const found = parts.find((each) => (each.scores ?? each.score ?? each.label) !== undefined)
  return found ? { score: found.score, scores: found.scores, label: found.label } : {}
}

function withSeen(sentence: string, { seen, detail }: Observation): string {
  return `${sentence}${seen ? ` (${seen})` : ''}${detail ? `:\n${detail}` : ''}`
}

function demand(observation: Observation, forbidden: boolean): string {
  const [subject, predicate] = observation.claim
  const not = Boolean(observation.negated) === forbidden ? '' : 'not '
  return withSeen(`${subject} should ${not}${predicate}`, observation)
}

function fact(observation: Observation): string {
  return withSeen(stated(observation.claim, observation.holds !== Boolean(observation.negated)), observation)
}

/** A second reading may name a var that has no text to give. The check as it is written does not need that. */
function ifAny(fill: Fill): Fill {
  return (name) => {
    try {
      return fill(name)
    } catch {
      return undefined
    }
  }
}

function observe<Seen extends Conversed>(
  matcher: Matcher<unknown, Seen>,
  check: LoadedCheck,
  subject: Seen,
): ReturnType<Matcher['observe']> {
  const fill = fillFrom(subject)
  const args = fill ? fillAll(matcher.schema, check.args, fill) : check.args
  if (!check.readings) return matcher.observe(args, subject)
  const readings = check.readings.map(({ path, patterns, ...reading }): [string, Reading] => [
    path.reduce((value, key) => (value as Record<string, unknown>)[key], args) as string,
    { ...reading, patterns: patterns.map((source) => (fill ? fillAs(regex, source, ifAny(fill)) : source)) },
  ])
  return matcher.observe(args, { ...subject, readings: new Map(readings) })
}

/**
 * A check fails by the parts that do not hold. A forbidden one fails by all its parts, when they all hold. When the
 * result hangs on a part that cannot tell, this throws, and the case is an ERROR.
 */
export async function evaluate<Seen extends Conversed>(
  matcher: Matcher<unknown, Seen>,
  check: LoadedCheck,
  subject: Seen,
): Promise<Finding> {
  const { forbidden } = subject
  let observations: Observation[]
  try {
    observations = await observe(matcher, check, subject)
  } catch (error) {
    throw asExecutionError(error, { at: check.at })
  }
  const placeOf = ({ at, path }: Observation): Problem['at'] => at ?? check.places[path.join('/')] ?? check.at
  const holds = every(observations.map((each) => each.holds))
  const deciding = observations.filter((each) => each.holds === holds)
  if (isUnknown(holds)) {
    const [doubt] = deciding as [Observation]
    const message = `cannot tell whether ${stated(doubt.claim, true)}: ${holds.why}`
    const Kind = holds instanceof TwoReadings ? AmbiguousCheck : ExecutionError
    throw new Kind(message, { kind: 'permanent', at: placeOf(doubt) })
  }
  const measured = measuredIn(observations)
  if (holds !== forbidden) return { failures: [], facts: deciding.map(fact), ...measured }
  const failures = deciding.map((each) => ({
    message: demand(each, forbidden),
    at: placeOf(each),
    file: each.file,
  }))
  const brokeGuard = check.isDefault && deciding.some(({ path }) => matcher.forbids(check.args, path))
  return { failures, facts: [], brokeGuard, ...measured }
}

export function assertion(text: string, findings: Finding[]): Assertion {
  const failures = findings.flatMap((each) => each.failures).map(({ message, at }) => ({ message, at }))
  const passed = failures.length === 0
  const said = passed ? findings.flatMap(({ facts }) => facts) : failures.map(({ message }) => message)
  const guard = findings.some(({ brokeGuard }) => brokeGuard) && { broke_guard: true as const }
  return { text, passed, evidence: said.join('; '), failures, ...measuredIn(findings), ...guard }
}

export function skippedAssertion(text: string, because: string): Assertion {
  return { text, passed: false, skipped: true, evidence: `not evaluated: ${because}`, failures: [] }
}
