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

/** A capture is always text, so one that stands for a whole value also equals the number or flag that it spells. */
export function equalAsJson(actual: unknown, wanted: unknown, captured: unknown[]): boolean {
  if (Array.isArray(actual) && Array.isArray(wanted))
    return (
      actual.length === wanted.length &&
      wanted.every((item, index) => equalAsJson(actual[index], item, captured))
    )
  if (isObject(actual) && isObject(wanted))
    return Object.keys(actual).length === Object.keys(wanted).length && includes(actual, wanted, captured)
  return actual === wanted || (captured.includes(wanted) && JSON.stringify(actual) === wanted)
}

export function includes(
  whole: Record<string, unknown>,
  part: Record<string, unknown>,
  captured: unknown[],
): boolean {
  return Object.entries(part).every(
    ([key, value]) => Object.hasOwn(whole, key) && equalAsJson(whole[key], value, captured),
  )
}
