// What `invoke` of a LangGraph graph or a LangChain agent returns: a state with all the messages of its thread.
import type { Event } from '../../model/event.js'
import { isObject } from '../../system/json.js'
import { details, errors, type Fields, gap, isSet, request, textIn } from './events.js'
import { REASON_KEYS } from './finish.js'
import { type Asked, filesIn, readCall, readResult, roleOf, spokenText, startOfTurn } from './messages.js'

type GraphMessage = Fields & {
  id?: string
  tool_calls?: unknown[]
  invalid_tool_calls?: unknown[]
  additional_kwargs?: { lc_source?: string }
  usage_metadata?: {
    input_tokens?: number
    output_tokens?: number
    input_token_details?: { cache_read?: number; cache_creation?: number }
  }
  response_metadata?: Fields & { incomplete_details?: { reason?: string } | null }
}

interface GraphState {
  messages: GraphMessage[]
  structuredResponse?: unknown
  /** It is empty at a breakpoint such as `interruptBefore`. */
  __interrupt__?: unknown[]
}

/** LangChain's middleware ends a run that broke down with one of these, written as if the model had said it. */
const BREAKDOWN =
  /^(Model call (failed after \d+ attempts? with |limits exceeded)|(Tool|'.*' tool) call limit reached: )/

function modelOf({ response_metadata: metadata }: GraphMessage): string | undefined {
  return textIn(metadata?.model_name ?? metadata?.model)
}

function usageOf(message: GraphMessage): Event[] {
  const { usage_metadata: usage, response_metadata: metadata } = message
  if (!usage) return []
  return [
    request({
      input_tokens: usage.input_tokens,
      output_tokens: usage.output_tokens,
      cache_read_tokens: usage.input_token_details?.cache_read,
      cache_write_tokens: usage.input_token_details?.cache_creation,
      model: modelOf(message),
      service_tier: textIn(metadata?.service_tier),
    }),
  ]
}

function decodeMessage(message: GraphMessage, index: number): Event[] {
  const role = roleOf(message)
  if (role === 'tool') return [readResult(message.tool_call_id, message.content, message.status === 'error')]
  const text = spokenText(message.content)
  const calls = [...(message.tool_calls ?? []), ...(message.invalid_tool_calls ?? [])]
  return [
    ...(text && (role === 'assistant' || role === 'user') ? [{ type: 'text', role, text } as const] : []),
    ...(role === 'assistant' ? filesIn(message.content) : []),
    ...calls.map((call) => readCall(call, `messages[${index}].tool_calls`)),
    ...usageOf(message),
  ]
}

/** Whether the graph removed this turn's own message. It may also have reworded it, or taken it under a key of its own. */
function wasTrimmed(state: GraphState, asked: Asked): boolean {
  const { messages } = state
  if (startOfTurn(messages, asked) >= 0) return false
  if (messages.some(({ additional_kwargs }) => additional_kwargs?.lc_source === 'summarization')) return true
  if (messages.some((message) => roleOf(message) === 'user')) return false
  // LangGraph gives each message an id, so a list without them was put together by other code.
  return messages.every(({ id }) => id) && !Object.values(state).includes(asked.prompt)
}

/** Structured output through a tool leaves a placeholder as the last message. A `returnDirect` tool leaves none. */
function replyOf({ structuredResponse }: GraphState, said: string | undefined, end?: GraphMessage): string {
  const structured = JSON.stringify(structuredResponse)
  if (said && said !== `Returning structured response: ${structured}`) return said
  return structured ?? ((end && roleOf(end) === 'tool' && spokenText(end.content)) || '')
}

export const langgraph = {
  fits: ({ messages }: Fields): boolean =>
    Array.isArray(messages) &&
    messages.every(
      (message) =>
        isObject(message) && (roleOf(message) === 'tool' || (roleOf(message) && !isObject(message.content))),
    ),

  /** `seenIds` has the ids of earlier turns' messages, for a graph that rewrites the prompt. */
  decode(state: GraphState, { asked, seenIds }: { asked: Asked; seenIds: Set<string> }): Event[] {
    const messages = state.messages
      .slice(startOfTurn(state.messages, asked) + 1)
      .filter(({ id }) => !(id && seenIds.has(id)))
    for (const { id } of state.messages) if (id) seenIds.add(id)
    const last = messages.findLast((message) => roleOf(message) !== 'tool')
    const answer = last && roleOf(last) === 'assistant' ? last : undefined
    const said = spokenText(answer?.content)
    const metadata = answer?.response_metadata ?? {}
    const isFromModel = answer?.usage_metadata || isSet(metadata)
    const reason =
      metadata.incomplete_details?.reason ?? REASON_KEYS.map((key) => metadata[key]).find(Boolean)
    const why =
      "the graph removed or summarised some of this turn's messages, with their tool calls and tokens"
    return [
      ...messages.flatMap(decodeMessage),
      ...(wasTrimmed(state, asked) ? [gap(why, 'calls', 'tokens')] : []),
      details({ listsCalls: true, model: answer && modelOf(answer) }),
      ...errors(
        state.__interrupt__ && 'the graph stopped at an interrupt',
        !answer && 'the graph added no reply to its messages',
        !isFromModel && BREAKDOWN.test(said ?? '') && `the graph gave up: ${said}`,
      ),
      { type: 'end', reply: replyOf(state, said, messages.at(-1)), reason: textIn(reason) },
    ]
  },
}
