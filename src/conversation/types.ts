import type { Engines } from '../agent/engines.js'
import type { Engine } from '../agent/types.js'
import type { Assertion } from '../checks/assertion.js'
import type { Recording, Turn, Usage } from '../model/recording.js'
import type { Case } from '../suite/case/types.js'
import type { Deadline } from '../system/deadline.js'
import type { ExecutionError } from '../system/errors.js'
import type { Evidence } from '../system/evidence.js'
import type { Attempt } from '../workspace/attempt.js'

/** All that is needed to hold a conversation. */
export interface ConversationSetup {
  attempt: Attempt
  evalCase: Case
  engine: Engine
  /** The simulated user's engine comes from here. */
  engines: Engines
  deadline: Deadline
  cancel: AbortSignal
  /** The attempt's `outputs/agent`. */
  evidence: Evidence
  /** The attempt's `outputs`, where copies of the user's attachments are kept. */
  outputs: Evidence
  onTurn(turn: Turn): void
}

/** What was said, and how it ended. */
export interface Conversation extends Recording {
  artifacts: string[]
  /** What the simulated user's model used. */
  simulatorUsage?: Usage
  /** The `post_condition` that failed the case. */
  failedGate?: Assertion
  error?: ExecutionError
}
