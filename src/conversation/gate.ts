import { type Assertion, assertion, findFailures } from '../checks/assertion.js'
import type { Check } from '../checks/matcher.js'
import type { Turn } from '../checks/recording.js'
import { GATES, type GateName } from '../checks/tables.js'
import type { Attempt } from '../workspace/attempt.js'

/** A turn's `post_condition`. */
export async function checkGate(
  checks: Check<GateName>[],
  turn: Turn,
  _captures: ReadonlyMap<string, string> | Attempt,
): Promise<Assertion> {
  const subject = { recording: { turns: [turn] }, forbidden: false }
  const found = await Promise.all(checks.map((check) => findFailures(GATES[check.name], check, subject)))
  const failures = found
    .flat()
    .map(({ message, at }) => ({ message: message.replace('the reply', `turn ${turn.turn_number}`), at }))
  return assertion(`turn ${turn.turn_number} post_condition`, failures)
}
