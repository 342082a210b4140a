// What LangGraph's `invoke` returns: a state with all the messages of its thread.
import type { TranscriptEntry } from '../../model/recording.js'
import { isObject } from '../../system/json.js'
import { type Report, whyAgentUnfinished } from '../custom/report.js'
import { REASON_KEYS } from '../finish.js'
import { readCall } from '../tool-calls.js'
import { resultEntry } from '../transcript.js'
import type { AgentInput } from '../transports/module/agent.js'
import { chatText } from './chat-completion.js'

type Talk = Pick<AgentInput, 'prompt' | 'messages'>

type Metadata = Record<string, unknown> & {
  model_name?: string
  model?: string
  incomplete_details?: { reason?: string } | null
}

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
  additional_kwargs?: { lc_source?: string }
  usage_metadata?: {
    input_tokens?: number
    output_tokens?: number
    input_token_details?: { cache_read?: number; cache_creation?: number }
  }
  response_metadata?: Metadata
}

interface GraphState {
  messages: GraphMessage[]
  structuredResponse?: unknown
  /** Empty at a breakpoint such as `interruptBefore`. */
  __interrupt__?: unknown[]
}

export function isGraphState(value: unknown): value is GraphState {
  return isObject(value) && Array.isArray(value.messages) && value.messages.every(isObject)
}

function roleOf(message: GraphMessage): string | undefined {
  const kind = message.role ?? message.getType?.() ?? message.type
  return kind === 'ai' ? 'assistant' : kind === 'human' ? 'user' : kind
}

function asks(message: GraphMessage, prompt: string): boolean {
  return roleOf(message) === 'user' && chatText(message.content) === prompt
}

/**
 * This turn's messages, found here because their tokens are summed here. `seen` has the ids of earlier turns'
 * messages, for a graph that rewrites the prompt.
 */
function newMessages(messages: GraphMessage[], talk: Talk, seen: Set<string>): GraphMessage[] {
  const isPrompt = (each: GraphMessage): boolean => asks(each, talk.prompt)
  // The graph may add the prompt again, as when it hands it to a helper. Only the user's own starts the turn.
  const asked = messages.flatMap((each, index) => (isPrompt(each) ? [index] : []))
  const start = asked.slice(0, talk.messages.filter(isPrompt).length).at(-1) ?? -1
  const added = messages.slice(start + 1).filter(({ id }) => !(id && seen.has(id)))
  for (const { id } of messages) if (id) seen.add(id)
  return added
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

const TRIMMED =
  "the graph removed or summarised some of this turn's messages, with their tool calls and tokens"

/** The turn's own message is gone. A graph may also reword it, or take it under a key of its own. */
function wasTrimmed(state: GraphState, { prompt }: Talk): boolean {
  if (state.messages.some((message) => asks(message, prompt))) return false
  if (state.messages.some(({ additional_kwargs }) => additional_kwargs?.lc_source === 'summarization'))
    return true
  if (state.messages.some((message) => roleOf(message) === 'user')) return false
  // LangGraph gives each message an id, so a list without them was put together by other code.
  return state.messages.every(({ id }) => id) && !Object.values(state).includes(prompt)
}

/** Structured output through a tool leaves a placeholder as the last message. A `returnDirect` tool leaves none. */
function replyOf({ structuredResponse }: GraphState, said: string | undefined, end?: GraphMessage): string {
  const structured = JSON.stringify(structuredResponse)
  if (said && said !== `Returning structured response: ${structured}`) return said
  return structured ?? ((end && roleOf(end) === 'tool' && chatText(end.content)) || '')
}

export function readGraphState(state: GraphState, talk: Talk, seen: Set<string>): Report {
  const messages = newMessages(state.messages, talk, seen)
  const last = messages.findLast((message) => roleOf(message) !== 'tool')
  const usages = messages.flatMap(({ usage_metadata }) => usage_metadata ?? [])
  const sum = (pick: (usage: (typeof usages)[number]) => number | undefined): number | undefined =>
    usages.length > 0 ? usages.reduce((total, usage) => total + (pick(usage) ?? 0), 0) : undefined
  const answered = last && roleOf(last) === 'assistant'
  const metadata = last?.response_metadata ?? {}
  const reason = metadata.incomplete_details?.reason ?? REASON_KEYS.map((key) => metadata[key]).find(Boolean)
  const unended = state.__interrupt__
    ? 'the graph stopped at an interrupt'
    : answered
      ? undefined
      : 'the graph added no reply to its messages'
  return {
    reply: replyOf(state, answered ? chatText(last.content) : undefined, messages.at(-1)),
    entries: messages.flatMap(entriesOf),
    ...(wasTrimmed(state, talk) && { gap: TRIMMED, omitsTokens: true }),
    model: metadata.model_name ?? metadata.model,
    input_tokens: sum((usage) => usage.input_tokens),
    output_tokens: sum((usage) => usage.output_tokens),
    cache_read_tokens: sum((usage) => usage.input_token_details?.cache_read),
    cache_write_tokens: sum((usage) => usage.input_token_details?.cache_creation),
    fault: unended ?? whyAgentUnfinished(reason),
  }
}
