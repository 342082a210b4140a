// The seam between an attempt and the place where its commands run.
import type { Command, Exit } from '../system/processes.js'

/** One attempt's. Matchers and replay read the local workspace, which an environment elsewhere mirrors. */
export interface Environment {
  /** Runs a command to its end. An abort stops it, and the output up to then is still returned. */
  run(command: Command, signal: AbortSignal): Promise<Exit>
  /** Ends all that its commands left running. */
  close(): Promise<void>
}
