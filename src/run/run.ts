// One run over all of its suites: what they share, and what they leave.
import { randomUUID } from 'node:crypto'
import { existsSync, renameSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname } from 'node:path'
import { setImmediate as nextTurn } from 'node:timers/promises'
import type { Options } from '../options/options.js'
import { READ_BY_CLIS } from '../suite/engine/names.js'
import { takesMcpServers } from '../suite/engine/reach.js'
import { enginesOf } from '../suite/isolation/load.js'
import type { Suite } from '../suite/types.js'
import { getOrInsert } from '../system/collections.js'
import { errorCode, messageOf } from '../system/errors.js'
import {
  createScratch,
  isDiskFull,
  removeAbandonedScratch,
  removeTree,
  temporaryApartFrom,
} from '../system/scratch.js'
import { Semaphore } from '../system/semaphore.js'
import { Budget, type Caps, NotStarted } from './budget.js'

/** Requests leave only when the event loop turns, and must not wait until hundreds of other attempts are prepared. */
const STARTS_A_TURN = 16
const UNWRITABLE = ['ENOSPC', 'EDQUOT', 'EROFS', 'EIO', 'EACCES']

export class Run {
  readonly id = randomUUID()
  /** The private temporary folders that hold the workspaces, by the folder that each is in. */
  readonly #scratches = new Map<string, string>()
  readonly budget = new Budget()
  readonly #slots: Semaphore
  #startedThisTurn = 0
  #unstored: string | undefined
  readonly #sweeps: Promise<void>[] = []

  /** Vitest exits at once on a signal, without closing. */
  readonly #removeAtExit = (): void => {
    for (const scratch of this.#scratches.values()) {
      try {
        // Moved first, since agents may still be writing in it.
        renameSync(scratch, `${scratch}-removed`)
        rmSync(`${scratch}-removed`, { recursive: true, force: true })
      } catch {
        // A later run removes it.
      }
    }
  }

  /** `suites` is how many it has. */
  constructor(
    { concurrency = Infinity }: Pick<Options, 'concurrency'>,
    readonly suites = 1,
  ) {
    this.#slots = new Semaphore(concurrency)
    process.once('exit', this.#removeAtExit)
    this.#scratchIn(tmpdir())
  }

  #scratchIn(parent: string): string {
    return getOrInsert(this.#scratches, parent, () => {
      this.#sweeps.push(removeAbandonedScratch(parent).catch(() => {}))
      return createScratch(parent)
    })
  }

  /** A CLI also reads the folders above its workspace, and the user's temporary folder may lie in a home or a project. */
  scratchFor(suite: Suite): string {
    const apart = enginesOf(suite).some(takesMcpServers) ? temporaryApartFrom(READ_BY_CLIS) : undefined
    return this.#scratchIn(apart ?? tmpdir())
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
    const full = [results, ...this.#scratches.values()].find(
      (folder) => existsSync(folder) && isDiskFull(folder),
    )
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
    await Promise.allSettled([...this.#sweeps, ...[...this.#scratches.values()].map(removeTree)])
  }
}
