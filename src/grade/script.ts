import { basename } from 'node:path'
import { text } from '../checks/fields.js'
import { fillAs } from '../checks/fill.js'
import { type Scores, scoresProblem } from '../model/measure.js'
import { finalReply } from '../model/recording.js'
import type { ScriptJudge } from '../suite/grading/types.js'
import { ExecutionError, endOf, failureOf } from '../system/errors.js'
import { isObject, parseJsonOrUndefined } from '../system/json.js'
import { checkInputOf, fillOf } from './check-input.js'
import { openScript } from './interpreter.js'
import { runProgram } from './program.js'
import type { JudgeKind } from './types.js'

const textOf = ({ script }: ScriptJudge): string => `script ${basename(script.value)}`

/** The scores that a script's standard output ends with, on one line or spread over several as `jq` prints them. */
function scoresIn(stdout: string): Scores | undefined {
  const last = stdout.slice(stdout.lastIndexOf('\n{') + 1)
  const data = parseJsonOrUndefined(last)
  const isMeant = isObject(data) ? 'scores' in data : /^\{\s*["']?scores["']?\s*:/.test(last)
  if (!isMeant) return undefined
  const problem = isObject(data)
    ? scoresProblem(data.scores)
    : 'its scores are not JSON with finite numbers, or are not the last thing that it printed'
  if (problem) throw new ExecutionError(problem, { kind: 'permanent' })
  return (data as { scores: Scores }).scores
}

function isFailingVerdict(data: unknown): boolean {
  if (Array.isArray(data)) return data.some(isFailingVerdict)
  if (!isObject(data)) return false
  const verdicts = ['pass', 'passed', 'success', 'ok', 'verdict', 'status', 'result'].map((key) => data[key])
  return data.pass === 0 || verdicts.some((verdict) => /^(false|fail|failed)$/i.test(String(verdict)))
}

/** Whether a script ends its output with a verdict of its own that is not a pass: a word, JSON, or as Python prints it. */
function saysItFailed(stdout: string, reply: string): boolean {
  // A script may show the reply as its evidence, and that is the agent's word.
  if (reply.trim() && stdout.trimEnd().endsWith(reply.trim())) return false
  const text = stdout.replace(/^((result|verdict):|[❌✗✘])[ \t]*/gim, '')
  // `FAIL: 0` counts the failures.
  if (/(^|\n)FAIL(ED)?(:(?!\s*0\b).*)?$|^[Ff]alse$/.test(text.trimEnd())) return true
  const last = text
    .slice(Math.max(text.lastIndexOf('\n{'), text.lastIndexOf('\n[{')) + 1)
    .replace(/\bFalse\b/g, 'false')
    .replace(/\bTrue\b/g, 'true')
  const data = parseJsonOrUndefined(last) ?? parseJsonOrUndefined(last.replaceAll("'", '"'))
  return data ? isFailingVerdict(data) : /^\{\s*['"]?pass(ed)?['"]?\s*:\s*false\b/.test(last)
}

export const scriptJudge: JudgeKind<ScriptJudge> = {
  ready: (judge, suite) => void openScript(judge.script, suite),

  assertionTexts: (judge) => [textOf(judge)],

  async run(judge, grading) {
    const { at, value: file } = judge.script
    try {
      const script = openScript(judge.script, grading.attempt.suite)
      const input = await checkInputOf(grading)
      const args = [...script.args, ...(judge.args ?? []).map((arg) => fillAs(text, arg, fillOf(grading)))]
      const files = { EVAL_ATTEMPT_PATH: { name: 'attempt.json', content: JSON.stringify(input) } }
      const { code, output, stdout } = await runProgram(grading, { ...script, args, files }, judge.timeLimit)
      const passed = code === 0
      if (passed && saysItFailed(stdout, finalReply(grading.recording))) {
        const why =
          'it printed a verdict of failure, and exited with 0. Only the exit code counts, so make it exit with 1'
        throw new ExecutionError(why, { kind: 'permanent', excerpts: [endOf('output', output)] })
      }
      const message = `${basename(file)} should exit with 0, and exited with ${code}${output && `:\n${output}`}`
      const evidence = output || `exit code ${code}`
      const failures = passed ? [] : [{ message, at }]
      return {
        passed,
        assertions: [{ text: textOf(judge), passed, evidence, failures, scores: scoresIn(stdout) }],
      }
    } catch (error) {
      throw failureOf(`the judge script ${basename(file)} gave no verdict`, error, at)
    }
  },
}
