import * as v from 'valibot'
import { Unknown } from '../../model/outcome.js'
import { ExecutionError, endOf } from '../../system/errors.js'
import { shellText } from '../fields.js'
import { defineMatcher } from '../matcher.js'
import { asStrictCheck } from '../shell-text.js'

/** The shell's exit codes for a program that it could not start. */
const UNSTARTED: Record<number, string> = { 126: 'is not executable', 127: 'was not found' }

/** Python, Node and Rust outlive SIGPIPE, and then fail with one of these. */
const BROKEN_PIPE = /BrokenPipeError|Error: write EPIPE|Broken pipe \(os error 32\)/
const CUT_SHORT = new Unknown(
  'a program in it failed since its reader stopped reading, as head and grep -q do. Write its output to a file, and read that',
)

/** `! rg secret` and `test -z "$(grep secret out.txt)"` succeed too when there is no such program or file. */
function unsearched(run: string, output: string): Unknown | undefined {
  const lacks = /^(?:\S*sh: line \d+: (\S+): command not found|grep: (\S+): No such file or directory)$/gm
  const [line] =
    [...output.matchAll(lacks)].find(([, program, file]) => run.includes(program ?? file ?? '')) ?? []
  // With `||` or `2>&1`, the writer has thought of that.
  if (!line || /\|\||2>&1/.test(run)) return undefined
  return new Unknown(`it did, but only after "${line}". If that is no fault, add 2>/dev/null to that command`)
}

const seconds = v.pipe(v.number(), v.gtValue(0, 'must be above 0'))

export const commandSucceeds = defineMatcher<string | { run: string; timeout_seconds?: number }>(
  v.union([shellText, v.strictObject({ run: shellText, timeout_seconds: v.optional(seconds) })]),
  async (given, subject) => {
    const { run, timeout_seconds } = typeof given === 'string' ? { run: given } : given
    const { code, output } = await subject.run(subject.forbidden ? run : asStrictCheck(run), timeout_seconds)
    const command = `\`${run.trim()}\``
    // Under `failure`, a misspelt program would otherwise pass for ever.
    if (subject.forbidden && UNSTARTED[code])
      throw new ExecutionError(`${command} names a program that ${UNSTARTED[code]}`, {
        excerpts: [endOf('output', output)],
      })
    const counts = !subject.forbidden && code === 1 && !output && /=\$\(.*grep|grep .*\| *wc\b/.test(run)
    const hint = counts ? '. Every step counts, and grep fails when it finds nothing' : ''
    const seen = code === 0 ? undefined : `it exited with ${code}${hint}`
    const isCutShort = run.includes('|') && BROKEN_PIPE.test(output)
    const holds = code === 0 ? (unsearched(run, output) ?? true) : isCutShort && CUT_SHORT
    return [{ holds, path: [], claim: [command, 'exit with 0'], seen, detail: output }]
  },
  { workspace: 'files' },
)
