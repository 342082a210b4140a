// What `run` of @openai/agents returns.
import type { Event, ModelRequest } from '../../model/event.js'
import { sum } from '../../system/collections.js'
import { isObject } from '../../system/json.js'
import {
  AWAITS_APPROVAL,
  details,
  errors,
  type Fields,
  gap,
  request,
  type SoFar,
  toolCall,
} from './events.js'
import { decodeBlocks, readResult } from './messages.js'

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
  content?: Fields[]
  providerData?: { type?: string; name?: string; arguments?: unknown; action?: unknown; error?: unknown }
}

interface ProviderData {
  model?: string
  service_tier?: string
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
  data?: { type?: string; delta?: string; event?: ProviderData; response?: { usage?: Usage } }
}

interface Usage {
  requests?: number
  inputTokens?: number
  outputTokens?: number
  inputTokensDetails?: Record<string, number> | Record<string, number>[]
}

interface RunResult {
  newItems: RunItem[]
  rawResponses: { providerData?: ProviderData; usage?: Usage }[]
  /** Its usage includes that of the agents that were used as tools. */
  runContext: { usage: Usage }
  interruptions?: unknown[]
  finalOutput?: unknown
  /** Only a streamed run has these two. */
  completed?: Promise<void>
  toStream?(): ReadableStream<RunEvent>
}

/** The library turns a tool's throw into one of these texts for the model, and marks it in no other way. */
const TOOL_FAILED =
  /^(An error occurred while (running the tool|parsing tool arguments)|Tool '.*' timed out after)/

function decodeItem(item: Item, field: string): Event[] {
  const { type = 'message', callId = item.id, providerData: own = {} } = item
  if (type === 'message') return decodeBlocks('assistant', item.content ?? [], `${field}.content`)
  const output = isObject(item.output) && item.output.type === 'text' ? item.output.text : item.output
  const failed =
    item.status === 'failed' ||
    item.status === 'incomplete' ||
    Boolean(own.error) ||
    (typeof output === 'string' && TOOL_FAILED.test(output))
  const result = readResult(callId, own.error ?? output, failed)
  if (/_(result|output)$/.test(type)) return [result]
  if (!type.endsWith('_call') || own.type === 'mcp_list_tools') return []
  const name = (own.type === 'mcp_call' ? own.name : item.name) ?? type.replace(/_call$/, '')
  const args = item.arguments ?? item.action ?? item.operation ?? own.arguments ?? own.action
  const call = toolCall(callId, name, args)
  return type === 'hosted_tool_call' ? [call, result] : [call]
}

const reasonOf = (answer?: ProviderData): string | undefined =>
  answer?.choices?.[0]?.finish_reason ?? answer?.incomplete_details?.reason

function usageOf(
  { inputTokens, outputTokens, inputTokensDetails = [] }: Usage = {},
  answer?: ProviderData,
): ModelRequest {
  const cached = (key: string): number => sum([inputTokensDetails].flat().map((each) => each[key]))
  return {
    input_tokens: inputTokens,
    output_tokens: outputTokens,
    cache_read_tokens: cached('cached_tokens'),
    cache_write_tokens: cached('cache_write_tokens'),
    model: answer?.model,
    service_tier: answer?.service_tier,
  }
}

/** Gives the chunk that ends each answer of the model, since the library keeps nothing of a Chat Completions stream. */
async function drain(run: RunResult, soFar: SoFar): Promise<(ProviderData | undefined)[]> {
  const stream = run.toStream?.()
  const chunks: (ProviderData | undefined)[] = []
  for await (const { item, data } of stream && !stream.locked ? stream : []) {
    if (item?.type.startsWith('tool_call')) soFar.add(decodeItem(item.rawItem, 'item'))
    if (data?.type === 'response_started') chunks.push(undefined)
    if (data?.type === 'response_done') soFar.add([request(usageOf(data.response?.usage, chunks.at(-1)))])
    if (data?.type === 'output_text_delta')
      soFar.add([{ type: 'text', id: String(chunks.length), text: data.delta ?? '' }])
    if (data?.event?.choices && !reasonOf(chunks.at(-1))) chunks.splice(-1, 1, data.event)
  }
  await run.completed
  return chunks
}

/** An agent that is used as a tool leaves no items, only its requests. It needs one to answer, so a second follows a call. */
function subagentGap({ newItems, rawResponses, runContext }: RunResult): Event[] {
  const asked = newItems.filter(
    ({ type, rawItem, agent }) =>
      type === 'tool_call_item' && agent?.tools?.some(({ name, on }) => on && name === rawItem.name),
  )
  const own = sum(rawResponses.map(({ usage }) => usage?.requests ?? 1))
  if (asked.length === 0 || (runContext.usage.requests ?? own) - own <= asked.length) return []
  const names = new Set(asked.map(({ rawItem }) => rawItem.name))
  const why = `the agent behind the tool ${[...names].join(' or ')} made tool calls, which the result does not hold`
  return [gap(why, 'calls')]
}

export const openaiAgents = {
  fits: (value: Fields): boolean => 'newItems' in value && 'rawResponses' in value,

  async decode(run: RunResult, { soFar }: { soFar: SoFar }): Promise<Event[]> {
    const chunks = await drain(run, soFar)
    const answer = chunks.at(-1) ?? run.rawResponses.at(-1)?.providerData
    const items = run.newItems.filter(({ type }) => type !== 'tool_approval_item')
    const paused = Boolean(run.interruptions?.length)
    const output = paused ? undefined : run.finalOutput
    return [
      ...items.flatMap(({ rawItem }, index) => decodeItem(rawItem, `newItems[${index}]`)),
      ...run.rawResponses.map(({ usage, providerData }, index) =>
        request(usageOf(usage, chunks[index] ?? providerData)),
      ),
      { type: 'usage', of: 'turn', used: usageOf(run.runContext.usage) },
      ...subagentGap(run),
      details({ listsCalls: true, steps: run.rawResponses.length, model: answer?.model }),
      ...errors(
        paused && AWAITS_APPROVAL,
        output === undefined && 'the run ended with no final output',
        chunks.at(-1) && !reasonOf(answer) && "the model's stream broke off: it has no finish_reason",
      ),
      {
        type: 'end',
        reply: typeof output === 'string' ? output : (JSON.stringify(output) ?? ''),
        reason: reasonOf(answer),
      },
    ]
  },
}
