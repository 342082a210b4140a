import type { TranscriptEntry } from '../../checks/recording.js'
import { isObject, type JsonObject } from '../../system/json.js'
import { contentText } from '../transcript.js'

export function toolCall(id: string, name: string, args: unknown): TranscriptEntry {
  const given = isObject(args) ? args : args === undefined || args === null ? {} : { value: args }
  return { role: 'tool_call', tool_call: { id, name, arguments: given as JsonObject } }
}

export function toolResult(call_id: string, failed: boolean, content: unknown): TranscriptEntry {
  const status = failed ? 'error' : 'success'
  return { role: 'tool_result', tool_result: { call_id, status, content: contentText(content) } }
}

export function sum(...counts: (number | undefined)[]): number {
  return counts.reduce<number>((total, count) => total + (count ?? 0), 0)
}
