// What differs between the model APIs.
import type { Event } from '../../../model/event.js'
import type { Connection } from '../../../suite/engine/types.js'
import type { JsonObject } from '../../../system/json.js'
import type { Message } from '../../types.js'

export interface Protocol {
  /** The provider whose API it is. */
  vendor: string
  url(baseUrl: string): string
  /** `fields` are those that the suite adds to each request. */
  headers(connection: Connection, fields: object): Record<string, string>
  body(model: string, system: string | undefined, messages: Message[]): object
  /** Gives the fields that hold the answer to a JSON Schema. */
  schemaFields(schema: JsonObject): object
  /** Gives undefined when the answer does not have this API's shape. */
  decode(answer: Record<string, unknown>): Event[] | undefined
  /** The field of a request that allows a longer answer. */
  lengthField: string
}
