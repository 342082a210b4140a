// A payload as a SessionResult, in whichever format the suite names.
import type { CustomAgent, ResponseFormat } from '../../../suite/engine/custom/types.js'
import { asExecutionError } from '../../../system/errors.js'
import type { Problem } from '../../../system/place.js'
import { excerptsOf, type Payload } from '../../transports/payload.js'
import type { Message, SessionResult } from '../../types.js'
import { interruptedBy, type Report, resultOf } from '../report.js'
import { readSessionResult } from '../result.js'
import { aiSdkProgress, readAiSdk } from './ai-sdk.js'
import type { Progress } from './body.js'
import { chatProgress, readOpenaiChat } from './openai-chat.js'
import { readByPaths } from './paths.js'
import { readText } from './text.js'

interface StreamFormat {
  read(payload: Payload): Report
  progressOf(event: Record<string, unknown>): Progress
}

/** The formats whose streams have a finish event. */
export const STREAM_FORMATS: Partial<Record<ResponseFormat, StreamFormat>> = {
  openai_chat: { read: readOpenaiChat, progressOf: chatProgress },
  ai_sdk: { read: readAiSdk, progressOf: aiSdkProgress },
}

export function readPayload(
  agent: CustomAgent,
  payload: Payload,
  messages: Message[],
  warn: (problem: Problem) => void,
): SessionResult {
  const { broken, ...soFar } = payload
  if (broken) return interruptedBy(broken, () => readPayload(agent, soFar, messages, () => {}))
  if (payload.flaw) warn({ message: `the ${payload.source} ${payload.flaw}` })

  const { transport, responseFormat } = agent
  const paths = transport.kind === 'http' ? transport.response : undefined
  const read = paths ? () => readByPaths(payload, paths, warn) : STREAM_FORMATS[responseFormat]?.read
  if (!read) return (responseFormat === 'text' ? readText : readSessionResult)(payload, warn)
  const excerpts = excerptsOf(payload)
  try {
    return resultOf(read(payload), messages, warn, excerpts)
  } catch (error) {
    throw asExecutionError(error, { at: paths?.at, excerpts })
  }
}
