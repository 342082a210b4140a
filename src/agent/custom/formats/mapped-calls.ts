// The tool calls that http.response.tool_calls finds.
import * as v from 'valibot'
import type { TranscriptEntry } from '../../../model/recording.js'
import type { ResponsePaths } from '../../../suite/engine/custom/types.js'
import { isObject, type Json } from '../../../system/json.js'
import type { Problem } from '../../../system/place.js'
import { nearest } from '../../../system/spelling.js'
import { readCall } from '../../tool-calls.js'
import { flattenTranscript, fromBlocks, messageSchema, resultEntry } from '../../transcript.js'
import type { Report } from '../report.js'
import type { Body } from './body.js'
import { isSet, select } from './select.js'

/** A LangGraph server gives a message a `type` in place of a role. */
const ROLES = new Map([
  ['human', 'user'],
  ['ai', 'assistant'],
  ['tool', 'tool'],
  ['system', 'system'],
])

function withRole(item: Json): Json {
  if (!isObject(item) || 'role' in item || !('content' in item)) return item
  const { type, ...rest } = item
  const role = ROLES.get(String(type))
  return role && (role !== 'tool' || 'tool_call_id' in rest) ? ({ role, ...rest } as Json) : item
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
  const failed = isSet(item.error ?? false)
  const output = failed ? item.error : (item.result ?? item.output ?? item.observation)
  return output === undefined ? [call] : [call, resultEntry(call.tool_call?.id, output, failed)]
}

function readCalls(found: Json[]): TranscriptEntry[] {
  const items = found
    .flat()
    .filter((item) => item !== '')
    .map(withRole)
  // Messages are read together, since one may answer a call that an earlier one made.
  const messages = v.safeParse(v.array(messageSchema), items)
  if (messages.success) return flattenTranscript(messages.output)
  return items.flatMap((item, index) => entriesOf(item, `tool_calls[${index}]`))
}

/** A stream may announce a call, and send it again when it has its arguments. Once it has a result, its id is free. */
function withoutAnnouncements(entries: TranscriptEntry[]): TranscriptEntry[] {
  const open = new Map<string | undefined, TranscriptEntry['tool_call']>()
  return entries.filter(({ tool_call: call, tool_result: result }) => {
    if (result) open.delete(result.call_id)
    if (!call?.id) return true
    const earlier = open.get(call.id)
    const repeats =
      earlier?.name === call.name &&
      ['{}', JSON.stringify(call.arguments)].includes(JSON.stringify(earlier.arguments))
    if (repeats) earlier.arguments = call.arguments
    else open.set(call.id, call)
    return !repeats
  })
}

/** The keys, at any depth, that hold a list with something in it. */
function keysOfLists(value: unknown, keys = new Set<string>()): Set<string> {
  for (const [key, item] of typeof value === 'object' ? Object.entries(value ?? {}) : []) {
    if (Array.isArray(item) && item.length > 0) keys.add(key)
    keysOfLists(item, keys)
  }
  return keys
}

/** What the path's last key may have meant: itself in another place, or a list of objects with nearly its name. */
function missedKey(body: Body, path: string): string | undefined {
  const [, key] = /\.(\w+)(\[\*\])?$/.exec(path) ?? []
  const meant =
    key &&
    nearest(
      key,
      [...keysOfLists(body.values)].filter((each) => /^\w+$/.test(each)),
    )
  if (!meant || meant === key) return meant && `${key} elsewhere`
  return select(body, `$..['${meant}'][?@.name || @.tool || @.function]`).length > 0 ? meant : undefined
}

/** No match means no call, unless the path seems to have missed them. Then the calls are unknown. */
export function findCalls(
  body: Body,
  { tool_calls: selector, at }: ResponsePaths,
  warn: (problem: Problem) => void,
): Report['entries'] {
  if (!selector) return undefined
  const found = select(body, selector)
  const missed = found.length === 0 && typeof selector === 'string' && missedKey(body, selector)
  if (!missed) return body.streamed ? withoutAnnouncements(readCalls(found)) : readCalls(found)
  warn({
    message: `http.response.tool_calls finds nothing at ${selector}, but the response has ${missed}`,
    at,
  })
  return undefined
}
