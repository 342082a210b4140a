// response_format: openai_chat
import { isObject, type Json } from '../../../system/json.js'
import { chatText, readChatCompletion } from '../../api/chat-completion.js'
import { reportedError } from '../../api/protocol.js'
import { readCall } from '../../tool-calls.js'
import type { Payload } from '../payload.js'
import { type Report, whyAgentUnfinished } from '../report.js'
import { describeKeys, readBody } from './body.js'

interface GrowingCall {
  id?: unknown
  name?: unknown
  arguments: string
}

const objectsIn = (list: unknown): Record<string, unknown>[] =>
  Array.isArray(list) ? list.filter(isObject) : []

/** A call's pieces share an index. Some servers give every call the same one, or none, so a new id starts a new call. */
function joinCalls(pieces: Record<string, unknown>[]): GrowingCall[] {
  const calls: GrowingCall[] = []
  const open = new Map<unknown, GrowingCall>()
  for (const { index, id, function: part } of pieces) {
    const { name, arguments: args } = isObject(part) ? part : ({} as Record<string, unknown>)
    let call = open.get(index)
    if (!call || (id && call.id && id !== call.id) || (name && call.name && name !== call.name)) {
      call = { arguments: '' }
      calls.push(call)
      open.set(index, call)
    }
    call.id ||= id
    call.name ||= name
    call.arguments += isObject(args) ? JSON.stringify(args) : (args ?? '')
  }
  return calls
}

/** The whole answer that a stream's chunks add up to. */
function joinChunks(values: Json[]): Record<string, unknown> {
  const chunks = objectsIn(values)
  const choices = chunks.flatMap((chunk) => objectsIn(chunk.choices).filter(({ index }) => !index))
  const deltas = objectsIn(choices.map(({ delta, message }) => delta ?? message))
  const pieces = deltas.flatMap(({ tool_calls, function_call }) =>
    function_call ? [{ function: function_call }] : objectsIn(tool_calls),
  )
  const message = {
    content: deltas.map(({ content }) => chatText(content) ?? '').join(''),
    refusal: deltas.map(({ refusal }) => refusal ?? '').join(''),
    tool_calls: joinCalls(pieces),
  }
  return {
    choices: [{ message, finish_reason: choices.findLast((choice) => choice.finish_reason)?.finish_reason }],
    model: chunks.findLast(({ model }) => model)?.model,
    usage: chunks.findLast(({ usage }) => usage)?.usage,
    error: [...chunks, ...choices].find(reportedError)?.error,
  }
}

export function readOpenaiChat(payload: Payload): Report {
  const body = readBody(payload)
  const answer = body.streamed ? joinChunks(body.values) : body.values[0]
  const completion = readChatCompletion(answer)
  if (!completion) {
    const error = reportedError(answer)
    throw new Error(
      error
        ? `the agent reported an error: ${error}`
        : `the response is not a Chat Completions answer. ${describeKeys(body)}`,
    )
  }
  const { text, fault, finishReason, toolCalls, ...usage } = completion
  const unended =
    body.streamed && !finishReason ? 'the stream broke off: no chunk has a finish_reason' : undefined
  const empty = text === undefined && toolCalls.length === 0 ? 'the answer has no text' : undefined
  const model = isObject(answer) ? answer.model : undefined
  return {
    ...usage,
    model: typeof model === 'string' ? model : undefined,
    reply: text ?? '',
    entries: toolCalls.map((call, index) => readCall(call, `tool_calls[${index}]`)),
    fault: fault ?? body.fault ?? unended ?? whyAgentUnfinished(finishReason) ?? empty,
  }
}
