import type { ChatCompletionCreateParamsNonStreaming } from 'openai/resources/chat/completions'
import { readChatCompletion } from '../../decoders/chat-completion.js'
import { whyUnfinished } from '../../finish.js'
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

  read(answer) {
    const completion = readChatCompletion(answer)
    if (!completion) return undefined
    const { text, fault, finishReason, toolCalls, ...usage } = completion
    // Some servers say `stop` for an answer that is a tool call.
    const reason = toolCalls.length > 0 ? 'tool_calls' : finishReason
    const unfinished = whyUnfinished(reason, 'engine.kwargs.max_completion_tokens')
    const missing = text === undefined ? 'the answer has no text' : undefined
    return { text: text ?? '', fault: fault ?? unfinished ?? missing, ...usage }
  },
}
