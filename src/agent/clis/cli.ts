// What the driver needs to know about an agent's CLI, and the pieces of a command line that the CLIs have in common.

import type { Connection } from '../../suite/engine/types.js'
import type { Attempt } from '../../workspace/attempt.js'
import type { Server } from '../mcp/servers.js'
import type { StandInHome } from './home.js'

export type Kwargs = Record<string, string | undefined>

export interface Setup {
  connection: Connection
  kwargs: Kwargs
  servers: Server[]
  /** The case's own settings. A judge does not get them. */
  claudeCode?: Attempt['claudeCode']
  /** The names of the MCP servers in the user's own settings, for a CLI that lists them. */
  userServers: string[]
  /** The environment keeps the CLI from this machine, so that it needs no guard of its own. */
  isolated: boolean
  /** The CLI must be kept from the user's own skills, settings and instructions, and keep the user's login. */
  hidesUserSettings: boolean
  workspace: string
  /** The environment that the CLI inherits. */
  env: Record<string, string>
  /** Saves JSON where only this user can read it, outside the workspace, and returns its path. */
  privateFile(name: string, data: unknown): string
  warn(message: string): void
}

export interface Launch {
  /** The prompt goes to standard input. */
  args(resume: string | undefined): string[]
  /** These are added to the inherited environment. */
  env: Record<string, string | undefined>
  /** These are taken out of it. */
  unset?: string[]
}

/** This serves a CLI that has no switch to leave out the MCP servers of the user's own settings. */
interface ServerListing {
  /** Where the user may have settings. With none of these, there is nothing to list. */
  settings(env: Record<string, string>): (string | undefined)[]
  args: string[]
  env?: Record<string, string>
  /** The names, from the JSON that the command prints. */
  read(printed: unknown): string[] | undefined
}

export interface Cli {
  /** Its own kwargs, each with the values that it allows, or null for any text. */
  kwargs: Record<string, string[] | null>
  /** A resumed session keeps its id, so another id means that the conversation was lost. */
  keepsSessionId?: boolean
  serverListing?: ServerListing
  /** It reads these in each folder above its workspace, and cannot be told not to. */
  readsAbove?: string[]
  /** A CLI that has no switch for `hidesUserSettings` fills a stand-in, and gives the variables that lead to it. */
  standIn?(home: StandInHome, setup: Pick<Setup, 'env' | 'connection'>): Record<string, string>
  launch(setup: Setup): Launch
  /** What the user can do about a failure. */
  advise?(failure: string): string | undefined
}

export const ON_OR_OFF = ['true', 'false']

export function option(flag: string, value: string | undefined): string[] {
  return value ? [flag, value] : []
}

export function serversByName<T>(servers: Server[], describe: (server: Server) => T): Record<string, T> {
  return Object.fromEntries(servers.map((server) => [server.name, describe(server)]))
}

/**
 * Claude Code's MCP file, which Qoder also reads. A file, since headers and variables hold secrets.
 * With no server in it, it still keeps the user's own out.
 */
export function strictMcpConfig({ servers, privateFile }: Setup): string[] {
  const mcpServers = serversByName(servers, (server) =>
    server.kind === 'http'
      ? { type: 'http', url: server.url, headers: server.headers }
      : { command: server.command, args: server.args, env: server.env },
  )
  return ['--strict-mcp-config', '--mcp-config', privateFile('mcp.json', { mcpServers })]
}
