import type { Engines } from '../engine/engines.js'
import type { Case, Suite } from '../suite/types.js'
import { ExecutionError } from '../system/errors.js'

/** Throws if the case needs a simulated user that could not speak. */
export async function readySimulator({ scenario }: Case, _suite: Suite, _engines: Engines): Promise<void> {
  if (scenario)
    throw new ExecutionError('user_simulator is not supported yet', { kind: 'permanent', at: scenario.at })
}
