// The texts that a regex grader of `claude plugin eval` can search.
import * as v from 'valibot'
import { Unknown } from '../model/outcome.js'
import { finalReply, isToolFailure, type TranscriptEntry, wholeTranscript } from '../model/recording.js'
import type { Json } from '../system/json.js'
import { decode, isUtf8Text } from '../system/text.js'
import { workspacePath } from './fields.js'
import { unreportedCalls } from './matcher.js'
import type { Subject } from './subject.js'
import { callsOf } from './tool-calls.js'

export const target = v.union([
  v.picklist(['last_message', 'trace', 'files', 'mock_calls']),
  v.strictObject({ source: v.picklist(['file']), path: workspacePath }),
])
export type Target = v.InferOutput<typeof target>

/** A message as a line of Claude Code's `stream-json`, whichever engine it came from. */
function traceLine({ role, content, tool_call: call, tool_result: result }: TranscriptEntry): string[] {
  const line = (type: string, block: object): string[] => [
    JSON.stringify({ type, message: { role: type, content: [block] } }),
  ]
  if (call)
    return line('assistant', { type: 'tool_use', id: call.id, name: call.name, input: call.arguments })
  if (!result) return role === 'assistant' ? line('assistant', { type: 'text', text: content }) : []
  const is_error = result.status === 'error' || undefined
  return line('user', { tool_use_id: result.call_id, type: 'tool_result', content: result.content, is_error })
}

export function mockCalls({
  recording,
  agent,
}: Subject): { tool: string; input: Json; output?: string; verdict: string }[] {
  const results = new Map(
    wholeTranscript(recording).map(({ tool_result: result }) => [result?.call_id, result]),
  )
  return callsOf(recording)
    .filter(({ name }) => agent().runningServers.some((server) => name.startsWith(`mcp__${server}__`)))
    .map((call) => ({
      tool: call.name,
      input: call.arguments,
      output: call.id === undefined ? undefined : results.get(call.id)?.content,
      verdict: isToolFailure(call) ? 'tool_error' : 'ok',
    }))
}

export async function createdFiles(subject: Subject): Promise<string[]> {
  return (await subject.changedFiles()).filter(({ kind }) => kind === 'added').map(({ path }) => path)
}

/** Gives what messages call the target, and its text. The text of a file that is not there is undefined. */
export async function readTarget(
  where: Target,
  subject: Subject,
): Promise<[string, string | Unknown | undefined]> {
  const { recording } = subject
  if (where === 'last_message') return ['the reply', finalReply(recording)]
  if (where === 'files') return ['the list of new files', (await createdFiles(subject)).join('\n')]
  if (where === 'trace')
    return [
      'the trace',
      unreportedCalls(recording) ?? wholeTranscript(recording).flatMap(traceLine).join('\n'),
    ]
  if (where === 'mock_calls') {
    const unserved =
      subject.agent().servers.length === 0 ? new Unknown('the agent is given no mocked server') : undefined
    const lines = mockCalls(subject).map((call) => JSON.stringify(call))
    return ['the list of mock calls', unserved ?? unreportedCalls(recording) ?? lines.join('\n')]
  }
  if (subject.kindOf(where.path) !== 'file') return [where.path, undefined]
  const bytes = subject.read(where.path)
  return [where.path, isUtf8Text(bytes) ? decode(bytes) : new Unknown('it is not UTF-8 text')]
}
