// An agent that writes beside its own code would rerun itself for ever, at the user's cost. Nothing tells its writes
// from a person's saves during a run, so the guard counts the runs in a row that only such changes have caused.
import { statSync } from 'node:fs'

const MOST_RERUNS = 3
/** A deleted file has no time of its own, and the news of it may come this late. */
const LATE_NEWS_MS = 250

/** When a file changed: `between` runs, `during` one, or during one so often that it is `held` back from causing more. */
export type Timing = 'between' | 'during' | 'held'

export const TIMINGS: Timing[] = ['between', 'during', 'held']

export class LoopGuard {
  #streak = 0
  #lastRunEnd = 0
  /** They stay held until they change between runs. */
  readonly #held = new Set<string>()

  /** For a run that may call an agent. */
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
