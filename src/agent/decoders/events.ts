// What the decoders build their events with.
import type { Details, Event, ModelRequest } from '../../model/event.js'
import type { ToolCall } from '../../model/recording.js'
import { isObject, type Json, type JsonObject, parseExactJson } from '../../system/json.js'
import { LIMITS, overLimit } from '../../system/limits.js'

export type Fields = Record<string, unknown>

export const fieldsOf = (value: unknown): Fields => (isObject(value) ? value : {})
export const objectsIn = (list: unknown): Fields[] => (Array.isArray(list) ? list.filter(isObject) : [])
export const textIn = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined)
export const countIn = (value: unknown): number | undefined =>
  typeof value === 'number' && value >= 0 ? value : undefined

export function firstOf(source: Fields, keys: string[]): unknown {
  return keys.map((key) => source[key]).find((value) => value !== undefined && value !== null)
}

/** Whether a value is anything but null, false or empty. */
export function isSet(value: unknown): boolean {
  if (typeof value !== 'object') return value !== undefined && value !== false && value !== ''
  return value instanceof Error || Object.keys(value ?? {}).length > 0
}

/** Gives the message of an error, or undefined when there is none. Gateways write 0 for none. */
export function errorText(error: unknown): string | undefined {
  if (!error || !isSet(error)) return undefined
  const message = fieldsOf(error).message || (error instanceof Error ? String(error) : error)
  return textIn(message) ?? JSON.stringify(message)
}

/** Gives text as it is, the text of a list of content blocks, and anything else as JSON. */
export function contentText(content: unknown): string | undefined {
  if (content === undefined || content === null) return undefined
  if (typeof content === 'string') return content
  if (content instanceof Error) return content.message
  const texts = Array.isArray(content) ? content.map((block) => fieldsOf(block).text) : [undefined]
  return texts.every((text) => typeof text === 'string') ? texts.join('\n') : JSON.stringify(content)
}

/** Arguments may come as JSON text. Those that are no object are kept, so that a reader still sees them. */
function argumentsOf(given: unknown): Pick<ToolCall, 'arguments' | 'arguments_unknown'> {
  if (given === undefined || given === null) return { arguments: {}, arguments_unknown: true }
  const parsed = typeof given === 'string' ? (parseExactJson(given || '{}') ?? given) : given
  if (isObject(parsed)) return { arguments: parsed as JsonObject }
  return { arguments: { value: parsed as Json }, arguments_unknown: true }
}

export function toolCall(id: unknown, name: string, args: unknown): Event & { type: 'tool_call' } {
  return { type: 'tool_call', call: { id: contentText(id), name, ...argumentsOf(args) } }
}

export function toolResult(id: unknown, output: unknown, failed = false): Event {
  const status = failed ? 'error' : 'success'
  return { type: 'tool_result', result: { call_id: contentText(id), status, content: contentText(output) } }
}

/** `data` is bytes, base64 or a URL. */
export function file(data: unknown, mediaType?: unknown): Event {
  const media_type = textIn(mediaType)
  const text = data instanceof Uint8Array ? Buffer.from(data).toString('base64') : String(data ?? '')
  return { type: 'file', url: /^(data|https?):/.test(text) ? text : `data:;base64,${text}`, media_type }
}

export const request = (used: ModelRequest): Event => ({ type: 'usage', of: 'request', used })

export const gap = (why: string, ...lacks: ('calls' | 'tokens')[]): Event => ({ type: 'gap', why, lacks })

export const details = (details: Details): Event => ({ type: 'details', details })

/** Gives no event when there is no message, so that a decoder can list what may be wrong in the order that it counts. */
export function errors(...messages: (string | false | null | undefined)[]): Event[] {
  return messages.flatMap((message): Event[] => (message ? [{ type: 'error', message }] : []))
}

export const AWAITS_APPROVAL = 'the run stopped for the approval of a tool call'

/** What a library's stream has brought, which is kept in case the stream never ends. */
export class SoFar {
  readonly events: Event[] = []
  #bytes = 0

  add(events: Event[]): void {
    for (const event of events) {
      this.#bytes += Buffer.byteLength(event.type === 'text' ? event.text : JSON.stringify(event))
      if (this.#bytes > LIMITS.resultBytes) throw new RangeError(overLimit('its stream', LIMITS.resultBytes))
      const last = this.events.at(-1)
      if (event.type === 'text' && last?.type === 'text' && event.id && last.id === event.id)
        last.text += event.text
      else this.events.push(event)
    }
  }
}
