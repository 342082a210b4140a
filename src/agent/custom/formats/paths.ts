// http.response: an endpoint's own JSON, read by the suite's paths.
import type { ResponsePaths, Selector } from '../../../suite/engine/custom/types.js'
import type { Json } from '../../../system/json.js'
import type { Problem } from '../../../system/place.js'
import { shorten } from '../../../system/text.js'
import type { Payload } from '../../transports/payload.js'
import type { Report } from '../report.js'
import { type Body, describeKeys, readBody } from './body.js'
import { findCalls } from './mapped-calls.js'
import { declaredFault, joinArguments, missingEnd } from './protocols.js'
import { describeMiss, isSet, namesBehind, select } from './select.js'
import { sessionIdOf } from './session-id.js'

function asText(value: Json): string {
  return typeof value === 'string' ? value : JSON.stringify(value)
}

function readTokens(
  body: Body,
  paths: ResponsePaths,
  key: 'input_tokens' | 'output_tokens',
  warn: (problem: Problem) => void,
): number | undefined {
  const found = select(body, paths[key]).at(-1)
  const tokens = typeof found === 'string' && /^\d+$/.test(found) ? Number(found) : found
  if (typeof tokens === 'number' && tokens >= 0) return tokens
  if (paths[key]) warn({ message: `http.response.${key} finds no count at ${paths[key]}`, at: paths.at })
  return undefined
}

/** With no length and no chunks, a response ends when its connection does, for whatever reason. */
function endsUnmarked({ headers }: Payload, { streamed, done }: Body): boolean {
  return streamed && !done && !headers?.['content-length'] && !headers?.['transfer-encoding']
}

function hasCome({ text }: Payload, body: Body, done: Selector): boolean {
  if (typeof done === 'string' || done.path) return select(body, done).some(isSet)
  // In the text, since an event with no data is none to the parser.
  return [...text.matchAll(/^event: ?(.*)/gm)].some(([, name]) => name === done.event)
}

function faultOf(payload: Payload, body: Body, { error, done }: ResponsePaths): string | undefined {
  const reported = select(body, error).find(isSet)
  if (reported !== undefined) return `the agent reported an error: ${shorten(asText(reported), 2000)}`
  const missing = done
    ? !hasCome(payload, body, done) && `http.response.done finds ${describeMiss(done)}`
    : missingEnd(body)
  return body.fault ?? declaredFault(body) ?? (missing ? `the answer broke off: ${missing}` : undefined)
}

export function readByPaths(
  payload: Payload,
  paths: ResponsePaths,
  warn: (problem: Problem) => void,
): Report {
  const body = readBody(payload)
  if (body.streamed) joinArguments(body)
  const pieces = select(body, paths.reply)
  const id = sessionIdOf(payload, body, paths)
  const fault = faultOf(payload, body, paths)
  if (!fault && pieces.length === 0)
    throw new Error(
      `http.response.reply finds ${describeMiss(paths.reply)} in the response. ${describeKeys(body)}`,
    )
  const warnIfWhole = fault ? () => {} : warn
  if (!paths.done && endsUnmarked(payload, body)) {
    const message =
      'the stream ends only with its connection, so one that is cut off would look whole. Send it chunked, end it with [DONE], or set http.response.done'
    warnIfWhole({ message, at: paths.at })
  }
  const mixed = typeof paths.reply === 'string' ? namesBehind(body, paths.reply) : []
  if (mixed.length > 1) {
    const message = `http.response.reply joins the events ${mixed.join(', ')}. For one of them, write {event: NAME, path: ${paths.reply}}`
    warnIfWhole({ message, at: paths.at })
  }
  return {
    reply: pieces.map(asText).join(''),
    entries: findCalls(body, paths, warn),
    session_id: id === undefined ? undefined : asText(id),
    input_tokens: readTokens(body, paths, 'input_tokens', warnIfWhole),
    output_tokens: readTokens(body, paths, 'output_tokens', warnIfWhole),
    fault,
  }
}
