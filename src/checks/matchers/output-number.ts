import { type Outcome, Unknown } from '../../model/outcome.js'
import { ExecutionError } from '../../system/errors.js'
import { isLongInteger, isObject, type Json } from '../../system/json.js'
import { quote } from '../../system/text.js'
import { numbersIn } from '../json-values.js'
import { defineMatcher, type Observation } from '../matcher.js'
import { partsOf, testsOf, valueTest } from '../value-test.js'
import { reply } from './reply.js'

const asValue = (digits: string): Json => (isLongInteger(digits) ? digits : Number(digits))

/** A number to equal may come as text, such as a dataset's `1,250`. */
function expected(given: Json): Json {
  const numbers = numbersIn(String(given))
  if (numbers.length === 1) return typeof given === 'number' ? given : asValue(numbers[0] as string)
  throw new ExecutionError(`output_number needs one number, and has ${JSON.stringify(given)}`, {
    kind: 'permanent',
  })
}

/** `1.250,5`, `1 250`, `3/4` and `10:30` each end in digits that are no number by themselves. */
function compoundAtEnd(text: string): string | undefined {
  const end = text.search(/\d\D*$/) + 1
  const last = /(?:\d[\d.,/:'’]*|(?<![\d.,])\d{1,3}(?:[ \u00a0\u202f]\d{3})+(?:[.,]\d+)?)$/.exec(
    text.slice(Math.max(end - 60, 0), end),
  )?.[0]
  return last && numbersIn(last).length > 1 ? last : undefined
}

export const outputNumber = defineMatcher(valueTest, (written, subject) => {
  const { name, text } = reply(subject)
  const what = `the last number of ${name}`
  const last = numbersIn(text).at(-1)
  const given = { ...testsOf(written) }
  if (given.exists === false)
    return [
      {
        holds: !last,
        negated: true,
        path: ['exists'],
        claim: [name, 'have a number'],
        seen: last && `it has ${last}`,
      },
    ]
  if (given.equals !== undefined) given.equals = expected(given.equals)
  if (given.one_of) given.one_of = given.one_of.map(expected)
  const compound = compoundAtEnd(text)
  const doubt =
    compound &&
    new Unknown(`${quote(compound)} can be read as more than one number. Ask for a number such as 1250.5`)
  return partsOf(given, subject).map(({ key, predicate, holds }): Observation => {
    const outcome: Outcome = last !== undefined && (doubt || holds(asValue(last)))
    const seen = last === undefined ? 'it has no number' : `it is ${last}`
    return { holds: outcome, path: isObject(written) ? [key] : [], claim: [what, predicate], seen }
  })
})
