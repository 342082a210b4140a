// The shapes in which agents report a conversation, made into the one flat shape.
import * as v from 'valibot'
import type { ToolCall, TranscriptEntry } from '../checks/recording.js'
import { isObject, type JsonObject, parseJsonOrUndefined } from '../system/json.js'

const { nullish } = v

const identifier = nullish(v.pipe(v.union([v.string(), v.number()]), v.transform(String)))
const toolName = v.pipe(v.string(), v.nonEmpty('must not be empty'))

/** OpenAI sends arguments as JSON text. Text that is no object is kept, so the call itself is still seen. */
function asArguments(given: unknown): JsonObject {
  const parsed = typeof given === 'string' ? (parseJsonOrUndefined(given || '{}') ?? given) : (given ?? {})
  return (isObject(parsed) ? parsed : { value: parsed }) as JsonObject
}

const block = v.looseObject({ type: v.string() })
const flatCall = v.object({ id: identifier, name: toolName, arguments: v.optional(v.unknown()) })
const functionCall = v.object({ name: toolName, arguments: v.optional(v.unknown()) })

export const messageSchema = v.pipe(
  v.object({
    role: v.picklist(['system', 'user', 'assistant', 'tool', 'error', 'tool_call', 'tool_result']),
    content: nullish(v.union([v.string(), v.array(block)], 'must be text or a list of content blocks')),
    turn: nullish(v.number()),
    tool_call: nullish(flatCall),
    tool_calls: nullish(
      v.array(
        v.union(
          [v.object({ id: identifier, function: functionCall }), flatCall],
          'must be a call with a name',
        ),
      ),
    ),
    function_call: nullish(functionCall),
    tool_call_id: identifier,
    tool_result: nullish(
      v.object({
        call_id: identifier,
        status: nullish(v.string()),
        content: v.optional(v.unknown()),
        duration_ms: nullish(v.number()),
      }),
    ),
  }),
  v.check(
    ({ role, tool_call }) => role !== 'tool_call' || Boolean(tool_call),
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

function callEntry(id: unknown, name: string, args: unknown): TranscriptEntry {
  const call: ToolCall = { id: id ? String(id) : undefined, name, arguments: asArguments(args) }
  return { role: 'tool_call', tool_call: call }
}

function fromBlocks(role: TranscriptEntry['role'], blocks: Block[]): TranscriptEntry[] {
  const entries: TranscriptEntry[] = []
  for (const each of blocks) {
    const last = entries.at(-1)
    if (each.type.endsWith('tool_use')) entries.push(callEntry(each.id, String(each.name), each.input))
    else if (each.type.endsWith('tool_result')) {
      const result = { call_id: contentText(each.tool_use_id), status: each.is_error ? 'error' : 'success' }
      entries.push({ role: 'tool_result', tool_result: { ...result, content: contentText(each.content) } })
    } else if (typeof each.text !== 'string') continue
    else if (last?.role === role) last.content += `\n${each.text}`
    else entries.push({ role, content: each.text })
  }
  return entries
}

function entriesOf(message: ReportedMessage): TranscriptEntry[] {
  const { role, content, tool_call, tool_calls, function_call, tool_result, tool_call_id } = message
  if (tool_result || role === 'tool_result' || tool_call_id) {
    const result = {
      call_id: tool_result?.call_id ?? tool_call_id ?? undefined,
      status: tool_result?.status ?? undefined,
      content: contentText(tool_result?.content ?? content),
      duration_ms: tool_result?.duration_ms ?? undefined,
    }
    return [{ role: 'tool_result', tool_result: result }]
  }
  const calls = [
    tool_call,
    ...(tool_calls ?? []),
    function_call && { id: undefined, ...function_call },
  ].flatMap((call) => {
    if (!call) return []
    const { name, arguments: args } = 'function' in call ? call.function : call
    return [callEntry(call.id, name, args)]
  })
  if (Array.isArray(content)) return [...fromBlocks(role, content), ...calls]
  const speaks = calls.length === 0 || (content && role !== 'tool_call')
  return speaks ? [{ role, content: content ?? '' }, ...calls] : calls
}

export function flattenTranscript(messages: ReportedMessage[]): TranscriptEntry[] {
  return messages.flatMap((message) =>
    entriesOf(message).map((entry) => (message.turn ? { ...entry, turn: message.turn } : entry)),
  )
}

export function lastAssistantMessage(transcript: TranscriptEntry[]): string | undefined {
  const spoken = transcript.filter(({ role }) => role === 'assistant')
  return (spoken.findLast(({ content }) => content) ?? spoken.at(-1))?.content
}
