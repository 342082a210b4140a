// The one way to say what a JSON value should be, and `where`, which says it of the values at some paths.
import * as v from 'valibot'
import { messageOf } from '../system/errors.js'
import { isObject, type Json } from '../system/json.js'
import { queryJson } from '../system/jsonpath.js'
import { goRegex } from '../system/regex.js'
import {
  atLeast,
  checkMapping,
  exactValue,
  type Field,
  filledList,
  flag,
  jsonPath,
  needingOneOf,
  needle,
  regex,
} from './fields.js'
import { equalAsJson, textsIn } from './json-values.js'
import type { Observation } from './matcher.js'
import type { Subject } from './subject.js'

interface Tests {
  equals?: Json
  contains?: string
  matches?: string
  one_of?: Json[]
  min?: number
  max?: number
  near?: number
  within?: number
  exists?: boolean
}

export type Where = Record<string, Tests | Json>

const number = v.optional(v.number())

const tests: Field<Tests> = v.pipe(
  needingOneOf<Tests>(
    ['equals', 'contains', 'matches', 'one_of', 'min', 'max', 'near', 'exists'],
    checkMapping({
      equals: v.optional(exactValue),
      contains: v.optional(needle),
      matches: v.optional(regex),
      one_of: v.optional(filledList(exactValue)),
      min: number,
      max: number,
      near: number,
      within: v.optional(atLeast(0, v.number())),
      exists: v.optional(flag),
    }),
  ),
  v.check((given) => 'near' in given === 'within' in given, 'needs near and within together'),
  v.check(({ min = -Infinity, max = Infinity }) => min <= max, 'can never hold: min is above max'),
  v.check(
    (given) => given.exists !== false || Object.keys(given).length === 1,
    'can never hold: with exists: false there is no value to test',
  ),
)

const scalar: Field<Json> = v.pipe(exactValue, v.metadata({ type: ['string', 'number', 'boolean', 'null'] }))

export const where: Field<Where> = v.pipe(
  v.record(jsonPath, v.union([tests, scalar])),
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

interface Part {
  key: keyof Tests
  predicate: string
  holds(value: Json): boolean
}

const show = (value: unknown): string => JSON.stringify(value)

/**
 * `isUnwanted` when to hold would fail the case. Then no value slips past by its type: "900" counts as 900, and text
 * is looked for inside a list or a mapping too, as in the command `["bash", "-c", "rm x"]`.
 */
function partsOf(given: Tests, { untyped }: Subject, isUnwanted: boolean): Part[] {
  const { equals, contains = '', matches = '', one_of = [], min = 0, max = 0, near = 0, within = 0 } = given
  const equal = (value: Json, wanted: unknown): boolean => equalAsJson(value, wanted, untyped)
  const amount = (value: Json): number =>
    typeof value === 'number' || (isUnwanted && typeof value === 'string' && value.trim())
      ? Number(value)
      : Number.NaN
  const spelt = (value: Json): string | undefined =>
    value === null || typeof value === 'object' ? undefined : String(value)
  const texts = (value: Json): string[] => {
    const own = spelt(value)
    return own !== undefined ? [own] : isUnwanted ? textsIn(value) : []
  }
  // 0.3 is within 0.1 of 0.2, and binary fractions alone would say otherwise.
  const slack = Number.EPSILON * (Math.abs(near) + within)
  const parts: Part[] = [
    { key: 'equals', predicate: `be ${show(equals)}`, holds: (value) => equal(value, equals) },
    {
      key: 'contains',
      predicate: `contain ${show(contains)}`,
      holds: (value) =>
        (Array.isArray(value) && value.map(spelt).includes(contains)) ||
        texts(value).some((text) => text.includes(contains)),
    },
    {
      key: 'matches',
      predicate: `match /${matches}/`,
      holds: (value) => texts(value).some((text) => goRegex(matches).test(text)),
    },
    {
      key: 'one_of',
      predicate: `be one of ${one_of.map(show).join(', ')}`,
      holds: (value) => one_of.some((wanted) => equal(value, wanted)),
    },
    { key: 'min', predicate: `be at least ${min}`, holds: (value) => amount(value) >= min },
    { key: 'max', predicate: `be at most ${max}`, holds: (value) => amount(value) <= max },
    {
      key: 'near',
      predicate: `be within ${within} of ${near}`,
      holds: (value) => Math.abs(amount(value) - near) <= within + slack,
    },
    { key: 'exists', predicate: 'exist', holds: () => true },
  ]
  return parts.filter(({ key }) => key in given)
}

/** One observation for each test. `name` is what messages call the data. */
export function observeWhere(
  data: Json,
  name: string,
  paths: Where,
  subject: Subject,
  isUnwanted = subject.forbidden,
): Observation[] {
  return Object.entries(paths).flatMap(([jsonpath, written]): Observation[] => {
    const given: Tests = isObject(written) ? written : { equals: written as Json }
    const values = queryJson(data, jsonpath)
    const what = name ? `${jsonpath} of ${name}` : jsonpath
    const seenOf = (some: Json[]): string =>
      some.length > 0 ? `it is ${subject.brief(some.map(show).join(', '))}` : 'the path matches nothing'
    if (given.exists === false) {
      const seen = values.length > 0 ? seenOf(values) : undefined
      return [{ holds: !seen, negated: true, path: ['where', jsonpath], claim: [what, 'exist'], seen }]
    }
    return partsOf(given, subject, isUnwanted).map(({ key, predicate, holds }) => {
      const others = values.filter((value) => !holds(value))
      return {
        holds: values.length > 0 && others.length === 0,
        path: isObject(written) ? ['where', jsonpath, key] : ['where', jsonpath],
        claim: [what, predicate],
        seen: seenOf(others.length > 0 ? others : values),
      }
    })
  })
}
