// What a matcher can look at. The judges fill it in, so that no matcher knows how an attempt is run.
import type { Recording } from './recording.js'
import type { InstalledSkill } from './skill-use.js'

/** All that there is while the conversation goes on. */
export interface Conversed {
  recording: Recording
  /** True under `failure`, where a rule that holds fails the case. */
  forbidden: boolean
}

export interface Subject extends Conversed {
  workspace: string
  /** The suite's skills, and the engine's folder for any other. */
  skills(): { installed: InstalledSkill[]; skillDir: string }
  warn(message: string): void
}
