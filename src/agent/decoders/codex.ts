import type { TranscriptEntry } from '../../model/recording.js'
import type { Stream, StreamContext } from '../clis/types.js'
import { toolCall, toolResult } from '../entries.js'
import { mcpToolName } from '../mcp/servers.js'

interface Item {
  id: string
  type: string
  status?: string
  text?: string
  command?: string
  aggregated_output?: string
  changes?: unknown
  query?: string
  prompt?: string
  server?: string
  tool?: string
  arguments?: unknown
  result?: { content?: unknown } | null
  error?: { message?: string } | null
}

interface Event {
  type: string
  thread_id?: string
  item?: Item
  message?: string
  error?: { message?: string }
  usage?: {
    input_tokens?: number
    output_tokens?: number
    cached_input_tokens?: number
    cache_write_input_tokens?: number
  }
}

function callOf(item: Item): [name: string, args: unknown, output?: unknown] | undefined {
  const { type, command, changes, query, prompt, server = '', tool = '' } = item
  if (type === 'command_execution') return [type, { command }, item.aggregated_output]
  if (type === 'file_change') return [type, { changes }]
  if (type === 'web_search') return [type, { query }]
  if (type === 'collab_tool_call') return [tool, { prompt }]
  if (type === 'mcp_tool_call')
    return [mcpToolName(server, tool), item.arguments, item.error?.message ?? item.result?.content]
}

function entriesOf({ type, item }: Event & { item: Item }, turn: number): TranscriptEntry[] {
  if (item.type === 'agent_message') return [{ role: 'assistant', content: item.text ?? '' }]
  const call = callOf(item)
  if (!call) return []
  // Item ids start again at each call.
  const id = `turn_${turn}_${item.id}`
  const failed = item.status === 'failed' || item.status === 'declined'
  return [
    toolCall(id, call[0], call[1]),
    ...(type === 'item.completed' ? [toolResult(id, failed, call[2])] : []),
  ]
}

export function readCodex(events: Event[], { turn }: StreamContext): Stream {
  const last = (wanted: string): Event | undefined => events.findLast(({ type }) => type === wanted)
  // Each item in its last state, so that a command that never completed is still seen.
  const items = new Map(
    events.flatMap(({ type, item }) => (item ? [[item.id, { type, item }] as const] : [])),
  )
  const entries = [...items.values()].flatMap((event) => entriesOf(event, turn))
  const [completed, failed] = [last('turn.completed'), last('turn.failed')]
  return {
    sessionId: last('thread.started')?.thread_id,
    entries,
    omitsCalls: events.some(({ item }) => item?.type === 'collab_tool_call'),
    reply: completed && (entries.findLast(({ role }) => role === 'assistant')?.content ?? ''),
    // An `error` event in a turn that completed was a retry.
    error: failed
      ? failed.error?.message || 'the turn failed'
      : completed
        ? undefined
        : last('error')?.message,
    totals: {
      input_tokens: completed?.usage?.input_tokens,
      output_tokens: completed?.usage?.output_tokens,
      cache_read_tokens: completed?.usage?.cached_input_tokens,
      cache_write_tokens: completed?.usage?.cache_write_input_tokens,
    },
  }
}
