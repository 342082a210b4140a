// http.response: an endpoint's own JSON, read by the suite's paths.
import * as v from 'valibot'
import type { TranscriptEntry } from '../../../checks/recording.js'
import type { ResponsePaths } from '../../../suite/agent/custom/types.js'
import { isObject, type Json } from '../../../system/json.js'
import { queryJson } from '../../../system/jsonpath.js'
import type { Problem } from '../../../system/place.js'
import { shorten } from '../../../system/text.js'
import { readCall } from '../../tool-calls.js'
import { flattenTranscript, fromBlocks, messageSchema, resultEntry } from '../../transcript.js'
import type { Payload } from '../payload.js'
import type { Report } from '../report.js'
import { type Body, describeKeys, readBody } from './body.js'

/** What the path selects in each value, less nulls. */
function select({ values }: Body, path: string | undefined): Json[] {
  if (!path) return []
  // One query over all events parses the path once. A filter that names the root needs a query for each.
  const found = path.includes('$', 1)
    ? values.flatMap((value) => queryJson(value, path))
    : queryJson(values, `$[*]${path.slice(1)}`)
  return found.filter((value) => value !== null)
}

function asText(value: Json): string {
  return typeof value === 'string' ? value : JSON.stringify(value)
}

function isError(value: Json): boolean {
  return typeof value === 'object' ? Object.keys(value ?? {}).length > 0 : value !== false && value !== ''
}

function entriesOf(item: Json, field: string): TranscriptEntry[] {
  if (typeof item === 'string') return [readCall({ name: item }, field)]
  if (!isObject(item)) return [readCall(item, field)]
  if ('role' in item) {
    const message = v.safeParse(messageSchema, item)
    if (!message.success)
      throw new Error(`${field} in the result is no message: ${message.issues[0].message}`)
    return flattenTranscript([message.output])
  }
  const { type } = item
  if (typeof type === 'string' && /^(text|reasoning|thinking)$|(result|error|output)$/.test(type))
    return fromBlocks('assistant', [{ ...item, type }], field)
  const call = readCall(item, field)
  const failed = isError(item.error ?? false)
  const output = failed ? item.error : (item.result ?? item.output)
  return output === undefined ? [call] : [call, resultEntry(call.tool_call?.id, output, failed)]
}

function readCalls(found: Json[]): TranscriptEntry[] {
  const items = found.flat()
  // Messages are read together, since one may answer a call that an earlier one made.
  const messages = v.safeParse(v.array(messageSchema), items)
  if (messages.success) return flattenTranscript(messages.output)
  return items.flatMap((item, index) => entriesOf(item, `tool_calls[${index}]`))
}

/** No match means no call, unless the path's last key holds something elsewhere. Then the calls are unknown. */
function findCalls(
  body: Body,
  { tool_calls: path, at }: ResponsePaths,
  warn: (problem: Problem) => void,
): Report['entries'] {
  if (!path) return undefined
  const found = select(body, path)
  const [, key] = /\.(\w+)(\[\*\])?$/.exec(path) ?? []
  const isList = (value: Json): boolean => Array.isArray(value) && value.length > 0
  if (found.length > 0 || !key || !select(body, `$..['${key}']`).some(isList)) return readCalls(found)
  warn({
    message: `http.response.tool_calls finds nothing at ${path}, but the response has ${key} elsewhere`,
    at,
  })
  return undefined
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

export function readByPaths(
  payload: Payload,
  paths: ResponsePaths,
  warn: (problem: Problem) => void,
): Report {
  const body = readBody(payload)
  const pieces = select(body, paths.reply)
  const error = select(body, paths.error).find(isError)
  const { session_id } = paths
  const id =
    typeof session_id === 'object'
      ? [payload.headers?.[session_id.header.toLowerCase()]].flat().at(-1)
      : select(body, session_id).findLast((value) => value !== '')
  const fault =
    error === undefined ? body.fault : `the agent reported an error: ${shorten(asText(error), 2000)}`
  if (!fault && pieces.length === 0)
    throw new Error(
      `http.response.reply finds nothing at ${paths.reply} in the response. ${describeKeys(body)}`,
    )
  const warnIfWhole = fault ? () => {} : warn
  if (endsUnmarked(payload, body)) {
    const message =
      'the stream ends only with its connection, so one that is cut off would look whole. Send it chunked, or end it with [DONE]'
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
