import { basename } from 'node:path'
import { text } from '../checks/fields.js'
import { fillAs } from '../checks/fill.js'
import type { ScriptJudge } from '../suite/grading/types.js'
import { fillOf } from './captures.js'
import { checkInputOf } from './check-input.js'
import { openScript } from './interpreter.js'
import { noVerdict } from './no-verdict.js'
import { runProgram } from './program.js'
import type { JudgeKind } from './types.js'

const textOf = ({ script }: ScriptJudge): string => `script ${basename(script.value)}`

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
      const { code, output } = await runProgram(grading, { ...script, args, files }, judge.timeLimit)
      const passed = code === 0
      const message = `${basename(file)} should exit with 0, and exited with ${code}${output && `:\n${output}`}`
      const evidence = output || `exit code ${code}`
      return {
        passed,
        assertions: [{ text: textOf(judge), passed, evidence, failures: passed ? [] : [{ message, at }] }],
      }
    } catch (error) {
      throw noVerdict(`the judge script ${basename(file)}`, error, at)
    }
  },
}
