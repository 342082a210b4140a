// The bytes of an HTTP body, made into text as its headers declare.
import { pipeline, type Readable, type Transform } from 'node:stream'
import { MIMEType, TextDecoder } from 'node:util'
import * as zlib from 'node:zlib'
import { ExecutionError } from './errors.js'

type Header = string | string[] | undefined

export interface Decoded {
  text: string
  /** Why the text may not be what was meant. It completes "the response ...". */
  flaw?: string
}

const DECOMPRESSORS = new Map<string, (() => Transform) | undefined>([
  ['gzip', zlib.createGunzip],
  ['x-gzip', zlib.createGunzip],
  ['deflate', zlib.createInflate],
  ['br', zlib.createBrotliDecompress],
  // Node has it from 22.15.
  ['zstd', (zlib as { createZstdDecompress?: () => Transform }).createZstdDecompress],
])

export function decompressed(body: Readable, contentEncoding: Header): Readable {
  const codings =
    String(contentEncoding ?? '')
      .toLowerCase()
      .match(/[^\s,]+/g) ?? []
  // Some servers name a charset here, where it means nothing.
  const applied = codings.filter((coding) => !/^(identity|none|utf-?8)$/.test(coding))
  return applied.reduceRight((stream, coding) => {
    const create = DECOMPRESSORS.get(coding)
    // A failure in any part reaches the reader of the last one.
    if (create) return pipeline(stream, create(), () => {})
    stream.on('error', () => {}).destroy()
    throw new ExecutionError(`the response has Content-Encoding: ${coding}, which cannot be decoded here`)
  }, body)
}

export function mediaTypeOf(headers: Record<string, Header>): MIMEType | undefined {
  const declared = [headers['content-type']].flat().at(-1)
  try {
    return declared ? new MIMEType(declared) : undefined
  } catch {
    return undefined
  }
}

const BYTE_ORDER_MARKS = { 'UTF-8': [0xef, 0xbb, 0xbf], 'UTF-16BE': [0xfe, 0xff], 'UTF-16LE': [0xff, 0xfe] }

function decodeStrictly(bytes: Uint8Array, charset: string): string {
  const decoder = new TextDecoder(charset, { fatal: true })
  // In one call, some versions of Node read the quotes and dashes of windows-1252 as control characters.
  return decoder.decode(bytes, { stream: decoder.encoding === 'windows-1252' })
}

/** As in a browser, a byte order mark wins over the declared charset. */
export function decodeText(bytes: Uint8Array, declared = 'UTF-8'): Decoded {
  const [charset = declared] =
    Object.entries(BYTE_ORDER_MARKS).find(([, mark]) => mark.every((byte, at) => bytes[at] === byte)) ?? []
  try {
    const text = decodeStrictly(bytes, charset)
    return text.includes('\0')
      ? { text, flaw: `has NUL characters, so it may not be ${charset} text` }
      : { text }
  } catch (error) {
    return error instanceof RangeError
      ? {
          text: new TextDecoder().decode(bytes),
          flaw: `declares the unknown charset ${charset}, and is read as UTF-8`,
        }
      : { text: new TextDecoder(charset).decode(bytes), flaw: `has bytes that are not ${charset} text` }
  }
}

export function decodeBody({ headers, body }: { headers: Record<string, Header>; body: Buffer }): Decoded {
  return decodeText(body, mediaTypeOf(headers)?.params.get('charset') ?? undefined)
}
