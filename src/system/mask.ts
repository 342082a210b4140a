// The one place that hides secrets. Everything printed or stored passes through a Masker.
import { ANSI_CODE, UNPRINTABLE } from './text.js'

export const REDACTED = '***REDACTED***'

/** Shorter values are too likely to be ordinary words. */
export const SHORTEST_SECRET = 8

/** A line of a longer secret, such as a private key, is a secret by itself from this length. */
const SHORTEST_LINE = 16
/** How many bytes a stream may spend on each character of a secret: enough to give every one its own colour. */
const MOST_STRETCH = 32

const PIECE_LENGTH = 16_384

/** What can stand inside a secret and leave it readable: colours, control characters and wrapping, also JSON-escaped. */
const filler = (characters: string): RegExp =>
  new RegExp(
    String.raw`${ANSI_CODE}|[\t-\r ${characters}]|\\u001[bB]\[[\d;]{0,64}[mK]|\\u00[01][\da-fA-F]|\\[nr]`,
    'g',
  )
const TEXT_FILLER = filler(String.raw`\s${UNPRINTABLE}`)
const BYTE_FILLER = filler(String.raw`\x00-\x1f\x7f`)

const jsonEscape = (text: string): string => JSON.stringify(text).slice(1, -1)
const unicodeEscape = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`

/** A secret as JSON encoders write it (JavaScript's, Python's, Go's and PHP's), in nested JSON, a URL and YAML quotes. */
function spellings(secret: string): string[] {
  const json = jsonEscape(secret)
  const ascii = json.replace(/[^ -~]/g, unicodeEscape)
  const escaped = [json, ascii, json.replace(/[<>&]/g, unicodeEscape), ascii.replaceAll('/', '\\/')]
  const others = [encodeURIComponent(secret.toWellFormed()), secret.replaceAll("'", "''")]
  return [secret, ...escaped, ...escaped.map(jsonEscape), ...others]
}

function withItsLines(secret: string): string[] {
  const lines = secret.split('\n').map((line) => line.trim())
  return [secret, ...lines.filter((line) => line.length >= SHORTEST_LINE)]
}

const isLongEnough = (secret: string): boolean => secret.length >= SHORTEST_SECRET

type Span = [start: number, end: number]

/** Overlapping secrets form one span, so that no part of either is left showing. */
function addSpan(spans: Span[], start: number, end: number): void {
  const last = spans.at(-1)
  if (last && start < last[1]) last[1] = Math.max(last[1], end)
  else spans.push([start, end])
}

function merge(found: Span[]): Span[] {
  const spans: Span[] = []
  for (const [start, end] of found.sort((a, b) => a[0] - b[0])) addSpan(spans, start, end)
  return spans
}

function occurrences(text: string, needles: string[]): Span[] {
  return needles.flatMap((needle) => {
    const spans: Span[] = []
    for (let at = text.indexOf(needle); at !== -1; at = text.indexOf(needle, at + 1)) {
      addSpan(spans, at, at + needle.length)
    }
    return spans
  })
}

/** Turns ordered spans of a text without its filler into spans of the text itself. */
function widen(spans: Span[], text: string, filler: RegExp): Span[] {
  const gaps = text.matchAll(filler)
  let gap: RegExpExecArray | undefined
  let skipped = 0
  const locate = (position: number): number => {
    for (gap ??= gaps.next().value; gap && gap.index <= position + skipped; gap = gaps.next().value) {
      skipped += gap[0].length
    }
    return position + skipped
  }
  return spans.map(([start, end]) => [locate(start), locate(end - 1) + 1])
}

/** Cuts only where no filler can be cut in two. */
function* pieces(text: string): Generator<string> {
  const border = text.includes('\x1b') ? /\n|$/g : /[\n \\]|$/g
  for (let start = 0; start < text.length; ) {
    border.lastIndex = start + PIECE_LENGTH
    const end = border.exec(text)?.index ?? text.length
    yield text.slice(start, end)
    start = end
  }
}

/** Finds secrets as they are, and with filler anywhere inside them. */
class Finder {
  readonly longest: number
  readonly #bare: string[]

  constructor(
    private readonly needles: string[],
    private readonly filler: RegExp,
  ) {
    this.longest = needles.reduce((most, { length }) => Math.max(most, length), 0)
    this.#bare = [...new Set(needles.map((needle) => needle.replace(filler, '')))].filter(isLongEnough)
  }

  spans(text: string): Span[] {
    if (this.needles.length === 0 || !isLongEnough(text)) return []
    return merge(occurrences(text, this.needles).concat(widen(this.#withoutFiller(text), text, this.filler)))
  }

  /** A piece at a time, since taking the filler out of a long text costs many times its size in memory. */
  #withoutFiller(text: string): Span[] {
    const found: Span[] = []
    let window = ''
    let offset = 0
    for (const piece of pieces(text)) {
      const passed = Math.max(0, window.length - this.longest)
      offset += passed
      window = window.slice(passed) + piece.replace(this.filler, '')
      for (const [start, end] of occurrences(window, this.#bare)) found.push([offset + start, offset + end])
    }
    return merge(found)
  }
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
  readonly #inText: Finder
  /** Reads UTF-8 bytes as Latin-1, which lets any file be searched as a string and come back whole. */
  readonly #inBytes: Finder

  constructor(secrets: Iterable<string>) {
    const needles = [...new Set([...secrets].filter(isLongEnough).flatMap(withItsLines).flatMap(spellings))]
    this.#inText = new Finder(needles, TEXT_FILLER)
    this.#inBytes = new Finder(
      needles.map((needle) => Buffer.from(needle).toString('latin1')),
      BYTE_FILLER,
    )
  }

  finds(text: string): boolean {
    return this.#inText.spans(text).length > 0
  }

  text(text: string): string {
    return redact(text, this.#inText.spans(text))
  }

  /** Masks a source file so that every line keeps its number. */
  lines(text: string): string {
    const spans = this.#inText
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
    if (this.#inText.longest === 0) return value
    if (typeof value === 'string') return this.text(value) as T
    if (typeof value === 'number') return this.finds(String(value)) ? (REDACTED as T) : value
    if (Array.isArray(value)) return value.map((item) => this.data(item)) as T
    if (value === null || typeof value !== 'object') return value
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [this.text(key), this.data(item)]),
    ) as T
  }

  bytes(bytes: Buffer): Buffer {
    if (this.#inBytes.longest === 0) return bytes
    const text = bytes.toString('latin1')
    const spans = this.#inBytes.spans(text)
    return spans.length > 0 ? Buffer.from(redact(text, spans), 'latin1') : bytes
  }

  /** Masks a stream, holding back enough of each chunk to catch a secret that crosses into the next. */
  async *chunks(source: AsyncIterable<Buffer> | Iterable<Buffer>): AsyncGenerator<Buffer> {
    const holdBack = this.#inBytes.longest * MOST_STRETCH
    if (holdBack === 0) return yield* source
    let held = ''
    let alreadyMasked = 0
    const release = (upTo: number): Buffer => {
      const spans = this.#inBytes.spans(held)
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
