import type { ChatCompletionCreateParamsNonStreaming } from 'openai/resources/chat/completions'
import { decodeCompletion } from '../../decoders/openai-chat.js'
import { chatMessage } from '../../messages.js'
import type { Protocol } from './protocol.js'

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
