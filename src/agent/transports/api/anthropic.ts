import type { MessageCreateParamsNonStreaming } from '@anthropic-ai/sdk/resources/messages'
import * as v from 'valibot'
import { refusedToAnswer, whyUnfinished } from '../../finish.js'
import type { Protocol } from './protocol.js'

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

export const anthropicMessages: Protocol = {
  vendor: 'anthropic',
  url: (baseUrl) => `${baseUrl.replace(/\/v1$/, '')}/v1/messages`,
  headers: ({ apiKey, keyIsToken }) => ({
    'anthropic-version': API_VERSION,
    ...(apiKey && (keyIsToken ? { authorization: `Bearer ${apiKey}` } : { 'x-api-key': apiKey })),
  }),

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
    const cache_read_tokens = usage?.cache_read_input_tokens ?? 0
    const cache_write_tokens = usage?.cache_creation_input_tokens ?? 0
    return {
      text: content.map(({ type, text }) => (type === 'text' ? (text ?? '') : '')).join(''),
      fault:
        reason === 'refusal'
          ? refusedToAnswer(details?.explanation)
          : whyUnfinished(reason, 'engine.kwargs.max_tokens'),
      input_tokens: usage ? (usage.input_tokens ?? 0) + cache_read_tokens + cache_write_tokens : undefined,
      output_tokens: usage?.output_tokens ?? undefined,
      cache_read_tokens,
      cache_write_tokens,
    }
  },
}
