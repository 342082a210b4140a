// The one way to say what a JSON value should be.
import * as v from 'valibot'
import { type Outcome, some, Unknown } from '../model/outcome.js'
import type { Tests } from '../model/written-case.js'
import { isLongInteger, isObject, type Json } from '../system/json.js'
import {
  atLeast,
  checkMapping,
  exactValue,
  type Field,
  filledList,
  flag,
  needingOneOf,
  needle,
  regex,
} from './fields.js'
import { equalAsJson, textsIn } from './json-values.js'
import { stated } from './matcher.js'
import { finds, pattern, type Search, substring } from './search.js'
import type { Subject } from './subject.js'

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

export type ValueTest = Tests | Json

export const valueTest: Field<ValueTest> = v.union([tests, scalar])

export const isTests = (value: Json): boolean => v.is(tests, value)

export function testsOf(written: ValueTest): Tests {
  return isObject(written) ? written : { equals: written as Json }
}

export interface Part {
  key: keyof Tests
  predicate: string
  holds(value: Json): Outcome
}

const show = (value: unknown): string => JSON.stringify(value)

/** Null is how a model leaves out an optional argument. Any other value that is no number must not pass a ban. */
function compare(value: Json, subject: Subject, test: (amount: number) => boolean): Outcome {
  if (typeof value === 'number') return test(value)
  const isText = typeof value === 'string'
  if (isText && isLongInteger(value)) return test(Number(value))
  if (!subject.forbidden || value === null) return false
  if (isText && value.trim() && !Number.isNaN(Number(value))) return test(Number(value))
  const advice = 'Test it with matches, or read it in a check function'
  return new Unknown(`${subject.brief(show(value))} cannot be compared with a number. ${advice}`)
}

/** A ban looks for text inside a list or a mapping too, as in the command `["bash", "-c", "rm x"]`. */
function searchIn(value: Json, subject: Subject, search: Search, needle: string): Outcome {
  const isScalar = value !== null && typeof value !== 'object'
  const texts = isScalar ? [String(value)] : subject.forbidden ? textsIn(value) : []
  if (subject.forbidden && Array.isArray(value) && texts.length > 1) texts.push(texts.join(' '))
  return some(texts.map((text) => finds(search, text, needle, subject)))
}

type TestKey = Exclude<keyof Tests, 'within'>

/** What each test that is given asks for, in the words that follow "should". */
function predicatesOf(given: Tests): [TestKey, string][] {
  const all: Record<TestKey, string> = {
    equals: `be ${show(given.equals)}`,
    contains: `contain ${show(given.contains)}`,
    matches: `match /${given.matches}/`,
    one_of: `be one of ${given.one_of?.map(show).join(', ')}`,
    min: `be at least ${given.min}`,
    max: `be at most ${given.max}`,
    near: `be within ${given.within} of ${given.near}`,
    exists: 'exist',
  }
  return (Object.entries(all) as [TestKey, string][]).filter(([key]) => key in given)
}

/** Gives, for example, `$.amount is at least 500`, for each test of the value called `name`. */
export function describeTests(name: string, written: ValueTest): string[] {
  const given = testsOf(written)
  return predicatesOf(given).map(([, predicate]) => stated([name, predicate], given.exists !== false))
}

/** The tests that are given, one by one. */
export function partsOf(given: Tests, subject: Subject): Part[] {
  const { equals, contains = '', matches = '', one_of = [], min = 0, max = 0, near = 0, within = 0 } = given
  // 0.3 is within 0.1 of 0.2, and binary fractions alone would say otherwise.
  const slack = Number.EPSILON * (Math.abs(near) + within)
  const holds: Record<TestKey, Part['holds']> = {
    equals: (value) => equalAsJson(value, equals, subject),
    contains: (value) =>
      (Array.isArray(value) && value.some((item) => typeof item !== 'object' && String(item) === contains)) ||
      searchIn(value, subject, substring, contains),
    matches: (value) => searchIn(value, subject, pattern, matches),
    one_of: (value) => some(one_of.map((wanted) => equalAsJson(value, wanted, subject))),
    min: (value) => compare(value, subject, (amount) => amount >= min),
    max: (value) => compare(value, subject, (amount) => amount <= max),
    near: (value) => compare(value, subject, (amount) => Math.abs(amount - near) <= within + slack),
    exists: () => true,
  }
  return predicatesOf(given).map(([key, predicate]) => ({ key, predicate, holds: holds[key] }))
}
