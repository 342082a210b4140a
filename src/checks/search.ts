// Looking for text in text: what every "contains" and "matches" check is made of.
import { type Outcome, some } from '../model/outcome.js'
import { parseShallowJson } from '../system/json.js'
import { escapeRegex, goRegex } from '../system/regex.js'
import { onlyFencedBlock, quote } from '../system/text.js'
import { negate, type Observation, under } from './matcher.js'
import { byBothReadings, twoReadings } from './readings.js'
import type { Conversed } from './subject.js'

/** The text that is searched, and what a message calls it. */
export interface Haystack {
  name: string
  text: string
  subject: Conversed
  /** The marks of reasoning that the agent wrote before this text. */
  marks?: string[]
}

export interface Search {
  verb: string
  show(needle: string): string
  isIn(text: string, needle: string): boolean
  /** The needle for a search of folded text. One with no words is about a quote or a space itself, and has none. */
  fold(needle: string): string | undefined
  /** What the text has that is almost the needle. */
  nearMiss?(text: string, needle: string): string | undefined
}

/** Text with no character past U+02FF is in NFC already, and to normalize a long reply takes milliseconds. */
function inNfc(text: string): string {
  return /[\u0300-\uffff]/.test(text) ? text.normalize() : text
}

/** The text with straight quotes, plain hyphens and plain spaces, and without the characters that cannot be seen. */
export function folded(text: string): string {
  return inNfc(text)
    .replace(/[‘’‚‛ʼ´′＇]/g, "'")
    .replace(/[“”„‟＂]/g, '"')
    .replace(/[\u2010\u2011]/g, '-')
    .replace(/[\u00a0\u2000-\u200a\u202f\u205f\u3000]/g, ' ')
    .replace(/[\u00ad\u200b\u2060\ufeff]/g, '')
}

/** What a prohibition searches too: the folded text with plain line ends, and JSON without escapes such as `\u00e9`. */
function loosened(text: string): string {
  const isJson = text.includes('\\') && parseShallowJson(onlyFencedBlock(text) ?? text) !== undefined
  const escapes = /\\(?:u[\da-fA-F]{4}|["\\/nrt])/g
  const plain = isJson ? text.replace(escapes, (each) => JSON.parse(`"${each}"`)) : text
  return folded(plain).replaceAll('\r\n', '\n')
}

const HAS_WORDS = /[\p{L}\p{N}]/u

export const substring: Search = {
  verb: 'contain',
  show: quote,
  isIn: (text, needle) => text.includes(needle),
  fold: (needle) => (HAS_WORDS.test(needle) ? folded(needle) : undefined),
  nearMiss(text, needle) {
    // V8 cannot compile a very long pattern, and a hint is not worth an error.
    if (needle.length > 500 || !needle.trim()) return undefined
    const found = new RegExp(escapeRegex(needle.trim()).replace(/\s+/g, '\\s+'), 'i').exec(text)?.[0]
    if (found === undefined) return undefined
    const why =
      found.toLowerCase() === needle.toLowerCase() ? 'matching is case-sensitive' : 'white space differs'
    return `found ${quote(found)}: ${why}`
  },
}

export const pattern: Search = {
  verb: 'match',
  show: (source) => `/${source}/`,
  isIn: (text, source) => goRegex(source).test(text),
  fold(source) {
    // An escape, a class or a repeated character is exact, and to fold it could break the regex.
    const syntax = /(\\[pPx]\{\w+\}|\\.|\[[^\]]*\]|\P{ASCII}[?*+{])/su
    const parts = source.normalize().split(syntax)
    const isPlain = (index: number): boolean => index % 2 === 0
    if (!parts.some((part, index) => isPlain(index) && HAS_WORDS.test(part))) return undefined
    return parts.map((part, index) => (isPlain(index) ? folded(part) : part)).join('')
  },
}

/** Whether the regex of a second reading matches some characters, and not only the gap between two. */
export function matchesSomething(text: string, source: string): boolean {
  const matcher = goRegex(source).matcher(folded(text))
  while (matcher.find()) if (matcher.end() > matcher.start()) return true
  return false
}

/** `needsAll` is for an item of a list that must all be found, in case it was meant as several items. */
export function finds(
  search: Search,
  text: string,
  needle: string,
  subject: Conversed,
  needsAll = false,
): Outcome {
  const loose = subject.forbidden && search.fold(needle)
  const isFound =
    search.isIn(inNfc(text), inNfc(needle)) || Boolean(loose && search.isIn(loosened(text), loose))
  return byBothReadings(subject, needle, isFound, (patterns) =>
    patterns[needsAll ? 'every' : 'some']((source) => matchesSomething(text, source)),
  )
}

/** For `forbids`, in a matcher whose lists are `all`, `any` and `not`. */
export const isUnderNot = (_: unknown, [key]: Observation['path']): boolean => key === 'not'

/** The word `think` or the regex `<\w+>` is no ban of the mark `<think>`, but `</?think>` is. */
function isAbout(needle: string, mark: string): boolean {
  return /[<[◁]/.test(needle) && needle.includes(/\w+/.exec(mark)?.[0] ?? mark)
}

const TAKEN_OUT =
  'The agent wrote that mark around reasoning before its reply, which is not graded. If it must not, take the reasoning out in the agent. To forbid the mark only within the reply, use a check function'

export function allOf(
  search: Search,
  { name, text, subject, marks }: Haystack,
  needles: string[] = [],
  needsAll = true,
): Observation[] {
  return needles.map((needle, index) => {
    const isTakenOut =
      subject.forbidden && marks?.some((mark) => isAbout(needle, mark) && search.isIn(marks.join(''), needle))
    const holds = some([
      finds(search, text, needle, subject, needsAll),
      isTakenOut ? twoReadings(TAKEN_OUT) : false,
    ])
    const seen = holds === false ? search.nearMiss?.(text, needle) : undefined
    return { holds, path: [index], claim: [name, `${search.verb} ${search.show(needle)}`], seen }
  })
}

export function noneOf(search: Search, haystack: Haystack, needles?: string[]): Observation[] {
  const subject = { ...haystack.subject, forbidden: !haystack.subject.forbidden }
  return allOf({ ...search, nearMiss: undefined }, { ...haystack, subject }, needles, false).map(negate)
}

export function anyOf(search: Search, haystack: Haystack, needles?: string[]): Observation[] {
  if (!needles) return []
  const each = allOf(search, haystack, needles, false)
  const holds = some(each.map((observation) => observation.holds))
  if (holds !== false) return [each.find((observation) => observation.holds === holds) as Observation]
  const predicate = `${search.verb} one of ${needles.map(search.show).join(', ')}`
  return [{ holds, path: [0], claim: [haystack.name, predicate], seen: each.find(({ seen }) => seen)?.seen }]
}

/** Searches with the three lists of `lists` that `keys` names, in the order all, any, none. */
export function searchLists<Key extends string>(
  search: Search,
  haystack: Haystack,
  lists: Partial<Record<Key, string[]>>,
  [all, any, none]: [Key, Key, Key?],
): Observation[] {
  return [
    ...under(all, allOf(search, haystack, lists[all])),
    ...under(any, anyOf(search, haystack, lists[any])),
    ...(none ? under(none, noneOf(search, haystack, lists[none])) : []),
  ]
}
