// The values of `response_format` that name an endpoint's format. The suite's loader reads this list too.
import type { Event } from '../../model/event.js'
import type { Json } from '../../system/json.js'
import type { Body, Progress } from './body.js'
import type { Fields } from './events.js'
import { openaiChat } from './openai-chat.js'
import { uiMessage } from './ui-message.js'

export interface Format {
  /** The `request_body` that a server of this format expects. */
  requestBody: Json
  /** Throws when the body is not of this format. */
  decode(body: Body): Event[]
  /** Tells the transport when a stream that stays open is over. */
  progressOf(event: Fields): Progress
}

export const FORMATS = {
  openai_chat: openaiChat,
  ai_sdk: uiMessage,
} satisfies Record<string, Format>

export type FormatName = keyof typeof FORMATS

export const formatNamed = (name: string): Format | undefined => FORMATS[name as FormatName]
