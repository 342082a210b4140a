// What differs between the model APIs.
import type { Connection } from '../../../suite/engine/types.js'
import { isObject, type JsonObject } from '../../../system/json.js'
import type { Spend } from '../../spend.js'
import type { Message } from '../../types.js'

interface Completion extends Spend {
  text: string
  /** Why the text is not a whole answer. */
  fault?: string
}

export interface Protocol {
  /** The provider whose API it is. */
  vendor: string
  url(baseUrl: string): string
  headers(connection: Connection): Record<string, string>
  body(model: string, system: string | undefined, messages: Message[]): object
  /** Gives the fields that hold the answer to a JSON Schema. */
  schemaFields(schema: JsonObject): object
  /** Undefined when the answer does not have this API's shape. */
  read(answer: unknown): Completion | undefined
}

/** The message of the `error` in a body, a choice or an event. Gateways send one with HTTP 200 too. */
export function reportedError(holder: unknown): string | undefined {
  const error = isObject(holder) ? holder.error : undefined
  if (!error || (isObject(error) && Object.keys(error).length === 0)) return undefined
  const message = isObject(error) && error.message ? error.message : error
  return typeof message === 'string' ? message : JSON.stringify(message)
}
