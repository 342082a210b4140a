// What is said to an engine: a message, and the files that come with it.
import { isObject, type JsonObject, parseJsonOrUndefined } from '../system/json.js'
import type { TranscriptEntry } from './recording.js'

export interface Attachment {
  name: string
  media_type: string
  /** In a loaded case the path is relative to the workspace. In a message it is absolute. */
  path: string
}

/** The fields have the names and shapes of OpenAI's Chat Completions API, in which most logs are kept. */
export interface Message {
  role: 'system' | 'user' | 'assistant' | 'tool'
  content: string
  tool_calls?: { id: string; type: 'function'; function: { name: string; arguments: string } }[]
  tool_call_id?: string
  attachments?: Attachment[]
}

/** A call whose arguments are not a JSON object keeps them as text. */
export function argumentsOf(text: string): JsonObject {
  const parsed = parseJsonOrUndefined(text)
  return isObject(parsed) ? (parsed as JsonObject) : { arguments: text }
}

export function transcriptOf(messages: Message[]): TranscriptEntry[] {
  return messages.flatMap(({ role, content, tool_calls = [], tool_call_id }): TranscriptEntry[] => {
    if (role === 'tool') return [{ role: 'tool_result', tool_result: { call_id: tool_call_id, content } }]
    const calls = tool_calls.map(
      ({ id, function: call }): TranscriptEntry => ({
        role: 'tool_call',
        tool_call: { id, name: call.name, arguments: argumentsOf(call.arguments) },
      }),
    )
    return content || calls.length === 0 ? [{ role, content }, ...calls] : calls
  })
}

export type MediaKind = 'text' | 'image' | 'pdf' | 'audio'

const MEDIA_KINDS: [MediaKind, RegExp][] = [
  ['text', /^text\/|[/+](json|xml|toml)$/],
  ['image', /^image\/(png|jpeg|gif|webp)$/],
  ['pdf', /^application\/pdf$/],
  ['audio', /^audio\/(wav|mpeg)$/],
]

/** Returns undefined for a type that no model API takes. */
export function mediaKindOf(mediaType: string): MediaKind | undefined {
  return MEDIA_KINDS.find(([, pattern]) => pattern.test(mediaType))?.[0]
}
