// What `run` of @openai/agents returns.
import type { TranscriptEntry } from '../../model/recording.js'
import { isObject } from '../../system/json.js'
import { AWAITS_APPROVAL, type Report, whyAgentUnfinished } from '../custom/report.js'
import { readCall } from '../tool-calls.js'
import { fromBlocks, resultEntry } from '../transcript.js'
import type { SoFar } from '../transports/module/so-far.js'

interface Item {
  type?: string
  id?: string
  callId?: string
  name?: string
  status?: string
  arguments?: unknown
  action?: unknown
  operation?: unknown
  output?: unknown
  content?: { type: string }[]
  providerData?: { type?: string; name?: string; arguments?: unknown; action?: unknown; error?: unknown }
}

interface ProviderData {
  model?: string
  choices?: { finish_reason?: string }[]
  incomplete_details?: { reason?: string } | null
}

interface RunItem {
  type: string
  rawItem: Item
  /** A tool that `asTool` made of an agent has `on`. */
  agent?: { tools?: { name?: string; on?: unknown }[] }
}

interface RunEvent {
  item?: RunItem
  data?: { type?: string; delta?: string; event?: ProviderData }
}

interface RunResult {
  newItems: RunItem[]
  rawResponses: { providerData?: ProviderData; usage?: { requests?: number } }[]
  runContext: {
    usage: {
      requests?: number
      inputTokens: number
      outputTokens: number
      inputTokensDetails?: Record<string, number>[]
    }
  }
  interruptions?: unknown[]
  finalOutput?: unknown
  /** Only on a streamed run. */
  completed?: Promise<void>
  toStream?(): ReadableStream<RunEvent>
}

/** The library turns a tool's throw into one of these texts for the model, and marks it in no other way. */
const TOOL_FAILED =
  /^(An error occurred while (running the tool|parsing tool arguments)|Tool '.*' timed out after)/

export function isRunResult(value: unknown): value is RunResult {
  return isObject(value) && 'newItems' in value && 'rawResponses' in value
}

function entriesOf(item: Item, field: string): TranscriptEntry[] {
  const { type = 'message', callId = item.id, providerData: own = {} } = item
  if (type === 'message') return fromBlocks('assistant', item.content ?? [], `${field}.content`)
  const output = isObject(item.output) && item.output.type === 'text' ? item.output.text : item.output
  const failed =
    item.status === 'failed' ||
    item.status === 'incomplete' ||
    Boolean(own.error) ||
    (typeof output === 'string' && TOOL_FAILED.test(output))
  const result = resultEntry(callId, own.error ?? output, failed)
  if (/_(result|output)$/.test(type)) return [result]
  if (!type.endsWith('_call') || own.type === 'mcp_list_tools') return []
  const name = (own.type === 'mcp_call' ? own.name : item.name) ?? type.replace(/_call$/, '')
  const args = item.arguments ?? item.action ?? item.operation ?? own.arguments ?? own.action
  const call = readCall({ id: callId, name, arguments: args }, field)
  return type === 'hosted_tool_call' ? [call, result] : [call]
}

const reasonOf = (answer?: ProviderData): string | undefined =>
  answer?.choices?.[0]?.finish_reason ?? answer?.incomplete_details?.reason

/** Gives the chunk that ends the model's last answer, since the library keeps no reason of a Chat Completions stream. */
async function drain(run: RunResult, soFar: SoFar): Promise<ProviderData | undefined> {
  const stream = run.toStream?.()
  let last: ProviderData | undefined
  for await (const { item, data } of stream && !stream.locked ? stream : []) {
    const { inputTokens, outputTokens } = run.runContext.usage
    Object.assign(soFar.tokens, { input_tokens: inputTokens, output_tokens: outputTokens })
    if (item?.type.startsWith('tool_call')) soFar.add(entriesOf(item.rawItem, 'item'))
    if (data?.type === 'output_text_delta') soFar.addText(data.delta ?? '')
    if (data?.type === 'response_started') last = undefined
    if (data?.event?.choices && !reasonOf(last)) last = data.event
  }
  await run.completed
  return last
}

/** An agent that is used as a tool leaves no items, only its requests. It needs one to answer, so a second follows a call. */
function subagentGap({ newItems, rawResponses, runContext }: RunResult): string | undefined {
  const asked = newItems.filter(
    ({ type, rawItem, agent }) =>
      type === 'tool_call_item' && agent?.tools?.some(({ name, on }) => on && name === rawItem.name),
  )
  const own = rawResponses.reduce((sum, { usage }) => sum + (usage?.requests ?? 1), 0)
  if (asked.length === 0 || (runContext.usage.requests ?? own) - own <= asked.length) return undefined
  const names = new Set(asked.map(({ rawItem }) => rawItem.name))
  return `the agent behind the tool ${[...names].join(' or ')} made tool calls, which the result does not hold`
}

export async function readRunResult(run: RunResult, soFar: SoFar): Promise<Report> {
  const chunk = await drain(run, soFar)
  const answer = chunk ?? run.rawResponses.at(-1)?.providerData
  const unfinished =
    chunk && !reasonOf(chunk)
      ? "the model's stream broke off: it has no finish_reason"
      : whyAgentUnfinished(reasonOf(answer))
  const items = run.newItems.filter(({ type }) => type !== 'tool_approval_item')
  const entries = items.flatMap(({ rawItem }, index) => entriesOf(rawItem, `newItems[${index}]`))
  const { inputTokens, outputTokens, inputTokensDetails = [] } = run.runContext.usage
  const paused = Boolean(run.interruptions?.length)
  const output = paused ? undefined : run.finalOutput
  const unended = paused ? AWAITS_APPROVAL : 'the run ended with no final output'
  return {
    reply: typeof output === 'string' ? output : (JSON.stringify(output) ?? ''),
    entries,
    gap: subagentGap(run),
    turns: run.rawResponses.length,
    model: answer?.model,
    input_tokens: inputTokens,
    output_tokens: outputTokens,
    cache_read_tokens: inputTokensDetails.reduce((sum, details) => sum + (details.cached_tokens ?? 0), 0),
    fault: output === undefined ? unended : unfinished,
  }
}
