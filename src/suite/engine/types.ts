import type { TimeLimit } from '../../system/deadline.js'
import type { Place } from '../../system/place.js'
import type { LoadedMcpServer } from '../schema/mcp.js'
import type { CustomAgent } from './custom/types.js'
import type { BuiltInName } from './names.js'

export interface Connection {
  provider?: string
  model?: string
  baseUrl?: string
  /** The suite chose the address, and not its user: by a variable, the credentials file or an option. */
  baseUrlIsWritten?: boolean
  apiKey?: string
  /** The key is from `ANTHROPIC_AUTH_TOKEN`, which is sent as a bearer token. */
  keyIsToken?: boolean
  /** The prices are in dollars for a million tokens. */
  price?: { input: number; output: number }
}

interface EngineBase {
  name: string
  version?: string
  connection: Connection
  stateful: boolean
  at: Place
}

export type CustomEngineConfig = EngineBase & CustomAgent

export interface BuiltInEngineConfig extends EngineBase {
  kind: BuiltInName
  kwargs: Record<string, string>
}

export type EngineConfig = CustomEngineConfig | BuiltInEngineConfig

export interface McpServer extends LoadedMcpServer {
  at: Place
}

export interface Simulator {
  engine: BuiltInEngineConfig
  /** It limits the writing of one message. */
  timeLimit?: TimeLimit
}

/** The agent, with what decides who is sent a key that names no provider. */
export interface KeyHolder {
  provider?: string
  usesKey: boolean
  engine?: EngineConfig
}
