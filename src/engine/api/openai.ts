import type {
  ChatCompletion,
  ChatCompletionCreateParamsNonStreaming,
} from 'openai/resources/chat/completions'
import * as v from 'valibot'
import { cutOff, type Protocol, refused } from './protocol.js'

const completionSchema = v.object({
  choices: v.tuple([
    v.object({
      finish_reason: v.nullish(v.string()),
      message: v.object({ content: v.nullish(v.string()), refusal: v.nullish(v.string()) }),
    }),
  ]),
  usage: v.nullish(
    v.object({ prompt_tokens: v.nullish(v.number()), completion_tokens: v.nullish(v.number()) }),
  ),
})

const WANTS_TOOL = 'the model called a tool, and this engine has none'

const FAULTS: Record<ChatCompletion.Choice['finish_reason'], string | undefined> = {
  stop: undefined,
  length: cutOff('finish_reason length', 'max_completion_tokens'),
  content_filter: refused('a content filter stopped it'),
  tool_calls: WANTS_TOOL,
  function_call: WANTS_TOOL,
}

export const openaiChat: Protocol = {
  vendor: 'openai',
  defaultBaseUrl: 'https://api.openai.com/v1',
  url: (baseUrl) => `${baseUrl}/chat/completions`,
  headers: (apiKey) => ({ ...(apiKey && { authorization: `Bearer ${apiKey}` }) }),

  body: (model, system, messages): ChatCompletionCreateParamsNonStreaming => ({
    model,
    messages: system ? [{ role: 'system', content: system }, ...messages] : messages,
  }),

  read(answer) {
    if (!v.is(completionSchema, answer)) return undefined
    const [{ message, finish_reason: reason }] = answer.choices
    const stopped = new Map(Object.entries(FAULTS)).get(reason ?? 'stop')
    const missing = typeof message.content === 'string' ? undefined : 'the answer has no text'
    return {
      text: message.content ?? '',
      fault: message.refusal ? refused(message.refusal) : (stopped ?? missing),
      input_tokens: answer.usage?.prompt_tokens ?? undefined,
      output_tokens: answer.usage?.completion_tokens ?? undefined,
    }
  },
}
