// A conversation as a list of steps to read.
import type { TranscriptEntry, Turn } from '../../model/recording.js'
import { oneLine, shorten } from '../../system/text.js'
import { isToolFailure } from '../causes.js'
import type { Item } from './room.js'

export interface Step extends Item {
  kind: 'turn' | 'user' | 'agent' | 'call' | 'result' | 'system' | 'error' | 'remark'
  label: string
  /** A tool's result that reports an error. */
  isFailure?: boolean
  /** A reply, rendered. */
  html?: string
}

export function step(kind: Step['kind'], text: string, label: string = kind): Step {
  return { kind, label: shorten(oneLine(label), 200), text }
}

function stepOf({ role, content = '', tool_call, tool_result }: TranscriptEntry): Step {
  if (tool_call) return step('call', JSON.stringify(tool_call.arguments), `call ${tool_call.name}`)
  if (tool_result) {
    const { status = '', content: output = '' } = tool_result
    return {
      ...step('result', output, `result ${status}`),
      isFailure: isToolFailure(tool_result) || undefined,
    }
  }
  if (role === 'assistant') return step('agent', content)
  return step(role === 'user' || role === 'system' || role === 'error' ? role : 'result', content)
}

/** A transcript may lack what was said or the reply that was graded, so the turn's own record completes it. */
function stepsOfTurn(turn: Turn): Step[] {
  const told = turn.transcript.map(stepOf).filter(({ kind, text }) => text || kind !== 'agent')
  const said = told.some(({ kind }) => kind === 'user') ? [] : turn.messages.map((text) => step('user', text))
  const steps = [...said, ...told]
  const last = steps.findLast(({ kind }) => kind === 'agent')
  if (turn.response !== undefined && last?.text !== turn.response) steps.push(step('agent', turn.response))
  const captures = Object.entries(turn.captures).map(([name, value]) => `${name}=${value}`)
  if (captures.length > 0) steps.push(step('remark', captures.join('\n'), 'captured'))
  if (turn.reason && turn.status !== 'error')
    steps.push(step('remark', turn.reason, turn.status === 'skipped' ? 'not sent' : turn.status))
  return steps
}

export function stepsOf(turns: Turn[]): Step[] {
  return turns.flatMap((turn) => [
    ...(turns.length > 1 ? [step('turn', '', `Turn ${turn.turn_number}`)] : []),
    ...stepsOfTurn(turn),
  ])
}
