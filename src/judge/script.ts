import { writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { finalExitCode, finalReply, wholeTranscript } from '../checks/recording.js'
import type { ScriptJudge } from '../suite/grading/types.js'
import { confine } from '../system/confine.js'
import { startDeadline, within } from '../system/deadline.js'
import { asExecutionError, ExecutionError } from '../system/errors.js'
import { formatBytes, LIMITS } from '../system/limits.js'
import { type Command, exitCodeOf } from '../system/processes.js'
import { decode } from '../system/text.js'
import { openScript } from './interpreter.js'
import type { Grading, JudgeKind } from './types.js'

const REPLY_VARIABLE = 'EVAL_FINAL_MESSAGE'
const REPLY_PATH_VARIABLE = 'EVAL_FINAL_MESSAGE_PATH'

const textOf = ({ script }: ScriptJudge): string => `script ${basename(script.value)}`

/** A reply that no variable can hold is left unset, and never cut: a script would grade the wrong text. */
function replyVariable(reply: string, source: string): Record<string, string> {
  const fits = Buffer.byteLength(`${REPLY_VARIABLE}=${reply}`) < LIMITS.variableBytes
  if (fits && !reply.includes('\0')) return { [REPLY_VARIABLE]: reply }
  if (!source.includes(REPLY_VARIABLE) || source.includes(REPLY_PATH_VARIABLE)) return {}
  const why = fits ? 'has a NUL character' : `is over ${formatBytes(LIMITS.variableBytes)}`
  const message = `the reply ${why}, so ${REPLY_VARIABLE} cannot hold it: read the file at ${REPLY_PATH_VARIABLE}`
  throw new ExecutionError(message, { kind: 'permanent' })
}

function commandFor(judge: ScriptJudge, { attempt, recording }: Grading): Command {
  const { command, args, source } = openScript(judge.script, attempt.env)
  const folder = attempt.privateFolder()
  const save = (name: string, content: string): string => {
    writeFileSync(join(folder, name), content)
    return join(folder, name)
  }
  const reply = finalReply(recording)
  const env = {
    ...attempt.env,
    ...replyVariable(reply, source),
    [REPLY_PATH_VARIABLE]: save('final-message.txt', reply),
    EVAL_TRANSCRIPT_PATH: save('transcript.json', JSON.stringify(wholeTranscript(recording))),
    EVAL_EXIT_CODE: String(finalExitCode(recording)),
  }
  return { command, args, cwd: confine(attempt.workspace, '.'), env }
}

export const scriptJudge: JudgeKind<ScriptJudge> = {
  ready: (judge, suite) => void openScript(judge.script, suite.env),

  assertionTexts: (judge) => [textOf(judge)],

  async run(judge, grading) {
    const { at, value: file } = judge.script
    try {
      const command = commandFor(judge, grading)
      const { code, output } = await within(
        startDeadline(judge.timeLimit),
        grading.cancel,
        async (signal) => {
          const exit = await grading.attempt.environment.run(command, signal)
          const streams = [exit.stdout, exit.stderr].map((bytes) => decode(bytes).trim())
          return { code: exitCodeOf(command, exit, signal), output: streams.filter(Boolean).join('\n') }
        },
      )
      const passed = code === 0
      const message = `${basename(file)} should exit with 0, and exited with ${code}${output && `:\n${output}`}`
      const evidence = output || `exit code ${code}`
      return {
        passed,
        assertions: [{ text: textOf(judge), passed, evidence, failures: passed ? [] : [{ message, at }] }],
      }
    } catch (error) {
      const failure = asExecutionError(error, { at })
      failure.message = `the judge script ${basename(file)} gave no verdict: ${failure.message}`
      throw failure
    }
  },
}
