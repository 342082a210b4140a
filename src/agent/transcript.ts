// The shapes in which agents report a conversation, made into the one flat shape.
import * as v from 'valibot'
import type { TranscriptEntry } from '../model/recording.js'
import { isObject } from '../system/json.js'
import { callsOf, findUnreadCall, isCallType, readCall } from './tool-calls.js'

const identifier = v.nullish(v.pipe(v.union([v.string(), v.number()]), v.transform(String)))
const block = v.looseObject({ type: v.string() })

/** Loose, because the keys that it does not name are searched for tool calls. */
export const messageSchema = v.pipe(
  v.looseObject({
    role: v.picklist(['system', 'user', 'assistant', 'tool', 'error', 'tool_call', 'tool_result']),
    content: v.nullish(v.union([v.string(), v.array(block)], 'must be text or a list of content blocks')),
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
    ({ role, tool_call }) => role !== 'tool_call' || Object.keys(tool_call ?? {}).length > 0,
    'has the role tool_call, so it needs a tool_call with a name',
  ),
)

export type ReportedMessage = v.InferOutput<typeof messageSchema>
type Block = v.InferOutput<typeof block>

/** Text, the text of content blocks, or anything else as JSON. */
export function contentText(content: unknown): string | undefined {
  if (content === undefined || content === null) return undefined
  if (typeof content === 'string') return content
  const texts = Array.isArray(content)
    ? content.map((each) => (isObject(each) ? each.text : undefined))
    : [undefined]
  return texts.every((text) => typeof text === 'string') ? texts.join('\n') : JSON.stringify(content)
}

/** The AI SDK wraps a tool's output as `{type, value}`, and says in the type that the tool threw. */
const WRAPPED_OUTPUT = /^((error-)?(text|json)|content)$/

/** Whether a result, or the output in it, says in any library's way that the tool failed. */
function saysFailed(holder: unknown): boolean {
  if (!isObject(holder)) return false
  const kinds = /^(error-(text|json)|execution-denied|tool[_-]error|\w+_tool_result_error)$/
  return holder.is_error === true || holder.isError === true || kinds.test(String(holder.type))
}

export function resultEntry(call_id: unknown, output: unknown, failed = false): TranscriptEntry {
  const isWrapped = isObject(output) && 'value' in output && WRAPPED_OUTPUT.test(String(output.type))
  const value = isWrapped ? output.value : output
  const content = value instanceof Error ? value.message : contentText(value)
  const status = failed || saysFailed(output) || saysFailed(value) ? 'error' : 'success'
  return { role: 'tool_result', tool_result: { call_id: contentText(call_id), status, content } }
}

function blockResult(each: Block): TranscriptEntry {
  const output = each.content ?? each.output ?? each.result ?? each.error
  return resultEntry(each.tool_use_id ?? each.toolCallId ?? each.call_id, output, saysFailed(each))
}

export function fromBlocks(role: TranscriptEntry['role'], blocks: Block[], field: string): TranscriptEntry[] {
  const entries: TranscriptEntry[] = []
  for (const [index, each] of blocks.entries()) {
    const last = entries.at(-1)
    if (isCallType(each.type)) entries.push(readCall(each, `${field}[${index}]`))
    else if (/(tool[_-]?(result|error)|call_output)$/i.test(each.type)) entries.push(blockResult(each))
    else if (typeof each.text !== 'string' || /reasoning|thinking/.test(each.type))
      refuseUnread(each, `${field}[${index}]`)
    else if (last?.role === role) last.content += `\n${each.text}`
    else entries.push({ role, content: each.text })
  }
  return entries
}

/** A call that went unseen would let a rule that forbids it pass. */
function refuseUnread(value: unknown, field: string): void {
  const path = findUnreadCall(value)
  if (path === undefined) return
  throw new Error(
    `${field}${path} in the result looks like a tool call, in a shape that cannot be read. ` +
      'Report it as {"role": "tool_call", "tool_call": {"name": "...", "arguments": {}}}',
  )
}

function entriesOf(message: ReportedMessage, field: string): TranscriptEntry[] {
  const { role, content, tool_result, tool_call_id, ...rest } = message
  const calls = callsOf(rest, field)
  const blocks = Array.isArray(content) ? fromBlocks(role, content, `${field}.content`) : undefined
  const blockCalls = blocks?.filter(({ tool_call }) => tool_call) ?? []
  const answersCall = tool_result || role === 'tool_result' || (tool_call_id && role === 'tool')
  // Some libraries keep a second copy of a message's calls, in the provider's own shape.
  if (!answersCall && calls.length + blockCalls.length === 0) refuseUnread(rest, field)
  if (answersCall) {
    const result = {
      call_id: tool_result?.call_id ?? tool_call_id ?? undefined,
      status: tool_result?.status ?? (rest.status === 'error' || saysFailed(rest) ? 'error' : undefined),
      content: contentText(tool_result?.content ?? content),
      duration_ms: tool_result?.duration_ms ?? undefined,
    }
    return [...blockCalls, ...calls, { role: 'tool_result', tool_result: result }]
  }
  if (blocks) {
    const ids = new Set(blockCalls.map(({ tool_call }) => tool_call?.id))
    const entries = [...blocks, ...calls.filter(({ tool_call }) => !(tool_call?.id && ids.has(tool_call.id)))]
    return entries.length > 0 ? entries : [{ role, content: '' }]
  }
  const speaks = calls.length === 0 || (content && role !== 'tool_call')
  return speaks ? [{ role, content: contentText(content) ?? '' }, ...calls] : calls
}

/** Throws for anything that looks like a tool call and cannot be read as one. */
export function flattenTranscript(messages: ReportedMessage[]): TranscriptEntry[] {
  const called = new Set<string>()
  return messages.flatMap((message, index) => {
    const field = `transcript[${index}]`
    const entries = entriesOf(message, field)
    for (const { tool_call } of entries) if (tool_call) called.add(tool_call.name)
    // Some agents report a call only as a `tool` message with the tool's name.
    const name =
      message.role === 'tool' && (message.name ?? message.tool_name ?? message.toolName ?? message.tool)
    if (name && typeof name === 'string' && !called.has(name)) entries.unshift(readCall(message, field))
    return entries.map((entry) => (message.turn ? { ...entry, turn: message.turn } : entry))
  })
}

export function hasOutputButNoCall(transcript: TranscriptEntry[]): boolean {
  const roles = new Set(transcript.map(({ role }) => role))
  return !roles.has('tool_call') && (roles.has('tool_result') || roles.has('tool'))
}

export function lastAssistantMessage(transcript: TranscriptEntry[]): string | undefined {
  const spoken = transcript.filter(({ role }) => role === 'assistant')
  return (spoken.findLast(({ content }) => content) ?? spoken.at(-1))?.content
}
