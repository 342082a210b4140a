// A response while it arrives: what has come, and whether its events say that no more will.
import { StringDecoder } from 'node:string_decoder'
import { createParser } from 'eventsource-parser'
import type { HttpResponse } from '../../system/http.js'
import { decodeBody } from '../../system/http-body.js'
import { isObject, parseShallowJson } from '../../system/json.js'
import { isDone, type Progress, streamKindOf } from '../decoders/body.js'
import type { Payload } from './payload.js'

type Headers = HttpResponse['headers']

/** How long a server may go on after its last event. It may still send its usage, or save the conversation. */
const GRACE_MS = 1000

export function responsePayload(response: { headers: Headers; body: Buffer }): Payload {
  return { ...decodeBody(response), headers: response.headers, source: 'response', processExitCode: 0 }
}

export class IncomingResponse {
  /** How the stream has said that it is over. */
  end: 'done' | 'finish' | undefined
  readonly #hangUp = new AbortController()
  /** It aborts when the server keeps a stream open that is over. */
  readonly lingers: AbortSignal = this.#hangUp.signal
  readonly #chunks: Buffer[] = []
  readonly #decoder = new StringDecoder()
  readonly #events = createParser({ onEvent: ({ data }) => this.#hear(data) })
  #headers: Headers = {}
  #isEventStream = false
  #timer: NodeJS.Timeout | undefined

  constructor(private readonly progressOf?: (event: Record<string, unknown>) => Progress) {}

  #progress(data: string): Progress {
    if (!this.progressOf) return undefined
    const event = parseShallowJson(data)
    return isObject(event) ? this.progressOf(event) : undefined
  }

  #hear(data: string): void {
    if (this.end === 'done') return
    const progress = isDone(data) ? 'done' : this.#progress(data)
    if (!progress) return
    this.close()
    this.end = progress === 'more' ? undefined : progress
    if (this.end) this.#timer = setTimeout(() => this.#hangUp.abort(), GRACE_MS)
  }

  readonly add = (chunk: Buffer, headers: Headers): void => {
    if (this.#chunks.push(chunk) === 1) {
      this.#headers = headers
      this.#isEventStream = streamKindOf({ text: String(chunk), headers }) === 'an event stream'
    }
    if (this.#isEventStream) this.#events.feed(this.#decoder.write(chunk))
  }

  /** Gives undefined unless part of a stream has come. */
  streamSoFar(): Payload | undefined {
    const payload = responsePayload({ headers: this.#headers, body: Buffer.concat(this.#chunks) })
    return streamKindOf(payload) && payload
  }

  close(): void {
    clearTimeout(this.#timer)
  }
}
