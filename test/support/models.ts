// Stand-ins for model APIs, typed by the makers' SDKs.
import type { Message } from '@anthropic-ai/sdk/resources/messages'
import type { ChatCompletion } from 'openai/resources/chat/completions'

export function completion(content, finish_reason = 'stop', refusal = null): ChatCompletion {
  return {
    id: 'chatcmpl-1',
    object: 'chat.completion',
    created: 0,
    model: 'm',
    choices: [{ index: 0, finish_reason, logprobs: null, message: { role: 'assistant', content, refusal } }],
    usage: { prompt_tokens: 30, completion_tokens: 4, total_tokens: 34 },
  }
}

export function message(text, stop_reason = 'end_turn', stop_details = null): Partial<Message> {
  return {
    id: 'msg_1',
    type: 'message',
    role: 'assistant',
    content: [
      { type: 'thinking', thinking: 'hmm', signature: 's' },
      { type: 'text', text, citations: null },
    ],
    stop_reason,
    stop_details,
    usage: {
      input_tokens: 10,
      cache_read_input_tokens: 5,
      cache_creation_input_tokens: null,
      output_tokens: 2,
    },
  }
}

/** An image of one pixel. */
export const PNG = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==',
  'base64',
)

export const chatEngine = (url, rest = {}) => ({
  name: 'openai_chat',
  model: { name: 'm', base_url: `${url}/v1` },
  ...rest,
})

/** A judge's answer with these verdicts. */
export function verdicts(...passes) {
  const results = passes.map((passed, index) => ({
    criterion_id: `criterion-${index + 1}`,
    passed,
    evidence: [`seen ${index + 1}`],
    failures: passed ? [] : [`lacks ${index + 1}`],
  }))
  return JSON.stringify({ results })
}

export const lastMessage = ({ body }) => body.messages.at(-1).content
