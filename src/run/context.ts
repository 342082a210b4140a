import type { Engines } from '../engine/engines.js'
import type { Options } from '../options/options.js'
import type { OutputLocation } from '../results/run-folder.js'
import type { Case } from '../suite/case/types.js'
import type { Skill } from '../suite/skills/types.js'
import type { Suite, Variant } from '../suite/types.js'
import type { InWorker } from '../system/jobs.js'
import type { Stage } from './events.js'
import type { Fingerprints } from './fingerprint.js'
import type { Redactor } from './redact.js'
import type { RecordingCache } from './replay/cache.js'
import type { Recordings } from './replay/recordings.js'
import type { Workspaces } from './workspace-scope.js'

/** Everything needed to run a suite. */
export interface RunPlan {
  suite: Suite
  /** The name of the Vitest project. */
  project: string
  options: Options
  output: OutputLocation
  /** The private temporary folder of the whole run. */
  scratch: string
  /** The cases to replay although `options.replay` is not set. */
  replayIds?: ReadonlySet<string>
}

/** What the attempts of one run of a suite share. */
export interface SuiteContext extends RunPlan {
  engines: Engines
  redactor: Redactor
  fingerprints: Fingerprints
  cache: RecordingCache
  recordings: Recordings
  workspaces: Workspaces
  /** The baseline has none, or with `--against` those of a git ref. */
  skills: Record<Variant, Skill[]>
}

/** One sample of one variant of a case. */
export interface Trial {
  evalCase: Case
  variant: Variant
  trial: number
  /** Where its evidence goes. */
  folder: string
  cancel: AbortSignal
  inWorker: InWorker
  emit(stage: Stage): void
}
