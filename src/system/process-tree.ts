// Ending everything that a command started.
import { readdirSync, readFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'

/** Inherited by all of a command's descendants, so that those which leave its process group can be found. */
export const TREE_VARIABLE = 'EVALCASE_PROCESS_TREE'

const GRACE_MS = 1000
const POLL_MS = 20

/** False when there is no such process. A negative id is a process group. */
export function sendSignal(id: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(process.platform === 'win32' ? Math.abs(id) : id, signal)
  } catch {
    return false
  }
}

/** SIGTERM, then SIGKILL for what is left a second later. */
export async function terminate(ids: number[]): Promise<void> {
  let left = ids.filter((id) => sendSignal(id, 'SIGTERM'))
  const graceEnds = performance.now() + GRACE_MS
  while (left.length > 0 && performance.now() < graceEnds) {
    await sleep(POLL_MS)
    left = left.filter((id) => sendSignal(id, 0))
  }
  for (const id of left) sendSignal(id, 'SIGKILL')
}

function treeOf(pid: string): string | undefined {
  try {
    const variables = readFileSync(`/proc/${pid}/environ`, 'latin1').split('\0')
    return variables.find((entry) => entry.startsWith(`${TREE_VARIABLE}=`))?.slice(TREE_VARIABLE.length + 1)
  } catch {
    return undefined
  }
}

/** The processes whose tree `wanted` accepts. Only Linux shows the environment of other processes. */
export function findMarked(wanted: (tree: string) => boolean): number[] {
  if (process.platform !== 'linux') return []
  return readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name) && wanted(treeOf(name) ?? ''))
    .map(Number)
}
