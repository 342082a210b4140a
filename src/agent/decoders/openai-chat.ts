// OpenAI's Chat Completions, whole or streamed, as its many servers really write it.
import type { Event, ModelRequest } from '../../model/event.js'
import { isObject, type Json, parseJsonOrUndefined } from '../../system/json.js'
import { type Body, describeKeys, type Progress } from './body.js'
import {
  countIn,
  details,
  errors,
  errorText,
  type Fields,
  fieldsOf,
  objectsIn,
  request,
  textIn,
} from './events.js'
import { awaitsTool, refusedToAnswer, whyAgentUnfinished } from './finish.js'
import { filesIn, readCall, spokenText } from './messages.js'

/** Some servers count reasoning only in the total. It is paid for as output. */
function usageOf({ usage, model, service_tier }: Fields): ModelRequest {
  const { prompt_tokens, completion_tokens, total_tokens, prompt_tokens_details, ...gateway } =
    fieldsOf(usage)
  const [input, output, total] = [prompt_tokens, completion_tokens, total_tokens].map(countIn)
  const rest = total === undefined || input === undefined ? 0 : total - input
  const { cached_tokens, cache_write_tokens } = fieldsOf(prompt_tokens_details)
  return {
    input_tokens: input,
    output_tokens: rest > (output ?? 0) ? rest : output,
    cache_read_tokens: countIn(cached_tokens),
    cache_write_tokens: countIn(cache_write_tokens),
    // With the user's own key, OpenRouter's figure is only its fee.
    cost_usd: gateway.is_byok ? undefined : countIn(gateway.cost),
    model: textIn(model),
    service_tier: textIn(service_tier),
  }
}

function callsIn({ tool_calls, function_call }: Fields): unknown[] {
  return [tool_calls ?? [], function_call ? [{ function: function_call }] : []].flat()
}

/** Gives undefined when the answer has another shape. */
export function decodeCompletion(answer: Fields): Event[] | undefined {
  const [choice] = objectsIn(answer.choices)
  if (!choice || !isObject(choice.message)) return undefined
  const { content, refusal, images } = choice.message
  const reply = spokenText(content)
  const calls = callsIn(choice.message).map((call, index) => readCall(call, `tool_calls[${index}]`))
  const files = [content, images].flatMap(filesIn)
  const failure = errorText(answer.error) ?? errorText(choice.error)
  const refused =
    textIn(refusal) ||
    objectsIn(content)
      .flatMap((part) => part.refusal ?? [])
      .join(' ')
  const reason = textIn(choice.finish_reason)
  const isEmpty = reply === undefined && calls.length + files.length === 0 && !whyAgentUnfinished(reason)
  return [
    details({ listsCalls: true, model: textIn(answer.model) }),
    ...calls,
    ...files,
    request(usageOf(answer)),
    ...errors(
      failure && `the model failed: ${failure}`,
      refused && refusedToAnswer(refused),
      isEmpty && 'the answer has no text',
    ),
    // Some servers say `stop` for an answer that is a tool call.
    {
      type: 'end',
      reply: reply ?? '',
      reason: calls.length > 0 && !whyAgentUnfinished(reason) ? 'tool_calls' : reason,
    },
  ]
}

interface GrowingCall {
  id?: unknown
  name?: unknown
  arguments: string
}

/** Some servers give every call the same index, or none, and some also no id. */
function startsAnother(call: GrowingCall, next: GrowingCall): boolean {
  const differs = (key: 'id' | 'name'): unknown => next[key] && call[key] && next[key] !== call[key]
  if (differs('id') || differs('name')) return true
  return (
    next.arguments.startsWith('{') && Boolean(next.name) && isObject(parseJsonOrUndefined(call.arguments))
  )
}

/** The pieces of a call share an index. */
function joinCalls(deltas: Fields[]): GrowingCall[] {
  const calls: GrowingCall[] = []
  const open = new Map<unknown, GrowingCall>()
  for (const { index, id, function: part } of objectsIn(deltas.flatMap(callsIn))) {
    const { name, arguments: args } = fieldsOf(part)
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

const firstChoiceOf = ({ choices }: Fields): Fields[] => objectsIn(choices).filter(({ index }) => !index)
const saysSomething = (message: Fields): boolean =>
  Boolean(spokenText(message.content) || callsIn(message)[0])
const addsToAnswer = ({ delta, message }: Fields): boolean => saysSomething(fieldsOf(delta ?? message))

/** A `message` after deltas repeats them whole. In a stream with no deltas, each `message` is a piece. */
function joinMessage(choices: Fields[]): Fields {
  const deltas = objectsIn(choices.map(({ delta }) => delta))
  const messages = objectsIn(choices.map(({ message }) => message))
  const [pieces, whole = {}] = deltas.some(saysSomething)
    ? [deltas, messages.at(-1)]
    : [[...deltas, ...messages]]
  const text = pieces.map(({ content }) => spokenText(content) ?? '').join('')
  const wholeText = spokenText(whole.content) ?? ''
  const calls = joinCalls(pieces)
  const isNew = ({ id, name }: GrowingCall): boolean =>
    !calls.some((call) => call.name === name && (!id || !call.id || call.id === id))
  return {
    content: text.includes(wholeText) ? text : wholeText,
    refusal: pieces.map(({ refusal }) => refusal ?? '').join('') || whole.refusal,
    tool_calls: [...calls, ...joinCalls([whole]).filter(isNew)],
    images: [...pieces, whole].flatMap(({ content, images }) => [
      ...objectsIn(content),
      ...objectsIn(images),
    ]),
  }
}

/** A stream may join several answers of a model. Each must be whole, and the last must have ended. */
function finishReasonOf(choices: Fields[]): unknown {
  const unfinished = choices.find(({ finish_reason }) => whyAgentUnfinished(finish_reason))
  const hasDeltas = choices.some(({ delta }) => delta)
  const last = choices.findLast(
    (choice) => choice.finish_reason || ((choice.delta || !hasDeltas) && addsToAnswer(choice)),
  )
  return (unfinished ?? last)?.finish_reason
}

function decodeChunks(values: Json[], broken: string | undefined): Event[] {
  const chunks = objectsIn(values)
  const choices = chunks.flatMap(firstChoiceOf)
  const last = (key: string): unknown => chunks.findLast((chunk) => chunk[key])?.[key]
  const finish_reason = finishReasonOf(choices)
  const events = decodeCompletion({
    choices: [{ message: joinMessage(choices), finish_reason }],
    model: last('model'),
    usage: last('usage'),
    service_tier: last('service_tier'),
    error: [...chunks, ...choices].map(({ error }) => error).find(errorText),
  })
  const unended = !finish_reason && 'the stream broke off: it does not end with a finish_reason'
  return [...(events ?? []), ...errors(broken, unended)]
}

export const openaiChat = {
  requestBody: { model: '${model_name:-default}', messages: '${history}' },

  decode(body: Body): Event[] {
    if (body.streamed) return decodeChunks(body.values, body.fault)
    const answer = fieldsOf(body.values[0])
    const events = decodeCompletion(answer)
    if (events) return events
    const failure = errorText(answer.error)
    if (failure) return errors(`the agent reported an error: ${failure}`)
    throw new Error(`the response is not a Chat Completions answer. ${describeKeys(body)}`)
  },

  /** After a finish for tool calls, a server that runs them itself goes on. */
  progressOf(chunk: Fields): Progress {
    const [choice = {}] = firstChoiceOf(chunk)
    const reason = choice.finish_reason
    if (errorText(chunk.error) || (reason && !awaitsTool(String(reason)))) return 'finish'
    return choice.delta && addsToAnswer(choice) ? 'more' : undefined
  },
}
