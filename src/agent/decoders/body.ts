// A body as JSON: one value, or the events of a stream.
import { createParser } from 'eventsource-parser'
import { mediaTypeOf } from '../../system/http-body.js'
import { type Json, nestsDeeperThan, parseExactJson } from '../../system/json.js'
import { LIMITS } from '../../system/limits.js'
import { quote, shorten } from '../../system/text.js'

export interface Received {
  text: string
  headers?: Record<string, string | string[] | undefined>
}

export interface Body extends Received {
  streamed: boolean
  /** The one value of a whole body, or the data of each event. */
  values: Json[]
  /** In an event stream, the name of each of those events. */
  names?: (string | undefined)[]
  /** Why the stream is not whole. */
  fault?: string
  /** The stream has the end mark `[DONE]`. */
  done?: boolean
}

/** What an event says of its answer: that it is finished, that there is more of it, or neither. */
export type Progress = 'finish' | 'more' | undefined

const BROKE_OFF = 'the stream broke off in the middle of an event'

/** An event stream starts with its other fields and comments, and then has data that is JSON or ends an event. */
const EVENT_STREAM_START =
  /^(?:(?:(?:event|id|retry)?:.*)?\r?\n){0,100}data: ?(?:[{"]|.*\r?\n\r?\n(?:data|event|id):)/

export const isDone = (data: string): boolean => data.trim() === '[DONE]'

function parse(text: string): Json | undefined {
  if (!nestsDeeperThan(text, LIMITS.resultDepth)) return parseExactJson(text)
  throw new Error(`the response is nested over the limit of ${LIMITS.resultDepth} levels`)
}

/** Many servers stream without declaring a type, so the start of the text counts too. */
export function streamKindOf({ text, headers = {} }: Received): 'an event stream' | 'NDJSON' | undefined {
  const type = mediaTypeOf(headers)?.subtype ?? ''
  if (type === 'event-stream') return 'an event stream'
  if (/ndjson|jsonl|json-lines/.test(type)) return 'NDJSON'
  if (EVENT_STREAM_START.test(text.trimStart())) return 'an event stream'
  return /^\{.*\}\r?\n\s*\{/.test(text) ? 'NDJSON' : undefined
}

function readEvents(text: string): Body {
  const body: Body = { text, streamed: true, values: [], names: [] }
  let isLast = false
  const plainNames = new Set<string | undefined>()
  const quoted = new Map<number, string>()
  function add(name: string | undefined, value: Json): void {
    body.values.push(value)
    body.names?.push(name)
  }
  const parser = createParser({
    onEvent({ event, data }) {
      // Other data is a piece of text, in which a space or a leading zero matters.
      const value = /^\s*[{["]/.test(data) ? parse(data) : undefined
      if (isDone(data)) body.done = true
      else if (event === 'error') body.fault ??= `the stream reported an error: ${shorten(data, 2000)}`
      else if (value !== undefined) {
        if (typeof value === 'string') quoted.set(body.values.length, data)
        add(event, value)
      } else if (isLast) body.fault ??= BROKE_OFF
      else if (/^\s*\{["']/.test(data))
        body.fault ??= `an event of the stream is not JSON: ${quote(shorten(data, 200))}`
      else {
        add(event, data)
        plainNames.add(event)
      }
    },
  })
  parser.feed(text)
  // An event with no blank line after it counts only if it is whole JSON.
  isLast = true
  parser.feed('\n\n')
  // Among pieces of plain text, quotes are text too.
  for (const [index, data] of quoted) if (plainNames.has(body.names?.[index])) body.values[index] = data
  const lastLine = text.slice(Math.max(text.lastIndexOf('\n'), text.lastIndexOf('\r')) + 1).trim()
  if (lastLine && !/^(data)?:/.test(lastLine) && !body.done) body.fault ??= BROKE_OFF
  return body
}

function readLines(text: string): Body {
  const lines = text.split('\n').filter((line) => line.trim())
  const values: Json[] = []
  for (const [index, line] of lines.entries()) {
    const value = parse(line)
    if (value !== undefined) values.push(value)
    else if (isDone(line)) return { text, streamed: true, values, done: true }
    else {
      const fault = index === lines.length - 1 ? BROKE_OFF : `line ${index + 1} of the stream is not JSON`
      return { text, streamed: true, values, fault }
    }
  }
  return { text, streamed: true, values }
}

export function readBody({ text, headers }: Received): Body {
  const kind = streamKindOf({ text, headers })
  if (kind) return { ...(kind === 'NDJSON' ? readLines(text) : readEvents(text)), headers }
  const value = parse(text)
  if (value !== undefined) return { text, headers, streamed: false, values: [value] }
  throw new Error(
    text.trim()
      ? 'the response is neither JSON nor a stream of it. For a plain reply, set response_format: text'
      : 'the result is empty: there is nothing in the response',
  )
}

/** Says what a body has, for a message about what it lacks. */
export function describeKeys({ streamed, values, names = [] }: Body): string {
  const keys = new Set(
    values.flatMap((value) =>
      typeof value === 'object' && !Array.isArray(value) ? Object.keys(value ?? {}) : [],
    ),
  )
  const holder = streamed ? 'Its events have' : 'It has'
  const list = (items: Iterable<unknown>): string => shorten([...items].join(', '), 300)
  const named = new Set(names.filter(Boolean))
  const ofKeys = keys.size > 0 ? `${holder} the keys ${list(keys)}` : `${holder} no keys`
  return named.size > 0 ? `${ofKeys}, and the names ${list(named)}` : ofKeys
}
