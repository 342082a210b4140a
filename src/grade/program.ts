// Runs a judge script or a check's command in the workspace, and tells it what the agent did.
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { unreportedCalls } from '../checks/matcher.js'
import { finalExitCode, finalReply, type Recording, wholeTranscript } from '../model/recording.js'
import { startDeadline, type TimeLimit, within } from '../system/deadline.js'
import { ExecutionError } from '../system/errors.js'
import { mapValues } from '../system/json.js'
import { formatBytes, LIMITS } from '../system/limits.js'
import { exitCodeOf } from '../system/processes.js'
import { decode } from '../system/text.js'
import { requireWorkspace } from '../workspace/changes/snapshot.js'
import type { Grading } from './types.js'

const REPLY_VARIABLE = 'EVAL_FINAL_MESSAGE'
const REPLY_PATH_VARIABLE = 'EVAL_FINAL_MESSAGE_PATH'

export interface Program {
  command: string
  args: string[]
  /** Its text, which tells what variables it reads. */
  source: string
  /** Further files for it, by the variable that names each. */
  files?: Record<string, { name: string; content: string }>
}

/** A reply that no variable can hold is left unset, and never cut: a script would grade the wrong text. */
function replyVariable(reply: string, source: string): Record<string, string> {
  const fits = Buffer.byteLength(`${REPLY_VARIABLE}=${reply}`) < LIMITS.variableBytes
  if (fits && !reply.includes('\0')) return { [REPLY_VARIABLE]: reply }
  if (!source.includes(REPLY_VARIABLE) || source.includes(REPLY_PATH_VARIABLE)) return {}
  const why = fits ? 'has a NUL character' : `is over ${formatBytes(LIMITS.variableBytes)}`
  const message = `the reply ${why}, so ${REPLY_VARIABLE} cannot hold it: read the file at ${REPLY_PATH_VARIABLE}`
  throw new ExecutionError(message, { kind: 'permanent' })
}

/** What a program looks at cannot be watched, so its text must tell whether it would search calls that nobody reported. */
function requireCalls(source: string, recording: Recording): void {
  const code = source.replace(/^\s*(#|\/\/).*/gm, '')
  const readsCalls = /EVAL_(TRANSCRIPT|ATTEMPT)_PATH/.test(code) && /tool_?(call|use|result)/i.test(code)
  const unknown = readsCalls && !source.includes('tools_reported') && unreportedCalls(recording)
  if (!unknown) return
  const message = `it looks at tool calls, and ${unknown.why}. If it can do without them, have it test tools_reported in the turns at EVAL_ATTEMPT_PATH`
  throw new ExecutionError(message, { kind: 'permanent' })
}

function variablesFor({ source, files }: Program, { attempt, recording }: Grading): Record<string, string> {
  requireCalls(source, recording)
  const folder = attempt.privateFolder()
  const reply = finalReply(recording)
  const all = {
    [REPLY_PATH_VARIABLE]: { name: 'final-message.txt', content: reply },
    EVAL_TRANSCRIPT_PATH: { name: 'transcript.json', content: JSON.stringify(wholeTranscript(recording)) },
    ...files,
  }
  const paths = mapValues(all, ({ name, content }) => {
    writeFileSync(join(folder, name), content)
    return join(folder, name)
  })
  return {
    ...attempt.env,
    ...replyVariable(reply, source),
    ...paths,
    EVAL_EXIT_CODE: String(finalExitCode(recording)),
  }
}

export async function runProgram(
  grading: Grading,
  program: Program,
  limit: TimeLimit,
): Promise<{ code: number; output: string; stdout: string }> {
  const { attempt, cancel } = grading
  const cwd = requireWorkspace(attempt.workspace)
  const command = { command: program.command, args: program.args, cwd, env: variablesFor(program, grading) }
  return within(startDeadline(limit), cancel, async (signal) => {
    const exit = await attempt.environment.run(command, signal)
    const streams = [exit.stdout, exit.stderr].map((bytes) => decode(bytes).trim())
    return {
      code: exitCodeOf(command, exit, signal),
      output: streams.filter(Boolean).join('\n'),
      stdout: streams[0] ?? '',
    }
  })
}
