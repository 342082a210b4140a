// A small process that starts a run's commands and outlives the run just long enough to end them.
// It is also the quicker way: starting a child costs more the larger its parent is.
import { type ChildProcess, spawn as spawnChild } from 'node:child_process'
import { x } from 'tinyexec'
import { collectLog, collectResult, forward } from './process-output.js'
import type { Command, Exit, Reply, Request } from './process-protocol.js'
import { sendSignal, TREE_VARIABLE, type Trees, terminate } from './process-tree.js'

/** How long output may still arrive after an exit, when a background child keeps the pipes open. */
const DRAIN_MS = 100
/** A command that ends sooner costs one message each way. */
const RUNNING_MS = 50

const treePrefix = process.argv[2] as string
/** The commands not yet stopped, each with its process group for as long as that has members. */
const groups = new Map<number, number | undefined>()
const running = new Map<number, { child: ChildProcess; stderr(): Buffer }>()
const lastCommands = new Map<number, Command>()
const requests: Request[] = []
const endings = new Set<Promise<void>>()
let closing = false

function reply(message: Reply): void {
  // What shutting down ended has no exit of its own to report. The callback takes the error of a run that has just gone.
  if (process.connected && !closing) process.send?.(message, () => {})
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

function spawn(id: number, { command, args, cwd, env, stdin }: Command, streams: boolean): ChildProcess {
  return x(command, args, {
    nodePath: false,
    inheritEnv: false,
    stdin: streams ? undefined : stdin,
    nodeOptions: {
      cwd,
      env: { ...env, [TREE_VARIABLE]: treePrefix + id },
      detached: process.platform !== 'win32',
      stdio: [stdin === undefined && !streams ? 'ignore' : 'pipe', 'pipe', 'pipe'],
    },
  }).process as ChildProcess
}

function refuse(id: number, { code, message }: NodeJS.ErrnoException): void {
  const nothing = Buffer.alloc(0)
  const exit = { code: null, signal: null, stdout: nothing, stderr: nothing, overflowed: false }
  reply({ type: 'exited', id, exit: { ...exit, startError: { code, message } }, lingers: false })
}

function start(id: number, command: Command, streams: boolean): void {
  const child = spawn(id, command, streams)
  const { pid } = child
  if (pid === undefined) return void child.once('error', (error) => refuse(id, error))
  groups.set(id, pid)
  const notice = setTimeout(() => reply({ type: 'running', id, pid }), RUNNING_MS)

  let overflowed = false
  const overflow = (): void => {
    overflowed = true
    void endCommand(id)
  }
  const { maxStdoutBytes } = command
  let stdout = (): Buffer => Buffer.alloc(0)
  if (streams) forward(child.stdout, maxStdoutBytes, overflow, (data) => reply({ type: 'output', id, data }))
  else if (maxStdoutBytes) stdout = collectResult(child.stdout, maxStdoutBytes, overflow)
  else stdout = collectLog(child.stdout)
  const stderr = collectLog(child.stderr)
  running.set(id, { child, stderr })

  child.once('exit', (code, signal) => {
    const finish = (): void => {
      clearTimeout(drain)
      child.off('close', finish)
      running.delete(id)
      const lingers = sendSignal(-pid, 0)
      // An empty group's id can be given to someone else's process.
      if (!lingers && groups.has(id)) groups.set(id, undefined)
      if (!lingers) clearTimeout(notice)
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
  const written = running.get(id)?.stderr() ?? Buffer.alloc(0)
  // Whole lines, since the last may be half of a secret.
  reply({ type: 'peeked', id, stderr: written.subarray(0, written.lastIndexOf('\n') + 1) })
}

function feed(id: number, data: Uint8Array | undefined): void {
  const stdin = running.get(id)?.child.stdin
  if (data) stdin?.write(data)
  else stdin?.end()
}

function release(ids: number[]): void {
  const trees = new Set(ids.map((id) => treePrefix + id))
  for (const id of ids) groups.delete(id)
  void end({ groups: [], isMarked: (tree) => trees.has(tree) })
}

async function stop(id: number): Promise<void> {
  await endCommand(id)
  groups.delete(id)
  reply({ type: 'stopped', id })
}

function noteLast({ id, command }: { id: number; command?: Command }): void {
  if (command) lastCommands.set(id, command)
  else lastCommands.delete(id)
}

async function shutDown(): Promise<void> {
  if (closing) return
  closing = true
  for (const request of requests) if (request.type === 'last') noteLast(request)
  // They have no mark and a session of their own, so they outlive this process.
  for (const { command, args, cwd, env } of lastCommands.values())
    spawnChild(command, args, { cwd, env, detached: true, stdio: 'ignore' }).on('error', () => {})
  const live = [...groups.values()].flatMap((group) => group ?? [])
  await Promise.all([...endings, end({ groups: live, isMarked: (tree) => tree.startsWith(treePrefix) })])
  process.exit()
}

function obey(request: Request): void {
  if (closing) return
  if (request.type === 'peek') return void peek(request.id)
  if (request.type === 'stop') return void stop(request.id)
  if (request.type === 'input') return void feed(request.id, request.data)
  if (request.type === 'last') return void noteLast(request)
  if (request.type === 'release') return void release(request.ids)
  try {
    start(request.id, request.command, request.streams)
  } catch (error) {
    refuse(request.id, error as Error)
  }
}

/** Starting a command blocks. One request a turn of the loop lets exits through, so the run has work meanwhile. */
function obeyNext(): void {
  obey(requests.shift() as Request)
  if (requests.length > 0) setImmediate(obeyNext)
}

process.on('message', (request: Request) => {
  if (requests.push(request) === 1) setImmediate(obeyNext)
})
for (const event of ['disconnect', 'SIGTERM', 'SIGINT', 'SIGHUP']) process.on(event, shutDown)
if (!process.connected) void shutDown()
