// A suite's worker calls the functions of both arms, and a process has only one working folder. A function that reads
// `prompts/system.md` must get its own arm's file, so the arms take turns in the worker.
import { existsSync } from 'node:fs'
import { join, relative } from 'node:path'
import { isMainThread } from 'node:worker_threads'
import { isWithin } from '../../system/confine.js'

let ownFolder: string | undefined

/** Runs in the worker. It moves to the checkout's counterpart of its own folder, or back when given no checkout. */
export async function enterCheckout(checkout?: { top: string; folder: string }): Promise<void> {
  if (!isMainThread)
    throw new Error(
      "a function runs in its checkout only in a process of its own: set Vitest's pool to forks",
    )
  ownFolder ??= process.cwd()
  if (!checkout || !isWithin(checkout.top, ownFolder)) return process.chdir(ownFolder)
  const counterpart = join(checkout.folder, relative(checkout.top, ownFolder))
  process.chdir(existsSync(counterpart) ? counterpart : checkout.folder)
}

/** Lets any number of attempts share one folder at a time, and moves to another when they have all left it. */
export class WorkingFolder {
  #current: string | undefined
  #moving: Promise<unknown> = Promise.resolve()
  #users = 0
  #waiting: { folder: string | undefined; enter(): void }[] = []

  #admitNext(): void {
    const [next] = this.#waiting
    if (!next || this.#users > 0) return
    const admitted = this.#waiting.filter(({ folder }) => folder === next.folder)
    this.#waiting = this.#waiting.filter(({ folder }) => folder !== next.folder)
    for (const { enter } of admitted) enter()
  }

  /** `folder` is undefined for the worker's own, and `move` takes the worker there. Gives the function that leaves. */
  async enter(folder: string | undefined, move: () => Promise<unknown>): Promise<() => void> {
    await new Promise<void>((resolve) => {
      const enter = (): void => {
        if (folder !== this.#current) this.#moving = move()
        this.#current = folder
        this.#users++
        resolve()
      }
      if (this.#waiting.length === 0 && (this.#users === 0 || folder === this.#current)) enter()
      else this.#waiting.push({ folder, enter })
    })
    const leave = (): void => {
      this.#users--
      this.#admitNext()
    }
    return this.#moving.then(
      () => leave,
      (error: unknown) => {
        leave()
        throw error
      },
    )
  }
}
