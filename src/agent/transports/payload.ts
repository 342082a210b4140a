// What a command or an endpoint sent back, read by the decoder that the suite names.
import type { Event } from '../../model/event.js'
import type { CustomAgent } from '../../suite/engine/custom/types.js'
import { type Excerpt, ExecutionError, endOf, messageOf, startOf } from '../../system/errors.js'
import { type Decoded, mediaTypeOf } from '../../system/http-body.js'
import type { Problem } from '../../system/place.js'
import { type Received, readBody, streamKindOf } from '../decoders/body.js'
import { errors } from '../decoders/events.js'
import { formatNamed } from '../decoders/formats.js'
import { decodeByPaths } from '../decoders/paths.js'
import { type FoldOptions, fold, interruptedBy } from '../fold.js'
import { readSessionResult } from '../session-result.js'
import type { Call, SessionResult } from '../types.js'

export interface Payload extends Decoded, Received {
  /** Messages name it as `stdout`, `output file` or `response`. */
  source: string
  processExitCode: number
  stderr?: string
  /** What broke a stream off. `text` is then what had come. */
  broken?: ExecutionError
}

const MAP_IT = 'To read another shape, name its reply with http.response.reply'

/** A reply may itself be JSON. It misleads when it is an envelope, or has escapes that no check would match. */
function isEncoded({ text, headers }: Payload): boolean {
  if (headers && /json$/.test(mediaTypeOf(headers)?.subtype ?? '')) return true
  if (!/^\s*[{["]/.test(text) || !/[}\]"]$/.test(text.trimEnd())) return false
  // Many servers send their envelope with no type, or as text.
  if (headers && /^\s*\{\s*"/.test(text)) return true
  return /\\u[\da-f]{4}|"final_message"/i.test(text)
}

function decodeText(payload: Payload): Event[] {
  const { source, headers } = payload
  const reply = payload.text.trim()
  if (!reply && payload.processExitCode === 0)
    throw new Error(`the result is empty: there is nothing in the ${source}`)
  const end: Event = { type: 'end', reply }
  // Before version 5, the AI SDK streamed lines such as `0:"Hel"`.
  if (headers && /^(?:[\da-k]:["{[].*\n){2}/.test(payload.text))
    return errors(
      'the response is a data stream of AI SDK 4, in whose plain text words may be split. Send it with toTextStreamResponse()',
    )
  const kind = streamKindOf(payload) ?? (isEncoded(payload) && 'JSON')
  if (!kind) return [end]
  const advice = headers
    ? 'Name the reply with http.response.reply, in place of response_format'
    : 'Print the reply itself, or a SessionResult with response_format: session_result'
  // JSON may be the very reply that was asked for, and so may a command's lines of it.
  const isStream = kind === 'an event stream' || (kind === 'NDJSON' && headers)
  const message = `the ${source} is ${kind}, in whose plain text words may be split or escaped. ${advice}`
  return [{ type: isStream ? 'error' : 'warning', message }, end]
}

/** A word with a byte that did not decode would match no rule that forbids it. */
export function decodeFlaw({ text, flaw }: Decoded, source: string): Event[] {
  if (!flaw) return []
  const advice = source === 'response' ? 'Send UTF-8, or name the charset in Content-Type' : 'Write UTF-8'
  return /[\uFFFD\0]/.test(text)
    ? errors(`the ${source} ${flaw}. ${advice}`)
    : [{ type: 'warning', message: `the ${source} ${flaw}` }]
}

function read(
  agent: CustomAgent,
  payload: Payload,
  { messages, history = [] }: Pick<Call, 'messages' | 'history'>,
  options: FoldOptions,
): SessionResult {
  const { transport, responseFormat } = agent
  const paths = transport.kind === 'http' ? transport.response : undefined
  const format = formatNamed(responseFormat)
  const flaws = decodeFlaw(payload, payload.source)
  const folded = (events: Event[]): SessionResult => fold([...events, ...flaws], { ...options, messages })
  if (paths) {
    const asked = { prompt: messages[0]?.content ?? '', messages: [...history, ...messages.slice(0, 1)] }
    return folded(decodeByPaths(readBody(payload), paths, asked))
  }
  if (responseFormat === 'text') {
    const result = folded(decodeText(payload))
    const exit_code = payload.processExitCode
    return { ...result, exit_code, archive: { ...result.archive, exit_code } }
  }
  try {
    return format
      ? folded(format.decode(readBody(payload)))
      : readSessionResult(payload, options, (events) => [...events, ...flaws])
  } catch (error) {
    const hasOtherShape = payload.headers && /has no exit_code|one JSON object|keys/.test(messageOf(error))
    throw hasOtherShape ? new Error(`${messageOf(error)}. ${MAP_IT}`) : error
  }
}

export function readPayload(
  agent: CustomAgent,
  payload: Payload,
  call: Pick<Call, 'messages' | 'history'>,
  warn: (problem: Problem) => void,
): SessionResult {
  const { broken, ...soFar } = payload
  if (broken) return interruptedBy(broken, () => readPayload(agent, soFar, call, () => {}))
  const { stderr, source, text, processExitCode } = payload
  const at = agent.transport.kind === 'http' ? agent.transport.response?.at : undefined
  const excerpts: Excerpt[] = [endOf('stderr', stderr), startOf(source, text)]
  try {
    return { ...read(agent, payload, call, { warn: (message) => warn({ message, at }), excerpts }), stderr }
  } catch (error) {
    const crash = processExitCode === 0 ? '' : `the agent failed with exit code ${processExitCode}, and `
    throw new ExecutionError(crash + messageOf(error), { at, excerpts })
  }
}
