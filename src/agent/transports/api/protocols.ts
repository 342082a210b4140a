// What differs between the model APIs: OpenAI's Chat Completions and Anthropic's Messages.

import type {
  ContentBlockParam,
  MessageCreateParamsNonStreaming,
  MessageParam,
} from '@anthropic-ai/sdk/resources/messages'
import type { ChatCompletionCreateParamsNonStreaming } from 'openai/resources/chat/completions'
import type { Event } from '../../../model/event.js'
import { type Attachment, argumentsOf, type Message, mediaKindOf } from '../../../model/message.js'
import type { Connection } from '../../../suite/engine/types.js'
import type { JsonObject } from '../../../system/json.js'
import { decodeMessage } from '../../decoders/anthropic-messages.js'
import { decodeCompletion } from '../../decoders/openai-chat.js'
import { base64Of, chatMessage, textAndMedia } from '../../messages.js'

export interface Protocol {
  /** The provider whose API it is. */
  vendor: string
  url(baseUrl: string): string
  /** `fields` are those that the suite adds to each request. */
  headers(connection: Connection, fields: object): Record<string, string>
  body(model: string, system: string | undefined, messages: Message[]): object
  /** Gives the fields that hold the answer to a JSON Schema. */
  schemaFields(schema: JsonObject): object
  /** Gives undefined when the answer does not have this API's shape. */
  decode(answer: Record<string, unknown>): Event[] | undefined
  /** The field of a request that allows a longer answer. */
  lengthField: string
}

export const openaiChat: Protocol = {
  vendor: 'openai',
  url: (baseUrl) => `${baseUrl}/chat/completions`,
  headers: ({ apiKey }) => ({ ...(apiKey && { authorization: `Bearer ${apiKey}` }) }),

  body: (model, system, messages): ChatCompletionCreateParamsNonStreaming => ({
    model,
    messages: [
      ...(system ? [{ role: 'system' as const, content: system }] : []),
      ...messages.map(chatMessage),
    ],
  }),

  schemaFields: (schema): Partial<ChatCompletionCreateParamsNonStreaming> => ({
    response_format: { type: 'json_schema', json_schema: { name: 'answer', strict: true, schema } },
  }),

  decode: decodeCompletion,
  lengthField: 'max_completion_tokens',
}

/** This is the version that the types of Anthropic's SDK describe. */
const ANTHROPIC_VERSION = '2026-10-21'
/** That version answers 400 to these fields, so a request that has one names the version before it. */
const SAMPLING_FIELDS = ['temperature', 'top_p', 'top_k']
const SAMPLING_VERSION = '2023-06-01'
const DEFAULT_MAX_TOKENS = 8192

function mediaBlock(file: Attachment): ContentBlockParam {
  const source = { type: 'base64', media_type: file.media_type, data: base64Of(file) }
  return { type: mediaKindOf(file.media_type) === 'pdf' ? 'document' : 'image', source } as ContentBlockParam
}

/** Other makers' logs have ids with characters that Anthropic's API refuses. */
const callId = (id = ''): string => id.replace(/[^\w-]/g, '_')

function messageParam(message: Message): MessageParam[] {
  const { role, content, tool_calls = [], tool_call_id } = message
  if (role === 'system') return []
  if (role === 'tool')
    return [{ role: 'user', content: [{ type: 'tool_result', tool_use_id: callId(tool_call_id), content }] }]
  const { text, media } = textAndMedia(message)
  const calls = tool_calls.map(
    ({ id, function: { name, arguments: given } }): ContentBlockParam => ({
      type: 'tool_use',
      id: callId(id),
      name,
      input: argumentsOf(given),
    }),
  )
  // The API refuses text that is blank, which is what an empty reply would be.
  const said: ContentBlockParam[] = text.trim() ? [{ type: 'text', text }] : []
  if (media.length + calls.length === 0) return said.map(() => ({ role, content: text }))
  return [{ role, content: [...media.map(mediaBlock), ...said, ...calls] }]
}

/** Anthropic's API refuses a schema that bounds the length of a text. */
function withoutLengths(schema: object): Record<string, unknown> {
  return JSON.parse(
    JSON.stringify(schema, (key, value) => (/^(min|max)Length$/.test(key) ? undefined : value)),
  )
}

export const anthropicMessages: Protocol = {
  vendor: 'anthropic',
  url: (baseUrl) => `${baseUrl.replace(/\/v1$/, '')}/v1/messages`,
  headers: ({ apiKey, keyIsToken }, fields) => ({
    'anthropic-version': SAMPLING_FIELDS.some((field) => field in fields)
      ? SAMPLING_VERSION
      : ANTHROPIC_VERSION,
    ...(apiKey && (keyIsToken ? { authorization: `Bearer ${apiKey}` } : { 'x-api-key': apiKey })),
  }),

  body: (model, system, messages): MessageCreateParamsNonStreaming => ({
    model,
    max_tokens: DEFAULT_MAX_TOKENS,
    system:
      [system, ...messages.map(({ role, content }) => role === 'system' && content)]
        .filter(Boolean)
        .join('\n\n') || undefined,
    messages: messages.flatMap(messageParam),
  }),

  schemaFields: (schema): Partial<MessageCreateParamsNonStreaming> => ({
    output_config: { format: { type: 'json_schema', schema: withoutLengths(schema) } },
  }),

  decode: decodeMessage,
  lengthField: 'max_tokens',
}
