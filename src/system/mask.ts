// The one place that hides secrets. Everything printed or stored passes through a Masker.
export const REDACTED = '***REDACTED***'

/** Shorter values are too likely to be ordinary words. */
export const SHORTEST_SECRET = 8

const jsonEscape = (text: string): string => JSON.stringify(text).slice(1, -1)
const unicodeEscape = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`

/** A secret as JSON encoders write it (JavaScript's, Python's, Go's and PHP's), in nested JSON, and in a URL. */
function spellings(secret: string): string[] {
  const json = jsonEscape(secret)
  const ascii = json.replace(/[^ -~]/g, unicodeEscape)
  const escaped = [json, ascii, json.replace(/[<>&]/g, unicodeEscape), ascii.replaceAll('/', '\\/')]
  return [secret, ...escaped, ...escaped.map(jsonEscape), encodeURIComponent(secret.toWellFormed())]
}

type Span = [start: number, end: number]

/** Overlapping secrets form one span, so that no part of either is left showing. */
function findSpans(text: string, needles: string[]): Span[] {
  const found: Span[] = []
  for (const needle of needles) {
    for (let at = text.indexOf(needle); at !== -1; at = text.indexOf(needle, at + 1)) {
      found.push([at, at + needle.length])
    }
  }
  const spans: Span[] = []
  for (const span of found.sort((a, b) => a[0] - b[0])) {
    const last = spans.at(-1)
    if (last && span[0] < last[1]) last[1] = Math.max(last[1], span[1])
    else spans.push(span)
  }
  return spans
}

function redact(text: string, spans: Span[], from = 0, to = text.length): string {
  let result = ''
  for (const [start, end] of spans) {
    if (start >= to) break
    if (start >= from) result += text.slice(from, start) + REDACTED
    from = Math.max(from, end)
  }
  return result + text.slice(from, to)
}

export class Masker {
  readonly #needles: string[]
  /** The same as UTF-8 bytes read as Latin-1, which lets any file be searched as a string and come back whole. */
  readonly #byteNeedles: string[]

  constructor(secrets: Iterable<string>) {
    const long = [...secrets].filter((secret) => secret.length >= SHORTEST_SECRET)
    this.#needles = [...new Set(long.flatMap(spellings))]
    this.#byteNeedles = this.#needles.map((needle) => Buffer.from(needle).toString('latin1'))
  }

  finds(text: string): boolean {
    return this.#needles.some((needle) => text.includes(needle))
  }

  text(text: string): string {
    return redact(text, findSpans(text, this.#needles))
  }

  /** Masks the strings and the keys of JSON data. It is for an agent's data, not for a report's own fields. */
  data<T>(value: T): T {
    if (this.#needles.length === 0) return value
    if (typeof value === 'string') return this.text(value) as T
    if (typeof value === 'number') return this.finds(String(value)) ? (REDACTED as T) : value
    if (Array.isArray(value)) return value.map((item) => this.data(item)) as T
    if (value === null || typeof value !== 'object') return value
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [this.text(key), this.data(item)]),
    ) as T
  }

  bytes(bytes: Buffer): Buffer {
    if (!this.#byteNeedles.some((needle) => bytes.includes(needle, 0, 'latin1'))) return bytes
    const text = bytes.toString('latin1')
    return Buffer.from(redact(text, findSpans(text, this.#byteNeedles)), 'latin1')
  }

  /** Masks a stream, holding back enough of each chunk to catch a secret that crosses into the next. */
  async *chunks(source: AsyncIterable<Buffer> | Iterable<Buffer>): AsyncGenerator<Buffer> {
    const holdBack = Math.max(0, ...this.#byteNeedles.map((needle) => needle.length - 1))
    let held = ''
    let alreadyMasked = 0
    const release = (upTo: number): Buffer => {
      const spans = findSpans(held, this.#byteNeedles)
      const masked = redact(held, spans, alreadyMasked, upTo)
      const lastEnd = spans.findLast(([start]) => start < Math.max(upTo, alreadyMasked))?.[1] ?? 0
      alreadyMasked = Math.max(0, Math.max(alreadyMasked, lastEnd) - upTo)
      held = held.slice(upTo)
      return Buffer.from(masked, 'latin1')
    }
    for await (const chunk of source) {
      held += chunk.toString('latin1')
      yield release(Math.max(0, held.length - holdBack))
    }
    yield release(held.length)
  }
}
