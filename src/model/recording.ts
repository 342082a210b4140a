// What an agent did, as plain data. Checks read it, and attempt.json stores it under the same names.

import { sum } from '../system/collections.js'
import type { JsonObject } from '../system/json.js'

export interface ToolCall {
  id?: string
  name: string
  arguments: JsonObject
  /** The arguments were left out of the report or did not parse, so `arguments` does not say what was sent. */
  arguments_unknown?: true
}

export interface ToolResult {
  call_id?: string
  status?: string
  content?: string
  duration_ms?: number
}

/** Each engine has its own words for a call that did not work, such as `failed` or `tool_error`. */
export function isToolFailure(result?: Pick<ToolResult, 'status'>): boolean {
  return /^(?!no)([a-z]+[-_ ])?(error|fail|denied|rejected|cancel|timeout)/i.test(result?.status ?? '')
}

export interface TranscriptEntry {
  role: 'system' | 'user' | 'assistant' | 'tool' | 'error' | 'tool_call' | 'tool_result'
  content?: string
  turn?: number
  tool_call?: ToolCall
  tool_result?: ToolResult
}

export interface Usage {
  input_tokens: number
  output_tokens: number
  /** The cost is in dollars, and is absent when it is not known. */
  cost_usd?: number
}

/** One call to the agent. In batch mode a case has a single one, which carries all its messages. */
export interface Turn extends Usage {
  turn_number: number
  status: 'completed' | 'failed' | 'skipped' | 'error'
  reason?: string
  messages: string[]
  /** `message` is an index of `messages`, and `path` leads from the attempt's folder to a copy of the file. */
  attachments?: { message: number; name: string; media_type: string; path: string }[]
  /** It is absent when the agent gave no reply. */
  response?: string
  exit_code?: number
  duration_ms: number
  /** The agent's own count of its steps. */
  agent_turns?: number
  captures: Record<string, string>
  transcript: TranscriptEntry[]
  /** It is false when the transcript was built from the messages and the reply, and so says nothing about tools. */
  tools_reported: boolean
  /** The marks, such as `<think>`, of reasoning that was taken out of the agent's text. */
  reasoning_marks?: string[]
  /** The tokens and the cost are those of only a part of the work. */
  tokens_partial?: boolean
  /** The texts that the agent looked up. It is absent when it did not say. */
  retrieved?: string[]
}

export interface Recording {
  turns: Turn[]
}

export function answeredTurns({ turns }: Recording): Turn[] {
  return turns.filter((turn) => turn.response !== undefined)
}

export function finalReply(recording: Recording): string {
  return answeredTurns(recording).at(-1)?.response ?? ''
}

export function finalExitCode(recording: Recording): number {
  return answeredTurns(recording).at(-1)?.exit_code ?? 0
}

export function wholeTranscript({ turns }: Recording): TranscriptEntry[] {
  return turns.flatMap((turn) => turn.transcript)
}

export function lastAssistantMessage(transcript: TranscriptEntry[]): string | undefined {
  const spoken = transcript.filter(({ role }) => role === 'assistant')
  return (spoken.findLast(({ content }) => content) ?? spoken.at(-1))?.content
}

/** Returns undefined when the agent said in no turn what it looked up. */
export function retrievedIn({ turns }: Recording): string[] | undefined {
  return turns.some(({ retrieved }) => retrieved)
    ? turns.flatMap(({ retrieved = [] }) => retrieved)
    : undefined
}

export function toolCalls(turns: Turn[]): ToolCall[] {
  return turns.flatMap((turn) => turn.transcript.flatMap((entry) => entry.tool_call ?? []))
}

export function tokensOf({ input_tokens, output_tokens }: Usage): number {
  return input_tokens + output_tokens
}

/** Unknown when any part that used tokens has no cost, since a sum of the rest would understate it. */
function totalCost(parts: Usage[]): Pick<Usage, 'cost_usd'> {
  const counted = parts.filter(
    (part) => part.cost_usd !== undefined || part.input_tokens + part.output_tokens > 0,
  )
  if (counted.length === 0 || counted.some((part) => part.cost_usd === undefined)) return {}
  return { cost_usd: sum(counted.map((part) => part.cost_usd)) }
}

export function totalUsage(parts: Usage[]): Usage {
  return {
    input_tokens: sum(parts.map((part) => part.input_tokens)),
    output_tokens: sum(parts.map((part) => part.output_tokens)),
    ...totalCost(parts),
  }
}
