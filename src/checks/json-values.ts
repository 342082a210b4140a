import { isObject, type Json, nestsDeeperThan, parseJsonOrUndefined } from '../system/json.js'
import { LIMITS } from '../system/limits.js'

/** Every string in the data, at any depth. */
export function textsIn(data: Json | undefined): string[] {
  if (typeof data === 'string') return [data]
  return Array.isArray(data) || isObject(data) ? Object.values(data).flatMap(textsIn) : []
}

/** For text from an agent or a model, which may nest without end. */
export function parseShallowJson(text: string): Json | undefined {
  return nestsDeeperThan(text, LIMITS.resultDepth) ? undefined : parseJsonOrUndefined(text)
}

/** `12.50` and `TRUE` as a spreadsheet writes them. `007` is an id and no number. */
function spells(text: string, value: unknown): boolean {
  if (typeof value === 'number')
    return /^-?(0|[1-9]\d*)(\.\d+)?(e[-+]?\d+)?$/i.test(text) && Number(text) === value
  return JSON.stringify(value) === (typeof value === 'boolean' ? text.toLowerCase() : text)
}

/** A wanted text that is among `untyped` also equals the number or flag that it spells. */
export function equalAsJson(actual: unknown, wanted: unknown, untyped: unknown[]): boolean {
  if (Array.isArray(actual) && Array.isArray(wanted))
    return (
      actual.length === wanted.length &&
      wanted.every((item, index) => equalAsJson(actual[index], item, untyped))
    )
  if (isObject(actual) && isObject(wanted))
    return Object.keys(actual).length === Object.keys(wanted).length && includes(actual, wanted, untyped)
  return (
    actual === wanted || (typeof wanted === 'string' && untyped.includes(wanted) && spells(wanted, actual))
  )
}

export function includes(
  whole: Record<string, unknown>,
  part: Record<string, unknown>,
  untyped: unknown[],
): boolean {
  return Object.entries(part).every(
    ([key, value]) => Object.hasOwn(whole, key) && equalAsJson(whole[key], value, untyped),
  )
}
