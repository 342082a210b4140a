import { every, type Outcome, Unknown } from '../model/outcome.js'
import { isLongInteger, isObject, type Json, parseShallowJson } from '../system/json.js'
import { byBothReadings, twoReadings } from './readings.js'
import { folded, matchesSomething } from './search.js'
import type { Subject } from './subject.js'

/** Every string in the data, at any depth. */
export function textsIn(data: Json | undefined): string[] {
  if (typeof data === 'string') return [data]
  return Array.isArray(data) || isObject(data) ? Object.values(data).flatMap(textsIn) : []
}

/** `12.50` and `TRUE` as a spreadsheet writes them. `007` is an id and no number. */
function spells(text: string, value: unknown): boolean {
  if (typeof value === 'number')
    return /^-?(0|[1-9]\d*)(\.\d+)?(e[-+]?\d+)?$/i.test(text) && Number(text) === value
  return JSON.stringify(value) === (typeof value === 'boolean' ? text.toLowerCase() : text)
}

/** Whether two values of different types say the same, as 4411, "4411", "#4,411" and [4411] do. */
function resembles(actual: unknown, wanted: unknown): boolean {
  if (Array.isArray(actual)) return actual.some((item) => item === wanted || resembles(item, wanted))
  if (Array.isArray(wanted))
    return wanted.length === 1 && (wanted[0] === actual || resembles(actual, wanted[0]))
  if (typeof actual !== 'string') {
    if (typeof wanted === 'string') return spells(wanted.trim(), actual)
    return (
      typeof actual !== typeof wanted &&
      actual !== null &&
      wanted !== null &&
      Number(actual) === Number(wanted)
    )
  }
  if (typeof wanted === 'number') return numbersIn(actual).some((each) => Number(each) === wanted)
  if (typeof wanted === 'boolean')
    return (wanted ? /^(true|yes|on|1)$/i : /^(false|no|off|0)$/i).test(actual.trim())
  return isObject(wanted) && JSON.stringify(parseShallowJson(actual)) === JSON.stringify(wanted)
}

/** The numbers in a text, without the commas between thousands. A hyphen after a word or a digit is no minus. */
export function numbersIn(text: string): string[] {
  const numbers =
    /(?:(?<![a-z\d)-])-\p{Sc}?)?(?:(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?|(?<![a-z\d.])\.\d+)(?:e[-+]?\d+\b)?/giu
  const plain = text
    .replaceAll('−', '-')
    .replaceAll('{,}', ',')
    .replace(/[０-９]/g, (digit) => digit.normalize('NFKC'))
  return (plain.match(numbers) ?? []).map((each) => each.replace(/[,\p{Sc}]/gu, ''))
}

function equalAsWritten(actual: unknown, wanted: unknown, subject: Subject): Outcome {
  if (Array.isArray(actual) && Array.isArray(wanted))
    return (
      actual.length === wanted.length &&
      every(wanted.map((item, index) => equalAsJson(actual[index], item, subject)))
    )
  if (isObject(actual) && isObject(wanted))
    return (
      Object.keys(actual).length === Object.keys(wanted).length &&
      every(
        Object.keys(wanted).map(
          (key) => Object.hasOwn(actual, key) && equalAsJson(actual[key], wanted[key], subject),
        ),
      )
    )
  if (typeof wanted === 'string') {
    if (typeof actual === 'string')
      return (
        actual.normalize() === wanted.normalize() || (subject.forbidden && folded(actual) === folded(wanted))
      )
    if (isLongInteger(wanted) && Number(wanted) === actual)
      return new Unknown(
        'the number has too many digits to be exact, and was rounded when it was read. Send it as text',
      )
    if (subject.untyped.includes(wanted) && spells(wanted, actual)) return true
  }
  if (actual === wanted) return true
  if (!subject.forbidden || !resembles(actual, wanted)) return false
  const sent = subject.brief(JSON.stringify(actual))
  return twoReadings(
    `The value is ${sent}, which differs from ${JSON.stringify(wanted)} in its type. To forbid both, list both under one_of`,
  )
}

/** A wanted text that is `untyped` also equals the number or flag that it spells. */
export function equalAsJson(actual: unknown, wanted: unknown, subject: Subject): Outcome {
  const isEqual = equalAsWritten(actual, wanted, subject)
  if (typeof wanted !== 'string') return isEqual
  return byBothReadings(subject, wanted, isEqual, (patterns) =>
    textsIn(actual as Json).some((text) => patterns.some((source) => matchesSomething(text, source))),
  )
}
