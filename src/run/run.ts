// One run over all of its suites: what they share, and what they leave.
import { randomUUID } from 'node:crypto'
import { existsSync, renameSync, rmSync } from 'node:fs'
import { dirname } from 'node:path'
import { setImmediate as nextTurn } from 'node:timers/promises'
import type { Options } from '../options/options.js'
import { errorCode, messageOf } from '../system/errors.js'
import { createScratch, isDiskFull, removeAbandonedScratch, removeTree } from '../system/scratch.js'
import { Semaphore } from '../system/semaphore.js'
import { Budget, type Caps, NotStarted } from './budget.js'

/** Requests leave only when the event loop turns, and must not wait until hundreds of other attempts are prepared. */
const STARTS_A_TURN = 16
const UNWRITABLE = ['ENOSPC', 'EDQUOT', 'EROFS', 'EIO', 'EACCES']

export class Run {
  readonly id = randomUUID()
  /** The private temporary folder that holds the workspaces. */
  readonly scratch = createScratch()
  readonly budget = new Budget()
  readonly #slots: Semaphore
  #startedThisTurn = 0
  #unstored: string | undefined
  readonly #sweeping = removeAbandonedScratch().catch(() => {})

  /** Vitest exits at once on a signal, without closing. */
  readonly #removeAtExit = (): void => {
    try {
      // Moved first, since agents may still be writing in it.
      renameSync(this.scratch, `${this.scratch}-removed`)
      rmSync(`${this.scratch}-removed`, { recursive: true, force: true })
    } catch {
      // A later run removes it.
    }
  }

  /** `suites` is how many it has. */
  constructor(
    { concurrency = Infinity }: Pick<Options, 'concurrency'>,
    readonly suites = 1,
  ) {
    this.#slots = new Semaphore(concurrency)
    process.once('exit', this.#removeAtExit)
  }

  async #takeTurn(): Promise<void> {
    while (this.#startedThisTurn >= STARTS_A_TURN) await nextTurn()
    if (this.#startedThisTurn++ > 0) return
    void nextTurn().then(() => {
      this.#startedThisTurn = 0
    })
  }

  /** Call it with any error by which a trial ended without a record. */
  noteFailure(error: unknown): void {
    if (UNWRITABLE.includes(errorCode(error) ?? '')) this.#unstored ??= messageOf(error)
  }

  /** An answer that cannot be stored is paid for and lost. */
  #checkStorage(results: string): void {
    const full = [results, this.scratch].find((folder) => existsSync(folder) && isDiskFull(folder))
    const cause = this.#unstored ?? (full && `the disk is full (no space left in ${dirname(full)})`)
    if (cause) throw new NotStarted(`its result could not be stored: ${cause}`)
  }

  /**
   * Starts an attempt when the run has a slot for it. Rejects with `NotStarted` when there is no money left, or no room
   * in the folder `results`.
   */
  admit<T>(caps: Caps, results: string, attempt: () => Promise<T>): Promise<T> {
    return this.#slots.run(async () => {
      await this.#takeTurn()
      this.budget.check(caps)
      this.#checkStorage(results)
      return attempt()
    })
  }

  async close(): Promise<void> {
    process.off('exit', this.#removeAtExit)
    await Promise.allSettled([this.#sweeping, removeTree(this.scratch)])
  }
}
