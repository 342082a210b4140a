// What the driver needs to know about an agent's CLI.
import type { TranscriptEntry, Usage } from '../../checks/recording.js'
import type { Connection } from '../../suite/agent/types.js'
import type { Server } from '../mcp/servers.js'

export type Kwargs = Record<string, string | undefined>

export interface Setup {
  connection: Connection
  kwargs: Kwargs
  servers: Server[]
  /** The environment that the CLI inherits. */
  env: Record<string, string>
  /** Saves JSON where only this user can read it, outside the workspace, and returns its path. */
  privateFile(name: string, data: unknown): string
}

export interface Launch {
  /** The prompt goes to standard input. */
  args(resume: string | undefined): string[]
  /** Added to the inherited environment. */
  env: Record<string, string | undefined>
}

/** What the events of one call say. */
export interface Stream {
  sessionId?: string
  entries: TranscriptEntry[]
  /** Set only when the turn reached its end. */
  reply?: string
  error?: string
  /** The MCP servers that the CLI could not connect to. */
  lostServers?: string[]
  warning?: string
  /** Input includes cached tokens. */
  usage: Usage
  steps?: number
}

export interface Cli<Event = never> {
  program(kwargs: Kwargs): { command: string; install: string }
  /** Its own kwargs, each with the values that it allows, or null for any text. */
  kwargs: Record<string, string[] | null>
  /** The usage of a resumed session includes the turns before. */
  cumulativeUsage?: boolean
  /** A resumed session keeps its id, so another id means that the talk was lost. */
  keepsSessionId?: boolean
  launch(setup: Setup): Launch
  /** `turn` counts the session's calls from 1. */
  read(events: Event[], call: { servers: Server[]; turn: number; stderr: string }): Stream
  /** What the user can do about a failure. */
  advise?(failure: string): string | undefined
}
