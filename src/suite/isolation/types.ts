import type { Located } from '../../system/place.js'

/** What the suite's `environment` block comes to. */
export interface SuiteEnvironment {
  /** What steps, agents and scripts start from: the user's variables or those let in, then `environment.env`. */
  env: Record<string, string>
  /** `environment.env` alone. */
  declaredEnv: Record<string, string>
  /** The sandbox that the suite asks for, unless the user chose to run without it. */
  sandbox?: Located<string>
  setupSteps: Located<string>[]
}
