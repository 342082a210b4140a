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

/** A wanted text that is among `untyped` also equals the number or flag that it spells. */
export function equalAsJson(actual: unknown, wanted: unknown, untyped: unknown[]): boolean {
  if (Array.isArray(actual) && Array.isArray(wanted))
    return (
      actual.length === wanted.length &&
      wanted.every((item, index) => equalAsJson(actual[index], item, untyped))
    )
  if (isObject(actual) && isObject(wanted))
    return Object.keys(actual).length === Object.keys(wanted).length && includes(actual, wanted, untyped)
  return actual === wanted || (untyped.includes(wanted) && JSON.stringify(actual) === wanted)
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
