const MOST_RERUNS = 3

/** An agent that writes beside its own code would rerun itself for ever, at the user's cost. */
export class LoopGuard {
  /** For each file, how many runs in a row it has changed during. */
  #streaks = new Map<string, number>()
  #duringThisRun = new Set<string>()
  #running = false

  constructor(private readonly onLoop: (file: string) => void) {}

  startRun(): void {
    this.#streaks = new Map(
      [...this.#duringThisRun].map((file) => [file, (this.#streaks.get(file) ?? 0) + 1]),
    )
    this.#duringThisRun = new Set()
    this.#running = true
  }

  endRun(): void {
    this.#running = false
  }

  /** Whether this change should cause a run. One made between runs always does. */
  admits(file: string): boolean {
    if (!this.#running) return true
    const streak = (this.#streaks.get(file) ?? 0) + 1
    if (streak === MOST_RERUNS && !this.#duringThisRun.has(file)) this.onLoop(file)
    this.#duringThisRun.add(file)
    return streak < MOST_RERUNS
  }
}
