// From a check in a suite to its result.
import { asExecutionError } from '../system/errors.js'
import type { Problem } from '../system/place.js'
import type { LoadedCheck, Matcher, Observation } from './matcher.js'
import type { Conversed } from './subject.js'

export interface Assertion {
  text: string
  passed: boolean
  /** Not evaluated, because an earlier check had already failed the case. */
  skipped?: boolean
  evidence: string
  /** What was expected and did not hold, each with the line that asks for it. */
  failures: Problem[]
}

function sentence({ claim: [subject, predicate], negated, seen }: Observation, forbidden: boolean): string {
  return `${subject} should ${Boolean(negated) === forbidden ? '' : 'not '}${predicate}${seen ? ` (${seen})` : ''}`
}

/** What a check finds wrong: what does not hold or, for a forbidden check, all of it when all of it holds. */
export async function findFailures<Seen extends Conversed>(
  matcher: Matcher<unknown, Seen>,
  check: LoadedCheck,
  subject: Seen,
): Promise<Problem[]> {
  let observations: Observation[]
  try {
    observations = await matcher.observe(check.args, subject)
  } catch (error) {
    throw asExecutionError(error, { at: check.at })
  }
  const unmet = observations.filter(({ holds }) => !holds)
  const fired = unmet.length === 0 ? observations : []
  return (subject.forbidden ? fired : unmet).map((observation) => ({
    message: sentence(observation, subject.forbidden),
    at: check.places[observation.path.join('/')] ?? check.at,
  }))
}

export function assertion(text: string, failures: Problem[], whenPassed = 'all checks passed'): Assertion {
  const passed = failures.length === 0
  return {
    text,
    passed,
    evidence: passed ? whenPassed : failures.map(({ message }) => message).join('; '),
    failures,
  }
}

export function skippedAssertion(text: string, because: string): Assertion {
  return { text, passed: false, skipped: true, evidence: `not evaluated: ${because}`, failures: [] }
}
