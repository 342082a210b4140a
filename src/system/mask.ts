// The one place that hides secrets. Everything printed or stored passes through a Masker.
import { type Finders, findersOf, type Span } from './secret-finder.js'

export { SHORTEST_SECRET } from './secret-finder.js'

export const REDACTED = '***REDACTED***'

/** How many bytes a stream may spend on each character of a secret: enough to give every one its own colour. */
const MOST_STRETCH = 32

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
  readonly secrets: string[]
  #finders: Finders

  constructor(secrets: Iterable<string>) {
    this.secrets = [...secrets]
    this.#finders = findersOf(this.secrets)
  }

  add(secrets: string[]): void {
    if (secrets.length === 0) return
    this.secrets.push(...secrets)
    this.#finders = findersOf(this.secrets)
  }

  finds(text: string): boolean {
    return this.#finders.inText.spans(text).length > 0
  }

  text(text: string): string {
    return redact(text, this.#finders.inText.spans(text))
  }

  /** Masks a source file so that every line keeps its number. */
  lines(text: string): string {
    const spans = this.#finders.inText
      .spans(text)
      .flatMap(([start, end]) =>
        [...text.slice(start, end).matchAll(/\S.*/g)].map(
          ({ 0: part, index }): Span => [start + index, start + index + part.length],
        ),
      )
    return redact(text, spans)
  }

  /** Masks the strings and the keys of JSON data. It is for an agent's data, not for a report's own fields. */
  data<T>(value: T): T {
    if (this.#finders.inText.longest === 0) return value
    if (typeof value === 'string') return this.text(value) as T
    if (typeof value === 'number') return this.finds(String(value)) ? (REDACTED as T) : value
    if (Array.isArray(value)) return value.map((item) => this.data(item)) as T
    if (value === null || typeof value !== 'object') return value
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [this.text(key), this.data(item)]),
    ) as T
  }

  bytes(bytes: Buffer): Buffer {
    if (this.#finders.inBytes.longest === 0) return bytes
    const text = bytes.toString('latin1')
    const spans = this.#finders.inBytes.spans(text)
    return spans.length > 0 ? Buffer.from(redact(text, spans), 'latin1') : bytes
  }

  /** Masks a stream, holding back enough of each chunk to catch a secret that crosses into the next. */
  async *chunks(source: AsyncIterable<Buffer> | Iterable<Buffer>): AsyncGenerator<Buffer> {
    const holdBack = this.#finders.inBytes.longest * MOST_STRETCH
    if (holdBack === 0) return yield* source
    let held = ''
    let alreadyMasked = 0
    const release = (upTo: number): Buffer => {
      const spans = this.#finders.inBytes.spans(held)
      const masked = redact(held, spans, alreadyMasked, upTo)
      const lastEnd = spans.findLast(([start]) => start < Math.max(upTo, alreadyMasked))?.[1] ?? 0
      alreadyMasked = Math.max(0, Math.max(alreadyMasked, lastEnd) - upTo)
      held = held.slice(upTo)
      return Buffer.from(masked, 'latin1')
    }
    for await (const chunk of source) {
      held += chunk.toString('latin1')
      if (held.length > 2 * holdBack) yield release(held.length - holdBack)
    }
    yield release(held.length)
  }
}
