// What a worker tells reporters through `task.meta`.
import type {} from 'vitest'
import type { Problem } from '../system/place.js'

// Spelt out, since the stored record's type comes from a library that users do not have.
export type Status = 'PASS' | 'FAIL' | 'ERROR' | 'SKIP'

/** `task.meta.evalcase` of a case's test. */
export interface CaseMeta {
  id: string
  status: Status
  /** Why a FAIL or an ERROR did not pass, in one line that is the same for cases that went wrong in the same way. */
  cause?: string
  /** The status of the `without_skill` variant, which never fails the test. */
  baseline?: Status
  trials: { passed: number; errors: number; replayed: number; total: number }
  /** Whether a recording was graded again in place of calling the agent. */
  replayed: boolean
  /** The agent's, in the `with_skill` variant. */
  tokens: number
  /** The variables that its turns captured. */
  captures: Record<string, string>
  /** The folder of its evidence, from the project root. */
  evidence?: string
  /** In watch mode: the case was not run again, and this is its last verdict. */
  earlier?: boolean
}

/** `task.meta.evalcaseSuite` of an eval file. */
export interface SuiteMeta {
  name: string
  /** The run's folder, from the project root. */
  results: string
  tokens: number
  judgeTokens: number
  seconds: number
  /** The skill's pass rate, time and tokens minus the baseline's. */
  delta?: { pass_rate: string; time_seconds: string; tokens: string }
  /** Whether that difference stands out from chance, in words. */
  baseline?: string
  /** Those found while running. The ones found at load are printed at the start. */
  warnings: Problem[]
}

declare module 'vitest' {
  interface TaskMeta {
    evalcase?: CaseMeta
    evalcaseSuite?: SuiteMeta
  }
}
