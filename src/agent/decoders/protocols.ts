// What a mapped answer says in the words of a well-known protocol, although no path of the suite's asks for it.
// The protocols are Anthropic Messages, OpenAI Responses, AG-UI, Ollama, and Gemini with its ADK.
import { isObject, type Json } from '../../system/json.js'
import { shorten } from '../../system/text.js'
import type { Body } from './body.js'
import { type Fields, fieldsOf, objectsIn } from './events.js'
import { REASON_KEYS, whyStopped } from './finish.js'

/** In a whole answer, each of these events is followed by the other. */
const CLOSED_BY = new Map([
  ['message_start', 'message_stop'],
  ['response.created', 'response.completed'],
  ['RUN_STARTED', 'RUN_FINISHED'],
])
const FAILURES = ['error', 'response.failed', 'response.incomplete', 'RUN_ERROR']

const typeOf = ({ type, event }: Fields): string => String(type ?? event)

function reasonsIn(event: Fields): string[] {
  const holders = objectsIn([event, event.delta, event.choices, event.candidates].flat())
  return holders
    .flatMap((holder) => REASON_KEYS.map((key) => holder[key]))
    .filter((reason) => typeof reason === 'string')
}

/** Says why the answer is not whole by its own account. Only the last reason counts, since an agent may go on after one. */
export function declaredFault({ values, streamed }: Body): string | undefined {
  const events = objectsIn(values)
  const failure = streamed && events.find((event) => FAILURES.includes(typeOf(event)))
  if (failure) return `the stream reported an error: ${shorten(JSON.stringify(failure), 2000)}`
  return whyStopped(events.flatMap(reasonsIn).at(-1))
}

/** Says whether a stream of a known protocol has that protocol's end, and gives undefined for any other stream. */
export function protocolEnd({ values }: Body): { lacks?: string } | undefined {
  const events = objectsIn(values)
  const last = events.at(-1) ?? {}
  // Ollama has the key in every line.
  if (
    events.length > 0 &&
    events.length === values.length &&
    events.every(({ done }) => typeof done === 'boolean')
  )
    return events.some(({ done }) => done) ? {} : { lacks: 'no line has "done": true' }
  const types = events.map(typeOf)
  for (const [opening, closing] of CLOSED_BY) {
    if (!types.includes(opening)) continue
    return types.lastIndexOf(opening) < types.lastIndexOf(closing)
      ? {}
      : { lacks: `it has no ${closing} event` }
  }
  // A server that relays only Anthropic's blocks ends in its own way, but not inside a block.
  if (types.includes('content_block_start') && /^content_block_(start|delta)$/.test(typeOf(last)))
    return { lacks: 'it has no content_block_stop event' }
  return last.partial === true && last.author ? { lacks: 'its last event is partial' } : undefined
}

/** Gives the key of the call that an event opens or brings a piece of, with that call or piece. */
function callPart(event: Fields): { key: unknown; call?: unknown; piece?: unknown } | undefined {
  const { type, index, toolCallId, delta } = event
  if (type === 'TOOL_CALL_START')
    return { key: toolCallId, call: Object.assign(event, { arguments: event.arguments ?? '' }) }
  if (type === 'TOOL_CALL_ARGS') return { key: toolCallId, piece: delta }
  if (type === 'content_block_start') return { key: index, call: event.content_block }
  if (isObject(delta) && delta.type === 'input_json_delta') return { key: index, piece: delta.partial_json }
  // The whole call follows in an event of its own.
  return type === 'response.function_call_arguments.delta' ? { key: undefined, piece: delta } : undefined
}

/** Moves the pieces of a call's arguments into the call, where a rule sees them and a path for the reply does not. */
export function joinArguments({ values }: Body): void {
  const open = new Map<unknown, unknown>()
  for (const [index, event] of values.entries()) {
    const part = callPart(fieldsOf(event))
    if (part?.call) open.set(part.key, part.call)
    if (typeof part?.piece !== 'string') continue
    const call = open.get(part.key)
    if (isObject(call) && part.piece) call.arguments = `${call.arguments ?? ''}${part.piece}`
    values[index] = null
  }
}

/** ADK sends pieces with `partial: true` and then the whole, which takes their place. `textOf` gives an event's part of the reply. */
export function withoutReplacedPieces(values: Json[], textOf: (index: number) => string): Json[] {
  const kept = [...values]
  let pieces: number[] = []
  for (const [index, value] of values.entries()) {
    const { partial, author } = fieldsOf(value)
    if (partial === true) pieces.push(index)
    const whole = partial === true || pieces.length === 0 ? '' : textOf(index)
    if (!whole) continue
    // Another server may mean only that this piece is the last.
    if (author || whole.trim().startsWith(pieces.map(textOf).join('').trim()))
      for (const piece of pieces) kept[piece] = null
    pieces = []
  }
  return kept
}
