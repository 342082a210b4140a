// Ending everything that a command started.
import { spawnSync } from 'node:child_process'
import { readdirSync, readFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { errorCode } from './errors.js'

/** Inherited by all of a command's descendants, so that those which leave its process group can be found. */
export const TREE_VARIABLE = 'EVALCASE_PROCESS_TREE'

const GRACE_MS = 1000
const POLL_MS = 20

/** Gives false when there is no such process. A negative id is a process group. */
export function sendSignal(id: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(process.platform === 'win32' ? Math.abs(id) : id, signal)
  } catch {
    return false
  }
}

interface Entry {
  pid: number
  parent: number
  group: number
  session: number
  tree: string
}

function readOrEmpty(file: string): string {
  try {
    return readFileSync(file, 'latin1')
  } catch {
    return ''
  }
}

/** The fields of /proc/PID/stat that follow the program's name, which may hold anything. A zombie has none. */
function fieldsOf(stat: string): string[] {
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ')
  return fields[0] === 'Z' ? [] : fields
}

/**
 * Tells a process from a later one with its id. The result is undefined when it has ended, even if no parent has
 * collected it.
 */
export function birthOf(pid: number): string | undefined {
  try {
    if (process.platform !== 'linux') return process.kill(pid, 0) && ''
    return fieldsOf(readFileSync(`/proc/${pid}/stat`, 'latin1'))[19]
  } catch (error) {
    return errorCode(error) === 'EPERM' ? '' : undefined
  }
}

function readEntry(pid: string): Entry[] {
  const [state, parent, group, session] = fieldsOf(readOrEmpty(`/proc/${pid}/stat`))
  if (!state) return []
  const mark = readOrEmpty(`/proc/${pid}/environ`)
    .split('\0')
    .find((variable) => variable.startsWith(`${TREE_VARIABLE}=`))
  const tree = mark?.slice(TREE_VARIABLE.length + 1) ?? ''
  return [{ pid: Number(pid), parent: Number(parent), group: Number(group), session: Number(session), tree }]
}

/** Reads what `ps -axwwE -o pid=,ppid=,pgid=,command=` prints on macOS, where variables follow the arguments. */
export function parseProcessList(text: string): Entry[] {
  const mark = new RegExp(` ${TREE_VARIABLE}=(\\S+)`)
  return [...text.matchAll(/^ *(\d+) +(\d+) +(\d+) (.*)$/gm)].map(([, pid, parent, group, rest]) => ({
    pid: Number(pid),
    parent: Number(parent),
    group: Number(group),
    session: Number(group),
    tree: mark.exec(rest ?? '')?.[1] ?? '',
  }))
}

function listProcesses(): Entry[] {
  if (process.platform === 'linux')
    return readdirSync('/proc')
      .filter((name) => /^\d+$/.test(name))
      .flatMap(readEntry)
  if (process.platform !== 'darwin') return []
  const args = ['-axwwE', '-o', 'pid=,ppid=,pgid=,command=']
  return parseProcessList(
    spawnSync('/bin/ps', args, { encoding: 'latin1', maxBuffer: Infinity }).stdout ?? '',
  )
}

/** Commands to end: the groups that still have members, and a test for the value of `TREE_VARIABLE`. */
export interface Trees {
  groups: number[]
  isMarked(tree: string): boolean
}

/** Those outside the groups that carry the mark, share a command's session or descend from one that does. */
export function findEscaped({ groups, isMarked }: Trees, all = listProcesses()): number[] {
  const members = new Set(all.filter(({ session, tree }) => groups.includes(session) || isMarked(tree)))
  for (const { pid } of members) for (const entry of all) if (entry.parent === pid) members.add(entry)
  return [...members].filter(({ group }) => !groups.includes(group)).map(({ pid }) => pid)
}

/** Windows has no process groups, and a signal would end a `.cmd` shim but not the program behind it. */
function killOnWindows(pid: number): void {
  const taskkill = `${process.env.SystemRoot ?? 'C:\\Windows'}\\System32\\taskkill.exe`
  spawnSync(taskkill, ['/pid', String(pid), '/t', '/f'], { windowsHide: true })
}

/** SIGTERM, then SIGKILL for what is left a second later, and for what was started in that second. */
export async function terminate(trees: Trees): Promise<void> {
  if (process.platform === 'win32') return trees.groups.forEach(killOnWindows)
  // Found before any signal, while parents still lead to their children.
  const ids = [...trees.groups.map((group) => -group), ...findEscaped(trees)]
  let left = ids.filter((id) => sendSignal(id, 'SIGTERM'))
  if (left.length === 0) return
  const graceEnds = performance.now() + GRACE_MS
  while (left.length > 0 && performance.now() < graceEnds) {
    await sleep(POLL_MS)
    left = left.filter((id) => sendSignal(id, 0))
  }
  const groups = trees.groups.filter((group) => left.includes(-group))
  for (const id of [...left, ...findEscaped({ ...trees, groups })]) sendSignal(id, 'SIGKILL')
}
