// What `generate` and `stream` of a Mastra agent return.
import type { Event } from '../../model/event.js'
import { decodeSteps, decodeStreamPart, type Step, whyStepsUnfinished } from './ai-sdk.js'
import {
  AWAITS_APPROVAL,
  errors,
  errorText,
  type Fields,
  fieldsOf,
  gap,
  objectsIn,
  type SoFar,
  toolCall,
} from './events.js'
import { readCall, readResult } from './messages.js'

interface Output {
  text: string
  object?: unknown
  finishReason?: string
  steps: Step[]
  totalUsage?: unknown
  toolCalls?: Fields[]
  toolResults?: Fields[]
  tripwire?: { reason?: string; processorId?: string }
  error?: unknown
}

interface Streaming {
  fullStream: AsyncIterable<Fields>
  getFullOutput(): Promise<Output>
}

const payloadsIn = (chunks: unknown): Fields[] => objectsIn(chunks).map(({ payload }) => fieldsOf(payload))

/** A subagent is the tool `agent-NAME`. Its result lists only the calls that succeeded, and no tokens. */
function subagentEvents({ toolCalls, toolResults }: Output): Event[] {
  const names = payloadsIn(toolCalls)
    .map(({ toolName }) => String(toolName))
    .filter((name) => /^(agent|workflow)-/.test(name))
  if (names.length === 0) return []
  const calls = payloadsIn(toolResults)
    .flatMap(({ result }) => objectsIn(fieldsOf(result).subAgentToolResults))
    .flatMap((call) => [
      readCall(call, 'subAgentToolResults'),
      readResult(call.toolCallId, call.result, call.isError === true),
    ])
  const why = `the result does not hold all the tool calls and tokens behind ${[...new Set(names)].join(' and ')}`
  return [...calls, gap(why, 'calls', 'tokens')]
}

function decodeOutput(output: Output): Event[] {
  const { text, object, finishReason, steps, totalUsage, tripwire } = output
  // A step's content is what the model wrote. Its text is what the output processors let through.
  const events = decodeSteps(steps, totalUsage).filter(({ type }) => type !== 'text')
  const known = new Set(events.flatMap((event) => (event.type === 'tool_call' ? [event.call.id] : [])))
  const unstepped = payloadsIn(output.toolCalls).filter(({ toolCallId }) => !known.has(String(toolCallId)))
  const failure = errorText(output.error)
  const reply = object === undefined || object === null ? text : JSON.stringify(object)
  return [
    ...events,
    ...unstepped.map(({ toolCallId, toolName, args }) => toolCall(toolCallId, String(toolName), args)),
    ...subagentEvents(output),
    ...errors(
      tripwire && `the processor ${tripwire.processorId ?? ''} blocked the answer: ${tripwire.reason}`,
      failure && `the agent reported an error: ${failure}`,
      finishReason === 'suspended' && AWAITS_APPROVAL,
      whyStepsUnfinished(steps, 'maxSteps'),
    ),
    { type: 'end', reply: tripwire ? '' : reply, reason: finishReason },
  ]
}

export const mastra = {
  fits: (value: Fields): boolean =>
    'getFullOutput' in value || ('rememberedMessages' in value && 'steps' in value),

  async decode(result: Output | Streaming, { soFar }: { soFar: SoFar }): Promise<Event[]> {
    if (!('getFullOutput' in result)) return decodeOutput(result)
    let step = 0
    for await (const { type, payload } of result.fullStream) {
      const { output, ...part } = fieldsOf(payload)
      const endsStep = type === 'step-finish'
      soFar.add(
        decodeStreamPart(
          endsStep ? { type: 'finish-step', usage: fieldsOf(output).usage } : { ...part, type },
          step,
        ),
      )
      if (endsStep) step++
    }
    if (soFar.events.some(({ type }) => type === 'error')) return soFar.events
    return decodeOutput(await result.getFullOutput())
  },
}
