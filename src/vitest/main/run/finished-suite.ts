import type { TestModule } from 'vitest/node'
import type { SuiteEntry } from '../../../results/repository/types.js'
import type { EvalProject } from '../eval-project.js'

/** A suite at the end of a run: its stored results, or why it has none. */
export interface FinishedSuite extends SuiteEntry {
  evals: EvalProject
  /** Several when its shards were merged. */
  modules: TestModule[]
}
