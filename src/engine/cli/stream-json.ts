// Claude Code's `stream-json` events, which Qwen Code and Qoder also print.
import type { TranscriptEntry } from '../../checks/recording.js'
import { sum, toolCall, toolResult } from './entries.js'
import type { Stream } from './types.js'

type Block =
  | { type: 'text'; text: string }
  | { type: 'tool_use'; id: string; name: string; input: unknown }
  | { type: 'tool_result'; tool_use_id: string; content: unknown; is_error?: boolean }

export interface StreamJsonEvent {
  type: string
  subtype?: string
  session_id?: string
  mcp_servers?: { name: string; status: string }[]
  /** Set on the events of a subagent. */
  parent_tool_use_id?: string | null
  message?: { content?: string | Block[] }
  is_error?: boolean
  result?: string
  errors?: string[]
  error?: { message?: string }
  num_turns?: number
  permission_denials?: { tool_name: string }[]
  usage?: Record<string, number | undefined>
}

const LOST = ['failed', 'needs-auth', 'disconnected']

/** A subagent's tool calls count, but not its words. Text in a `user` event is a loaded skill, not the user's. */
function entriesOf({ type, message, parent_tool_use_id }: StreamJsonEvent): TranscriptEntry[] {
  if ((type !== 'assistant' && type !== 'user') || !Array.isArray(message?.content)) return []
  return message.content.flatMap((block): TranscriptEntry[] => {
    if (block.type === 'tool_use') return [toolCall(block.id, block.name, block.input)]
    if (block.type === 'tool_result')
      return [toolResult(block.tool_use_id, Boolean(block.is_error), block.content)]
    const spoken = block.type === 'text' && type === 'assistant' && !parent_tool_use_id
    return spoken ? [{ role: 'assistant', content: block.text }] : []
  })
}

function errorOf({ is_error, subtype, result, errors, error }: StreamJsonEvent): string | undefined {
  if (!is_error && !subtype?.startsWith('error')) return undefined
  return error?.message || result || errors?.join('; ') || `its result is an error (${subtype})`
}

/** `inputKeys` are the counts of `usage` that together are all the input. */
export function readStreamJson(events: StreamJsonEvent[], inputKeys: string[]): Stream {
  const init = events.find(({ type, subtype }) => type === 'system' && subtype === 'init')
  const end = events.findLast(({ type, parent_tool_use_id }) => type === 'result' && !parent_tool_use_id)
  const denied = [...new Set(end?.permission_denials?.map(({ tool_name }) => tool_name))]
  return {
    sessionId: end?.session_id ?? init?.session_id,
    entries: events.flatMap(entriesOf),
    reply: end && (end.result ?? ''),
    error: end && errorOf(end),
    lostServers: init?.mcp_servers?.filter(({ status }) => LOST.includes(status)).map(({ name }) => name),
    warning: denied.length > 0 ? `the agent was denied the use of ${denied.join(', ')}` : undefined,
    usage: {
      input_tokens: sum(...inputKeys.map((key) => end?.usage?.[key])),
      output_tokens: sum(end?.usage?.output_tokens),
    },
    steps: end?.num_turns,
  }
}

export const INPUT_WITH_CACHE = ['input_tokens', 'cache_creation_input_tokens', 'cache_read_input_tokens']
