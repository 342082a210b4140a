// Parts of a loaded suite as text that is equal when they mean the same, wherever they are written.
import { isAbsolute } from 'node:path'
import { isObject, type JsonObject } from '../../system/json.js'
import type { Suite } from '../types.js'
import { caseDefinition } from './dependencies.js'

/** How a call is paid for says nothing about who answers it. */
function withoutPayment({ apiKey, keyIsToken, price, baseUrlIsWritten, ...rest }: JsonObject): JsonObject {
  return rest
}

export function describerOf(suite: Suite): (data: unknown) => string {
  const sources = new Set([suite.file, ...suite.cases.flatMap(caseDefinition)])

  // A user's own data, such as the arguments of a tool, can have the shape of a place too.
  const isPlace = (key: string, value: unknown): boolean =>
    isObject(value) &&
    typeof value.file === 'string' &&
    typeof value.line === 'number' &&
    typeof value.column === 'number' &&
    (sources.has(value.file) || (key === 'at' && isAbsolute(value.file)))

  function essentials(key: string, value: unknown): unknown {
    if (value instanceof Set || isPlace(key, value)) return undefined
    if (!isObject(value)) return value
    if (key === 'places' && Object.values(value).every((each) => isPlace('at', each))) return undefined
    return key === 'connection' ? withoutPayment(value as JsonObject) : value
  }

  // The project's own path is left out, so that two checkouts of it agree.
  const root = JSON.stringify(suite.projectRoot).slice(0, -1)
  return (data) =>
    JSON.stringify(data, essentials).replaceAll(`${root}"`, '"\0"').replaceAll(`${root}/`, '"\0/')
}
