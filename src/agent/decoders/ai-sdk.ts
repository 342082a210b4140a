// What the AI SDK's generateText and streamText return.
import type { TranscriptEntry } from '../../model/recording.js'
import { isObject } from '../../system/json.js'
import { AWAITS_APPROVAL, type Report, whyAgentUnfinished } from '../custom/report.js'
import { awaitsTool } from '../finish.js'
import { readCall } from '../tool-calls.js'
import { fromBlocks } from '../transcript.js'
import { reportedError } from '../transports/api/protocol.js'
import type { SoFar } from '../transports/module/so-far.js'

interface Step {
  content: { type: string; isAutomatic?: boolean }[]
  finishReason?: string
  response?: { modelId?: string; messages?: { role: string; content: { type: string }[] }[] }
}

interface Generation {
  steps: Step[]
  totalUsage?: unknown
}

interface Streaming {
  fullStream: AsyncIterable<{ type: string; error?: unknown; text?: string; usage?: unknown }>
  steps: PromiseLike<Step[]>
  totalUsage: PromiseLike<unknown>
}

export function aiSdkUsage(
  usage: unknown,
): Pick<Report, `${'input' | 'output' | 'cache_read' | 'cache_write'}_tokens`> {
  const count = (holder: unknown, key: string): number | undefined => {
    const value = isObject(holder) ? holder[key] : undefined
    return typeof value === 'number' && value >= 0 ? value : undefined
  }
  const details = isObject(usage) ? usage.inputTokenDetails : undefined
  return {
    input_tokens: count(usage, 'inputTokens'),
    output_tokens: count(usage, 'outputTokens'),
    cache_read_tokens: count(details, 'cacheReadTokens'),
    cache_write_tokens: count(details, 'cacheWriteTokens'),
  }
}

export function isGeneration(value: unknown): value is Generation {
  if (!isObject(value) || !Array.isArray(value.steps) || value.steps.length === 0) return false
  return value.steps.every((step) => isObject(step) && Array.isArray(step.content))
}

/** Without reading `fullStream`, since each read of it splits the stream. */
export function isStreaming(value: unknown): value is Streaming {
  return isObject(value) && 'fullStream' in value && 'steps' in value
}

const TOOL_PART = /^tool-(call|result|error)$/

function entriesOf({ content }: Step, index: number): TranscriptEntry[] {
  const parts = content.filter(({ type }) => type === 'text' || TOOL_PART.test(type))
  return fromBlocks('assistant', parts, `steps[${index}].content`)
}

/** A generation that goes on from an approval starts with that tool's result. Its arguments are in the one before. */
function approvedCalls({ response }: Step): TranscriptEntry[] {
  const [first] = response?.messages ?? []
  const results = first?.role === 'tool' ? first.content.filter(({ type }) => type === 'tool-result') : []
  const field = 'response.messages[0]'
  return results.flatMap((part) => [readCall(part, field), ...fromBlocks('assistant', [part], field)])
}

const RESUMED = 'the result goes on from an approval, and lacks the calls and tokens from before it'
const STOPPED =
  "the generation stopped at a tool's result, so its reply is the text from before that call. To let it go on, raise stopWhen"

/** The reply is the last step's text, as the result's own `text` is. */
export function readGeneration({ steps, totalUsage }: Generation): Report {
  const last = steps.at(-1)
  const texts = last?.content.flatMap((part) => (part.type === 'text' && 'text' in part ? [part.text] : []))
  const paused = last?.content.some(
    ({ type, isAutomatic }) => type === 'tool-approval-request' && !isAutomatic,
  )
  const reply = texts?.join('') ?? ''
  const approved = steps.slice(0, 1).flatMap(approvedCalls)
  const ranTool = last?.content.some(({ type }) => type === 'tool-result' || type === 'tool-error')
  return {
    reply,
    entries: [...approved, ...steps.flatMap(entriesOf)],
    ...(approved.length > 0 && { gap: RESUMED, omitsTokens: true }),
    warning: reply && ranTool && awaitsTool(last?.finishReason) ? STOPPED : undefined,
    turns: steps.length,
    model: last?.response?.modelId,
    fault: paused ? AWAITS_APPROVAL : whyAgentUnfinished(last?.finishReason),
    ...aiSdkUsage(totalUsage),
  }
}

/** The SDK puts a stream's errors among its parts, and throws none of them. */
export async function readStreaming(result: Streaming, soFar: SoFar): Promise<Report> {
  let stop: { type: string; error?: unknown } | undefined
  for await (const part of result.fullStream) {
    if (part.type === 'text-delta') soFar.addText(part.text ?? '')
    if (TOOL_PART.test(part.type)) soFar.add(fromBlocks('assistant', [part], 'fullStream'))
    if (part.type === 'finish-step') {
      const { input_tokens = 0, output_tokens = 0 } = aiSdkUsage(part.usage)
      soFar.tokens.input_tokens += input_tokens
      soFar.tokens.output_tokens += output_tokens
    }
    if (part.type === 'error' || part.type === 'abort') stop ??= part
  }
  const whole = await Promise.all([result.steps, result.totalUsage]).then(
    ([steps, totalUsage]) => readGeneration({ steps, totalUsage }),
    (error: unknown) => {
      if (!stop) throw error
    },
  )
  if (whole && !stop) return whole
  const fault =
    stop?.type === 'abort' ? 'the stream was aborted' : `the stream reported an error: ${reportedError(stop)}`
  return { ...whole, reply: '', ...soFar.report(), fault }
}
