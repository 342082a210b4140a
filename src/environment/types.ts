// The seam between an attempt and the place where its commands run.
import type { Problem } from '../system/place.js'
import type { Command, Connected, Exit } from '../system/processes.js'

/**
 * One attempt's. A command names this machine's paths, and the environment makes them valid where it runs. Matchers
 * and replay read the local workspace, which an environment elsewhere mirrors before and after each command.
 */
export interface Environment {
  /** Whether commands are kept from this machine's files and network. */
  isolated: boolean
  /** The workspace as commands see it. */
  workspace: string
  /** Runs a command to its end. An abort stops it, and the output up to then is still returned. */
  run(command: Command, signal: AbortSignal): Promise<Exit>
  /** Starts a command to talk to. `signal` covers the start only: the caller stops it, or `close` does. */
  connect(command: Command, signal: AbortSignal): Promise<Connected>
  /** Brings the local files up to date. `run` does it by itself, and a connected command needs it after each turn. */
  pull(signal: AbortSignal): Promise<void>
  /** Ends all that its commands left running. */
  close(): Promise<void>
}

/** An attempt's folders on this machine, by their real paths. */
export interface Folders {
  readonly workspace: string
  /** The others that its commands may read. The list grows as the attempt goes on. */
  shared: readonly string[]
  /** A new folder for the environment's own use, which is not shared. */
  makeHidden(): string
}

export interface Opening {
  folders: Folders
  /** The commands and arguments of the MCP servers, which the agent starts by itself. */
  servers: string[]
  /** A container is stopped and kept. */
  keep?: boolean
  warn(problem: Problem): void
}

/** Gives each attempt of a suite its environment. Making one checks that the environment can be provided. */
export interface Provider {
  /** Costs nothing until a command is run. */
  open(opening: Opening): Environment
  close(): Promise<void>
}
