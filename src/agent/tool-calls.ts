// A tool call, however the agent's library spells it.
import type { TranscriptEntry } from '../model/recording.js'
import { isObject, type JsonObject, parseJsonOrUndefined } from '../system/json.js'

const NAME_KEYS = ['name', 'toolName', 'tool_name', 'toolCallName', 'tool']
const ARGUMENT_KEYS = [
  'arguments',
  'input',
  'args',
  'parameters',
  'params',
  'tool_input',
  'toolInput',
  'tool_args',
  'toolArgs',
  'tool_kwargs',
]
const ID_KEYS = ['call_id', 'toolCallId', 'tool_call_id', 'toolUseId', 'id']
/** The keys that hold a call, or a list of them: `tool_calls`, `toolUse`, `function_call` and the like. */
const CALL_KEY = /^(tool|function)s?[_-]?(call|use|invocation)(s|e?d)?$/i

/** Whether the `type` of a content block or a message says that it is a call. */
export function isCallType(type: unknown): boolean {
  return typeof type === 'string' && /(tool[_-]?(use|call)|function[_-]?call|_call)$/i.test(type)
}

function firstOf(source: Record<string, unknown>, keys: string[]): unknown {
  return keys.map((key) => source[key]).find((value) => value !== undefined && value !== null)
}

/** OpenAI sends arguments as JSON text. Text that is no object is kept, so the call itself is still seen. */
function asArguments(given: unknown): JsonObject {
  const parsed = typeof given === 'string' ? (parseJsonOrUndefined(given || '{}') ?? given) : (given ?? {})
  return (isObject(parsed) ? parsed : { value: parsed }) as JsonObject
}

export function readCall(given: unknown, field: string): TranscriptEntry {
  const outer = isObject(given) ? given : {}
  // LangChain's steps keep a call under `action`, where a call that has a name may keep its arguments.
  const step = firstOf(outer, NAME_KEYS) ? undefined : outer.action
  const call = [outer.function, outer.custom, step].find(isObject) ?? outer
  const name = firstOf(call, NAME_KEYS)
  if (!name || typeof name !== 'string')
    throw new Error(
      `${field} in the result must be a tool call with a name, as in {"name": "...", "arguments": {}}. It has the keys ${Object.keys(call).join(', ') || '(none)'}`,
    )
  const id = firstOf(outer, ID_KEYS)
  const args = asArguments(firstOf(call, ARGUMENT_KEYS))
  return { role: 'tool_call', tool_call: { id: id === undefined ? id : String(id), name, arguments: args } }
}

export function holdsCalls([key, value]: [string, unknown]): boolean {
  if (!CALL_KEY.test(key)) return false
  if (typeof value === 'string') return value.includes('{')
  return typeof value === 'object' && value !== null && Object.keys(value).length > 0
}

/** The calls in a message's own keys, or the message itself when its `type` says that it is one. */
export function callsOf(message: Record<string, unknown>, field: string): TranscriptEntry[] {
  const calls = Object.entries(message)
    .filter(holdsCalls)
    .flatMap(([key, value]) =>
      Array.isArray(value)
        ? value.map((call, index) => readCall(call, `${field}.${key}[${index}]`))
        : [readCall(value, `${field}.${key}`)],
    )
  return calls.length === 0 && isCallType(message.type) ? [readCall(message, field)] : calls
}

/** As under a key such as `tools` or `steps`. A tool's definition has `parameters` or a schema instead. */
function isListOfCalls(value: unknown): boolean {
  return (
    Array.isArray(value) &&
    value.some((item) => isObject(item) && firstOf(item, NAME_KEYS) && firstOf(item, ['args', 'arguments']))
  )
}

/** The path, from `value`, of something at any depth that looks like a call. */
export function findUnreadCall(value: unknown): string | undefined {
  if (typeof value !== 'object' || value === null) return undefined
  const { type } = value as { type?: unknown }
  if (isCallType(type) || (typeof type === 'string' && /^(dynamic-)?tool($|-(?!result))/.test(type)))
    return ''
  for (const [key, item] of Object.entries(value)) {
    const rest = holdsCalls([key, item]) || isListOfCalls(item) ? '' : findUnreadCall(item)
    if (rest !== undefined) return (Array.isArray(value) ? `[${key}]` : `.${key}`) + rest
  }
  return undefined
}
