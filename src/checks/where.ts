// `where`: tests of the values at some JSONPaths. A rule that requires needs every value of a path to meet its test. A
// rule that forbids needs only one, and does not let a value slip past under a similar key.
import * as v from 'valibot'
import { every, isUnknown, type Outcome } from '../model/outcome.js'
import { groupBy } from '../system/collections.js'
import { messageOf } from '../system/errors.js'
import { isObject, type Json, parseShallowJson } from '../system/json.js'
import { queryJson } from '../system/jsonpath.js'
import { nearest } from '../system/spelling.js'
import { type Field, jsonPath } from './fields.js'
import { numbersIn } from './json-values.js'
import type { Observation } from './matcher.js'
import { twoReadings } from './readings.js'
import type { Subject } from './subject.js'
import { type Part, partsOf, testsOf, type ValueTest, valueTest } from './value-test.js'

export type Where = Record<string, ValueTest>

export const where: Field<Where> = v.pipe(
  v.record(jsonPath, valueTest),
  v.check((paths) => Object.keys(paths).length > 0, 'checks nothing: give it a JSONPath and a value'),
  v.rawCheck(({ dataset, addIssue }) => {
    for (const path of dataset.typed ? Object.keys(dataset.value) : []) {
      try {
        queryJson(null, path)
      } catch (error) {
        const why = path.startsWith('$') ? messageOf(error) : `write it as $.${path}`
        addIssue({ message: `has the key ${JSON.stringify(path)}, which is not a JSONPath: ${why}` })
      }
    }
  }),
)

interface Question {
  /** What messages call the data. */
  name: string
  subject: Subject
  /** The keys are meant exactly as they are spelt. */
  isLiteral?: boolean
}

/** With `literal`, the tests have no second readings. */
export function questionOf(name: string, subject: Subject, literal?: boolean): Question {
  return { name, subject: literal ? { ...subject, readings: undefined } : subject, isLiteral: literal }
}

/** One entry of `where`, with the segments of its path that are still to be followed. */
interface Entry {
  jsonpath: string
  written: ValueTest
  rest: string[]
}

/** The segments of a valid path after its `$`, each in brackets, so that `.a.*` and `['a'][*]` have the same ones. */
function segmentsOf(path: string): string[] {
  const segments: string[] = []
  let [open, depth] = ['', 0]
  for (const token of path.slice(1).match(/"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\.\.?[^.[\]\s"']*|./gs) ??
    []) {
    open += token
    depth += Number(token === '[') - Number(token === ']')
    if (depth > 0 || /^\s*(\.\.)?$/.test(open)) continue
    const [, dots = '', name] = /^\.(\.)?([^.[].*)$/s.exec(open.trim()) ?? []
    const bracketed = name && `${dots.repeat(2)}[${name === '*' ? name : JSON.stringify(name)}]`
    segments.push(bracketed ?? open.trim().replace(/^\['([^'"\\]*)'\]$/, '["$1"]'))
    open = ''
  }
  return segments
}

const isSingle = (segment: string): boolean => /^\[(-?\d+|"(?:\\.|[^"\\])*")\]$/.test(segment)
const follow = (data: Json, segments: string[]): Json[] => queryJson(data, `$${segments.join('')}`)
const outcomeOf = (observations: Observation[]): Outcome => every(observations.map(({ holds }) => holds))

/** The candidate that holds, else one that cannot tell, else the first. */
function likeliest<T>(candidates: T[], outcome: (candidate: T) => Outcome): T | undefined {
  const outcomes = candidates.map(outcome)
  return candidates[
    outcomes.includes(true) ? outcomes.indexOf(true) : Math.max(outcomes.findIndex(isUnknown), 0)
  ]
}

function wordsOf(keys: string[]): string[] {
  return keys.flatMap(
    (key) =>
      key
        .replace(/(\p{Ll})(\p{Lu})/gu, '$1 $2')
        .toLowerCase()
        .match(/[\p{L}\p{N}]+/gu) ?? [],
  )
}

/** A plural, a slip of the fingers, or a short form such as `amt`. `account` is near `amount`, but another word. */
function isSameWord(one: string, other: string): boolean {
  const [short = '', long = ''] = [one, other].sort((a, b) => a.length - b.length)
  const letters = (word: string): string => [...word].sort().join('')
  const isWithin = new RegExp(`^${[...short].join('.*')}$`, 'u').test(long)
  if (long === short || long === `${short}s`) return true
  if (/^.[^aeiou]{2,}$/.test(short) && short.length < 5 && isWithin) return true
  if (short.length < 5 || short[0] !== long[0]) return false
  const isSwapped = letters(short) === letters(long) && Boolean(nearest(short, [long]))
  return isSwapped || [...long].some((_, at) => long.slice(0, at) + long.slice(at + 1) === short)
}

/** These words make another thing of a key: `max_price` is no price that was paid, and `reply_to` is no recipient. */
const QUALIFIER = /^(min|max|original|previous|old|remaining|reply)$/

/** `amount` may mean `refund_amount`, `refund.amount` or `amont`, and `refund_amount` may mean `amount`. */
function mayMean(written: string[], found: string[]): boolean {
  const covers = (words: string[], others: string[]): boolean =>
    words.length > 0 && words.every((word) => others.some((other) => isSameWord(word, other)))
  const [last, lastFound] = [wordsOf(written.slice(-1)), wordsOf(found.slice(-1))]
  if (lastFound.some((word) => QUALIFIER.test(word) && !last.includes(word))) return false
  const isAlike = covers(last, lastFound) || covers(lastFound, last) || last.join('') === lastFound.join('')
  return (
    isAlike &&
    (written.length === 1
      ? found.length === 1 || covers(last, lastFound)
      : covers(wordsOf(written.slice(0, -1)), wordsOf(found)))
  )
}

/** Every value inside the data with the keys that lead to it. Text that holds JSON is looked into as well. */
function* valuesIn(data: Json, keys: string[] = []): Generator<[keys: string[], value: Json]> {
  const opened = typeof data === 'string' && /^\s*[[{]/.test(data) ? parseShallowJson(data) : data
  if (!isObject(opened) && !Array.isArray(opened)) return
  for (const [key, value] of Object.entries(opened)) {
    const way = Array.isArray(opened) ? keys : [...keys, key]
    if (way !== keys) yield [way, value as Json]
    yield* valuesIn(value as Json, way)
  }
}

/** The keys of a path. One with a filter or an index has none, since it leaves other items out on purpose. */
function keysOf(segments: string[]): string[] {
  const named = segments.filter((segment) => segment !== '[*]')
  const keys = named.map((segment) => /^(?:\.\.)?\["(.*)"\]$/s.exec(segment)?.[1])
  return keys.every((key) => key !== undefined) ? keys : []
}

const otherKey = (keys: string[], would: string): Outcome =>
  twoReadings(
    `The path matches nothing, but ${keys.join('.')} ${would}. If that is meant, write its path. If not, add literal: true`,
  )

/** The data with a number for each text such as "900", "$900" or "900 EUR". */
function withNumbers(data: Json): Json {
  if (Array.isArray(data)) return data.map(withNumbers)
  if (isObject(data))
    return Object.fromEntries(Object.entries(data).map(([key, each]) => [key, withNumbers(each)]))
  const numbers = typeof data === 'string' && !/\p{Ll}/u.test(data) ? numbersIn(data) : []
  return numbers.length === 1 ? Number(numbers[0]) : data
}

/** The outcome of a ban on a path that matches nothing. It does not fire, unless it would on data that says the same. */
function whenNothingMatches(data: Json, segments: string[], parts: Part[]): Outcome {
  const outcome = (value: Json): Outcome => every(parts.map(({ holds }) => holds(value)))
  const hasFilter = segments.some((segment) => /^(\.\.)?\[\s*\?/.test(segment))
  if (hasFilter && follow(withNumbers(data), segments).some((value) => outcome(value) !== false))
    return twoReadings(
      "The path's filter compares a number with a value that is text. Test that value with min, max or one_of. To mean numbers alone, add literal: true",
    )
  // A path may start as the call does in a transcript, where `$` is its arguments already.
  const written = keysOf(segments).filter(
    (key, index, all) => index > 0 || all.length === 1 || !/^(arg(ument)?s|input|param(eter)?s)$/.test(key),
  )
  const testsNoValue = parts.every(({ key }) => key === 'exists')
  for (const [keys, value] of written.length > 0 ? valuesIn(data) : []) {
    if (!mayMean(written, keys)) continue
    // `amount_type: full` says something about the amount, and is not one.
    const isAbout = !isSameWord(wordsOf(written).at(-1) ?? '', wordsOf(keys).at(-1) ?? '')
    if (isAbout && testsNoValue) continue
    const offends = (item: Json): boolean =>
      isUnknown(outcome(item)) ? !isAbout || /\d/.test(JSON.stringify(item)) : outcome(item) === true
    const items = Array.isArray(value) && !segments.every(isSingle) ? value : [value]
    if (items.some(offends)) return otherKey(keys, 'would meet the test')
  }
  return false
}

/** `exists: false` forbids a key, and `api_key` is the same one as `apiKey`. */
function isAbsent(data: Json, segments: string[]): Outcome {
  const spelling = (keys: string[]): string => keys.map((key) => wordsOf([key]).join('')).join('.')
  const written = keysOf(segments)
  for (const [keys] of written.length > 0 ? valuesIn(data) : [])
    if (spelling(keys) === spelling(written) && keys.join('.') !== written.join('.'))
      return otherKey(keys, 'exists')
  return true
}

function observeEntry(
  data: Json,
  { jsonpath, written, rest }: Entry,
  { name, subject, isLiteral }: Question,
): Observation[] {
  const given = testsOf(written)
  const values = follow(data, rest)
  const what = name ? `${jsonpath} of ${name}` : jsonpath
  const seenOf = (some: Json[]): string =>
    some.length > 0
      ? `it is ${subject.brief(some.map((value) => JSON.stringify(value)).join(', '))}`
      : 'the path matches nothing'
  if (given.exists === false) {
    const seen = values.length > 0 ? seenOf(values) : undefined
    const holds = !seen && (subject.forbidden || isLiteral || isAbsent(data, rest))
    return [{ holds, negated: true, path: ['where', jsonpath], claim: [what, 'exist'], seen }]
  }
  const parts = partsOf(given, subject)
  const ifNone =
    values.length === 0 && subject.forbidden && !isLiteral && whenNothingMatches(data, rest, parts)
  return parts.map(({ key, predicate, holds }) => {
    const outcomes = values.map(holds)
    const others = values.filter((_, index) => outcomes[index] !== true)
    return {
      holds: values.length > 0 ? every(outcomes) : ifNone,
      path: isObject(written) ? ['where', jsonpath, key] : ['where', jsonpath],
      claim: [what, predicate],
      seen: seenOf(others.length > 0 ? others : values),
    }
  })
}

/**
 * The start of a path, up to its first wildcard or filter. The result is empty when the path selects at most one
 * value.
 */
function headOf({ rest }: Entry): string[] {
  const head = rest.slice(0, rest.findIndex((segment) => !isSingle(segment)) + 1)
  // A later filter that reads `$` needs the whole data.
  return head.length > 0 && rest.slice(head.length).some((each) => /^\[\?.*\$/s.test(each)) ? rest : head
}

/** Paths that start with the same wildcard are tried on the same item, and the item that offends most is observed. */
function observeOffender(data: Json, entries: Entry[], question: Question): Observation[] {
  const groups = groupBy(entries, (entry) => headOf(entry).join(''))
  return [...groups.values()].flatMap((group) => {
    const head = headOf(group[0] as Entry)
    const within = group.map((entry) => ({ ...entry, rest: entry.rest.slice(head.length) }))
    const items = head.length > 0 ? follow(data, head) : []
    // An agent may send a single item without a list around it.
    const single = items.length > 0 && head.at(-1) === '[*]' && within.every(({ rest }) => rest.length > 0)
    const alone = single ? follow(data, head.slice(0, -1)).filter(isObject) : []
    const observed = [
      ...items.map((item) => observeOffender(item, within, question)),
      ...alone.map((item) => observeOffender(item, within, { ...question, isLiteral: true })),
    ]
    return likeliest(observed, outcomeOf) ?? group.flatMap((entry) => observeEntry(data, entry, question))
  })
}

/** One observation for each test. */
export function observeWhere(data: Json, paths: Where, question: Question): Observation[] {
  const entries = Object.entries(paths).map(([jsonpath, written]) => ({
    jsonpath,
    written,
    rest: segmentsOf(jsonpath),
  }))
  if (question.subject.forbidden) return observeOffender(data, entries, question)
  return entries.flatMap((entry) => observeEntry(data, entry, question))
}

export function meetsWhere(data: Json, paths: Where, question: Question): Outcome {
  return outcomeOf(observeWhere(data, paths, question))
}

/** Whether the data meets the tests as they are written, where no check or attempt is involved. */
export function fitsWhere(data: Json, paths: Where): boolean {
  const subject = { forbidden: false, untyped: [], brief: String } as unknown as Subject
  return meetsWhere(data, paths, { name: '', subject }) === true
}
