// The messages of Claude Code and of the Claude Agent SDK's `query`. Qwen Code and Qoder print the same as `stream-json`.
import type { Event } from '../../model/event.js'
import { sum } from '../../system/collections.js'
import { anthropicUsage } from './anthropic-messages.js'
import {
  AWAITS_APPROVAL,
  details,
  errors,
  type Fields,
  fieldsOf,
  objectsIn,
  request,
  type SoFar,
  textIn,
  toolCall,
  toolResult,
} from './events.js'
import { awaitsTool } from './finish.js'
import { unwrapped } from './tool-names.js'

interface ModelUsage {
  inputTokens?: number
  outputTokens?: number
  cacheReadInputTokens?: number
  cacheCreationInputTokens?: number
  costBasis?: string
}

interface Line {
  type: string
  subtype?: string
  session_id?: string
  model?: string
  tools?: string[]
  mcp_servers?: { name: string; status: string }[]
  /** It is set on the lines of a subagent. */
  parent_tool_use_id?: string | null
  message?: { id?: string; model?: string; content?: unknown; usage?: unknown; stop_reason?: string | null }
  data?: { preserveText?: boolean }
  is_error?: boolean
  result?: string
  structured_output?: unknown
  errors?: string[]
  error?: { message?: string }
  terminal_reason?: string
  num_turns?: number
  permission_denials?: { tool_name: string }[]
  stop_reason?: string | null
  /** This turn's usage, without its subagents. */
  usage?: unknown
  /** These two cover the subagents and the turns before. */
  modelUsage?: Record<string, ModelUsage>
  total_cost_usd?: number
}

const LOST = ['failed', 'needs-auth', 'disconnected']

/** A subagent's tool calls count, but not its words. Text in a `user` line is a loaded skill, and not the user's. */
function decodeLine({ type, message, parent_tool_use_id }: Line): Event[] {
  if (type !== 'assistant' && type !== 'user') return []
  return objectsIn(message?.content).flatMap((block): Event[] => {
    if (block.type === 'tool_use') return [toolCall(block.id, String(block.name), block.input)]
    if (block.type === 'tool_result')
      return [toolResult(block.tool_use_id, block.content, Boolean(block.is_error))]
    const isSpoken = block.type === 'text' && type === 'assistant' && !parent_tool_use_id
    return isSpoken ? [{ type: 'text', text: textIn(block.text) ?? '' }] : []
  })
}

/** A message comes in several lines, and each repeats its usage. */
function requestsOf(lines: Line[], inputHasCache: boolean): Event[] {
  const messages = new Map(
    lines.flatMap(({ message }) => (message?.usage ? [[message.id, message] as const] : [])),
  )
  return [...messages.values()].map(({ usage, model }) =>
    request({ ...anthropicUsage(usage, inputHasCache), model }),
  )
}

function sessionUsageOf({ modelUsage, total_cost_usd }: Line): Event {
  const models = Object.values(modelUsage ?? {})
  const total = (key: Exclude<keyof ModelUsage, 'costBasis'>): number =>
    sum(models.map((model) => model[key]))
  const counts = {
    input_tokens: total('inputTokens'),
    output_tokens: total('outputTokens'),
    cache_read_input_tokens: total('cacheReadInputTokens'),
    cache_creation_input_tokens: total('cacheCreationInputTokens'),
  }
  // Claude Code prices a model that it does not know as one of its own.
  const isGuess = models.some(({ costBasis }) => costBasis === 'unknown')
  const cost_usd = (!isGuess && total_cost_usd) || undefined
  return {
    type: 'usage',
    of: 'session',
    used: { ...(models.length > 0 && anthropicUsage(counts)), cost_usd },
  }
}

function errorOf({
  is_error,
  subtype,
  result,
  errors,
  error,
  terminal_reason: reason,
}: Line): string | undefined {
  if (is_error || subtype?.startsWith('error'))
    return error?.message || result || errors?.join('; ') || `its result is an error (${subtype})`
  if (reason === 'tool_deferred') return AWAITS_APPROVAL
  const isWhole = !reason || reason === 'completed' || reason === 'conversation_ended'
  return isWhole ? undefined : `the turn was stopped before its end (${reason})`
}

/** Some CLIs' results do not say why the model's last answer ended. */
function lastStopReason(lines: Line[]): string | null | undefined {
  const last = lines.findLast(({ type, parent_tool_use_id }) => type === 'assistant' && !parent_tool_use_id)
  return last?.message?.stop_reason
}

function decode(lines: Line[], isQwenCode: boolean): Event[] {
  const init = lines.find(({ type, subtype }) => type === 'system' && subtype === 'init')
  const end = lines.findLast(({ type, parent_tool_use_id }) => type === 'result' && !parent_tool_use_id)
  const events = [
    ...lines.flatMap(decodeLine),
    ...requestsOf(lines, isQwenCode),
    details({
      listsCalls: true,
      session_id: end?.session_id ?? init?.session_id,
      model: init?.model,
      steps: end?.num_turns,
      lostServers: init?.mcp_servers?.filter(({ status }) => LOST.includes(status)).map(({ name }) => name),
    }),
  ]
  if (!end) return events
  const denied = [...new Set(end.permission_denials?.map(({ tool_name }) => tool_name))]
  if (denied.length > 0)
    events.push({ type: 'warning', message: `the agent was denied the use of ${denied.join(', ')}` })
  // Qwen Code's result counts the whole session.
  if (end.usage)
    events.push({
      type: 'usage',
      of: isQwenCode ? 'session' : 'turn',
      used: anthropicUsage(end.usage, isQwenCode),
    })
  if (!isQwenCode) events.push(sessionUsageOf(end))
  const structured = JSON.stringify(end.structured_output ?? undefined)
  const reason = end.stop_reason ?? lastStopReason(lines)
  // Structured output is given in a tool call, which is then the last answer.
  const isAnswered = awaitsTool(reason) && (structured || !end.stop_reason)
  return [
    ...events,
    ...errors(errorOf(end)),
    { type: 'end', reply: structured ?? end.result ?? '', reason: isAnswered ? undefined : reason },
  ]
}

export const decodeStreamJson = (lines: Line[]): Event[] => decode(lines, false)

const MOST_CONTINUATIONS = 3

/** Qwen Code asks the model to go on with an answer that was cut off, and reports a success when it gives that up. */
function whyCutOff(lines: Line[]): string | undefined {
  const own = lines.filter(({ parent_tool_use_id }) => !parent_tool_use_id)
  const lastAnswer = own.slice(own.findLastIndex(({ type }) => type === 'user') + 1)
  const continued = lastAnswer.filter(({ subtype, data }) => subtype === 'retry' && data?.preserveText)
  if (continued.length < MOST_CONTINUATIONS) return undefined
  return `the answer was cut off ${continued.length} times, as at a limit of tokens, and may still not be whole`
}

export function decodeQwenCode(lines: Line[]): Event[] {
  const tools = lines.find(({ subtype }) => subtype === 'init')?.tools
  const events = decode(lines, true).map((event) => unwrapped(event, tools))
  const reply = events.find((event) => event.type === 'end')?.reply ?? ''
  // Version 0.15 reports an API error as a success, at the end of whatever the model had said by then.
  const reported = /\[API Error: .*\](\n.*)?$/s.exec(reply.trim())
  return [
    ...events,
    ...errors(reported && (reported.index === 0 || !reported[1]) && reported[0], whyCutOff(lines)),
  ]
}

const isLine = (value: unknown): value is Line => {
  const { type, session_id, uuid } = fieldsOf(value)
  return typeof type === 'string' && (session_id !== undefined || uuid !== undefined)
}

/** A function may return the stream of `query`, or the list that it gathered from it. */
export const claudeAgentSdk = {
  fits: (value: Fields | unknown[]): boolean =>
    Array.isArray(value) ? value.some(isLine) : Symbol.asyncIterator in value,

  /** Gives undefined for a stream of anything else. */
  async decode(
    stream: AsyncIterable<unknown> | unknown[],
    { soFar }: { soFar: SoFar },
  ): Promise<Event[] | undefined> {
    const lines: Line[] = []
    try {
      for await (const line of stream) {
        if (!isLine(line) && lines.length === 0) return undefined
        if (!isLine(line) || line.type === 'stream_event') continue
        lines.push(line)
        soFar.add(decodeLine(line))
      }
    } catch (error) {
      // The SDK throws after a result that is an error. The result says more, and has the tokens.
      if (!lines.some((line) => line.type === 'result' && errorOf(line))) throw error
    }
    const events = decodeStreamJson(lines)
    const lost = events.find((event) => event.type === 'details')?.details.lostServers?.join(', ')
    return [...events, ...errors(lost && `the agent could not connect to the MCP server ${lost}`)]
  },
}
