// What differs between the model APIs.
import { isObject } from '../../system/json.js'

export interface ChatMessage {
  role: 'user' | 'assistant'
  content: string
}

export interface Completion {
  text: string
  /** Why the text is not a whole answer. */
  fault?: string
  /** Includes the cached tokens. */
  input_tokens?: number
  output_tokens?: number
  cache_read_tokens?: number
  cache_write_tokens?: number
}

export interface Protocol {
  /** The provider that `defaultBaseUrl` belongs to. */
  vendor: string
  defaultBaseUrl: string
  url(baseUrl: string): string
  headers(apiKey: string | undefined): Record<string, string>
  body(model: string, system: string | undefined, messages: ChatMessage[]): object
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
