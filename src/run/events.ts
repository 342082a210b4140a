// What an attempt tells the run as it goes, for progress and budgets.

import type { Variant } from '../model/arm.js'
import type { Usage } from '../model/recording.js'
import type { AttemptRecord } from '../results/store/attempt-record.js'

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
