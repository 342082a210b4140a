// response_format: openai_chat
import { isObject, type Json, parseJsonOrUndefined } from '../../../system/json.js'
import { chatText, readChatCompletion } from '../../decoders/chat-completion.js'
import { awaitsTool } from '../../finish.js'
import { readCall } from '../../tool-calls.js'
import { reportedError } from '../../transports/api/protocol.js'
import type { Payload } from '../../transports/payload.js'
import { type Report, whyAgentUnfinished } from '../report.js'
import { describeKeys, type Progress, readBody } from './body.js'

interface GrowingCall {
  id?: unknown
  name?: unknown
  arguments: string
}

const objectsIn = (list: unknown): Record<string, unknown>[] =>
  Array.isArray(list) ? list.filter(isObject) : []

const firstChoiceOf = ({ choices }: Record<string, unknown>): Record<string, unknown>[] =>
  objectsIn(choices).filter(({ index }) => !index)

function addsToAnswer({ delta, message }: Record<string, unknown>): boolean {
  return objectsIn([delta ?? message]).some(
    ({ content, tool_calls, function_call }) =>
      chatText(content) || objectsIn(tool_calls)[0] || function_call,
  )
}

/** After a finish for tool calls, a server that runs them itself goes on. */
export function chatProgress(chunk: Record<string, unknown>): Progress {
  const [choice = {}] = firstChoiceOf(chunk)
  const reason = choice.finish_reason
  if (reportedError(chunk) || (reason && !awaitsTool(String(reason)))) return 'finish'
  return addsToAnswer(choice) ? 'more' : undefined
}

/** A stream may join several answers of a model. Each must be whole, and the last must have ended. */
function finishReasonOf(choices: Record<string, unknown>[]): unknown {
  const unfinished = choices.find(({ finish_reason }) => whyAgentUnfinished(finish_reason))
  return (unfinished ?? choices.findLast((choice) => choice.finish_reason || addsToAnswer(choice)))
    ?.finish_reason
}

/** Some servers give every call the same index, or none, and some also no id. */
function startsAnother(call: GrowingCall, next: GrowingCall): boolean {
  const differs = (key: 'id' | 'name'): unknown => next[key] && call[key] && next[key] !== call[key]
  if (differs('id') || differs('name')) return true
  return (
    next.arguments.startsWith('{') && Boolean(next.name) && isObject(parseJsonOrUndefined(call.arguments))
  )
}

/** A call's pieces share an index. */
function joinCalls(pieces: Record<string, unknown>[]): GrowingCall[] {
  const calls: GrowingCall[] = []
  const open = new Map<unknown, GrowingCall>()
  for (const { index, id, function: part } of pieces) {
    const { name, arguments: args } = isObject(part) ? part : ({} as Record<string, unknown>)
    const next = { id, name, arguments: isObject(args) ? JSON.stringify(args) : String(args ?? '') }
    let call = open.get(index)
    if (!call || startsAnother(call, next)) {
      call = { arguments: '' }
      calls.push(call)
      open.set(index, call)
    }
    call.id ||= id
    call.name ||= name
    call.arguments += next.arguments
  }
  return calls
}

/** The whole answer that a stream's chunks add up to. */
function joinChunks(values: Json[]): Record<string, unknown> {
  const chunks = objectsIn(values)
  const choices = chunks.flatMap(firstChoiceOf)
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
    choices: [{ message, finish_reason: finishReasonOf(choices) }],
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
    body.streamed && !finishReason ? 'the stream broke off: it does not end with a finish_reason' : undefined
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
