// response_format: ai_sdk. A UI message, whole or as the stream that builds it.
import type { TranscriptEntry } from '../../../model/recording.js'
import { isObject } from '../../../system/json.js'
import { aiSdkUsage, isGeneration, readGeneration } from '../../decoders/ai-sdk.js'
import { joinMessages } from '../../reasoning.js'
import { readCall } from '../../tool-calls.js'
import { resultEntry } from '../../transcript.js'
import type { Payload } from '../../transports/payload.js'
import { AWAITS_APPROVAL, type Report, whyAgentUnfinished } from '../report.js'
import { describeKeys, type Progress, readBody } from './body.js'

type Part = Record<string, unknown>

/** The state in which each event leaves its tool's part. */
const TOOL_STATES = new Map([
  ['tool-input-start', 'input-streaming'],
  ['tool-input-available', 'input-available'],
  ['tool-input-error', 'output-error'],
  ['tool-approval-request', 'approval-requested'],
  ['tool-output-available', 'output-available'],
  ['tool-output-error', 'output-error'],
  ['tool-output-denied', 'output-denied'],
])

/** Pieces of text are one part until a tool call or a new step comes between them. */
function partsOf(events: Part[]): Part[] {
  const parts: Part[] = []
  const tools = new Map<unknown, Part>()
  for (const { type, ...event } of events) {
    const last = parts.at(-1)
    const state = TOOL_STATES.get(String(type))
    if (type === 'start-step') parts.push({ type: 'step-start' })
    else if (type === 'text-delta' && last?.type === 'text') last.text += String(event.delta ?? '')
    else if (type === 'text-delta') parts.push({ type: 'text', text: String(event.delta ?? '') })
    else if (state) {
      const known = tools.get(event.toolCallId)
      // Some providers use one id for the first call of every step.
      const isNew = !known || (String(type).startsWith('tool-input') && known.state !== 'input-streaming')
      const part = isNew ? { type: 'dynamic-tool' } : known
      if (isNew) parts.push(part)
      tools.set(event.toolCallId, Object.assign(part, event, { state }))
    }
  }
  return parts
}

function entriesOf(part: Part, index: number): TranscriptEntry[] {
  const { type, state, toolCallId } = part
  if (type === 'text') return [{ role: 'assistant', content: String(part.text ?? '') }]
  if (!/^(dynamic-tool$|tool-)/.test(String(type))) return []
  const toolName = type === 'dynamic-tool' ? part.toolName : String(type).slice('tool-'.length)
  const call = readCall({ toolName, toolCallId, input: part.input ?? part.rawInput }, `parts[${index}]`)
  if (state === 'output-available') return [call, resultEntry(toolCallId, part.output)]
  if (state === 'output-error') return [call, resultEntry(toolCallId, part.errorText, true)]
  return state === 'output-denied' ? [call, resultEntry(toolCallId, 'the call was denied', true)] : [call]
}

/** The format has no tokens of its own. Servers put them in the message's metadata. */
function usageIn(metadata: unknown[]): ReturnType<typeof aiSdkUsage> {
  const usages = metadata.filter(isObject).map((each) => aiSdkUsage(each.totalUsage ?? each.usage ?? each))
  return usages.findLast((usage) => (usage.input_tokens ?? usage.output_tokens) !== undefined) ?? {}
}

/** The reply is all the text that the user would see. */
function readMessage(parts: Part[], metadata: unknown[]): Report {
  const entries = parts.flatMap(entriesOf)
  const texts = entries.flatMap(({ content }) => content || [])
  const fault = parts.some(({ state }) => state === 'approval-requested') ? AWAITS_APPROVAL : undefined
  return { reply: joinMessages(texts), entries, fault, ...usageIn(metadata) }
}

/** A server may merge several streams into one, each with a finish of its own. */
export function aiSdkProgress({ type }: Part): Progress {
  if (type === 'finish' || type === 'error' || type === 'abort') return 'finish'
  return /^(start|(text|reasoning)-(start|delta)|tool-input)/.test(String(type)) ? 'more' : undefined
}

function faultOf(events: Part[]): string | undefined {
  const stop = events.find(({ type }) => type === 'error' || type === 'abort')
  if (stop?.type === 'error') return `the stream reported an error: ${stop.errorText}`
  if (stop) return `the stream was aborted${stop.reason ? `: ${stop.reason}` : ''}`
  if (events.findLast(aiSdkProgress)?.type !== 'finish')
    return 'the stream broke off: it has no finish event at its end'
  const finishes = events.filter(({ type }) => type === 'finish')
  return finishes.map(({ finishReason }) => whyAgentUnfinished(finishReason)).find(Boolean)
}

export function readAiSdk(payload: Payload): Report {
  const body = readBody(payload)
  const values = body.values.filter((value) => isObject(value)) as Part[]
  const [whole] = values
  if (body.streamed) {
    const metadata = values.map((event) => event.messageMetadata)
    const message = readMessage(partsOf(values), metadata)
    return { ...message, fault: body.fault ?? faultOf(values) ?? message.fault }
  }
  if (Array.isArray(whole?.parts)) return readMessage(whole.parts.filter(isObject), [whole.metadata])
  if (isGeneration(whole)) return readGeneration(whole)
  throw new Error(
    `the response is neither a UI message of the AI SDK nor a stream of one. ${describeKeys(body)}`,
  )
}
