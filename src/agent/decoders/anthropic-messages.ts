// An answer of Anthropic's Messages API.
import type { Event, ModelRequest } from '../../model/event.js'
import { sum } from '../../system/collections.js'
import { countIn, errors, type Fields, fieldsOf, request, textIn } from './events.js'
import { refusedToAnswer } from './finish.js'
import { spokenText } from './messages.js'

/** The API counts cached tokens apart from the input. Some CLIs that imitate it do not. */
export function anthropicUsage(usage: unknown, inputHasCache = false): ModelRequest {
  const counts = fieldsOf(usage)
  const [input, read, written] = [
    counts.input_tokens,
    counts.cache_read_input_tokens,
    counts.cache_creation_input_tokens,
  ].map(countIn)
  return {
    input_tokens: inputHasCache || !usage ? input : sum([input, read, written]),
    output_tokens: countIn(counts.output_tokens),
    cache_read_tokens: read,
    cache_write_tokens: written,
    service_tier: textIn(counts.service_tier),
  }
}

/** Gives undefined when the answer has another shape. */
export function decodeMessage({ content, stop_reason, stop_details, usage }: Fields): Event[] | undefined {
  if (!Array.isArray(content)) return undefined
  return [
    request(anthropicUsage(usage)),
    ...errors(stop_reason === 'refusal' && refusedToAnswer(textIn(fieldsOf(stop_details).explanation))),
    { type: 'end', reply: spokenText(content) ?? '', reason: textIn(stop_reason) },
  ]
}
