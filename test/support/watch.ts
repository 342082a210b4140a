// A project in watch mode.
import { setTimeout as sleep } from 'node:timers/promises'
import { expect } from 'vitest'
import { waitFor } from './project.js'

const IDLE = /Waiting for file changes|Watching for file changes/g

/** `after(change)` waits for the run that a change causes, and gives its output and the cases that it called. */
export async function watch(project, running = project.startVitest(['--watch'], { inOrder: true })) {
  const runs = () => running.output().match(IDLE)?.length ?? 0
  await waitFor(() => expect(runs(), running.output()).toBe(1))
  // The watcher has no signal for having scanned its folders.
  await sleep(500)
  async function after(change) {
    const before = { runs: runs(), calls: project.calls().length, printed: running.output().length }
    await (typeof change === 'function' ? change() : project.write(change))
    await waitFor(() => expect(runs(), running.output()).toBeGreaterThan(before.runs), 30_000)
    return {
      called: project.calledIds().slice(before.calls).sort(),
      out: running.output().slice(before.printed),
    }
  }
  return { after, runs, output: running.output }
}
