// What happens in an agent's turn. Each decoder reads one format into these events, and agent/fold.ts makes the turn.
// A decoder leaves a model's reasoning out, since it is neither the reply nor evidence for a verdict.
import type { ToolCall, ToolResult } from './recording.js'

/** A figure that is not reported is absent. */
export interface Spend {
  /** These include the cached tokens. */
  input_tokens?: number
  output_tokens?: number
  cache_read_tokens?: number
  cache_write_tokens?: number
  cost_usd?: number
}

/** What one request to a model used, with all that its price depends on. */
export interface ModelRequest extends Spend {
  model?: string
  service_tier?: string
  /** It is set when the figures are the sum of this many requests. */
  count?: number
}

export interface Details {
  /** The format lists every tool call, so a turn without one made none. */
  listsCalls?: boolean
  session_id?: string
  model?: string
  /** The agent's own count of its steps. */
  steps?: number
  /** The texts that the agent looked up. */
  retrieved?: string[]
  /** The MCP servers that the agent could not connect to. */
  lostServers?: string[]
}

export type Event =
  /** A whole message, or with an `id` one piece of the message of that id. The role defaults to the assistant. */
  | {
      type: 'text'
      text: string
      id?: string
      role?: 'system' | 'user' | 'assistant' | 'tool' | 'error'
      turn?: number
    }
  | { type: 'tool_call'; call: ToolCall; turn?: number }
  | { type: 'tool_result'; result: ToolResult; turn?: number }
  /** A file in the reply. Its content is in the URL when that starts with `data:`. */
  | { type: 'file'; url: string; media_type?: string }
  /** Requests add up. A total for the turn or the session includes them, and the last total counts. */
  | { type: 'usage'; of: 'request' | 'turn' | 'session'; used: ModelRequest }
  /** Work was done whose tool calls or tokens the format does not show. A rule that needs them is then ERROR. */
  | { type: 'gap'; why: string; lacks: ('calls' | 'tokens')[] }
  | { type: 'details'; details: Details }
  | { type: 'warning'; message: string }
  /** Why the answer cannot be graded. The first one counts. */
  | { type: 'error'; message: string }
  /** Only a turn that has this is graded. Without a `reply`, all of the assistant's messages are the reply. */
  | { type: 'end'; reply?: string; reason?: string | null }
