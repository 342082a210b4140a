// An answer of the Chat Completions API, as its many servers really write it.
import * as v from 'valibot'
import { isObject } from '../../system/json.js'
import { refusedToAnswer } from '../finish.js'
import type { Spend } from '../spend.js'
import { reportedError } from '../transports/api/protocol.js'

const count = v.nullish(v.number())

const usageSchema = v.object({
  prompt_tokens: count,
  completion_tokens: count,
  total_tokens: count,
  prompt_tokens_details: v.nullish(v.object({ cached_tokens: count })),
})

const completionSchema = v.object({
  choices: v.tuple([
    v.object({
      finish_reason: v.nullish(v.string()),
      message: v.object({
        content: v.nullish(v.union([v.string(), v.array(v.looseObject({}))])),
        refusal: v.nullish(v.string()),
        tool_calls: v.nullish(v.array(v.unknown())),
        function_call: v.optional(v.unknown()),
      }),
    }),
  ]),
  usage: v.optional(v.unknown()),
})

export interface ChatCompletion extends Spend {
  /** Absent when the message has no content. */
  text?: string
  /** A refusal, or an error that the answer reports. `finishReason` is left for the caller to judge. */
  fault?: string
  finishReason?: string
  /** As the API writes them. */
  toolCalls: unknown[]
}

function partsOf(content: unknown, type: string): string[] {
  const parts = Array.isArray(content) ? content.filter(isObject) : []
  return parts.flatMap((part) => (part.type === type && typeof part[type] === 'string' ? [part[type]] : []))
}

/** The `content` of a message or a delta: text, or a list of parts, of which reasoning is left out. */
export function chatText(content: unknown): string | undefined {
  const texts = typeof content === 'string' ? [content] : partsOf(content, 'text')
  return texts.length > 0 ? texts.join('') : undefined
}

/** Some servers count reasoning only in the total. It is paid for as output. */
function chatUsage(usage: unknown): Spend {
  if (!v.is(usageSchema, usage)) return {}
  const { prompt_tokens: input, completion_tokens: output, total_tokens: total } = usage
  const rest = typeof total === 'number' && typeof input === 'number' ? total - input : 0
  return {
    input_tokens: input ?? undefined,
    output_tokens: rest > (output ?? 0) ? rest : (output ?? undefined),
    cache_read_tokens: usage.prompt_tokens_details?.cached_tokens ?? undefined,
  }
}

/** Undefined when the answer has another shape. */
export function readChatCompletion(answer: unknown): ChatCompletion | undefined {
  if (!v.is(completionSchema, answer)) return undefined
  const [choice] = answer.choices
  const { content, refusal, tool_calls, function_call } = choice.message
  const error = reportedError(answer) ?? reportedError(choice)
  const refused = refusal || partsOf(content, 'refusal').join(' ')
  return {
    text: chatText(content),
    fault: error ? `the model failed: ${error}` : refused ? refusedToAnswer(refused) : undefined,
    finishReason: choice.finish_reason ?? undefined,
    toolCalls: [...(tool_calls ?? []), ...(function_call ? [function_call] : [])],
    ...chatUsage(answer.usage),
  }
}
