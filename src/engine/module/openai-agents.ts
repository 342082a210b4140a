// What `run` of @openai/agents returns.
import type { TranscriptEntry } from '../../checks/recording.js'
import { isObject } from '../../system/json.js'
import { type Report, whyAgentUnfinished } from '../custom/report.js'
import { readCall } from '../tool-calls.js'
import { fromBlocks, resultEntry } from '../transcript.js'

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

interface RunResult {
  newItems: { type: string; rawItem: Item }[]
  rawResponses: { providerData?: ProviderData }[]
  runContext: {
    usage: { inputTokens: number; outputTokens: number; inputTokensDetails?: Record<string, number>[] }
  }
  interruptions?: unknown[]
  finalOutput?: unknown
  /** Only on a streamed run. */
  completed?: Promise<void>
  toStream?(): ReadableStream<{ data?: { event?: ProviderData } }>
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

/** The model's last answer. Of a streamed Chat Completions answer, only the raw chunks say why it ended. */
async function lastAnswerOf(run: RunResult): Promise<ProviderData> {
  const stream = run.toStream?.()
  let chunk: ProviderData | undefined
  for await (const { data } of stream && !stream.locked ? stream : []) {
    if (data?.event?.choices?.[0]?.finish_reason) chunk = data.event
  }
  await run.completed
  return chunk ?? run.rawResponses.at(-1)?.providerData ?? {}
}

export async function readRunResult(run: RunResult): Promise<Report> {
  const { model, choices, incomplete_details } = await lastAnswerOf(run)
  const items = run.newItems.filter(({ type }) => type !== 'tool_approval_item')
  const entries = items.flatMap(({ rawItem }, index) => entriesOf(rawItem, `newItems[${index}]`))
  const { inputTokens, outputTokens, inputTokensDetails = [] } = run.runContext.usage
  const paused = Boolean(run.interruptions?.length)
  const output = paused ? undefined : run.finalOutput
  const unended = paused
    ? 'the run stopped for the approval of a tool call'
    : 'the run ended with no final output'
  return {
    reply: typeof output === 'string' ? output : (JSON.stringify(output) ?? ''),
    entries,
    turns: run.rawResponses.length,
    model,
    input_tokens: inputTokens,
    output_tokens: outputTokens,
    cache_read_tokens: inputTokensDetails.reduce((sum, details) => sum + (details.cached_tokens ?? 0), 0),
    fault:
      output === undefined
        ? unended
        : whyAgentUnfinished(choices?.[0]?.finish_reason ?? incomplete_details?.reason),
  }
}
