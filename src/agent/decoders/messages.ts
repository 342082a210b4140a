// Lists of messages: the transcript of a SessionResult, and the messages of OpenAI, Anthropic, LangChain and the AI SDK.
import * as v from 'valibot'
import type { Event } from '../../model/event.js'
import { isObject } from '../../system/json.js'
import { quote, shorten } from '../../system/text.js'
import {
  contentText,
  type Fields,
  fieldsOf,
  file,
  firstOf,
  isSet,
  objectsIn,
  textIn,
  toolCall,
  toolResult,
} from './events.js'

const NAME_KEYS = ['name', 'toolName', 'tool_name', 'toolCallName', 'tool']
const ARGUMENT_KEYS =
  'arguments input args parameters params tool_input toolInput tool_args toolArgs tool_kwargs'.split(' ')
const ID_KEYS = ['call_id', 'toolCallId', 'tool_call_id', 'toolUseId', 'id']
/** These keys hold a call or a list of them: `tool_calls`, `toolUse`, `function_call` and the like. */
const CALL_KEY = /^(tool|function)s?[_-]?(call|use|invocation)(s|e?d)?$/i
/** These types mark a call. The last are the tools that OpenAI's Responses API runs itself. */
const CALL_TYPE =
  /(tool[_-]?(use|call)|function[_-]?call|(search|computer|code_interpreter|image_generation|shell|apply_patch|mcp)_call)$/i
const RESULT_TYPE = /(tool[_-]?(result|error)|call_output)$/i
const FAILURE_TYPE = /^(error-(text|json)|execution-denied|tool[_-]error|\w+_tool_result_error)$/
/** The AI SDK wraps a tool's output as `{type, value}`. */
const WRAPPER_TYPE = /^((error-)?(text|json)|content)$/

/** Throws unless `given` is one call with a name. `field` says where it is, for the message. */
export function readCall(given: unknown, field: string): Event & { type: 'tool_call' } {
  const outer = fieldsOf(given)
  // LangChain's steps keep a call under `action`, where a call that has a name may keep its arguments.
  const step = firstOf(outer, NAME_KEYS) ? undefined : outer.action
  const call = [outer.function, outer.custom, step].find(isObject) ?? outer
  const name = textIn(firstOf(call, NAME_KEYS))
  // Several names, or a call written out as text, would match no rule that forbids one of them.
  if (name && !/[;,({[\n]/.test(name))
    return toolCall(firstOf(outer, ID_KEYS), name, firstOf(call, ARGUMENT_KEYS))
  const found = name
    ? `Its name is ${quote(shorten(name, 100))}`
    : `It has the keys ${Object.keys(call).join(', ') || '(none)'}`
  throw new Error(
    `${field} in the result must be a tool call with a name, as in {"name": "...", "arguments": {}}. ${found}`,
  )
}

function saysFailed(holder: unknown): boolean {
  const { is_error, isError, type } = fieldsOf(holder)
  return is_error === true || isError === true || FAILURE_TYPE.test(String(type))
}

/** The output itself may say that the tool failed, as an MCP server's does. */
export function readResult(id: unknown, output: unknown, failed = false): Event {
  const isWrapped = isObject(output) && 'value' in output && WRAPPER_TYPE.test(String(output.type))
  const value = isWrapped ? output.value : output
  return toolResult(id, value, failed || saysFailed(output) || saysFailed(value))
}

export function holdsCalls([key, value]: [string, unknown]): boolean {
  return (
    CALL_KEY.test(key) &&
    (typeof value === 'string' ? value.includes('{') : typeof value === 'object' && isSet(value))
  )
}

function isCall(value: Fields): boolean {
  const type = String(value.type)
  return (
    CALL_TYPE.test(type) ||
    (type.endsWith('_call') && Boolean(firstOf(value, NAME_KEYS) && firstOf(value, ARGUMENT_KEYS)))
  )
}

/** Gives the calls that an object holds under keys such as `tool_calls`. */
export function callsUnder(holder: Fields, field: string): Event[] {
  return Object.entries(holder)
    .filter(holdsCalls)
    .flatMap(([key, value]) =>
      Array.isArray(value)
        ? value.map((call, index) => readCall(call, `${field}.${key}[${index}]`))
        : [readCall(value, `${field}.${key}`)],
    )
}

/** Gives the path, from `value`, of something at any depth that looks like a call. */
export function findCall(value: unknown): string | undefined {
  if (typeof value !== 'object' || value === null) return undefined
  const fields = fieldsOf(value)
  if (isCall(fields) || /^(dynamic-)?tool($|-(?!result))/.test(String(fields.type))) return ''
  // A tool's definition has `parameters` or a schema in place of these.
  const isListed = (item: Fields): unknown => firstOf(item, NAME_KEYS) && firstOf(item, ['args', 'arguments'])
  for (const [key, item] of Object.entries(value)) {
    const rest = holdsCalls([key, item]) || objectsIn(item).some(isListed) ? '' : findCall(item)
    if (rest !== undefined) return (Array.isArray(value) ? `[${key}]` : `.${key}`) + rest
  }
  return undefined
}

/** A call that went unseen would let a rule that forbids it pass. */
function refuseUnreadCall(value: unknown, field: string): void {
  const path = findCall(value)
  if (path === undefined) return
  throw new Error(
    `${field}${path} in the result looks like a tool call, in a shape that cannot be read. ` +
      'Report it as {"role": "tool_call", "tool_call": {"name": "...", "arguments": {}}}',
  )
}

/** Gemini marks a thought with a flag, and the others with a type. */
export function isReasoning({ type, thought }: Fields): boolean {
  return thought === true || /reasoning|thinking/i.test(String(type))
}

/** Gives a message's `content` when it is text, or else its text parts joined. */
export function spokenText(content: unknown): string | undefined {
  const parts = objectsIn(content).filter((part) => part.type === 'text' && !isReasoning(part))
  return (
    textIn(content) ?? (parts.length > 0 ? parts.map(({ text }) => textIn(text) ?? '').join('') : undefined)
  )
}

/** Gives the images and other files among a message's parts. */
export function filesIn(parts: unknown): Event[] {
  return objectsIn(parts).flatMap((part) => {
    if (!['image', 'image_url', 'file', 'audio'].includes(String(part.type))) return []
    const holder = [part.image_url, part.file, part.source].find(isObject) ?? part
    const data = firstOf(holder, ['base64', 'base64Data', 'data', 'file_data', 'url', 'image', 'image_url'])
    return data ? [file(data, firstOf(holder, ['mediaType', 'media_type', 'mimeType', 'mime_type']))] : []
  })
}

type Speaker = (Event & { type: 'text' })['role']

export function decodeBlocks(role: Speaker, blocks: Fields[], field: string): Event[] {
  const events: Event[] = []
  for (const [index, block] of blocks.entries()) {
    const last = events.at(-1)
    if (isCall(block)) events.push(readCall(block, `${field}[${index}]`))
    else if (RESULT_TYPE.test(String(block.type))) {
      const output = block.content ?? block.output ?? block.result ?? block.error
      events.push(
        readResult(block.tool_use_id ?? block.toolCallId ?? block.call_id, output, saysFailed(block)),
      )
    } else if (typeof block.text !== 'string' || isReasoning(block)) {
      const files = filesIn([block])
      if (files.length === 0) refuseUnreadCall(block, `${field}[${index}]`)
      else if (role === 'assistant') events.push(...files)
    } else if (last?.type === 'text') last.text += `\n${block.text}`
    else events.push({ type: 'text', role, text: block.text })
  }
  return events
}

const identifier = v.nullish(v.pipe(v.union([v.string(), v.number()]), v.transform(String)))

/** The schema is loose, because the keys that it does not name are searched for tool calls. */
export const messageSchema = v.pipe(
  v.looseObject({
    role: v.picklist(['system', 'user', 'assistant', 'tool', 'error', 'tool_call', 'tool_result']),
    content: v.nullish(
      v.union(
        [v.string(), v.array(v.looseObject({ type: v.string() }))],
        'must be text or a list of content blocks',
      ),
    ),
    turn: v.nullish(v.number()),
    tool_call: v.nullish(v.looseObject({})),
    tool_calls: v.nullish(v.array(v.looseObject({}))),
    tool_call_id: identifier,
    tool_result: v.nullish(
      v.object({
        call_id: identifier,
        status: v.nullish(v.string()),
        content: v.optional(v.unknown()),
        duration_ms: v.nullish(v.number()),
      }),
    ),
  }),
  v.check(
    ({ role, tool_call }) => role !== 'tool_call' || isSet(tool_call),
    'has the role tool_call, so it needs a tool_call with a name',
  ),
)

type ReportedMessage = v.InferOutput<typeof messageSchema>

function decodeMessage(message: ReportedMessage, field: string): Event[] {
  const { role, content, tool_result, tool_call_id, ...rest } = message
  const speaker = role === 'tool_call' || role === 'tool_result' ? 'tool' : role
  const listed = callsUnder(rest, field)
  const calls = listed.length === 0 && isCall(rest) ? [readCall(rest, field)] : listed
  const blocks = Array.isArray(content) ? decodeBlocks(speaker, content, `${field}.content`) : undefined
  const blockCalls = blocks?.filter((event) => event.type === 'tool_call') ?? []
  if (tool_result || role === 'tool_result' || (tool_call_id && role === 'tool')) {
    const result = {
      call_id: tool_result?.call_id ?? tool_call_id ?? undefined,
      status: tool_result?.status ?? (rest.status === 'error' || saysFailed(rest) ? 'error' : undefined),
      content: contentText(tool_result?.content ?? content),
      duration_ms: tool_result?.duration_ms ?? undefined,
    }
    return [...blockCalls, ...calls, { type: 'tool_result', result }]
  }
  // Some libraries keep a second copy of a message's calls, in the provider's own shape.
  if (calls.length + blockCalls.length === 0) refuseUnreadCall(rest, field)
  const ids = new Set(blockCalls.flatMap(({ call }) => call.id ?? []))
  const others = calls.filter((event) => !(event.type === 'tool_call' && ids.has(event.call.id ?? '')))
  const said: Event[] =
    blocks ??
    (textIn(content) && role !== 'tool_call' ? [{ type: 'text', role: speaker, text: String(content) }] : [])
  const events = [...said, ...others, ...(role === 'assistant' ? filesIn(rest.images) : [])]
  return events.some(({ type }) => type !== 'file')
    ? events
    : [{ type: 'text', role: speaker, text: '' }, ...events]
}

/** Throws for anything that looks like a tool call and cannot be read as one. */
export function decodeMessages(messages: ReportedMessage[]): Event[] {
  const called = new Set<string>()
  return messages.flatMap((message, index) => {
    const field = `transcript[${index}]`
    const events = decodeMessage(message, field)
    for (const event of events) if (event.type === 'tool_call') called.add(event.call.name)
    // Some agents report a call only as a `tool` message with the tool's name.
    const name = message.role === 'tool' && textIn(firstOf(message, NAME_KEYS))
    if (name && !called.has(name)) events.unshift(readCall(message, field))
    const { turn } = message
    return turn ? events.map((event) => ({ ...event, turn })) : events
  })
}

/** LangChain gives a message a type, or a class, in place of a role. */
export function roleOf(message: Fields): string | undefined {
  const kind = message.role ?? (typeof message.getType === 'function' ? message.getType() : message.type)
  const name = textIn(kind)
    ?.replace(/Message(Chunk)?$/, '')
    .toLowerCase()
  return name === 'ai' ? 'assistant' : name === 'human' ? 'user' : name
}

/** What was said to the agent up to and including this turn. */
export interface Asked {
  /** This turn's first message. */
  prompt: string
  messages: { role: string; content: string }[]
}

/** Finds the user's message that starts this turn in a list that may hold the whole conversation, or gives -1. */
export function startOfTurn(thread: unknown[], { prompt, messages }: Asked): number {
  const isPrompt = (message: unknown): boolean =>
    isObject(message) && roleOf(message) === 'user' && spokenText(message.content ?? message.parts) === prompt
  // The agent may add the prompt again, as when it hands it to a helper. Only the user's own starts the turn.
  const places = thread.flatMap((message, index) => (isPrompt(message) ? [index] : []))
  return places.slice(0, messages.filter(isPrompt).length).at(-1) ?? -1
}
