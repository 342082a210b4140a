// The lines of `opencode run --format json`.
import type { Event } from '../../model/event.js'
import { sum } from '../../system/collections.js'
import { details, errors, gap, request, toolCall, toolResult } from './events.js'
import { fromPrefixedName } from './tool-names.js'

interface Line {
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

function decodeLine({ type, part = {}, error }: Line, servers: string[]): Event[] {
  const { callID, tool = '', state = {}, tokens = {} } = part
  if (type === 'text') return [{ type: 'text', text: part.text ?? '' }]
  if (type === 'error')
    return errors(
      [error?.data?.statusCode, error?.data?.message ?? error?.name].filter(Boolean).join(' ') || 'an error',
    )
  if (type === 'step_finish')
    return [
      request({
        input_tokens: sum([tokens.input, tokens.cache?.read, tokens.cache?.write]),
        output_tokens: sum([tokens.output, tokens.reasoning]),
        cache_read_tokens: tokens.cache?.read,
        cache_write_tokens: tokens.cache?.write,
        // It says 0 for a model that it has no price of.
        cost_usd: part.cost || undefined,
      }),
    ]
  if (type !== 'tool_use') return []
  const why = 'opencode started a subagent, whose tool calls and tokens it does not report'
  return [
    toolCall(callID, fromPrefixedName(tool, servers), state.input),
    toolResult(callID, state.error ?? state.output, state.status === 'error'),
    ...(tool === 'task' ? [gap(why, 'calls', 'tokens')] : []),
  ]
}

export function decodeOpencode(
  lines: Line[],
  { servers, stderr }: { servers: string[]; stderr: string },
): Event[] {
  const lastStep = lines.slice(lines.findLastIndex(({ type }) => type === 'step_start') + 1)
  const finish = lastStep.findLast(({ type }) => type === 'step_finish')
  const reply = lastStep.flatMap(({ type, part }) => (type === 'text' ? [part?.text] : [])).join('\n')
  return [
    ...lines.flatMap((line) => decodeLine(line, servers)),
    details({
      session_id: lines.find(({ sessionID }) => sessionID)?.sessionID,
      steps: lines.filter(({ type }) => type === 'step_finish').length,
      lostServers: [...stderr.matchAll(/"server unavailable".* key=([\w-]+)/g)].map(([, name = '']) => name),
    }),
    ...(finish ? [{ type: 'end', reply, reason: finish.part?.reason } as const] : []),
  ]
}
