// Unquoted text that is valid YAML and not what its writer meant. In a check that forbids text, the slip would pass.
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

/** For a text that stands for a whole list. */
export function listedByCommas(scalar: Scalar): string | undefined {
  if (scalar.type !== 'PLAIN' || !/\D,|,\D/.test(spelling(scalar))) return undefined
  return `is read as the one text ${quote(spelling(scalar))}. Put [ ] around a list, or quotes around one text`
}

/** `issue #12` is the text `issue` and a comment. */
export function cutByComment(document: YamlDocument, scalar: Scalar): string | undefined {
  if (!scalar.comment || !/^ #\d/.test(sourceOf(document, scalar).after)) return undefined
  return 'ends before the #, which starts a comment. Put quotes around text that has " #" in it'
}

export function curlyQuoted(scalar: Scalar): string | undefined {
  if (scalar.type !== 'PLAIN' || !/^[“‘].*[”’]$/.test(spelling(scalar))) return undefined
  return 'has curly quotes around it, which are part of the text. Use straight quotes'
}
