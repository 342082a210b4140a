// A small process that starts a worker's commands and outlives the worker just long enough to end them.
// It is also the quicker way: starting a child costs more the larger its parent is.
import type { ChildProcess } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import type { Readable } from 'node:stream'
import { x } from 'tinyexec'
import { LIMITS } from './limits.js'
import type { Command, Exit, Reply, Request } from './process-protocol.js'
import { findMarked, sendSignal, TREE_VARIABLE, terminate } from './process-tree.js'

/** How long output may still arrive after an exit, when a background child keeps the pipes open. */
const DRAIN_MS = 100
const SWEEP_MS = 500

const treePrefix = `${randomUUID()}/`
/** The commands not yet stopped, each with its process group for as long as that has members. */
const groups = new Map<number, number | undefined>()
let sweepTimer: NodeJS.Timeout | undefined

function reply(message: Reply): void {
  // The callback takes the error of a worker that has just gone.
  if (process.connected) process.send?.(message, () => {})
}

/** Keeps the last `limit` bytes of a stream. */
function collect(stream: Readable | null, limit: number, onOverflow?: () => void): () => Buffer {
  const chunks: Buffer[] = []
  let size = 0
  stream?.on('data', (chunk: Buffer) => {
    chunks.push(chunk)
    size += chunk.length
    if (size > limit && onOverflow) {
      chunks.length = 1
      stream.destroy()
      return onOverflow()
    }
    while (size - (chunks[0]?.length ?? 0) >= limit) size -= chunks.shift()?.length ?? 0
  })
  return () => Buffer.concat(chunks).subarray(-limit)
}

function spawn(id: number, { command, args, cwd, env, stdin }: Command): ChildProcess {
  return x(command, args, {
    nodePath: false,
    inheritEnv: false,
    stdin,
    nodeOptions: {
      cwd,
      env: { ...env, [TREE_VARIABLE]: treePrefix + id },
      detached: process.platform !== 'win32',
      stdio: [stdin === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe'],
    },
  }).process as ChildProcess
}

function refuse(id: number, { code, message }: NodeJS.ErrnoException): void {
  const nothing = Buffer.alloc(0)
  const exit = { code: null, signal: null, stdout: nothing, stderr: nothing, overflowed: false }
  reply({ type: 'exited', id, exit: { ...exit, startError: { code, message } }, lingers: false })
}

function start(id: number, command: Command): void {
  const child = spawn(id, command)
  const { pid } = child
  if (pid === undefined) return void child.once('error', (error) => refuse(id, error))
  groups.set(id, pid)
  reply({ type: 'started', id, pid })

  let overflowed = false
  const overflow = (): void => {
    overflowed = true
    void terminate([-pid])
  }
  const { maxStdoutBytes } = command
  const stdout = collect(
    child.stdout,
    maxStdoutBytes ?? LIMITS.stderrBytes,
    maxStdoutBytes ? overflow : undefined,
  )
  const stderr = collect(child.stderr, LIMITS.stderrBytes)

  child.once('exit', (code, signal) => {
    const finish = (): void => {
      clearTimeout(drain)
      child.off('close', finish)
      const lingers = sendSignal(-pid, 0)
      // An empty group's id can be given to someone else's process.
      if (!lingers && groups.has(id)) groups.set(id, undefined)
      const exit: Exit = { code, signal, stdout: stdout(), stderr: stderr(), overflowed }
      reply({ type: 'exited', id, exit, lingers })
    }
    // The extra turn of the loop reads what is already in the pipes.
    const drain = setTimeout(() => {
      child.off('close', finish)
      setImmediate(finish)
    }, DRAIN_MS)
    child.once('close', finish)
  })
}

function findEscaped(): number[] {
  return findMarked(
    (tree) => tree.startsWith(treePrefix) && !groups.has(Number(tree.slice(treePrefix.length))),
  )
}

function sweep(): void {
  sweepTimer = undefined
  void terminate(findEscaped())
}

async function stop(id: number): Promise<void> {
  const group = groups.get(id)
  if (group) {
    await terminate([-group])
    reply({ type: 'stopped', id })
  }
  groups.delete(id)
  // One search serves many commands, since it reads every process on the machine.
  if (!sweepTimer) sweepTimer = setTimeout(sweep, SWEEP_MS)
  if (!group) reply({ type: 'stopped', id })
}

async function shutDown(): Promise<void> {
  const live = [...groups.values()].flatMap((group) => (group ? [-group] : []))
  groups.clear()
  const escaped = findEscaped()
  await terminate([...live, ...escaped])
  if (live.length + escaped.length > 0) for (const pid of findEscaped()) sendSignal(pid, 'SIGKILL')
  process.exit()
}

process.on('message', (request: Request) => {
  if (request.type === 'stop') return void stop(request.id)
  try {
    start(request.id, request.command)
  } catch (error) {
    refuse(request.id, error as Error)
  }
})
for (const event of ['disconnect', 'SIGTERM', 'SIGINT', 'SIGHUP']) process.on(event, shutDown)
if (!process.connected) void shutDown()
