import type { TranscriptEntry } from '../../model/recording.js'
import type { Stream, StreamContext } from '../clis/types.js'
import { sum, toolCall, toolResult } from '../entries.js'
import { fromPrefixedName, type Server } from '../mcp/servers.js'
import type { Spend } from '../spend.js'

interface Event {
  type: string
  sessionID?: string
  part?: {
    text?: string
    reason?: string
    cost?: number
    tool?: string
    callID?: string
    state?: { status?: string; input?: unknown; output?: unknown; error?: string }
    tokens?: {
      input?: number
      output?: number
      reasoning?: number
      cache?: { read?: number; write?: number }
    }
  }
  error?: { name?: string; data?: { message?: string; statusCode?: number } }
}

function entriesOf({ type, part = {} }: Event, servers: Server[]): TranscriptEntry[] {
  if (type === 'text') return [{ role: 'assistant', content: part.text ?? '' }]
  if (type !== 'tool_use') return []
  const { callID = '', tool = '', state = {} } = part
  return [
    toolCall(callID, fromPrefixedName(tool, servers), state.input),
    toolResult(callID, state.status === 'error', state.error ?? state.output),
  ]
}

function errorOf({ error }: Event): string {
  return (
    [error?.data?.statusCode, error?.data?.message ?? error?.name].filter(Boolean).join(' ') || 'an error'
  )
}

function spendOf(steps: NonNullable<Event['part']>[]): Spend {
  if (steps.length === 0) return {}
  const counts = steps.map(({ tokens }) => tokens ?? {})
  const read = sum(counts.map(({ cache }) => cache?.read))
  const written = sum(counts.map(({ cache }) => cache?.write))
  return {
    input_tokens: sum(counts.map(({ input }) => input)) + read + written,
    output_tokens: sum(counts.flatMap(({ output, reasoning }) => [output, reasoning])),
    cache_read_tokens: read,
    cache_write_tokens: written,
    // It says 0 for a model that it has no price of.
    cost_usd: sum(steps.map(({ cost }) => cost)) || undefined,
  }
}

export function readOpencode(events: Event[], { servers, stderr }: StreamContext): Stream {
  const steps = events.filter(({ type }) => type === 'step_finish').map(({ part }) => part ?? {})
  const lastStep = events.slice(events.findLastIndex(({ type }) => type === 'step_start') + 1)
  const said = lastStep.filter(({ type }) => type === 'text').map(({ part }) => part?.text)
  const failure = events.find(({ type }) => type === 'error')
  return {
    sessionId: events.find(({ sessionID }) => sessionID)?.sessionID,
    entries: events.flatMap((event) => entriesOf(event, servers)),
    omitsCalls: events.some(({ part }) => part?.tool === 'task'),
    finishReason: steps.at(-1)?.reason,
    reply: lastStep.some(({ type }) => type === 'step_finish') ? said.join('\n') : undefined,
    error: failure && errorOf(failure),
    lostServers: [...stderr.matchAll(/"server unavailable".* key=([\w-]+)/g)].map(([, name = '']) => name),
    usage: spendOf(steps),
    steps: steps.length,
  }
}
