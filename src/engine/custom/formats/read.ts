// A payload as a SessionResult, in whichever format the suite names.
import type { CustomAgent } from '../../../suite/agent/custom/types.js'
import { asExecutionError } from '../../../system/errors.js'
import type { Problem } from '../../../system/place.js'
import type { Message, SessionResult } from '../../types.js'
import { excerptsOf, type Payload } from '../payload.js'
import { type Report, resultOf } from '../report.js'
import { readSessionResult } from '../result.js'
import { readAiSdk } from './ai-sdk.js'
import { readOpenaiChat } from './openai-chat.js'
import { readByPaths } from './paths.js'
import { readText } from './text.js'

export function readPayload(
  { transport, responseFormat }: CustomAgent,
  payload: Payload,
  messages: Message[],
  warn: (problem: Problem) => void,
): SessionResult {
  const paths = transport.kind === 'http' ? transport.response : undefined
  const reported = (read: (payload: Payload) => Report): SessionResult => {
    const excerpts = excerptsOf(payload)
    try {
      return resultOf(read(payload), messages, excerpts)
    } catch (error) {
      throw asExecutionError(error, { at: paths?.at, excerpts })
    }
  }
  if (payload.flaw) warn({ message: `the ${payload.source} ${payload.flaw}` })
  if (paths) return reported(() => readByPaths(payload, paths, warn))
  if (responseFormat === 'openai_chat') return reported(readOpenaiChat)
  if (responseFormat === 'ai_sdk') return reported(readAiSdk)
  return (responseFormat === 'text' ? readText : readSessionResult)(payload, warn)
}
