import type { Engines } from '../agent/engines.js'
import type { Engine } from '../agent/types.js'
import type { Assertion } from '../checks/assertion.js'
import type { Recording, Turn, Usage } from '../model/recording.js'
import type { Case } from '../suite/case/types.js'
import type { Deadline } from '../system/deadline.js'
import type { ExecutionError } from '../system/errors.js'
import type { Evidence } from '../system/evidence.js'
import type { Attempt } from '../workspace/attempt.js'

export interface Conversation {
  attempt: Attempt
  evalCase: Case
  engine: Engine
  /** For the simulated user. */
  engines: Engines
  deadline: Deadline
  cancel: AbortSignal
  /** The attempt's `outputs/agent`. */
  evidence: Evidence
  onTurn(turn: Turn): void
}

export interface Talk extends Recording {
  artifacts: string[]
  /** What the simulated user's model used. */
  simulatorUsage?: Usage
  /** The `post_condition` that failed the case. */
  failedGate?: Assertion
  error?: ExecutionError
}
