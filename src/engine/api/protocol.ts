// What differs between the model APIs.
export interface ChatMessage {
  role: 'user' | 'assistant'
  content: string
}

export interface Completion {
  text: string
  /** Why the text is not a whole answer. */
  fault?: string
  input_tokens?: number
  output_tokens?: number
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

export const cutOff = (reason: string, kwarg: string): string =>
  `the answer was cut off (${reason}): raise engine.kwargs.${kwarg}`

export const refused = (why: string | null | undefined): string =>
  `the model refused to answer${why ? `: ${why}` : ''}`
