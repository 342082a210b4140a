// What LangGraph's `invoke` returns: a state with all the messages of its thread.
import type { TranscriptEntry } from '../../checks/recording.js'
import { isObject } from '../../system/json.js'
import { chatText } from '../api/chat-completion.js'
import { type Report, whyAgentUnfinished } from '../custom/report.js'
import { readCall } from '../tool-calls.js'
import { resultEntry } from '../transcript.js'

interface GraphMessage {
  id?: string
  /** A message object has `type` or, in older versions, `getType`. A plain one has `role`. */
  type?: string
  getType?(): string
  role?: string
  content?: unknown
  tool_calls?: unknown[]
  invalid_tool_calls?: unknown[]
  tool_call_id?: string
  status?: string
  usage_metadata?: {
    input_tokens?: number
    output_tokens?: number
    input_token_details?: { cache_read?: number; cache_creation?: number }
  }
  response_metadata?: { finish_reason?: string; stop_reason?: string; model_name?: string; model?: string }
}

interface GraphState {
  messages: GraphMessage[]
  structuredResponse?: unknown
  __interrupt__?: unknown[]
}

export function isGraphState(value: unknown): value is GraphState {
  return isObject(value) && Array.isArray(value.messages) && value.messages.every(isObject)
}

function roleOf(message: GraphMessage): string | undefined {
  const kind = message.role ?? message.getType?.() ?? message.type
  return kind === 'ai' ? 'assistant' : kind === 'human' ? 'user' : kind
}

/**
 * This turn's messages, found here because their tokens are summed here. `seen` has the ids of earlier turns'
 * messages, for a graph that rewrites the prompt.
 */
function newMessages(messages: GraphMessage[], prompt: string, seen: Set<string>): GraphMessage[] {
  const unseen = messages.filter(({ id }) => !(id && seen.has(id)))
  for (const { id } of unseen) if (id) seen.add(id)
  return unseen.slice(
    unseen.findLastIndex((each) => roleOf(each) === 'user' && chatText(each.content) === prompt) + 1,
  )
}

function entriesOf(message: GraphMessage, index: number): TranscriptEntry[] {
  const role = roleOf(message)
  if (role === 'tool') return [resultEntry(message.tool_call_id, message.content, message.status === 'error')]
  const content = chatText(message.content)
  const calls = [...(message.tool_calls ?? []), ...(message.invalid_tool_calls ?? [])]
  return [
    ...(content && (role === 'assistant' || role === 'user') ? [{ role, content } as const] : []),
    ...calls.map((call) => readCall(call, `messages[${index}].tool_calls`)),
  ]
}

export function readGraphState(state: GraphState, prompt: string, seen: Set<string>): Report {
  const messages = newMessages(state.messages, prompt, seen)
  const last = messages.findLast((message) => roleOf(message) !== 'tool')
  const usages = messages.flatMap(({ usage_metadata }) => usage_metadata ?? [])
  const sum = (pick: (usage: (typeof usages)[number]) => number | undefined): number | undefined =>
    usages.length > 0 ? usages.reduce((total, usage) => total + (pick(usage) ?? 0), 0) : undefined
  const answered = last && roleOf(last) === 'assistant'
  const { finish_reason, stop_reason, model_name, model } = last?.response_metadata ?? {}
  const unended = state.__interrupt__?.length
    ? 'the graph stopped at an interrupt'
    : answered
      ? undefined
      : 'the graph added no reply to its messages'
  return {
    reply: (answered && chatText(last.content)) || (JSON.stringify(state.structuredResponse) ?? ''),
    entries: messages.flatMap(entriesOf),
    model: model_name ?? model,
    input_tokens: sum((usage) => usage.input_tokens),
    output_tokens: sum((usage) => usage.output_tokens),
    cache_read_tokens: sum((usage) => usage.input_token_details?.cache_read),
    cache_write_tokens: sum((usage) => usage.input_token_details?.cache_creation),
    fault: unended ?? whyAgentUnfinished(finish_reason ?? stop_reason),
  }
}
