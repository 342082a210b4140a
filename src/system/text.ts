import { isUtf8 } from 'node:buffer'
import { createHash } from 'node:crypto'

const utf8 = new TextDecoder()

export const NOT_UTF8 = 'is not UTF-8 text: save it as UTF-8'

/** UTF-16 without a byte order mark can be valid UTF-8, but for its NULs. */
export function isUtf8Text(bytes: Buffer): boolean {
  return isUtf8(bytes) && !bytes.includes(0)
}

/** Reads UTF-8, and drops a byte order mark. */
export function decode(bytes: Uint8Array): string {
  return utf8.decode(bytes)
}

// These are patterns of our own because masking must overlook exactly what printing drops, and needs its positions.
export const ANSI_CODE = String.raw`\x1b(?:\[[0-?]{0,64}[@-~]|\][^\x07\x1b\n]{0,2048}(?:\x07|\x1b\\)|[()][0-Z])`
/** What XML forbids, and what moves a terminal's cursor or turns its text around. */
export const UNPRINTABLE = String.raw`\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufffe\uffff`

const DROPPED = new RegExp(`${ANSI_CODE}|[${UNPRINTABLE}]`, 'g')

/** Text without ANSI codes or unprintable characters, for a document. */
export function plain(text: string): string {
  return text
    .toWellFormed()
    .replace(DROPPED, '')
    .replace(/\r\n?|[\u2028\u2029]/g, '\n')
}

/** Plain text for a terminal or a CI log, where `::name::`, `##[name]` and `##vso[name]` would be commands. */
export function printable(text: string): string {
  return plain(text)
    .replace(/^([^\S\n]*)::/gm, '$1\\::')
    .replace(/(##(?:vso)?)\[/gi, '$1\\[')
}

export function oneLine(text: string): string {
  return plain(text).replace(/\s+/g, ' ').trim()
}

export function shorten(text: string, length: number, keep: 'start' | 'end' = 'start'): string {
  if (text.length <= length) return text
  const kept = keep === 'start' ? `${text.slice(0, length)}…` : `…${text.slice(-length)}`
  // A copy, since a slice would keep the whole of a large reply in memory.
  return Buffer.from(kept).toString()
}

export function capitalized(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1)
}

export function indent(text: string, prefix: string): string {
  return text.replace(/^(?=.)/gm, prefix)
}

export function quote(text: string): string {
  return JSON.stringify(text)
}

/** It avoids `toLocaleString`, whose first call takes 20 ms. */
export function withCommas(whole: number): string {
  return String(whole).replace(/\B(?=(\d{3})+$)/g, ',')
}

export function count(amount: number, noun: string): string {
  return `${withCommas(amount)} ${noun}${amount === 1 ? '' : 's'}`
}

export function shortHash(text: string): string {
  return createHash('sha256').update(text, 'utf16le').digest('hex').slice(0, 10)
}

/** The content of the text's one fenced code block, if it has exactly one. */
export function onlyFencedBlock(text: string): string | undefined {
  const lines = text.split(/\r?\n/)
  const fences = lines.flatMap((line, index) => (line.trimStart().startsWith('```') ? [index] : []))
  const [open, close] = fences
  return fences.length === 2 ? lines.slice(Number(open) + 1, close).join('\n') : undefined
}

export function nameSome(names: string[], most = 10): string {
  return names.slice(0, most).join(', ') + (names.length > most ? ` and ${names.length - most} more` : '')
}

/** A text as one word of a POSIX shell. */
export function shellWord(text: string): string {
  return /^[\w./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`
}

const LAUNCHERS: Record<string, string> = { npm: 'npx ', pnpm: 'pnpm ', yarn: 'yarn ', bun: 'bunx ' }

/** What the user types before an installed command, going by the package manager that started this process. */
export function launcher(userAgent = process.env.npm_config_user_agent): string {
  return LAUNCHERS[userAgent?.split('/')[0] ?? ''] ?? ''
}
