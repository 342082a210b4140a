// Text that is valid YAML and probably not what its writer meant. In a check, what was meant is a second reading.
import type { Scalar } from 'yaml'
import { quote } from '../../system/text.js'
import { spelling, type YamlDocument } from './nodes.js'

function sourceOf({ text = '' }: YamlDocument, { type, range }: Scalar): { typed: string; after: string } {
  if (type !== 'PLAIN' || !range) return { typed: '', after: '' }
  return { typed: text.slice(range[0], range[1]), after: text.slice(range[1], range[2]) }
}

/** Lines that were meant as list items and have been joined into one text. `alone` when it stands for a whole list. */
export function joinedItems(document: YamlDocument, scalar: Scalar, alone: boolean): string | undefined {
  if (!(alone ? /\n/ : /\n\s*- /).test(sourceOf(document, scalar).typed)) return undefined
  return `is read as the one text ${quote(spelling(scalar))}. Start each item with "- " at the same indent, or put quotes around the text`
}

/** The comment that cuts `order #12` short. */
export function cuttingComment(document: YamlDocument, scalar: Scalar): string | undefined {
  return scalar.comment ? /^ #\d[^\n]*/.exec(sourceOf(document, scalar).after)?.[0].trimEnd() : undefined
}

/** Whether it is an item of a list in [ ]. */
function isInBrackets({ text = '' }: YamlDocument, { type, range }: Scalar): boolean {
  if (type !== 'PLAIN' || !range) return false
  const lineBefore = text.slice(text.lastIndexOf('\n', range[0]) + 1, range[0])
  const listGoesOn = /\s*(?:#.*\n\s*)*[,\]]/y
  listGoesOn.lastIndex = range[1]
  return !lineBefore.trimEnd().endsWith(':') && listGoesOn.test(text)
}

/** What a text in a check was probably meant to be. */
export interface Slip {
  texts?: string[]
  regex?: string
  /** How to write each reading. */
  advice: string
  /** The text was cut short, so it is found too easily where the others are missed too easily. */
  isCut?: true
}

/** A node that was built from a dataset's cell brings its own slip, or null when it is meant exactly as it is. */
export type MarkedScalar = Scalar & { slip?: Slip | null }

const BULLET = /^(?:[•·・●▪◦–—－+*]\s*|-(?!-)\s*|\d+[.)]\s+)/
const SEPARATOR = /[\n，、；،]|(?<!\d),|,(?!\d)/

function itemsOf(text: string, separator: RegExp): string[] {
  return text.split(separator).map((item) => item.trim().replace(/^[“‘](.*)[”’]$/, '$1'))
}

/** A sentence ends in its only full stop, and the comma of a date parts nothing either. */
export function isOneText(text: string): boolean {
  return /^\p{Lu}[^.!?;\n]*, [^.!?;\n]+ [^.!?;,\n]+[.!?]$|^[^,;\n]*\p{L}\.? \d\d?, \d{4}[^,;\n]*$/u.test(text)
}

/** Nobody forbids the `I` of `As an AI, I`, or the `}` of a block of code, by itself. */
export function withoutScraps(items: string[]): string[] {
  const isScrap = (item: string): boolean => /^([Ia]|[)}\];]+)$/.test(item)
  return items.some((item) => item.length > 2 && !isScrap(item))
    ? items.filter((item) => !isScrap(item))
    : items
}

/** The items that were probably meant. `isAlone` when the text stands for a whole list. */
function meantItems(document: YamlDocument, scalar: Scalar, isAlone: boolean): string[] {
  const text = spelling(scalar)
  const unbulleted = (items: string[]): string[] => items.map((item) => item.replace(BULLET, ''))
  if (scalar.type?.startsWith('BLOCK')) return isAlone ? unbulleted(itemsOf(text, /\n/)) : [text.trimEnd()]
  const { typed } = sourceOf(document, scalar)
  if (!typed) return [text.replace(/^[•●▪◦]\s+/, '')]
  if (isInBrackets(document, scalar)) return itemsOf(typed, SEPARATOR)
  if (/\n\s*(?:-[^-]|[•·・–—*])/.test(typed)) return unbulleted(itemsOf(typed, /\n/))
  if (!isAlone || isOneText(text)) return itemsOf(text.replace(/^[•●▪◦]\s+/, ''), /\n/)
  const isOnItsOwnLine = /\n[ \t]*$/.test(document.text?.slice(0, scalar.range?.[0]).slice(-200) ?? '')
  const items = itemsOf(text.replace(/^[［【](.*)[］】]$/, '$1'), new RegExp(`${SEPARATOR.source}|;\\s`))
  return isOnItsOwnLine ? unbulleted(items) : items
}

export function slipIn(
  document: YamlDocument,
  scalar: MarkedScalar,
  isAlone: boolean,
): Slip | null | undefined {
  if (scalar.slip !== undefined) return scalar.slip
  const text = spelling(scalar)
  const comment = cuttingComment(document, scalar)
  const texts = comment
    ? [text + comment]
    : withoutScraps(meantItems(document, scalar, isAlone).filter(Boolean))
  if (texts.length === 0 || (texts.length === 1 && texts[0] === text)) return undefined
  const meant = texts.length > 1 ? `[${texts.map(quote).join(', ')}]` : texts.map(quote).join()
  const advice = `Write ${meant} if that is meant, or ${quote(text)}, with the quotes, to keep it as YAML reads it`
  return { texts, advice, ...(comment && { isCut: true }) }
}
