// response_format: text
import { ExecutionError } from '../../../system/errors.js'
import { mediaTypeOf } from '../../../system/http-body.js'
import type { Problem } from '../../../system/place.js'
import { excerptsOf, type Payload } from '../../transports/payload.js'
import type { SessionResult } from '../../types.js'
import { streamKindOf } from './body.js'

/** A reply may itself be JSON. It misleads when it is an envelope, or has escapes that no check would match. */
function isEncoded({ text, headers }: Payload): boolean {
  if (headers && /json$/.test(mediaTypeOf(headers)?.subtype ?? '')) return true
  if (!/^\s*[{["]/.test(text) || !/[}\]"]$/.test(text.trimEnd())) return false
  // Many servers send their envelope with no type, or as text.
  if (headers && /^\s*\{\s*"/.test(text)) return true
  return /\\u[\da-f]{4}|"final_message"/i.test(text)
}

export function readText(payload: Payload, warn: (problem: Problem) => void): SessionResult {
  const { processExitCode: exit_code, stderr, source } = payload
  const excerpts = excerptsOf(payload)
  const reply = payload.text.trim()
  if (!reply && exit_code === 0)
    throw new ExecutionError(`the result is empty: there is nothing in the ${source}`, { excerpts })
  const kind = streamKindOf(payload) ?? (isEncoded(payload) && 'JSON')
  if (kind) {
    const advice = payload.headers
      ? 'Name the reply with http.response.reply'
      : 'Print the reply itself, or a SessionResult'
    warn({
      message: `the ${source} is ${kind}, and is graded as plain text, in which words may be split or escaped. ${advice}`,
    })
  }
  return { exit_code, reply, transcript: [], archive: { exit_code, final_message: reply }, stderr, excerpts }
}
