// A small process that starts a worker's commands and outlives the worker just long enough to end them.
// It is also the quicker way: starting a child costs more the larger its parent is.
import type { ChildProcess } from 'node:child_process'
import type { Readable } from 'node:stream'
import { x } from 'tinyexec'
import { LIMITS } from './limits.js'
import type { Command, Exit, Reply, Request } from './process-protocol.js'
import { sendSignal, TREE_VARIABLE, type Trees, terminate } from './process-tree.js'

/** How long output may still arrive after an exit, when a background child keeps the pipes open. */
const DRAIN_MS = 100
const SWEEP_MS = 500

/** A cut through a secret would leave a part that masking cannot know, so a cut takes this much or a whole line. */
const CUT_BYTES = 4096

const treePrefix = process.argv[2] as string
/** The commands not yet stopped, each with its process group for as long as that has members. */
const groups = new Map<number, number | undefined>()
const stderrs = new Map<number, () => Buffer>()
const requests: Request[] = []
const endings = new Set<Promise<void>>()
let sweepTimer: NodeJS.Timeout | undefined
let closing = false

function reply(message: Reply): void {
  // What shutting down ended has no exit of its own to report. The callback takes the error of a worker that has just gone.
  if (process.connected && !closing) process.send?.(message, () => {})
}

function fromWholeLine(bytes: Buffer): Buffer {
  return bytes.subarray(bytes.subarray(0, CUT_BYTES).indexOf('\n') + 1 || CUT_BYTES)
}

/** Keeps the end of a stream. */
function collectLog(stream: Readable | null): () => Buffer {
  const limit = LIMITS.stderrBytes
  const chunks: Buffer[] = []
  let size = 0
  stream?.on('data', (chunk: Buffer) => {
    chunks.push(chunk)
    size += chunk.length
    while (size - (chunks[0]?.length ?? 0) > limit) size -= chunks.shift()?.length ?? 0
  })
  return () => (size > limit ? fromWholeLine(Buffer.concat(chunks).subarray(-limit)) : Buffer.concat(chunks))
}

/** Keeps all of a stream. Of one that goes over the limit only the start is kept, up to a line's end if it has one. */
function collectResult(stream: Readable | null, limit: number, onOverflow: () => void): () => Buffer {
  let chunks: Buffer[] = []
  let size = 0
  stream?.on('data', (chunk: Buffer) => {
    chunks.push(chunk)
    size += chunk.length
    if (size <= limit) return
    const start = Buffer.concat(chunks, Math.min(size, 16 * CUT_BYTES))
    chunks = [start.subarray(0, start.lastIndexOf('\n') + 1 || start.length)]
    stream.destroy()
    onOverflow()
  })
  return () => Buffer.concat(chunks.splice(0))
}

async function end(trees: Trees): Promise<void> {
  const ending = terminate(trees)
  endings.add(ending)
  await ending
  endings.delete(ending)
}

function endCommand(id: number): Promise<void> {
  const group = groups.get(id)
  return end({ groups: group ? [group] : [], isMarked: (tree) => tree === treePrefix + id })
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
    void endCommand(id)
  }
  const { maxStdoutBytes } = command
  const stdout = maxStdoutBytes
    ? collectResult(child.stdout, maxStdoutBytes, overflow)
    : collectLog(child.stdout)
  const stderr = collectLog(child.stderr)
  stderrs.set(id, stderr)

  child.once('exit', (code, signal) => {
    const finish = (): void => {
      clearTimeout(drain)
      child.off('close', finish)
      stderrs.delete(id)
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

function peek(id: number): void {
  const written = stderrs.get(id)?.() ?? Buffer.alloc(0)
  // Whole lines, since the last may be half of a secret.
  reply({ type: 'peeked', id, stderr: written.subarray(0, written.lastIndexOf('\n') + 1) })
}

function sweep(): void {
  sweepTimer = undefined
  const isMarked = (tree: string): boolean =>
    tree.startsWith(treePrefix) && !groups.has(Number(tree.slice(treePrefix.length)))
  void end({ groups: [], isMarked })
}

async function stop(id: number): Promise<void> {
  if (groups.get(id)) await endCommand(id)
  // After a clean exit one search serves many commands, since it reads every process on the machine.
  else if (!sweepTimer) sweepTimer = setTimeout(sweep, SWEEP_MS)
  groups.delete(id)
  reply({ type: 'stopped', id })
}

async function shutDown(): Promise<void> {
  if (closing) return
  closing = true
  const live = [...groups.values()].flatMap((group) => group ?? [])
  await Promise.all([...endings, end({ groups: live, isMarked: (tree) => tree.startsWith(treePrefix) })])
  process.exit()
}

function obey(request: Request): void {
  if (closing) return
  if (request.type === 'peek') return void peek(request.id)
  if (request.type === 'stop') return void stop(request.id)
  try {
    start(request.id, request.command)
  } catch (error) {
    refuse(request.id, error as Error)
  }
}

/** Starting a command blocks. One request a turn of the loop lets exits through, so the worker has work meanwhile. */
function obeyNext(): void {
  obey(requests.shift() as Request)
  if (requests.length > 0) setImmediate(obeyNext)
}

// No stack is ever shown, and each probe of an empty process group throws.
Error.stackTraceLimit = 0
process.on('message', (request: Request) => {
  if (requests.push(request) === 1) setImmediate(obeyNext)
})
for (const event of ['disconnect', 'SIGTERM', 'SIGINT', 'SIGHUP']) process.on(event, shutDown)
if (!process.connected) void shutDown()
