import type { Engines } from '../agent/engines.js'
import type { Variant } from '../model/arm.js'
import type { Usage } from '../model/recording.js'
import type { AttemptRecord } from '../results/store/attempt-record.js'
import type { Case } from '../suite/case/types.js'
import type { Skill } from '../suite/skills/types.js'
import type { InWorker } from '../system/jobs.js'
import type { Fingerprints } from './fingerprint.js'
import type { RunPlan } from './plan.js'
import type { Redactor } from './redact.js'
import type { RecordingCache } from './replay/cache.js'
import type { Recordings } from './replay/recordings.js'
import type { Workspaces } from './workspaces.js'

/** What the attempts of one arm share. */
export interface SuiteContext extends RunPlan {
  engines: Engines
  redactor: Redactor
  fingerprints: Fingerprints
  cache: RecordingCache
  recordings: Recordings
  workspaces: Workspaces
  /** What the arm's workspaces get. */
  skills: Skill[]
}

/** What an attempt tells the run as it goes, for progress and budgets. */
export type Stage =
  | { type: 'started' }
  | { type: 'turn'; number: number }
  /** `spent` is what the agent, the judges and the simulated user were paid for. A replayed agent costs nothing. */
  | { type: 'ended'; spent: Usage; replayed: boolean }

/** `recorded` ends a trial, after its retries. A trial that was skipped or taken up by --resume has only that event. */
export type AttemptEvent = (Stage | { type: 'recorded'; record: AttemptRecord }) & {
  variant: Variant
  trial: number
}

/** One sample of one arm of a case. */
export interface Trial {
  evalCase: Case
  variant: Variant
  trial: number
  /** Where its evidence goes. */
  folder: string
  cancel: AbortSignal
  inWorker: InWorker
  emit(stage: Stage): void
  /** Settles when the user's check functions may be called. */
  beforeGrading?(): Promise<void>
}
