// Claude Code's `stream-json` events, which Qwen Code and Qoder also print.
import type { TranscriptEntry } from '../../model/recording.js'
import type { Stream } from '../clis/types.js'
import { sum, toolCall, toolResult } from '../entries.js'
import { awaitsTool } from '../finish.js'
import type { Spend } from '../spend.js'

type Block =
  | { type: 'text'; text: string }
  | { type: 'tool_use'; id: string; name: string; input: unknown }
  | { type: 'tool_result'; tool_use_id: string; content: unknown; is_error?: boolean }

type Counts = Record<string, number | undefined>

interface ModelUsage {
  inputTokens?: number
  outputTokens?: number
  cacheReadInputTokens?: number
  cacheCreationInputTokens?: number
  costBasis?: string
}

export interface StreamJsonEvent {
  type: string
  subtype?: string
  session_id?: string
  model?: string
  tools?: string[]
  mcp_servers?: { name: string; status: string }[]
  /** Set on the events of a subagent. */
  parent_tool_use_id?: string | null
  message?: { id?: string; content?: string | Block[]; usage?: Counts; stop_reason?: string | null }
  data?: { preserveText?: boolean }
  is_error?: boolean
  result?: string
  errors?: string[]
  error?: { message?: string }
  num_turns?: number
  permission_denials?: { tool_name: string }[]
  stop_reason?: string | null
  /** This turn's, without its subagents. */
  usage?: Counts
  /** These two cover the subagents, and the turns before. */
  modelUsage?: Record<string, ModelUsage>
  total_cost_usd?: number
}

const LOST = ['failed', 'needs-auth', 'disconnected']

/** A subagent's tool calls count, but not its words. Text in a `user` event is a loaded skill, not the user's. */
function entriesOf({ type, message, parent_tool_use_id }: StreamJsonEvent): TranscriptEntry[] {
  if ((type !== 'assistant' && type !== 'user') || !Array.isArray(message?.content)) return []
  return message.content.flatMap((block): TranscriptEntry[] => {
    if (block.type === 'tool_use') return [toolCall(block.id, block.name, block.input)]
    if (block.type === 'tool_result')
      return [toolResult(block.tool_use_id, Boolean(block.is_error), block.content)]
    const spoken = block.type === 'text' && type === 'assistant' && !parent_tool_use_id
    return spoken ? [{ role: 'assistant', content: block.text }] : []
  })
}

function errorOf({ is_error, subtype, result, errors, error }: StreamJsonEvent): string | undefined {
  if (!is_error && !subtype?.startsWith('error')) return undefined
  return error?.message || result || errors?.join('; ') || `its result is an error (${subtype})`
}

function spendOf(counts: Counts[], inputHasCache: boolean): Spend {
  if (counts.length === 0) return {}
  const total = (key: string): number => sum(counts.map((each) => each[key]))
  const [read, written] = [total('cache_read_input_tokens'), total('cache_creation_input_tokens')]
  return {
    input_tokens: total('input_tokens') + (inputHasCache ? 0 : read + written),
    output_tokens: total('output_tokens'),
    cache_read_tokens: read,
    cache_write_tokens: written,
  }
}

/** For a turn with no result. A message comes in several events, and each repeats its usage. */
function countsSoFar(events: StreamJsonEvent[]): Counts[] {
  const byMessage = events.flatMap(({ message }) =>
    message?.usage ? [[message.id, message.usage] as const] : [],
  )
  return [...new Map(byMessage).values()]
}

function totalsOf({ modelUsage, total_cost_usd }: StreamJsonEvent): Spend {
  const models = Object.values(modelUsage ?? {})
  const counts = models.map((model) => ({
    input_tokens: model.inputTokens,
    output_tokens: model.outputTokens,
    cache_read_input_tokens: model.cacheReadInputTokens,
    cache_creation_input_tokens: model.cacheCreationInputTokens,
  }))
  // Claude Code prices a model that it does not know as one of its own.
  const isGuess = models.some(({ costBasis }) => costBasis === 'unknown')
  return { ...spendOf(counts, false), cost_usd: (!isGuess && total_cost_usd) || undefined }
}

/** For a CLI whose result does not say why the model's last answer ended. */
function lastStopReason(events: StreamJsonEvent[]): string | null | undefined {
  const last = events.findLast(({ type, parent_tool_use_id }) => type === 'assistant' && !parent_tool_use_id)
  return awaitsTool(last?.message?.stop_reason) ? undefined : last?.message?.stop_reason
}

export function readStreamJson(events: StreamJsonEvent[], { inputHasCache = false } = {}): Stream {
  const init = events.find(({ type, subtype }) => type === 'system' && subtype === 'init')
  const end = events.findLast(({ type, parent_tool_use_id }) => type === 'result' && !parent_tool_use_id)
  const denied = [...new Set(end?.permission_denials?.map(({ tool_name }) => tool_name))]
  return {
    sessionId: end?.session_id ?? init?.session_id,
    model: init?.model,
    entries: events.flatMap(entriesOf),
    reply: end && (end.result ?? ''),
    finishReason: end?.stop_reason ?? lastStopReason(events),
    error: end && errorOf(end),
    lostServers: init?.mcp_servers?.filter(({ status }) => LOST.includes(status)).map(({ name }) => name),
    warning: denied.length > 0 ? `the agent was denied the use of ${denied.join(', ')}` : undefined,
    usage: spendOf(end?.usage ? [end.usage] : countsSoFar(events), inputHasCache),
    totals: end && totalsOf(end),
    steps: end?.num_turns,
  }
}
