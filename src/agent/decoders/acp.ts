// What an ACP agent says and does in a turn, gathered from its session updates.
import type { SessionNotification, ToolCallUpdate, Usage } from '@agentclientprotocol/sdk/unstable'
import type { TranscriptEntry } from '../../model/recording.js'
import { toolCall, toolResult, unwrapped } from '../entries.js'
import { fromPrefixedName, type Server } from '../mcp/servers.js'
import type { Spend } from '../spend.js'

interface Speech {
  text: string
  messageId?: string | null
}

interface ToolUse {
  call: ToolCallUpdate
  turn: number
  /** Later titles describe the call's outcome, and not its tool. */
  firstTitle?: string | null
}

function outputOf({ content, rawOutput }: ToolCallUpdate): unknown {
  return content?.length ? content.map((each) => (each.type === 'content' ? each.content : each)) : rawOutput
}

export class TurnUpdates {
  /** In dollars, over the whole session. */
  sessionCost: number | undefined
  readonly #items: (Speech | ToolUse)[] = []
  readonly #calls = new Map<string, ToolUse>()
  #turn = 1

  constructor(private readonly servers: Server[]) {}

  /** An update holds only what changed. `announces` is for a message that comes before a call runs. */
  addCall(sessionId: string, update: ToolCallUpdate, announces: boolean): void {
    const key = `${sessionId} ${update.toolCallId}`
    const known = this.#calls.get(key)
    // Some agents use an id again once its call, or its turn, has ended.
    const isOver = known && (this.#hasEnded(known) || known.turn !== this.#turn)
    const use =
      known && !(announces && isOver) ? known : { call: { toolCallId: update.toolCallId }, turn: this.#turn }
    if (use !== known) this.#items.push(use)
    this.#calls.set(key, use)
    const changed = Object.entries(update).filter(([, value]) => value !== null && value !== undefined)
    Object.assign(use, {
      call: { ...use.call, ...Object.fromEntries(changed), _meta: { ...use.call._meta, ...update._meta } },
      firstTitle: (use === known && known.firstTitle) || update.title,
    })
  }

  /** `speaker` is the session whose words are the reply. The calls of its subagents' sessions count too. */
  add({ sessionId, update }: SessionNotification, speaker: string | undefined): void {
    if (update.sessionUpdate === 'tool_call' || update.sessionUpdate === 'tool_call_update')
      this.addCall(sessionId, update, update.sessionUpdate === 'tool_call')
    if (sessionId !== speaker) return
    if (update.sessionUpdate === 'usage_update' && update.cost?.currency === 'USD')
      this.sessionCost = update.cost.amount || undefined
    if (update.sessionUpdate !== 'agent_message_chunk' || update.content.type !== 'text') return
    const { content, messageId } = update
    const last = this.#items.at(-1)
    if (last && 'text' in last && (last.messageId ?? messageId) === (messageId ?? last.messageId))
      last.text += content.text
    else if (content.text) this.#items.push({ text: content.text, messageId })
  }

  #hasEnded({ call }: ToolUse): boolean {
    return call.status === 'completed' || call.status === 'failed'
  }

  #entriesOf(use: ToolUse): TranscriptEntry[] {
    const { call, firstTitle } = use
    const [name = 'unnamed'] = [call.name, call._meta?.toolName, firstTitle].filter(
      (each) => typeof each === 'string',
    )
    const made = unwrapped(toolCall(call.toolCallId, fromPrefixedName(name, this.servers), call.rawInput))
    return this.#hasEnded(use)
      ? [made, toolResult(call.toolCallId, call.status === 'failed', outputOf(call))]
      : [made]
  }

  entries(): TranscriptEntry[] {
    return this.#items.flatMap((item) =>
      'text' in item ? [{ role: 'assistant', content: item.text }] : this.#entriesOf(item),
    )
  }

  /** Ends a turn. A call that is still running stays known, so that its end is not taken for a new call. */
  take(): TranscriptEntry[] {
    const entries = this.entries()
    this.#items.length = 0
    this.#turn++
    return entries
  }
}

/** Agents differ on whether `inputTokens` holds the cached tokens. The total tells. */
export function spendOf(usage: Usage | null | undefined): Spend {
  if (typeof usage?.inputTokens !== 'number' || typeof usage.outputTokens !== 'number') return {}
  const { inputTokens, outputTokens, totalTokens = 0 } = usage
  const [read, written] = [usage.cachedReadTokens ?? 0, usage.cachedWriteTokens ?? 0]
  const withCache = inputTokens + read + written
  const input = totalTokens >= withCache + outputTokens ? withCache : inputTokens
  return {
    input_tokens: input,
    output_tokens: Math.max(outputTokens, totalTokens - input),
    cache_read_tokens: read,
    cache_write_tokens: written,
  }
}
