import { type Assertion, assertion, evaluate } from '../checks/assertion.js'
import type { LoadedCheck } from '../checks/matcher.js'
import { GATES, type GateName } from '../checks/tables.js'
import type { Turn } from '../model/recording.js'

/** A turn's `post_condition`. `captures` are those of the turns before it. */
export async function checkGate(
  checks: LoadedCheck<GateName>[],
  turn: Turn,
  captures: ReadonlyMap<string, string>,
): Promise<Assertion> {
  const name = `turn ${turn.turn_number}`
  const subject = { recording: { turns: [turn] }, replyName: name, forbidden: false, captures }
  const outcomes = await Promise.all(checks.map((check) => evaluate(GATES[check.name], check, subject)))
  return assertion(`${name} post_condition`, outcomes)
}
