// OpenTelemetry spans, by the conventions `gen_ai.*`, the AI SDK's `ai.*` and OpenInference.
import { isDeepStrictEqual } from 'node:util'
import type { Event, ModelRequest } from '../../model/event.js'
import type { ToolCall } from '../../model/recording.js'
import { sum } from '../../system/collections.js'
import { parseExactJson } from '../../system/json.js'
import {
  countIn,
  details,
  type Fields,
  firstOf,
  gap,
  objectsIn,
  request,
  textIn,
  toolCall,
  toolResult,
} from './events.js'
import { awaitsTool } from './finish.js'

/** The worker and the Python runner send a turn's spans in this shape, in the order that they started. */
export interface Span {
  id: string
  parent?: string | null
  name: string
  attributes: Fields
  ended: boolean
  /** It is set when the span's status is an error. */
  error?: string | null
  /** It started during the turn but outside the context of any attempt, so it may be another's. */
  stray?: boolean
}

type CallEvent = Event & { type: 'tool_call' }

const MODEL_OPERATIONS = ['chat', 'text_completion', 'generate_content']

function attribute({ attributes }: Span, ...keys: string[]): unknown {
  return firstOf(attributes, keys)
}

function kindOf(span: Span): 'tool' | 'model' | undefined {
  const declared = attribute(span, 'openinference.span.kind')
  const operation = textIn(attribute(span, 'gen_ai.operation.name'))
  const aiOperation = textIn(attribute(span, 'ai.operationId'))
  if (
    declared === 'TOOL' ||
    operation === 'execute_tool' ||
    attribute(span, 'ai.toolCall.name', 'gen_ai.tool.name')
  )
    return 'tool'
  // The span of a whole agent or generation repeats the tokens of the requests inside it.
  if (aiOperation) return /\.do(Generate|Stream)$/.test(aiOperation) ? 'model' : undefined
  if (declared) return declared === 'LLM' ? 'model' : undefined
  return MODEL_OPERATIONS.includes(operation ?? '') ? 'model' : undefined
}

const jsonIn = (value: unknown): unknown => (typeof value === 'string' ? parseExactJson(value) : value)

function decodeTool(span: Span): [CallEvent, ...Event[]] {
  const id = attribute(span, 'gen_ai.tool.call.id', 'ai.toolCall.id', 'tool.id', 'tool_call.id')
  const name = String(attribute(span, 'gen_ai.tool.name', 'ai.toolCall.name', 'tool.name') ?? span.name)
  const args = attribute(
    span,
    'gen_ai.tool.call.arguments',
    'ai.toolCall.args',
    'tool_arguments',
    'input.value',
  )
  const output = attribute(
    span,
    'gen_ai.tool.call.result',
    'ai.toolCall.result',
    'tool_response',
    'output.value',
  )
  const failed = typeof span.error === 'string'
  const result = toolResult(id, span.error || (textIn(jsonIn(output)) ?? output), failed)
  return [toolCall(id, name, args), ...(span.ended ? [result] : [])]
}

/** Gives the calls that a model asked for. A tool that the agent's own loop runs has no span, and shows only here. */
function requestedCalls(span: Span): CallEvent[] {
  const parts = objectsIn(jsonIn(attribute(span, 'gen_ai.output.messages'))).flatMap(({ parts }) =>
    objectsIn(parts),
  )
  const genAi = parts
    .filter(({ type }) => type === 'tool_call')
    .map(({ id, name, arguments: args }) => toolCall(id, String(name), args))
  const aiSdk = objectsIn(jsonIn(attribute(span, 'ai.response.toolCalls'))).map(
    ({ toolCallId, toolName, input, args }) => toolCall(toolCallId, String(toolName), input ?? args),
  )
  const openInference = Object.entries(span.attributes).flatMap(([key, name]) => {
    const [, call] = /^(llm\.output_messages\..*\.tool_call)\.function\.name$/.exec(key) ?? []
    return call
      ? [toolCall(attribute(span, `${call}.id`), String(name), attribute(span, `${call}.function.arguments`))]
      : []
  })
  return [genAi, aiSdk, openInference].find((calls) => calls.length > 0) ?? []
}

function usageOf(span: Span): ModelRequest {
  const count = (...keys: string[]): number | undefined => countIn(attribute(span, ...keys))
  return {
    input_tokens: count(
      'gen_ai.usage.input_tokens',
      'gen_ai.usage.prompt_tokens',
      'ai.usage.inputTokens',
      'llm.token_count.prompt',
    ),
    output_tokens: count(
      'gen_ai.usage.output_tokens',
      'gen_ai.usage.completion_tokens',
      'ai.usage.outputTokens',
      'llm.token_count.completion',
    ),
    cache_read_tokens: count(
      'gen_ai.usage.cache_read.input_tokens',
      'ai.usage.cachedInputTokens',
      'llm.token_count.prompt_details.cache_read',
    ),
    cache_write_tokens: count(
      'gen_ai.usage.cache_creation.input_tokens',
      'ai.usage.inputTokenDetails.cacheWriteTokens',
      'llm.token_count.prompt_details.cache_write',
    ),
    model: textIn(
      attribute(span, 'gen_ai.response.model', 'gen_ai.request.model', 'llm.model_name', 'ai.model.id'),
    ),
  }
}

/** A framework and the client under it may each make a span of one request or call. The outer one counts. */
function withoutTwins(spans: Span[]): Span[] {
  const byId = new Map(spans.map((span) => [span.id, span]))
  const responses = new Set<unknown>()
  return spans.filter((span) => {
    const kind = kindOf(span)
    let outer = byId.get(span.parent ?? '')
    while (outer && !kindOf(outer)) outer = byId.get(outer.parent ?? '')
    if (kind === 'tool')
      return !(
        outer &&
        kindOf(outer) === 'tool' &&
        isSameCall(decodeTool(outer)[0].call, decodeTool(span)[0].call)
      )
    if (!kind || (outer && kindOf(outer) === 'model' && usageOf(outer).input_tokens !== undefined))
      return false
    const response = attribute(span, 'gen_ai.response.id')
    const key = response && JSON.stringify([response, usageOf(span), requestedCalls(span)])
    return !key || (!responses.has(key) && responses.add(key))
  })
}

function isSameCall(one: ToolCall, other: ToolCall): boolean {
  if (one.name !== other.name) return false
  if (one.id && other.id) return one.id === other.id
  return (
    Boolean(one.arguments_unknown || other.arguments_unknown) ||
    isDeepStrictEqual(one.arguments, other.arguments)
  )
}

/** Removes the first item that fits from the list, and gives it. */
function take<T>(list: T[], fits: (item: T) => boolean): T | undefined {
  const index = list.findIndex(fits)
  return index < 0 ? undefined : list.splice(index, 1)[0]
}

/** Gives each call, followed by its result if a span has one. */
function callsIn(spans: Span[]): [CallEvent, ...Event[]][] {
  const calls: [CallEvent, ...Event[]][] = []
  const waiting: typeof calls = []
  for (const span of spans) {
    if (kindOf(span) === 'model') {
      const requested = requestedCalls(span).map((call): [CallEvent] => [call])
      calls.push(...requested)
      waiting.push(...requested)
      continue
    }
    const ran = decodeTool(span)
    const [{ call }, result] = ran
    // A tool's span may show its arguments in its language's own notation, or with defaults filled in.
    const asked =
      take(waiting, ([event]) => isSameCall(event.call, call)) ??
      take(waiting, ([event]) => event.call.name === call.name && !(event.call.id && call.id))
    if (!asked) calls.push(ran)
    else if (result?.type === 'tool_result')
      asked.push({ ...result, result: { ...result.result, call_id: asked[0].call.id } })
    if (asked?.[0].call.arguments_unknown)
      asked[0] = { type: 'tool_call', call: { ...call, id: asked[0].call.id } }
  }
  return calls
}

function whyCallsUnseen(all: Span[], spans: Span[]): string | undefined {
  const models = spans.filter((span) => kindOf(span) === 'model')
  if (models.length === 0)
    return "module.traces found no span of a model, so tool calls are not known. Turn on the framework's OpenTelemetry instrumentation"
  if (all.some((span) => span.stray && kindOf(span) === 'tool'))
    return "a tool's span started outside the context of any attempt, as in a thread or queue that does not carry it on"
  const askedUnseen = (span: Span): boolean => {
    const reasons = [
      attribute(span, 'gen_ai.response.finish_reasons', 'ai.response.finishReason', 'llm.finish_reason'),
    ].flat()
    return (
      reasons.some((reason) => reason === 'tool_call' || awaitsTool(textIn(reason))) &&
      requestedCalls(span).length === 0
    )
  }
  return models.filter(askedUnseen).length > spans.length - models.length
    ? 'a model asked for a tool that no span names. Let the instrumentation record the content of messages'
    : undefined
}

/** Adds what the spans show to the events of what the function returned, without counting anything twice. */
export function withSpans(returned: Event[], all: Span[]): Event[] {
  const spans = withoutTwins(all.filter(({ stray }) => !stray))
  // A transcript may hold earlier turns too.
  const start = returned.findLastIndex((event) => event.type === 'text' && event.role === 'user') + 1
  const knownCalls = returned.slice(start).filter((event) => event.type === 'tool_call')
  const calls = callsIn(spans).filter(
    ([{ call }]) => !take(knownCalls, (known) => isSameCall(known.call, call)),
  )

  const usages = returned.filter((event) => event.type === 'usage')
  const knownRequests = usages.filter(({ of }) => of === 'request').map(({ used }) => used)
  const unmatched = [...knownRequests]
  const isKnown = (used: ModelRequest): unknown =>
    take(
      unmatched,
      (known) => known.input_tokens === used.input_tokens && known.output_tokens === used.output_tokens,
    )
  const requests = spans
    .filter((span) => kindOf(span) === 'model')
    .map(usageOf)
    .filter((used) => !isKnown(used))
  const tokens = (list: ModelRequest[]): number =>
    sum(list.flatMap((used) => [used.input_tokens, used.output_tokens]))

  const why = whyCallsUnseen(all, spans)
  // Spans that show all that the result does, and more, also show what the result says that it lacks.
  const fillsGaps = knownRequests.length > 0 && unmatched.length === 0 && requests.length > 0
  const isOutdated = (event: Event): boolean =>
    event.type === 'gap'
      ? fillsGaps
      : event.type === 'usage' &&
        event.of === 'turn' &&
        event.used.input_tokens !== undefined &&
        tokens([event.used]) < tokens([...knownRequests, ...requests])
  const kept = returned.filter((event) => !isOutdated(event))
  const lastSaid = kept.findLastIndex(
    (event) => event.type === 'text' && (event.role ?? 'assistant') === 'assistant',
  )
  const isReply = lastSaid >= start && !kept.slice(lastSaid).some(({ type }) => type === 'tool_call')
  const hasTotal = kept.some(
    (event) => event.type === 'usage' && event.of === 'turn' && tokens([event.used]) > 0,
  )
  const uncounted = !hasTotal && requests.some(({ input_tokens }) => input_tokens === undefined)
  return [
    ...kept.toSpliced(isReply ? lastSaid : kept.length, 0, ...calls.flat()),
    ...requests.map(request),
    details({ listsCalls: true }),
    ...(why ? [gap(why, 'calls')] : []),
    ...(uncounted ? [gap("a model's span has no count of its tokens", 'tokens')] : []),
  ]
}
