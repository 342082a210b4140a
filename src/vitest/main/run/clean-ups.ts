// Keeps a stopped run alive until its workers have cleaned up, since Vitest 5 kills them when the main process ends.
import { birthOf } from '../../../system/process-tree.js'
import { CLEAN_UP_GRACE_MS } from '../../protocol.js'

const POLL_MS = 20

const workers = new Set<number>()

/** A blocked process collects no child, so only Linux shows that one has ended. Elsewhere the whole grace passes. */
const hasEnded = (pid: number): boolean => birthOf(pid) === undefined

/** Nothing asynchronous runs once the process is exiting, so this blocks. */
function waitForWorkers(): void {
  const signalled = [...workers].filter((pid) => {
    try {
      return process.kill(pid, 'SIGTERM')
    } catch {
      return false
    }
  })
  const deadline = Date.now() + CLEAN_UP_GRACE_MS
  const never = new Int32Array(new SharedArrayBuffer(4))
  while (Date.now() < deadline && !signalled.every(hasEnded)) Atomics.wait(never, 0, 0, POLL_MS)
}

/** A thread has this process's id, and on Windows a signal would kill the worker outright. */
export function awaitCleanUpsOf(pid: number): void {
  if (pid === process.pid || process.platform === 'win32') return
  // It goes first, so that the clean-ups still find their workspaces.
  if (workers.size === 0) process.prependOnceListener('exit', waitForWorkers)
  workers.add(pid)
}

export function forgetWorker(pid: number): void {
  if (workers.delete(pid) && workers.size === 0) process.off('exit', waitForWorkers)
}
