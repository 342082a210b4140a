// What an endpoint's answer says in the words of a well-known protocol, although no path of the suite's asks for it.
import { isObject, type Json, type JsonObject } from '../../../system/json.js'
import { shorten } from '../../../system/text.js'
import { REASON_KEYS, whyStopped } from '../../finish.js'
import type { Body } from './body.js'

/** An event, and the one that must follow it in a whole answer: of Anthropic Messages, OpenAI Responses and AG-UI. */
const CLOSED_BY = new Map([
  ['content_block_start', 'message_stop'],
  ['response.created', 'response.completed'],
  ['RUN_STARTED', 'RUN_FINISHED'],
])
const FAILURES = ['error', 'response.failed', 'response.incomplete', 'RUN_ERROR']

const objectsIn = (values: unknown[]): JsonObject[] => values.filter(isObject) as JsonObject[]
const typeOf = ({ type, event }: JsonObject): string => String(type ?? event)

function reasonsIn(event: JsonObject): string[] {
  const holders = objectsIn([event, event.delta, event.choices, event.candidates].flat())
  return holders
    .flatMap((holder) => REASON_KEYS.map((key) => holder[key]))
    .filter((reason) => typeof reason === 'string')
}

/** Why the answer says that it is not whole. Only the last reason counts, since an agent may go on after one. */
export function declaredFault({ values, streamed }: Body): string | undefined {
  const events = objectsIn(values)
  const failure = streamed && events.find((event) => FAILURES.includes(typeOf(event)))
  if (failure) return `the stream reported an error: ${shorten(JSON.stringify(failure), 2000)}`
  return whyStopped(events.flatMap(reasonsIn).at(-1))
}

/** What a stream of its kind ends with, and this one lacks. */
export function missingEnd({ values, streamed, done }: Body): string | undefined {
  if (!streamed || done || values.length === 0) return undefined
  const events = objectsIn(values)
  // Ollama has the key in every line.
  if (events.length === values.length && events.every((event) => event.done === false))
    return 'no line has "done": true'
  const types = events.map(typeOf)
  for (const [opening, closing] of CLOSED_BY)
    if (types.lastIndexOf(opening) > types.lastIndexOf(closing))
      return `it has no ${closing} event. If it ends in another way, set http.response.done`
  return undefined
}

/** For an event that opens a call or brings a piece of its arguments: the call's key, and the call or the piece. */
function callPart(event: JsonObject): { key: Json | undefined; call?: Json; piece?: Json } | undefined {
  const { type, index, toolCallId, delta } = event
  if (type === 'TOOL_CALL_START') return { key: toolCallId, call: event }
  if (type === 'TOOL_CALL_ARGS') return { key: toolCallId, piece: delta }
  if (type === 'content_block_start') return { key: index, call: event.content_block }
  if (isObject(delta) && delta.type === 'input_json_delta')
    return { key: index, piece: delta.partial_json as Json }
  // The whole call follows in an event of its own.
  return type === 'response.function_call_arguments.delta' ? { key: undefined, piece: delta } : undefined
}

/** Moves the pieces of a call's arguments into the call, where a rule sees them and a path for the reply does not. */
export function joinArguments({ values }: Body): void {
  const open = new Map<Json | undefined, Json | undefined>()
  for (const [index, event] of values.entries()) {
    const part = isObject(event) ? callPart(event as JsonObject) : undefined
    if (part?.call) open.set(part.key, part.call)
    if (typeof part?.piece !== 'string') continue
    const call = open.get(part.key)
    if (isObject(call) && part.piece) call.arguments = `${call.arguments ?? ''}${part.piece}`
    values[index] = null
  }
}
