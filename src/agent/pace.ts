// The pace of calls to the team's own endpoint, which falls when it answers HTTP 429 and rises as calls succeed.
import { EventEmitter, once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { ExecutionError } from '../system/errors.js'
import { LIMITS } from '../system/limits.js'

const TOO_MANY_REQUESTS = 429

export class Pace {
  readonly #calls = new EventEmitter().setMaxListeners(0)
  #running = 0
  /** How many calls may run at once. */
  #most = Number.POSITIVE_INFINITY
  #heldUntil = 0
  /** Calls that began before the last refusal were sent at the old pace, so their refusals say nothing new. */
  #refusedAt = 0
  #waitsInARow = 0

  async #awaitTurn(signal: AbortSignal): Promise<void> {
    for (;;) {
      const wait = this.#heldUntil - performance.now()
      if (wait > 0) await sleep(wait, undefined, { signal })
      else if (this.#running + 1 > this.#most) await once(this.#calls, 'end', { signal })
      else return void this.#running++
    }
  }

  /** Throws when waiting will not help. */
  #slowDown(refusal: ExecutionError, startedAt: number): void {
    const seconds = refusal.retryAfterSeconds ?? Math.min(2 ** this.#waitsInARow / 2, 10)
    const giveUp = (why: string): Error => new ExecutionError(`${refusal.message}, and ${why}`, refusal)
    if (seconds > LIMITS.rateLimitSeconds) throw giveUp(`asks for a wait of ${Math.ceil(seconds)} s`)
    if (startedAt >= this.#refusedAt) {
      if (this.#waitsInARow >= LIMITS.rateLimitWaits)
        throw giveUp(`no call has succeeded after ${this.#waitsInARow} waits`)
      this.#waitsInARow++
      this.#refusedAt = performance.now()
      this.#most = Math.max(1, this.#running / 2)
    }
    this.#heldUntil = Math.max(this.#heldUntil, performance.now() + seconds * 1000)
  }

  /** Makes the call when its turn comes, and again after each 429. It is told how long it has waited since its last try. */
  async run<T>(call: (waitedMs: number) => Promise<T>, cancel: AbortSignal): Promise<T> {
    for (let since = performance.now(); ; ) {
      await this.#awaitTurn(cancel)
      const startedAt = performance.now()
      try {
        const result = await call(startedAt - since)
        this.#waitsInARow = 0
        this.#most += 1 / this.#most
        return result
      } catch (error) {
        if (!(error instanceof ExecutionError) || error.status !== TOO_MANY_REQUESTS) throw error
        this.#slowDown(error, startedAt)
        since = startedAt
      } finally {
        this.#running--
        this.#calls.emit('end')
      }
    }
  }
}
