// A UI message of the AI SDK, whole or as the stream that builds it.
import type { Event } from '../../model/event.js'
import { aiSdkGeneration, aiSdkUsage, PROVIDER_PAUSED } from './ai-sdk.js'
import { type Body, describeKeys, type Progress } from './body.js'
import { AWAITS_APPROVAL, details, errors, type Fields, objectsIn } from './events.js'
import { whyAgentUnfinished } from './finish.js'
import { filesIn, readCall, readResult } from './messages.js'

/** Each of these chunks leaves its tool's part in a state. */
const TOOL_STATES = new Map([
  ['tool-input-start', 'input-streaming'],
  ['tool-input-available', 'input-available'],
  ['tool-input-error', 'output-error'],
  ['tool-approval-request', 'approval-requested'],
  ['tool-output-available', 'output-available'],
  ['tool-output-error', 'output-error'],
  ['tool-output-denied', 'output-denied'],
])

/** Builds the message's parts as the SDK's own client does. */
function partsOf(chunks: Fields[]): Fields[] {
  const parts: Fields[] = []
  const tools = new Map<unknown, Fields>()
  const openTexts = new Map<unknown, Fields>()
  const add = (part: Fields): Fields => parts[parts.push(part) - 1] as Fields
  // Providers split a sentence at each citation, so a text that follows a closed one continues it.
  function nextText(): Fields {
    const last = parts.at(-1)
    return last?.type === 'text' && ![...openTexts.values()].includes(last)
      ? last
      : add({ type: 'text', text: '' })
  }
  for (const { type, ...chunk } of chunks) {
    const state = TOOL_STATES.get(String(type))
    if (type === 'start-step' || type === 'reset-step') openTexts.clear()
    if (type === 'start-step') add({ type: 'step-start' })
    else if (type === 'reset-step') {
      const withdrawn = parts.splice(parts.findLastIndex((part) => part.type === 'step-start') + 1)
      // A tool that has run cannot be taken back.
      parts.push(...withdrawn.filter((part) => part.state === 'output-available'))
    } else if (type === 'text-start') openTexts.set(chunk.id, nextText())
    else if (type === 'text-delta') (openTexts.get(chunk.id) ?? nextText()).text += String(chunk.delta ?? '')
    else if (type === 'text-end') openTexts.delete(chunk.id)
    else if (type === 'file') add({ type, ...chunk })
    else if (state) {
      const known = tools.get(chunk.toolCallId)
      // Some providers use one id for the first call of every step.
      const isNew =
        !known ||
        (String(type).startsWith('tool-input') &&
          (known.state !== 'input-streaming' || !parts.includes(known)))
      tools.set(
        chunk.toolCallId,
        Object.assign(isNew ? add({ type: 'dynamic-tool' }) : known, chunk, { state }),
      )
    }
  }
  return parts
}

function decodePart(part: Fields, index: number): Event[] {
  const { type, state, toolCallId } = part
  if (type === 'text') return part.text ? [{ type: 'text', text: String(part.text) }] : []
  if (!/^(dynamic-tool$|tool-)/.test(String(type))) return filesIn([part])
  const toolName = type === 'dynamic-tool' ? part.toolName : String(type).slice('tool-'.length)
  const call = readCall({ toolName, toolCallId, input: part.input ?? part.rawInput }, `parts[${index}]`)
  if (state === 'output-available') return [call, readResult(toolCallId, part.output)]
  if (state === 'output-error') return [call, readResult(toolCallId, part.errorText, true)]
  if (state === 'output-denied') return [call, readResult(toolCallId, 'the call was denied', true)]
  return [
    call,
    ...errors(
      state === 'approval-requested' && AWAITS_APPROVAL,
      Boolean(part.providerExecuted) && PROVIDER_PAUSED,
    ),
  ]
}

/** The reply is all the text that the user would see. The format has no tokens, so servers put them in its metadata. */
function decodeMessage(parts: Fields[], metadata: unknown[]): Event[] {
  const usages = objectsIn(metadata).map((each) => aiSdkUsage(each.totalUsage ?? each.usage ?? each))
  const used = usages.findLast((usage) => (usage.input_tokens ?? usage.output_tokens) !== undefined) ?? {}
  return [
    ...parts.flatMap(decodePart),
    details({ listsCalls: true }),
    { type: 'usage', of: 'turn', used },
    { type: 'end' },
  ]
}

/** A server may merge several streams into one, each with a finish of its own. */
function progressOf({ type }: Fields): Progress {
  if (type === 'finish' || type === 'error' || type === 'abort') return 'finish'
  return /^(start|reset|(text|reasoning)-(start|delta)|tool-input)/.test(String(type)) ? 'more' : undefined
}

function whyBroken(chunks: Fields[]): string | undefined {
  const stop = chunks.find(({ type }) => type === 'error' || type === 'abort')
  if (stop?.type === 'error') return `the stream reported an error: ${stop.errorText}`
  if (stop) return `the stream was aborted${stop.reason ? `: ${stop.reason}` : ''}`
  if (chunks.findLast(progressOf)?.type !== 'finish')
    return 'the stream broke off: it has no finish event at its end'
  const finishes = chunks.filter(({ type }) => type === 'finish')
  return finishes.map(({ finishReason }) => whyAgentUnfinished(finishReason)).find(Boolean)
}

export const uiMessage = {
  requestBody: { id: '${conversation_id}', messages: '${ui_messages}', trigger: 'submit-message' },
  progressOf,

  decode(body: Body): Event[] {
    const values = objectsIn(body.values)
    if (body.streamed) {
      const metadata = values.map((chunk) => chunk.messageMetadata)
      return [...errors(body.fault, whyBroken(values)), ...decodeMessage(partsOf(values), metadata)]
    }
    const [whole = {}] = values
    if (Array.isArray(whole.parts)) return decodeMessage(objectsIn(whole.parts), [whole.metadata])
    if (aiSdkGeneration.fits(whole)) return aiSdkGeneration.decode(whole as never)
    throw new Error(
      `the response is neither a UI message of the AI SDK nor a stream of one. ${describeKeys(body)}`,
    )
  },
}
