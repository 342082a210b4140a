// Transcript entries, from the events of an agent.
import type { TranscriptEntry } from '../model/recording.js'
import { isObject, type JsonObject, parseJsonOrUndefined } from '../system/json.js'
import { contentText } from './transcript.js'

export function toolCall(id: string, name: string, args: unknown): TranscriptEntry {
  const given = isObject(args) ? args : args === undefined || args === null ? {} : { value: args }
  return { role: 'tool_call', tool_call: { id, name, arguments: given as JsonObject } }
}

export function toolResult(call_id: string, failed: boolean, content: unknown): TranscriptEntry {
  const status = failed ? 'error' : 'success'
  return { role: 'tool_result', tool_result: { call_id, status, content: contentText(content) } }
}

/**
 * Qwen Code reaches MCP tools through its tool `tool_call {name, arguments}`. The call inside is the one that counts.
 * It runs one of `tools` whatever the case of its name.
 */
export function unwrapped(entry: TranscriptEntry, tools: string[] = []): TranscriptEntry {
  const { id = '', name, arguments: inner } = entry.tool_call ?? {}
  const wanted = inner?.name
  if (name !== 'tool_call' || typeof wanted !== 'string') return entry
  const listed = tools.includes(wanted)
    ? wanted
    : tools.find((tool) => tool.toLowerCase() === wanted.toLowerCase())
  const args = inner?.arguments
  return toolCall(
    id,
    listed ?? wanted,
    typeof args === 'string' ? (parseJsonOrUndefined(args) ?? args) : args,
  )
}

export function sum(counts: (number | undefined)[]): number {
  return counts.reduce<number>((total, count) => total + (count ?? 0), 0)
}
