// Unquoted text that is valid YAML and not what its writer meant. In a check that forbids text, the slip would pass.
import type { Scalar } from 'yaml'
import { quote } from '../../system/text.js'
import { spelling, type YamlDocument } from './nodes.js'

const WIDE_COMMA = /[，、；،]/

function sourceOf({ text = '' }: YamlDocument, { type, range }: Scalar): { typed: string; after: string } {
  if (type !== 'PLAIN' || !range) return { typed: '', after: '' }
  return { typed: text.slice(range[0], range[1]), after: text.slice(range[1], range[2]) }
}

/** Lines that were meant as list items and have been joined into one text. `alone` when it stands for a whole list. */
export function joinedItems(document: YamlDocument, scalar: Scalar, alone: boolean): string | undefined {
  if (!(alone ? /\n/ : /\n\s*- /).test(sourceOf(document, scalar).typed)) return undefined
  return `is read as the one text ${quote(spelling(scalar))}. Start each item with "- " at the same indent, or put quotes around the text`
}

/** For a text that stands for a whole list. */
export function listedByCommas(scalar: Scalar): string | undefined {
  const looksListed = [/\D,|,\D/, WIDE_COMMA, /^[［【].*[］】]$/].some((sign) => sign.test(spelling(scalar)))
  if (scalar.type !== 'PLAIN' || !looksListed) return undefined
  return `is read as the one text ${quote(spelling(scalar))}. Put [ ] around a list, or quotes around one text`
}

/** `order #12` is the text `order` and a comment. */
function cutByComment(document: YamlDocument, scalar: Scalar): string | undefined {
  if (!scalar.comment || !/^ #\d/.test(sourceOf(document, scalar).after)) return undefined
  return 'ends before the #, which starts a comment. Put quotes around text that has " #" in it'
}

/** Whether it is an item of a list in [ ]. */
function isInBrackets({ text = '' }: YamlDocument, { type, range }: Scalar): boolean {
  if (type !== 'PLAIN' || !range) return false
  const lineBefore = text.slice(text.lastIndexOf('\n', range[0]) + 1, range[0])
  const listGoesOn = /\s*(?:#.*\n\s*)*[,\]]/y
  listGoesOn.lastIndex = range[1]
  return !lineBefore.trimEnd().endsWith(':') && listGoesOn.test(text)
}

/** Items that no comma parts: they are on lines of their own, or have the punctuation of another script. */
function runTogether(document: YamlDocument, scalar: Scalar): string | undefined {
  const { typed } = sourceOf(document, scalar)
  if (!(/\n/.test(typed) || WIDE_COMMA.test(typed)) || !isInBrackets(document, scalar)) return undefined
  return `is read as the one text ${quote(spelling(scalar))}. Put an ASCII comma between items, or quotes around one text`
}

/** An item that is indented too far, and has lost the space after its dash or has a bullet for one. */
function joinedByBullet(document: YamlDocument, scalar: Scalar): string | undefined {
  if (!/\n\s*(?:-[^-]|[•·・–—*])/.test(sourceOf(document, scalar).typed)) return undefined
  return `is read as the one text ${quote(spelling(scalar))}. Start each item with "- " at the same indent, or put quotes around the text`
}

/** What deserves a warning in any text, or in the text of a check. */
export function slipIn(document: YamlDocument, scalar: Scalar, inCheck: boolean): string | undefined {
  const cut = cutByComment(document, scalar)
  if (cut || !inCheck) return cut
  return curlyQuoted(scalar) ?? runTogether(document, scalar) ?? joinedByBullet(document, scalar)
}

function curlyQuoted(scalar: Scalar): string | undefined {
  if (scalar.type !== 'PLAIN' || !/^[“‘].*[”’]$/.test(spelling(scalar))) return undefined
  return 'has curly quotes around it, which are part of the text. Use straight quotes'
}
