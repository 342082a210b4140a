// The one place that starts processes. They run under the process host, which ends them whatever happens here.
import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import { PassThrough, type Readable, Writable } from 'node:stream'
import { asExecutionError, type Excerpt, ExecutionError, endOf, startOf } from './errors.js'
import { formatBytes, LIMITS, overLimit } from './limits.js'
import { addJob, forget, hasJob, type Job, release, send } from './process-link.js'
import { isPath } from './process-lookup.js'
import type { Command, Exit } from './process-protocol.js'
import { quote } from './text.js'

export { ensureProcessHost, leaveLastCommand } from './process-link.js'
export { canStart } from './process-lookup.js'
export type { Command, Exit }

export interface Started {
  /** Settles when the command itself has exited, whatever it left in the background. */
  exited: Promise<Exit>
  /** The end of its standard error, also while it runs. */
  stderr(): Promise<Buffer>
  /** Ends the command and everything it started. */
  stop(): Promise<void>
}

/** A command to talk to. Its output comes only through `stdout`, which ends when it exits. */
export interface Connected extends Started {
  stdin: Writable
  stdout: Readable
}

function start(command: Command, onOutput?: (data: Buffer) => void): Started & { id: number } {
  let id = 0
  let lingers = true
  let stopping: Promise<void> | undefined
  const peeking: ((stderr: Buffer) => void)[] = []
  let markStopped = (): void => {}
  const stopped = new Promise<void>((resolve) => {
    markStopped = resolve
  })
  const exited = new Promise<Exit>((resolve, reject) => {
    const job: Job = {
      receive(reply) {
        if (reply.type === 'running') job.pid = reply.pid
        else if (reply.type === 'output') onOutput?.(reply.data)
        else if (reply.type === 'peeked') peeking.shift()?.(reply.stderr)
        else if (reply.type === 'stopped') markStopped()
        else {
          lingers = reply.lingers
          if (!lingers) job.pid = undefined
          resolve(reply.exit)
        }
      },
      lose(error) {
        markStopped()
        reject(error)
      },
    }
    id = addJob(job)
  })
  send({ type: 'start', id, command, streams: Boolean(onOutput) })

  async function stop(): Promise<void> {
    if (!hasJob(id)) return
    if (!lingers) return release(id)
    send({ type: 'stop', id })
    await Promise.allSettled([stopped, exited])
    forget(id)
  }

  function stderr(): Promise<Buffer> {
    if (hasJob(id)) send({ type: 'peek', id })
    return Promise.race([
      exited.then((exit) => exit.stderr),
      new Promise<Buffer>((resolve) => peeking.push(resolve)),
    ])
  }
  return { id, exited, stderr, stop: () => (stopping ??= stop()) }
}

export function startProcess(command: Command): Started {
  return start(command)
}

function connectProcess(command: Command): Connected {
  const stdout = new PassThrough()
  const { id, ...started } = start(command, (data) => stdout.write(data))
  const feed = (data: Uint8Array | undefined, done: () => void): void => {
    if (hasJob(id)) send({ type: 'input', id, data })
    done()
  }
  const stdin = new Writable({
    write: (data: Buffer, _encoding, done) => feed(data, done),
    final: (done) => feed(undefined, done),
  })
  const finish = (): void => void stdout.end()
  started.exited.then(finish, finish)
  if (command.stdin !== undefined) stdin.end(command.stdin)
  return { ...started, stdin, stdout }
}

/** The commands of one attempt. What they leave in the background lives until the scope closes. */
export class ProcessScope {
  readonly #started: Started[] = []

  /** Runs a command to its end. An abort stops it, and the output up to then is still returned. */
  async run(command: Command, signal: AbortSignal): Promise<Exit> {
    signal.throwIfAborted()
    const started = startProcess(command)
    this.#started.push(started)
    signal.addEventListener('abort', started.stop)
    try {
      return await started.exited
    } finally {
      signal.removeEventListener('abort', started.stop)
    }
  }

  /** Standard input stays open, unless the command brings its whole text. */
  connect(command: Command): Connected {
    const connected = connectProcess(command)
    this.#started.push(connected)
    return connected
  }

  async close(): Promise<void> {
    await Promise.all(this.#started.splice(0).map((started) => started.stop()))
  }
}

export function describeStartError(
  { command, cwd }: Command,
  error: NonNullable<Exit['startError']>,
): string {
  const noInterpreter = 'the interpreter on its #! line was not found (Windows line ends also cause this)'
  const notFound = (): string => {
    if (!existsSync(cwd)) return `its working folder ${cwd} does not exist`
    if (error.inside) return `not found in the ${error.inside} environment`
    if (isPath(command) && existsSync(resolve(cwd, command))) return noInterpreter
    return /\s/.test(command) ? 'not found. A command is one word: put the rest in args' : 'not found'
  }
  const causes: Record<string, () => string> = {
    ENOENT: notFound,
    NO_INTERPRETER: () => noInterpreter,
    EACCES: () => 'not executable. Run chmod +x on it, or make its interpreter the command',
    E2BIG: () =>
      `an argument or a variable is over the system's limit of ${formatBytes(LIMITS.variableBytes)}`,
    ERR_INVALID_ARG_VALUE: () => 'the command is empty, or an argument or a variable holds a NUL character',
  }
  return `cannot start ${quote(command)}: ${causes[error.code ?? '']?.() ?? error.message}`
}

/** The exit code of a command that ran to its own end. Any other end is thrown, with the command's output. */
export function exitCodeOf(command: Command, exit: Exit, signal: AbortSignal): number {
  if (exit.code !== null && !exit.overflowed && !signal.aborted) return exit.code
  const excerpts: Excerpt[] = [endOf('stderr', exit.stderr), startOf('stdout', exit.stdout)]
  if (signal.aborted) throw asExecutionError(signal.reason, { excerpts })
  if (exit.startError) throw new ExecutionError(describeStartError(command, exit.startError))
  const cause = exit.overflowed
    ? overLimit(`the output of ${quote(command.command)}`, command.maxStdoutBytes ?? 0)
    : `${quote(command.command)} was killed by ${exit.signal}`
  throw new ExecutionError(cause, { excerpts })
}
