// JSON as it is stored. A long reply stands in several files, and is encoded once for all of them.
import { randomUUID } from 'node:crypto'

/** Part of a file's content. */
export type Piece = string | Buffer

const LONG_TEXT = 2 ** 16
const MOST_KEPT_BYTES = 32 * 2 ** 20

/** The latest long texts, oldest first. */
const encoded = new Map<string, Buffer>()
let keptBytes = 0

function encode(text: string): Buffer {
  const known = encoded.get(text)
  if (known) return known
  const bytes = Buffer.from(JSON.stringify(text))
  encoded.set(text, bytes)
  keptBytes += bytes.length
  for (const [oldest, { length }] of encoded) {
    if (keptBytes <= MOST_KEPT_BYTES) break
    encoded.delete(oldest)
    keptBytes -= length
  }
  return bytes
}

const isLong = (value: unknown): value is string => typeof value === 'string' && value.length >= LONG_TEXT

function holdsLongText(value: unknown): boolean {
  return typeof value === 'object' && value !== null
    ? Object.values(value).some(holdsLongText)
    : isLong(value)
}

/** `margin` indents every line but the first. */
export function jsonPieces(data: unknown, margin = ''): Piece[] {
  const indented = (json: string): string => (margin ? json.replaceAll('\n', `\n${margin}`) : json)
  if (!holdsLongText(data)) return [indented(JSON.stringify(data, null, 2))]
  const [mark, texts] = [randomUUID(), [] as string[]]
  const json = JSON.stringify(data, (_, value) => (isLong(value) && texts.push(value) ? mark : value), 2)
  return indented(json)
    .split(`"${mark}"`)
    .flatMap((part, index) => (index > 0 ? [encode(texts[index - 1] as string), part] : [part]))
}

export function toJsonFile(data: unknown): string {
  return `${JSON.stringify(data, null, 2)}\n`
}
