// What `generateText`, `streamText` and the agents of the AI SDK return, in versions 6 and 7.
import type { Event, ModelRequest } from '../../model/event.js'
import { isObject } from '../../system/json.js'
import {
  AWAITS_APPROVAL,
  countIn,
  details,
  errors,
  errorText,
  type Fields,
  fieldsOf,
  gap,
  objectsIn,
  request,
  type SoFar,
  textIn,
} from './events.js'
import { awaitsTool } from './finish.js'
import { decodeBlocks, readCall, spokenText } from './messages.js'

export interface Step {
  content: Fields[]
  finishReason?: string
  rawFinishReason?: string
  usage?: unknown
  providerMetadata?: Record<string, Fields>
  response?: { modelId?: string; messages?: Fields[] }
}

interface Generation {
  steps: Step[]
  totalUsage?: unknown
  /** Version 7 has the messages here that version 6 has in each step. */
  responseMessages?: Fields[]
  initialResponseMessages?: Fields[]
}

type Streaming = { [Key in keyof Generation]: PromiseLike<Generation[Key]> } & {
  fullStream: AsyncIterable<Fields>
}

export function aiSdkUsage(usage: unknown): ModelRequest {
  const { inputTokens, outputTokens, inputTokenDetails, cachedInputTokens, cacheCreationInputTokens, raw } =
    fieldsOf(usage)
  const { cacheReadTokens = cachedInputTokens, cacheWriteTokens = cacheCreationInputTokens } =
    fieldsOf(inputTokenDetails)
  const { cost, is_byok } = fieldsOf(raw)
  return {
    input_tokens: countIn(inputTokens),
    output_tokens: countIn(outputTokens),
    cache_read_tokens: countIn(cacheReadTokens),
    cache_write_tokens: countIn(cacheWriteTokens),
    cost_usd: is_byok ? undefined : countIn(cost),
  }
}

function requestOf({ usage, response, providerMetadata }: Omit<Step, 'content'>): Event {
  const service_tier = textIn(providerMetadata?.openai?.serviceTier)
  return request({ ...aiSdkUsage(usage), model: response?.modelId, service_tier })
}

const isToolOutcome = ({ type }: Fields): boolean => type === 'tool-result' || type === 'tool-error'
const isToolPart = (part: Fields): boolean => part.type === 'tool-call' || isToolOutcome(part)

/** Mastra's steps have the same shape. */
export function decodeSteps(steps: Step[], totalUsage: unknown): Event[] {
  const events = steps.flatMap((step, index) => {
    const parts = step.content.filter(
      (part) => part.type === 'text' || part.type === 'file' || isToolPart(part),
    )
    return [...decodeBlocks('assistant', parts, `steps[${index}].content`), requestOf(step)]
  })
  return [
    ...events,
    { type: 'usage', of: 'turn', used: { ...aiSdkUsage(totalUsage), cost_usd: undefined } },
    details({ listsCalls: true, steps: steps.length, model: steps.at(-1)?.response?.modelId }),
  ]
}

/** `limit` is the setting that allows more steps. */
export function whyStepsUnfinished(steps: Step[], limit: string): string | undefined {
  const last = steps.at(-1)
  if (!last) return undefined
  const parts = steps.flatMap(({ content }) => content)
  if (last.content.some(({ type, isAutomatic }) => type === 'tool-approval-request' && !isAutomatic))
    return AWAITS_APPROVAL
  const answered = new Set(parts.filter(isToolOutcome).map(({ toolCallId }) => toolCallId))
  const isPending = ({ type, providerExecuted, toolCallId }: Fields): unknown =>
    type === 'tool-call' && providerExecuted && !answered.has(toolCallId)
  if (last.rawFinishReason === 'pause_turn' || parts.some(isPending)) return PROVIDER_PAUSED
  if (spokenText(last.content)?.trim() && last.content.some(isToolOutcome) && awaitsTool(last.finishReason))
    return `the run stopped at a tool's result, so its text is from before that call and is no answer. Raise ${limit}, or return {final_message, transcript} if it is meant to stop there`
  return undefined
}

export const PROVIDER_PAUSED = "the model paused at its provider's tool, before its answer was whole"

/** A generation that goes on from an approval starts with that tool's result. The call is in the generation before. */
function approvedCalls({ steps, initialResponseMessages, responseMessages }: Generation): Event[] {
  const [first] = initialResponseMessages ?? responseMessages ?? steps[0]?.response?.messages ?? []
  const results = first?.role === 'tool' ? objectsIn(first.content).filter(isToolOutcome) : []
  if (results.length === 0) return []
  const why = 'the result goes on from an approval, and lacks the calls and tokens from before it'
  const field = 'responseMessages[0]'
  const calls = results.flatMap((part) => [
    readCall(part, field),
    ...decodeBlocks('assistant', [part], field),
  ])
  return [...calls, gap(why, 'calls', 'tokens')]
}

export const aiSdkGeneration = {
  fits(value: Fields): boolean {
    const { steps } = value
    return (
      Array.isArray(steps) &&
      steps.length > 0 &&
      steps.every((step) => isObject(step) && Array.isArray(step.content))
    )
  },

  /** The reply is the last step's text, as the result's own `text` is. */
  decode(generation: Generation): Event[] {
    const { steps, totalUsage } = generation
    const last = steps.at(-1)
    return [
      ...approvedCalls(generation),
      ...decodeSteps(steps, totalUsage),
      ...errors(whyStepsUnfinished(steps, 'stopWhen')),
      { type: 'end', reply: spokenText(last?.content) ?? '', reason: last?.finishReason },
    ]
  },
}

/** Gives what a stream's part adds to the turn. `step` counts the steps that have ended. */
export function decodeStreamPart(part: Fields, step: number): Event[] {
  if (part.type === 'text-delta') return [{ type: 'text', id: String(step), text: textIn(part.text) ?? '' }]
  if (part.type === 'finish-step') return [requestOf(part)]
  // The SDK puts a stream's errors among its parts, and throws none of them.
  if (part.type === 'error') return errors(`the stream reported an error: ${errorText(part.error)}`)
  if (part.type === 'abort') return errors('the stream was aborted')
  return isToolPart(part) ? decodeBlocks('assistant', [part], 'fullStream') : []
}

export const aiSdkStream = {
  /** It does not read `fullStream`, since each read splits the stream. */
  fits: (value: Fields): boolean => 'fullStream' in value && 'steps' in value,

  async decode(result: Streaming, { soFar }: { soFar: SoFar }): Promise<Event[]> {
    let step = 0
    for await (const part of result.fullStream) {
      soFar.add(decodeStreamPart(part, step))
      if (part.type === 'finish-step') step++
    }
    if (soFar.events.some(({ type }) => type === 'error')) return soFar.events
    const [steps, totalUsage, responseMessages] = await Promise.all([
      result.steps,
      result.totalUsage,
      result.responseMessages,
    ])
    return aiSdkGeneration.decode({ steps, totalUsage, responseMessages })
  },
}
