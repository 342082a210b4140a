// Looking for text in text: what every "contains" and "matches" check is made of.
import { goRegex } from '../system/regex.js'
import { quote } from '../system/text.js'
import { negate, type Observation, under } from './matcher.js'

/** The text that is searched, and what a message calls it. */
export interface Haystack {
  name: string
  text: string
}

export interface Search {
  verb: string
  show(needle: string): string
  find(text: string, needle: string): { found: boolean; seen?: string }
}

function nearMiss(text: string, needle: string): string | undefined {
  // V8 cannot compile a very long pattern, and a hint is not worth an error.
  if (needle.length > 500 || !needle.trim()) return undefined
  const literal = needle.trim().replace(/[.*+?^${}()|[\]\\/]/g, '\\$&')
  const found = new RegExp(literal.replace(/\s+/g, '\\s+'), 'i').exec(text)?.[0]
  if (found === undefined) return undefined
  const why =
    found.toLowerCase() === needle.toLowerCase() ? 'matching is case-sensitive' : 'white space differs'
  return `found ${quote(found)}: ${why}`
}

export const substring: Search = {
  verb: 'contain',
  show: quote,
  find: (text, needle) =>
    text.includes(needle) ? { found: true } : { found: false, seen: nearMiss(text, needle) },
}

export const pattern: Search = {
  verb: 'match',
  show: (source) => `/${source}/`,
  find: (text, source) => ({ found: goRegex(source).test(text) }),
}

/** For `forbids`, in a matcher whose lists are `all`, `any` and `not`. */
export const isUnderNot = (_: unknown, [key]: Observation['path']): boolean => key === 'not'

export function allOf(search: Search, { name, text }: Haystack, needles: string[] = []): Observation[] {
  return needles.map((needle, index) => {
    const { found, seen } = search.find(text, needle)
    return { holds: found, path: [index], claim: [name, `${search.verb} ${search.show(needle)}`], seen }
  })
}

export function noneOf(search: Search, haystack: Haystack, needles?: string[]): Observation[] {
  return allOf(search, haystack, needles).map((observation) => ({ ...negate(observation), seen: undefined }))
}

export function anyOf(search: Search, haystack: Haystack, needles?: string[]): Observation[] {
  if (!needles) return []
  const each = allOf(search, haystack, needles)
  const hit = each.find(({ holds }) => holds)
  if (hit) return [hit]
  const predicate = `${search.verb} one of ${needles.map(search.show).join(', ')}`
  return [
    { holds: false, path: [0], claim: [haystack.name, predicate], seen: each.find(({ seen }) => seen)?.seen },
  ]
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
