// What every check of tool calls is made of.
import { ExecutionError } from '../system/errors.js'
import { type ToolCall, type Turn, toolCalls } from './recording.js'

/** The calls, when the agent reported all of them. `question` is what could not be told otherwise. */
export function allCalls(turns: Turn[], question: string): ToolCall[] {
  const blind = turns.find((turn) => !turn.tools_reported)
  if (!blind) return toolCalls(turns)
  throw new ExecutionError(
    `cannot tell ${question}: the agent returned no transcript for turn ${blind.turn_number}, or left its calls out. ` +
      'Return a transcript in the result, with a tool_call entry for each call',
    { kind: 'permanent' },
  )
}

export function describeCalls(calls: ToolCall[]): string {
  const names = [...new Set(calls.map(({ name }) => name))]
  return names.length > 0 ? `it called ${names.join(', ')}` : 'no tool was called'
}
