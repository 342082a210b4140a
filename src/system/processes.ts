// The one place that starts processes. They run under the process host, which ends them whatever happens here.
import { type ChildProcess, fork } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { accessSync, constants, existsSync } from 'node:fs'
import { createRequire } from 'node:module'
import { delimiter, resolve } from 'node:path'
import { asExecutionError, type Excerpt, ExecutionError, endOf, startOf } from './errors.js'
import { formatBytes, LIMITS, overLimit } from './limits.js'
import type { Command, Exit, Reply, Request } from './process-protocol.js'
import { terminate } from './process-tree.js'
import { quote } from './text.js'

export type { Command, Exit }

export interface Started {
  /** Settles when the command itself has exited, whatever it left in the background. */
  exited: Promise<Exit>
  /** The end of its standard error, also while it runs. */
  stderr(): Promise<Buffer>
  /** Ends the command and everything it started. */
  stop(): Promise<void>
}

interface Job {
  pid?: number
  receive(reply: Reply): void
  lose(error: Error): void
}

const jobs = new Map<number, Job>()
let host: ChildProcess | undefined
let lastId = 0

function onHostLost(lost: ChildProcess, treePrefix: string, cause: string): void {
  if (host !== lost) return
  host = undefined
  const orphans = [...jobs.values()]
  jobs.clear()
  const groups = orphans.flatMap(({ pid }) => pid ?? [])
  void terminate({ groups, isMarked: (tree) => tree.startsWith(treePrefix) }).then(() => {
    for (const job of orphans)
      job.lose(new ExecutionError(`the process that supervises commands ended (${cause})`))
  })
}

/** Starts the host if it is not running. Calling it early hides the host's start-up time. */
export function ensureProcessHost(): ChildProcess {
  if (host) return host
  const treePrefix = `${randomUUID()}/`
  const started = fork(createRequire(import.meta.url).resolve('#process-host'), [treePrefix], {
    detached: true,
    env: {},
    execArgv: [],
    serialization: 'advanced',
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
  })
  started.on('message', (reply: Reply) => jobs.get(reply.id)?.receive(reply))
  started.on('error', (error) => onHostLost(started, treePrefix, error.message))
  started.on('exit', (code, signal) => onHostLost(started, treePrefix, signal ?? `exit code ${code}`))
  started.unref()
  started.channel?.unref()
  host = started
  return started
}

function send(request: Request): void {
  const target = ensureProcessHost()
  // The channel alone would let this process end between the host's death and the news of it.
  target.ref()
  target.channel?.ref()
  target.send(request)
}

function forget(id: number): void {
  jobs.delete(id)
  if (jobs.size > 0) return
  host?.unref()
  host?.channel?.unref()
}

export function startProcess(command: Command): Started {
  const id = ++lastId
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
        if (reply.type === 'started') job.pid = reply.pid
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
    jobs.set(id, job)
  })
  send({ type: 'start', id, command })

  async function stop(): Promise<void> {
    if (!jobs.has(id)) return
    send({ type: 'stop', id })
    if (lingers) await Promise.allSettled([stopped, exited])
    forget(id)
  }

  function stderr(): Promise<Buffer> {
    if (jobs.has(id)) send({ type: 'peek', id })
    return Promise.race([
      exited.then((exit) => exit.stderr),
      new Promise<Buffer>((resolve) => peeking.push(resolve)),
    ])
  }
  return { exited, stderr, stop: () => (stopping ??= stop()) }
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

  async close(): Promise<void> {
    await Promise.all(this.#started.splice(0).map((started) => started.stop()))
  }
}

export function describeStartError(
  { command, cwd }: Command,
  error: NonNullable<Exit['startError']>,
): string {
  const notFound = (): string => {
    if (!existsSync(cwd)) return `its working folder ${cwd} does not exist`
    if (command.includes('/') && existsSync(resolve(cwd, command))) {
      return 'the interpreter on its #! line was not found (Windows line ends also cause this)'
    }
    return /\s/.test(command) ? 'not found. A command is one word: put the rest in args' : 'not found'
  }
  const causes: Record<string, () => string> = {
    ENOENT: notFound,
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

export function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK)
    return true
  } catch {
    return false
  }
}

/** Whether a command is a path to an executable, or the name of one on the environment's PATH. */
export function canStart(command: string, env: Record<string, string>): boolean {
  if (process.platform === 'win32') return true
  const folders = command.includes('/') ? [''] : (env.PATH ?? '/usr/bin:/bin').split(delimiter)
  return folders.some((folder) => isExecutable(resolve(folder, command)))
}
