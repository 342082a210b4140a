// What an attempt tells the run as it goes, for progress and budgets.
import type { Variant } from '../model/arm.js'
import type { Usage } from '../model/recording.js'

export type Stage =
  | { type: 'started' }
  | { type: 'turn'; number: number }
  /** `spent` is what the agent, the judges and the simulated user were paid for. A replayed agent costs nothing. */
  | { type: 'ended'; spent: Usage; replayed: boolean }

export type AttemptEvent = Stage & { variant: Variant; trial: number }
