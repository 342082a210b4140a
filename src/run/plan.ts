import type { Options } from '../options/options.js'
import type { OutputLocation } from '../results/store/run-folder.js'
import type { LoadRequest } from '../suite/context.js'
import type { Suite } from '../suite/types.js'

/** Everything needed to run a suite. */
export interface RunPlan {
  suite: Suite
  /** The name of the Vitest project. */
  project: string
  options: Options
  /** What the suite was loaded for, with which it is loaded again at a git ref. */
  request: LoadRequest
  output: OutputLocation
  /** The private temporary folder of the whole run. */
  scratch: string
  /** The cases to replay although `options.replay` is not set. */
  replayIds?: ReadonlySet<string>
  /** The run is a shard whose blob report will be merged with the others'. */
  awaitsMerge?: boolean
}
