// Turns Vite's file events into lists of saved files, and tells a person's saves from an agent's own writes.
import { existsSync, statSync } from 'node:fs'
import type { Vitest } from 'vitest/node'

/** An editor's save can be several events. */
const SETTLE_MS = 25

export function onSaves(
  vitest: Vitest,
  isIgnored: (file: string) => boolean,
  react: (files: string[]) => void,
): void {
  /** Each file, with whether it is new. */
  const pending = new Map<string, boolean>()
  let timer: NodeJS.Timeout | undefined

  function settle(): void {
    // A file that came and went was an editor's temporary one.
    const saved = [...pending].filter(([file, isNew]) => !isNew || existsSync(file)).map(([file]) => file)
    pending.clear()
    react(saved)
  }

  for (const event of ['add', 'change', 'unlink']) {
    vitest.vite.watcher.on(event, (file: string) => {
      if (isIgnored(file)) return
      pending.set(file, pending.get(file) ?? event === 'add')
      // Not put off by later events, or a file that is written all the time would hold back every save.
      timer ??= setTimeout(() => {
        timer = undefined
        settle()
      }, SETTLE_MS)
    })
  }
  vitest.onClose(() => clearTimeout(timer))
}

const MOST_RERUNS = 3
/** A deleted file has no time of its own, and the news of it may come this late. */
const LATE_NEWS_MS = 250

/** When a file changed: `between` runs, `during` one, or during one so often that it is `held` back from causing more. */
export type Timing = 'between' | 'during' | 'held'

export const TIMINGS: Timing[] = ['between', 'during', 'held']

/**
 * An agent that writes beside its own code would rerun itself for ever, at the user's cost. Nothing tells its writes
 * from a person's saves during a run, so the guard counts the runs in a row that only such changes have caused.
 */
export class LoopGuard {
  #streak = 0
  #lastRunEnd = 0
  /** They stay held until they change between runs. */
  readonly #held = new Set<string>()

  /** Call it for each run that may call an agent. */
  startRun(onlyForChangesDuringRuns: boolean): void {
    this.#streak = onlyForChangesDuringRuns ? this.#streak + 1 : 0
    this.#lastRunEnd = Number.POSITIVE_INFINITY
  }

  endRun(): void {
    this.#lastRunEnd = Math.min(this.#lastRunEnd, Date.now())
  }

  timingOf(file: string): Timing {
    const now = Date.now()
    const changed = statSync(file, { throwIfNoEntry: false })?.ctimeMs ?? now - LATE_NEWS_MS
    if (Math.min(changed, now) > this.#lastRunEnd) {
      this.#held.delete(file)
      return 'between'
    }
    if (this.#streak >= MOST_RERUNS) this.#held.add(file)
    return this.#held.has(file) ? 'held' : 'during'
  }
}
