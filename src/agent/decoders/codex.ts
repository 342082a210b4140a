// The lines of `codex exec --json`.
import type { Event } from '../../model/event.js'
import { details, errors, gap, toolCall, toolResult } from './events.js'
import { mcpToolName } from './tool-names.js'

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

interface Line {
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

function decodeItem(item: Item, isComplete: boolean, turn: number): Event[] {
  if (item.type === 'agent_message') return [{ type: 'text', text: item.text ?? '' }]
  const call = callOf(item)
  if (!call) return []
  // Item ids start again at each call.
  const id = `turn_${turn}_${item.id}`
  const failed = item.status === 'failed' || item.status === 'declined'
  const why = 'codex started a subagent, whose tool calls and tokens it does not report'
  return [
    toolCall(id, call[0], call[1]),
    ...(isComplete ? [toolResult(id, call[2], failed)] : []),
    ...(item.type === 'collab_tool_call' ? [gap(why, 'calls', 'tokens')] : []),
  ]
}

export function decodeCodex(lines: Line[], { turn }: { turn: number }): Event[] {
  const last = (wanted: string): Line | undefined => lines.findLast(({ type }) => type === wanted)
  // Each item counts in its last state, so that a command that never completed is still seen.
  const items = new Map(lines.flatMap(({ type, item }) => (item ? [[item.id, { type, item }] as const] : [])))
  const events = [...items.values()].flatMap(({ type, item }) =>
    decodeItem(item, type === 'item.completed', turn),
  )
  events.push(details({ session_id: last('thread.started')?.thread_id }))
  const [completed, failed] = [last('turn.completed'), last('turn.failed')]
  if (failed) return [...events, ...errors(failed.error?.message || 'the turn failed')]
  // An `error` line in a turn that completed was only a retry.
  if (!completed) return [...events, ...errors(last('error')?.message)]
  const used = {
    input_tokens: completed.usage?.input_tokens,
    output_tokens: completed.usage?.output_tokens,
    cache_read_tokens: completed.usage?.cached_input_tokens,
    cache_write_tokens: completed.usage?.cache_write_input_tokens,
  }
  const reply = events.findLast((event) => event.type === 'text')?.text ?? ''
  return [...events, { type: 'usage', of: 'session', used }, { type: 'end', reply }]
}
