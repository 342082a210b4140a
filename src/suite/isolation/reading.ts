import type { Place, Problem } from '../../system/place.js'
import type { LoadContext } from '../context.js'
import type { EnvironmentYaml } from '../schema/environment.js'
import type { Value } from '../yaml/value.js'

/** The reading of one `environment` block. */
export interface Reading {
  context: LoadContext
  block: Value<EnvironmentYaml> | undefined
  at: Place | undefined
  /** Says that the environment cannot be provided as it is asked for. */
  refuse(problem: Problem): void
}
