import { extname } from 'node:path'
import { shortHash } from './text.js'

const LONGEST_NAME_BYTES = 200

/** A file name for any text: the text itself if every file system takes it, else a likeness with a hash. */
export function safeName(text: string): string {
  const cleaned = text
    .toWellFormed()
    .replace(/[\p{Cc}/\\:*?"<>|]/gu, '_')
    .replace(/^\.+(?=_|$)|[. ]$/g, '_')
  if (cleaned === text && text && Buffer.byteLength(text) <= LONGEST_NAME_BYTES) return text
  const extension = extname(cleaned).length <= 8 ? extname(cleaned) : ''
  const stem = [...cleaned.slice(0, cleaned.length - extension.length)].slice(0, 25).join('')
  return `${stem}-${shortHash(text)}${extension}`
}

/** Hands out the names in one folder, never the same twice, even where letter case is ignored. */
export class NameClaims {
  readonly #nextNumber = new Map<string, number>()

  constructor(reserved: string[] = []) {
    for (const name of reserved) this.claim(name)
  }

  claim(wanted: string): string {
    const name = safeName(wanted)
    const key = name.normalize().toLowerCase()
    const number = this.#nextNumber.get(key)
    this.#nextNumber.set(key, (number ?? 1) + 1)
    if (!number) return name
    const extension = extname(name)
    return this.claim(`${name.slice(0, name.length - extension.length)}-${number}${extension}`)
  }
}
