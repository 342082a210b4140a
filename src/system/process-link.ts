// This process's end of the channel to its process host, which is started on first use and again after a death.
import { type ChildProcess, fork } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { createRequire } from 'node:module'
import type { Socket } from 'node:net'
import { ExecutionError, endOf } from './errors.js'
import { collectLog } from './process-output.js'
import type { Command, Reply, Request } from './process-protocol.js'
import { terminate } from './process-tree.js'

/** A search for strays reads every process on the machine, so one serves all the commands that end in this time. */
const RELEASE_MS = 500

export interface Job {
  pid?: number
  receive(reply: Reply): void
  lose(error: Error): void
}

const jobs = new Map<number, Job>()
const released: number[] = []
let host: ChildProcess | undefined
let lastId = 0

/** The user's NODE_OPTIONS could open a debugger or load an agent. Only Yarn's loaders are kept, which find our files. */
export function hostVariables({ NODE_OPTIONS = '', SystemRoot }: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const options = NODE_OPTIONS.match(
    /(?<!\S)(-r|--require|--(experimental-)?loader|--import)[ =]+("[^"]*"|\S+)/g,
  )
  const yarn = options?.filter((option) => /\.pnp\.(c?js|loader\.mjs)"?$/.test(option))
  return { NODE_OPTIONS: yarn?.join(' ') || undefined, SystemRoot }
}

function onHostLost(lost: ChildProcess, treePrefix: string, cause: string, stderr: () => Buffer): void {
  if (host !== lost) return
  host = undefined
  const orphans = [...jobs.values()]
  jobs.clear()
  const groups = orphans.flatMap(({ pid }) => pid ?? [])
  void terminate({ groups, isMarked: (tree) => tree.startsWith(treePrefix) }).then(() => {
    const message = `the process that supervises commands ended (${cause})`
    for (const job of orphans)
      job.lose(new ExecutionError(message, { excerpts: [endOf('stderr', stderr())] }))
  })
}

/** The channel alone would let this process end between the host's death and the news of it. */
function keepAlive(method: 'ref' | 'unref'): void {
  for (const handle of [host, host?.channel, host?.stderr as Socket | undefined]) handle?.[method]()
}

/** Starts the host if it is not running. Calling it early hides the host's start-up time. */
export function ensureProcessHost(): ChildProcess {
  if (host) return host
  const treePrefix = `${randomUUID()}/`
  const started = fork(createRequire(import.meta.url).resolve('#process-host'), [treePrefix], {
    detached: true,
    env: hostVariables(process.env),
    execArgv: [],
    serialization: 'advanced',
    stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
  })
  const stderr = collectLog(started.stderr)
  started.on('message', (reply: Reply) => jobs.get(reply.id)?.receive(reply))
  started.on('error', (error) => onHostLost(started, treePrefix, error.message, stderr))
  started.on('close', (code, signal) =>
    onHostLost(started, treePrefix, signal ?? `exit code ${code}`, stderr),
  )
  host = started
  keepAlive('unref')
  return started
}

export function send(request: Request): void {
  // A message to a dying host is lost, and its end then says why.
  ensureProcessHost().send(request, () => {})
}

export function addJob(job: Job): number {
  ensureProcessHost()
  keepAlive('ref')
  jobs.set(++lastId, job)
  return lastId
}

/** Has a command started if this process ends, however it does. The result withdraws it. */
export function leaveLastCommand(command: Command): () => void {
  const id = ++lastId
  send({ type: 'last', id, command })
  return () => send({ type: 'last', id })
}

export function hasJob(id: number): boolean {
  return jobs.has(id)
}

export function forget(id: number): void {
  jobs.delete(id)
  if (jobs.size === 0) keepAlive('unref')
}

/** Forgets a command that has exited, and has what it left behind ended soon. The host also does that when it ends. */
export function release(id: number): void {
  forget(id)
  if (released.push(id) > 1) return
  setTimeout(() => {
    const ids = released.splice(0)
    if (host) send({ type: 'release', ids })
  }, RELEASE_MS).unref()
}
