import { isObject, type Json } from '../system/json.js'

/** Every string in the data, at any depth. */
export function textsIn(data: Json | undefined): string[] {
  if (typeof data === 'string') return [data]
  return Array.isArray(data) || isObject(data) ? Object.values(data).flatMap(textsIn) : []
}
