// The tool calls that http.response.tool_calls finds.
import * as v from 'valibot'
import type { Event } from '../../model/event.js'
import type { ToolCall } from '../../model/recording.js'
import { isObject, type Json, parseExactJson } from '../../system/json.js'
import { nearest } from '../../system/spelling.js'
import type { Body } from './body.js'
import { details, type Fields, fieldsOf, gap, isSet, objectsIn, textIn, toolCall } from './events.js'
import {
  type Asked,
  callsUnder,
  decodeBlocks,
  decodeMessages,
  findCall,
  messageSchema,
  readCall,
  readResult,
  roleOf,
  startOfTurn,
} from './messages.js'
import { type Selector, select, withLists } from './select.js'

/** Gives a LangChain message the role that it has in a transcript. */
function withRole(item: Json): unknown {
  if (!isObject(item) || 'role' in item || !('content' in item)) return item
  const { type, ...rest } = item
  const role = roleOf(item) ?? ''
  const isMessage = role === 'tool' ? 'tool_call_id' in rest : ['user', 'assistant', 'system'].includes(role)
  if (!isMessage) return item
  if (type !== 'AIMessageChunk') return { role, ...rest }
  // A chunk's text is only a piece, and its calls have no arguments yet if those come in later chunks.
  const tool_calls = objectsIn(rest.tool_calls).map((call) => ({
    ...call,
    args: isSet(call.args) ? call.args : undefined,
  }))
  return tool_calls.length > 0 ? { role, tool_calls } : []
}

/** Dify joins the names of a step's calls, and keeps each call's arguments under its name. */
function decodeDifyThought({ id, tool, tool_input }: Fields): Event[] {
  const inputs = fieldsOf(parseExactJson(String(tool_input)))
  return (textIn(tool) ?? '')
    .split(';')
    .filter(Boolean)
    .map((name) => toolCall(id && `${id}-${name}`, name, inputs[name]))
}

/** Of the events that LangChain's `streamEvents` gives, two are about tools. */
function decodeLangChainEvent(item: Fields, field: string): Event[] {
  const { input, output } = fieldsOf(item.data)
  if (item.event === 'on_tool_end') {
    const { content = output, status } = fieldsOf(fieldsOf(output).kwargs ?? output)
    return [readResult(item.run_id, content, status === 'error')]
  }
  // LangChain.js wraps the arguments once more, as text.
  const wrapped =
    Object.keys(fieldsOf(input)).length === 1 && parseExactJson(textIn(fieldsOf(input).input) ?? '')
  const call = { id: item.run_id, name: item.name, input: isObject(wrapped) ? wrapped : input }
  return item.event === 'on_tool_start' ? [readCall(call, field)] : []
}

function decodeItem(item: unknown, field: string): Event[] {
  if (!isObject(item)) return [readCall(typeof item === 'string' ? { name: item } : item, field)]
  if ('role' in item) {
    const message = v.safeParse(messageSchema, item)
    if (message.success) return decodeMessages([message.output])
    throw new Error(`${field} in the result is no message: ${message.issues[0].message}`)
  }
  if (item.event === 'agent_thought') return decodeDifyThought(item)
  if (/^on_[a-z]+_/.test(String(item.event)) && 'data' in item) return decodeLangChainEvent(item, field)
  if (/^(text|reasoning|thinking)$|(result|error|output)$/.test(textIn(item.type) ?? ''))
    return decodeBlocks('assistant', [item], field)
  // The name of an item that holds calls is that of its agent or step.
  const inner = callsUnder(item, field)
  if (inner.length > 0) return inner
  const call = readCall(item, field)
  const failed = isSet(item.error)
  const output = failed ? item.error : (item.result ?? item.output ?? item.observation)
  return output === undefined ? [call] : [call, readResult(call.call.id, output, failed)]
}

function itemsOf(found: Json[]): unknown[] {
  const parsed = (item: Json): Json =>
    (typeof item === 'string' && /^\s*[[{]/.test(item) && parseExactJson(item)) || item
  return found
    .flat()
    .flatMap(parsed)
    .filter((item) => item !== '')
    .flatMap(withRole)
}

/** A stream may announce a call, and send it again when it has its arguments. Once it has a result, its id is free. */
function withoutAnnouncements(events: Event[]): Event[] {
  const open = new Map<string | undefined, ToolCall>()
  return events.filter((event) => {
    if (event.type === 'tool_result') open.delete(event.result.call_id)
    if (event.type !== 'tool_call' || !event.call.id) return true
    const { call } = event
    const earlier = open.get(call.id)
    const repeats =
      earlier?.name === call.name &&
      ['{}', JSON.stringify(call.arguments)].includes(JSON.stringify(earlier.arguments))
    if (repeats) Object.assign(earlier, { arguments_unknown: undefined }, call)
    else open.set(call.id, call)
    return !repeats
  })
}

/** Gives the keys, at any depth, that hold a list with something in it. */
function keysOfLists(value: unknown, keys = new Set<string>()): Set<string> {
  for (const [key, item] of typeof value === 'object' ? Object.entries(value ?? {}) : []) {
    if (Array.isArray(item) && item.length > 0 && /^\w+$/.test(key)) keys.add(key)
    keysOfLists(item, keys)
  }
  return keys
}

/** Says what a path that found nothing may have missed: its key in another place, a slip of it, or any call. */
function whatWasMissed(body: Body, selector: Selector): string | undefined {
  const path = typeof selector === 'string' ? selector.replace(/\[\*\]$/, '') : ''
  // An empty list where the path looks says that there were no calls.
  if (path.length > 1 && select(body, path).length > 0) return undefined
  const [, key = ''] = /\.(\w+)$/.exec(path) ?? []
  const meant = nearest(
    key,
    [...keysOfLists(body.values)].filter((each) => each[0] === key[0]),
  )
  if (meant === key) return `${key} elsewhere`
  if (meant && select(body, `$..['${meant}'][?@.name || @.tool || @.function]`).length > 0) return meant
  const place = body.values.map(findCall).find((found) => found !== undefined)
  return place === undefined ? undefined : `what looks like a tool call at $${place}`
}

/** A server that returns the whole thread returns the calls of earlier turns again. */
function withoutEarlierTurns(body: Body, asked: Asked): Body {
  if (asked.messages.length < 2) return body
  return withLists(body, (list) => {
    const start = startOfTurn(list, asked)
    return start > 0 ? list.map((message, index) => (index < start ? null : message)) : list
  })
}

export function decodeMappedCalls(whole: Body, selector: Selector, asked: Asked): Event[] {
  const body = withoutEarlierTurns(whole, asked)
  const found = select(body, selector)
  const missed = found.length === 0 && whatWasMissed(body, selector)
  if (missed) {
    const where = typeof selector === 'string' ? `at ${selector}` : `in the event ${selector.event}`
    return [gap(`http.response.tool_calls finds nothing ${where}, but the response has ${missed}`, 'calls')]
  }
  // Whole messages are read together, since one may answer a call that an earlier one made. The conversation drops
  // those of earlier turns itself.
  const messages = v.safeParse(
    v.array(messageSchema),
    itemsOf(body === whole ? found : select(whole, selector)),
  )
  const events = messages.success
    ? decodeMessages(messages.output)
    : itemsOf(found)
        .filter((item) => item !== null)
        .flatMap((item, index) => decodeItem(item, `tool_calls[${index}]`))
  return [details({ listsCalls: true }), ...(body.streamed ? withoutAnnouncements(events) : events)]
}
