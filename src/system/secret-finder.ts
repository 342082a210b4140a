// Finds where a secret stands in a text, however a program has written it.
import { ANSI_CODE, UNPRINTABLE } from './text.js'

/** Shorter values are too likely to be ordinary words. */
export const SHORTEST_SECRET = 8

/** A line of a longer secret, such as a private key, is a secret by itself from this length. */
const SHORTEST_LINE = 16

const PIECE_LENGTH = 16_384

/** What can stand inside a secret and leave it readable: colours, control characters and wrapping, also JSON-escaped. */
const filler = (characters: string): RegExp =>
  new RegExp(
    String.raw`${ANSI_CODE}|[\t-\r ${characters}]|\\u001[bB]\[[\d;]{0,64}[mK]|\\u00[01][\da-fA-F]|\\[nr]`,
    'g',
  )
const TEXT_FILLER = filler(String.raw`\s${UNPRINTABLE}`)
const BYTE_FILLER = filler(String.raw`\x00-\x1f\x7f`)

const HTML_NAMES: Record<string, string> = { '&': 'amp', '<': 'lt', '>': 'gt', '"': 'quot' }

const jsonEscape = (text: string): string => JSON.stringify(text).slice(1, -1)
const unicodeEscape = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`

/** A secret as JSON encoders write it (JavaScript's, Python's, Go's and PHP's), in nested JSON, a URL, HTML and YAML. */
function spellings(secret: string): string[] {
  const json = jsonEscape(secret)
  const ascii = json.replace(/[^ -~]/g, unicodeEscape)
  const escaped = [json, ascii, json.replace(/[<>&]/g, unicodeEscape), ascii.replaceAll('/', '\\/')]
  const inUrl = encodeURIComponent(secret.toWellFormed())
  const others = [
    inUrl,
    inUrl.replaceAll('%20', '+'),
    inUrl.replace(/%../g, (code) => code.toLowerCase()),
    ascii.replace(/(?<=\\u)..../g, (digits) => digits.toUpperCase()),
    secret.replaceAll("'", "''"),
    secret.replace(/[&<>"]/g, (char) => `&${HTML_NAMES[char]};`),
  ]
  return [secret, ...escaped, ...escaped.map(jsonEscape), ...others]
}

/** One ASCII character as a URL (also one inside another), JSON or HTML may write it. Encoders differ in which characters they escape. */
const ESCAPE = /(?:%(?:25(?=[2-7][\da-f]))?|\\{1,2}u00|\\x)([2-7][\da-f])|&#x([2-7][\da-f]);|&#(\d{2,3});/gi

function unescaped(text: string): string {
  return text.replace(ESCAPE, (_, hex?: string, htmlHex?: string, decimal?: string) =>
    String.fromCharCode(decimal ? Number(decimal) : Number.parseInt(hex ?? htmlHex ?? '', 16)),
  )
}

function withItsLines(secret: string): string[] {
  const lines = secret.split('\n').map((line) => line.trim())
  return [secret, ...lines.filter((line) => line.length >= SHORTEST_LINE)]
}

const isLongEnough = (secret: string): boolean => secret.length >= SHORTEST_SECRET

export type Span = [start: number, end: number]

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

/** Turns ordered spans of `unescaped(text)` into spans of the text itself. */
function overEscapes(spans: Span[], text: string): Span[] {
  const escapes = text.matchAll(ESCAPE)
  let next: RegExpExecArray | undefined
  let extra = 0
  const locate = (position: number): number => {
    for (next ??= escapes.next().value; next && next.index < position + extra; next = escapes.next().value) {
      extra += next[0].length - 1
    }
    return position + extra
  }
  return spans.map(([start, end]) => [locate(start), locate(end)])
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

/** Finds secrets as they are, with filler anywhere inside them, and with any of their characters escaped. */
class Finder {
  readonly longest: number
  readonly #bare: string[]
  readonly #unescaped: string[]

  constructor(
    private readonly needles: string[],
    private readonly filler: RegExp,
  ) {
    this.longest = needles.reduce((most, { length }) => Math.max(most, length), 0)
    this.#bare = [...new Set(needles.map((needle) => needle.replace(filler, '')))].filter(isLongEnough)
    this.#unescaped = [...new Set([...needles, ...needles.map(unescaped)])].filter(isLongEnough)
  }

  spans(text: string): Span[] {
    if (this.needles.length === 0 || !isLongEnough(text)) return []
    const broken = widen(this.#withoutFiller(text), text, this.filler)
    return merge(occurrences(text, this.needles).concat(broken, this.#escaped(text)))
  }

  #escaped(text: string): Span[] {
    const plain = unescaped(text)
    return plain.length === text.length ? [] : overEscapes(merge(occurrences(plain, this.#unescaped)), text)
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

export interface Finders {
  inText: Finder
  /** Reads UTF-8 bytes as Latin-1, which lets any file be searched as a string and come back whole. */
  inBytes: Finder
}

export function findersOf(secrets: Iterable<string>): Finders {
  const needles = [...new Set([...secrets].filter(isLongEnough).flatMap(withItsLines).flatMap(spellings))]
  const asBytes = needles.map((needle) => Buffer.from(needle).toString('latin1'))
  return { inText: new Finder(needles, TEXT_FILLER), inBytes: new Finder(asBytes, BYTE_FILLER) }
}
