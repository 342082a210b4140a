// How a forked worker ends when the run is stopped.
import { setTimeout as sleep } from 'node:timers/promises'
import { CLEAN_UP_GRACE_MS } from '../protocol.js'

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP']

let lastWork: (() => Promise<unknown>) | undefined
let isEnding = false

async function end(): Promise<void> {
  if (isEnding) return
  isEnding = true
  if (lastWork) {
    // Vitest would exit as soon as it fails to reach its main process.
    process.removeAllListeners('error').on('error', () => {})
    await Promise.race([lastWork(), sleep(CLEAN_UP_GRACE_MS)])
  }
  // Vitest disables `process.exit`.
  process.kill(process.pid, 'SIGKILL')
}

// A worker could otherwise outlive a killed Vitest, and with it a module agent.
process.once('disconnect', end)

/** Has `work` done, for a few seconds at most, if the run is stopped. Without an argument it withdraws that. */
export function beforeEnding(work?: () => Promise<unknown>): void {
  lastWork = work
  for (const signal of SIGNALS) {
    process.off(signal, end)
    if (work) process.on(signal, end)
  }
}
