// A command as a shell script that runs inside, so that its variables are on no command line and reach no program outside.
import { randomUUID } from 'node:crypto'
import { constants } from 'node:os'
import type { Isolation } from '../suite/isolation/types.js'
import { ExecutionError, endOf } from '../system/errors.js'
import { LIMITS } from '../system/limits.js'
import type { Command, Connected, Exit } from '../system/processes.js'
import { shellWord } from '../system/text.js'

const SHELL_NAME = /^[A-Za-z_]\w*$/
const SIGNALS = ['SIGILL', 'SIGABRT', 'SIGBUS', 'SIGFPE', 'SIGKILL', 'SIGSEGV', 'SIGTERM'] as const

/** All of a command that can name a path. */
export function wordsOf({ command, args, cwd, env }: Command): string[] {
  return [command, ...args, cwd, ...Object.values(env)]
}

/** The error code of a command that the system would refuse to start. */
function faultOf(command: Command): string | undefined {
  const texts = [
    command.command,
    ...command.args,
    ...Object.entries(command.env).map((entry) => entry.join('=')),
  ]
  if (!command.command || texts.some((text) => text.includes('\0'))) return 'ERR_INVALID_ARG_VALUE'
  return texts.some((text) => Buffer.byteLength(text) >= LIMITS.variableBytes) ? 'E2BIG' : undefined
}

/**
 * The script says on standard error whether it reached the command. Without that, the exit code of an environment
 * that broke would pass for the command's own, and a check could hold because of it.
 */
export class Launch {
  readonly id = randomUUID()
  /** Starts the script's own lines. It is not the id, which a command can print from its variables or a path. */
  readonly #mark = randomUUID()
  private readonly command: Command
  private readonly type: string

  constructor(command: Command, { type, programs }: Isolation) {
    const keys = programs.find((program) => program.command === command.command)?.keys
    this.command = { ...command, env: { ...keys, ...command.env } }
    this.type = type
  }

  script(prelude: string[]): string {
    const say = (state: string): string => `echo ${this.#mark} ${state} >&2`
    const fault = faultOf(this.command)
    if (fault) return say(fault)
    const { command, args, cwd, env } = this.command
    const [program, variables] = [shellWord(command), Object.entries(env)]
    const unless = (test: string, state: string): string => `${test} || { ${say(state)}; exit; }`
    const assign = (entries: [string, string][]): string[] =>
      entries.map((entry) => shellWord(entry.join('=')))
    const odd = assign(variables.filter(([name]) => !SHELL_NAME.test(name)))
    return [
      ...prelude,
      ...assign(variables.filter(([name]) => SHELL_NAME.test(name))).map((word) => `export ${word}`),
      unless(`cd -P ${shellWord(cwd)} 2>/dev/null`, 'ENOENT'),
      'unset OLDPWD',
      ...(command.includes('/')
        ? [unless(`[ -e ${program} ]`, 'ENOENT'), unless(`[ -f ${program} ] && [ -x ${program} ]`, 'EACCES')]
        : [unless(`command -v ${program} >/dev/null`, 'ENOENT')]),
      say('started'),
      // The trap is reached only if `exec` fails, as it does when the interpreter of a #! line is missing.
      `trap '${say('NO_INTERPRETER')}' EXIT; [ -z "$BASH" ] || shopt -s execfail`,
      ['exec', ...(odd.length > 0 ? ['env', ...odd] : []), program, ...args.map(shellWord), '\n'].join(' '),
    ].join('\n')
  }

  #split(stderr: Buffer): { state?: string; rest: Buffer } {
    const start = stderr.lastIndexOf(this.#mark)
    if (start < 0) return { rest: stderr }
    const end = stderr.indexOf('\n', start)
    return {
      state: stderr.toString('latin1', start + this.#mark.length + 1, end),
      rest: stderr.subarray(end + 1),
    }
  }

  /** The command's own exit, from that of what wrapped it. */
  exitOf(outer: Exit, wasStopped: boolean): Exit {
    const { state, rest: stderr } = this.#split(outer.stderr)
    // Only the end of a long log is kept, so the script's word may be lost.
    const isCut = stderr.length > LIMITS.stderrBytes / 2
    if (!state && !isCut && !wasStopped && !outer.overflowed) {
      const message = `the ${this.type} environment could not start a command`
      throw new ExecutionError([message, outer.startError?.message].filter(Boolean).join(': '), {
        excerpts: [endOf('stderr', stderr), endOf('stdout', outer.stdout)],
      })
    }
    if (state && state !== 'started')
      return { ...outer, code: null, stderr, startError: { code: state, message: state, inside: this.type } }
    // What wraps the command reports a signal as an exit code.
    const signal = SIGNALS.find((name) => outer.code === 128 + constants.signals[name])
    return { ...outer, stderr, ...(signal && { code: null, signal }) }
  }

  /** `settle` runs when the wrapper has exited, and throws if the environment did not last until then. */
  wrap(outer: Connected, settle: (exit: Exit) => Promise<void>, stop = outer.stop): Connected {
    let wasStopped = false
    const exited = outer.exited.then(async (exit) => {
      await settle(exit)
      return this.exitOf(exit, wasStopped)
    })
    // A caller may read the output first, and only then ask how it ended.
    exited.catch(() => {})
    return {
      ...outer,
      exited,
      stderr: async () => this.#split(await outer.stderr()).rest,
      stop() {
        wasStopped = true
        return stop()
      },
    }
  }
}
