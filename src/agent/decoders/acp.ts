// What an ACP agent says and does in a turn, gathered from its session updates.
import type { SessionNotification, ToolCallUpdate, Usage } from '@agentclientprotocol/sdk/unstable'
import type { Event } from '../../model/event.js'
import { gap, toolCall, toolResult } from './events.js'
import { filesIn } from './messages.js'
import { fromPrefixedName, unwrapped } from './tool-names.js'

interface ToolUse {
  call: ToolCallUpdate
  turn: number
  /** The first title that is no placeholder. Later ones describe the call's progress, and not its tool. */
  title?: string | null
}

/** Some agents announce a call as "Preparing…" before they know its tool. */
const isPlaceholder = (title: string): boolean => /(…|\.\.\.)\s*$/.test(title)

const hasEnded = ({ status }: ToolCallUpdate): boolean => status === 'completed' || status === 'failed'

function outputOf({ content, rawOutput }: ToolCallUpdate): unknown {
  return content?.length ? content.map((each) => (each.type === 'content' ? each.content : each)) : rawOutput
}

export class AcpDecoder {
  readonly #items: (Event | ToolUse)[] = []
  readonly #calls = new Map<string, ToolUse>()
  #turn = 1

  constructor(private readonly servers: string[]) {}

  /** An update holds only what changed. `announces` is for a message that comes before a call runs. */
  addCall(sessionId: string, update: ToolCallUpdate, announces: boolean): void {
    const key = `${sessionId} ${update.toolCallId}`
    const known = this.#calls.get(key)
    // Some agents use an id again once its call, or its turn, has ended.
    const isOver = known && (hasEnded(known.call) || known.turn !== this.#turn)
    const use: ToolUse =
      known && !(announces && isOver) ? known : { call: { toolCallId: update.toolCallId }, turn: this.#turn }
    if (use !== known) this.#items.push(use)
    this.#calls.set(key, use)
    // The title that comes with a call's end describes its outcome, unless the call had none before.
    const mayName = !use.call.title || !hasEnded(update)
    if (mayName && update.title && !isPlaceholder(update.title)) use.title ||= update.title
    const changed = Object.entries(update).filter(([, value]) => value !== null && value !== undefined)
    use.call = { ...use.call, ...Object.fromEntries(changed), _meta: { ...use.call._meta, ...update._meta } }
  }

  /** `speaker` is the session whose words are the reply. The calls of its subagents' sessions count too. */
  add({ sessionId, update }: SessionNotification, speaker: string | undefined): void {
    if (update.sessionUpdate === 'tool_call' || update.sessionUpdate === 'tool_call_update')
      this.addCall(sessionId, update, update.sessionUpdate === 'tool_call')
    if (sessionId !== speaker) return
    if (update.sessionUpdate === 'usage_update' && update.cost?.currency === 'USD')
      this.#items.push({ type: 'usage', of: 'session', used: { cost_usd: update.cost.amount || undefined } })
    if (update.sessionUpdate !== 'agent_message_chunk') return
    const { content, messageId } = update
    if (content.type !== 'text') return void this.#items.push(...filesIn([content]))
    const last = this.#items.findLast((item) => !('type' in item) || item.type === 'text')
    const id = messageId ?? undefined
    if (last && 'text' in last && (last.id ?? id) === (id ?? last.id)) last.text += content.text
    else if (content.text) this.#items.push({ type: 'text', text: content.text, id })
  }

  #decodeCall({ call, title }: ToolUse): Event[] {
    const name = [call.name, call._meta?.toolName, title].find((each) => typeof each === 'string')
    const why = 'the agent made a tool call that it gave no name or title'
    return [
      unwrapped(toolCall(call.toolCallId, fromPrefixedName(name ?? 'unnamed', this.servers), call.rawInput)),
      ...(hasEnded(call) ? [toolResult(call.toolCallId, outputOf(call), call.status === 'failed')] : []),
      ...(name ? [] : [gap(why, 'calls')]),
    ]
  }

  events(): Event[] {
    // Text after a tool call is a message of its own, even under the same id.
    return this.#items.flatMap((item) =>
      'type' in item ? [item.type === 'text' ? { ...item, id: undefined } : item] : this.#decodeCall(item),
    )
  }

  /** Ends a turn. A call that is still running stays known, so that its end is not taken for a new call. */
  take(usage: Usage | null | undefined): Event[] {
    const events = [...this.events(), ...decodeUsage(usage)]
    this.#items.length = 0
    this.#turn++
    return events
  }
}

/** Agents differ on whether `inputTokens` holds the cached tokens. The total tells. */
function decodeUsage(usage: Usage | null | undefined): Event[] {
  if (typeof usage?.inputTokens !== 'number' || typeof usage.outputTokens !== 'number') return []
  const { inputTokens, outputTokens, totalTokens = 0 } = usage
  const [read, written] = [usage.cachedReadTokens ?? 0, usage.cachedWriteTokens ?? 0]
  const withCache = inputTokens + read + written
  const input = totalTokens >= withCache + outputTokens ? withCache : inputTokens
  const used = {
    input_tokens: input,
    output_tokens: Math.max(outputTokens, totalTokens - input),
    cache_read_tokens: read,
    cache_write_tokens: written,
  }
  return [{ type: 'usage', of: 'turn', used }]
}
