import type { MessageCreateParamsNonStreaming, StopReason } from '@anthropic-ai/sdk/resources/messages'
import * as v from 'valibot'
import { cutOff, type Protocol, refused } from './protocol.js'

/** The version that the SDK's types describe. */
const API_VERSION = '2026-10-21'
const DEFAULT_MAX_TOKENS = 8192

const tokens = v.nullish(v.number())

const messageSchema = v.object({
  content: v.array(v.object({ type: v.string(), text: v.nullish(v.string()) })),
  stop_reason: v.nullish(v.string()),
  stop_details: v.nullish(v.object({ explanation: v.nullish(v.string()) })),
  usage: v.nullish(
    v.object({
      input_tokens: tokens,
      output_tokens: tokens,
      cache_creation_input_tokens: tokens,
      cache_read_input_tokens: tokens,
    }),
  ),
})

const FAULTS: Record<Exclude<StopReason, 'refusal'>, string | undefined> = {
  end_turn: undefined,
  stop_sequence: undefined,
  max_tokens: cutOff('stop_reason max_tokens', 'max_tokens'),
  model_context_window_exceeded: "the answer was cut off: the model's context window is full",
  pause_turn: 'the model paused before its answer was whole',
  tool_use: 'the model called a tool, and this engine has none',
  schema_enforcement_failed: 'the answer does not fit the schema that was asked for',
}

export const anthropicMessages: Protocol = {
  vendor: 'anthropic',
  defaultBaseUrl: 'https://api.anthropic.com',
  url: (baseUrl) => `${baseUrl.replace(/\/v1$/, '')}/v1/messages`,
  headers: (apiKey) => ({ 'anthropic-version': API_VERSION, ...(apiKey && { 'x-api-key': apiKey }) }),

  body: (model, system, messages): MessageCreateParamsNonStreaming => ({
    model,
    max_tokens: DEFAULT_MAX_TOKENS,
    system,
    // The API refuses a message with no text, which is what an empty reply would be.
    messages: messages.filter(({ content }) => content.trim()),
  }),

  read(answer) {
    if (!v.is(messageSchema, answer)) return undefined
    const { content, stop_reason: reason, stop_details: details, usage } = answer
    const cached = (usage?.cache_creation_input_tokens ?? 0) + (usage?.cache_read_input_tokens ?? 0)
    return {
      text: content.map(({ type, text }) => (type === 'text' ? (text ?? '') : '')).join(''),
      fault:
        reason === 'refusal'
          ? refused(details?.explanation)
          : new Map(Object.entries(FAULTS)).get(reason ?? 'end_turn'),
      input_tokens: (usage?.input_tokens ?? 0) + cached,
      output_tokens: usage?.output_tokens ?? undefined,
    }
  },
}
