import { createHash } from 'node:crypto'
import { stripVTControlCharacters } from 'node:util'

const utf8 = new TextDecoder()

/** UTF-8, without a byte order mark. */
export function decode(bytes: Uint8Array): string {
  return utf8.decode(bytes)
}

/** Text without ANSI codes, or characters that XML forbids or that move a terminal's cursor. */
export function printable(text: string): string {
  return stripVTControlCharacters(text.toWellFormed())
    .replace(/\r\n?|[\u2028\u2029]/g, '\n')
    .replace(/[^\P{Cc}\t\n]|[\ufffe\uffff\u202a-\u202e\u2066-\u2069]/gu, '')
}

export function oneLine(text: string): string {
  return printable(text).replace(/\s+/g, ' ').trim()
}

export function shorten(text: string, length: number, keep: 'start' | 'end' = 'start'): string {
  if (text.length <= length) return text
  const kept = keep === 'start' ? `${text.slice(0, length)}…` : `…${text.slice(-length)}`
  // A copy, since a slice would keep the whole of a large reply in memory.
  return Buffer.from(kept).toString()
}

export function indent(text: string, prefix: string): string {
  return text.replace(/^(?=.)/gm, prefix)
}

export function quote(text: string): string {
  return JSON.stringify(text)
}

export function count(amount: number, noun: string): string {
  return `${amount.toLocaleString('en-US')} ${noun}${amount === 1 ? '' : 's'}`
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
