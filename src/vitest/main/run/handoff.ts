// Carries a plan from Vitest's main process to a worker. A plan holds secrets, and Vitest keeps generated modules in
// caches and reports, so the plan goes in a file of its own, encrypted with a key that only ever lives in memory.
import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto'
import { readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { deserialize, serialize } from 'node:v8'
import type { RunPlan } from '../../../run/context.js'
import { createScratch, removeAbandonedScratch, removeTree } from '../../../system/scratch.js'

const CIPHER = 'aes-256-ctr'
const IV_BYTES = 16

export const HANDOFF_KEY = 'evalcaseHandoff'

export interface WorkerPlan extends RunPlan {
  /** The ids of the module's tests, in order. */
  listed: string[]
  /** Whether a reporter has room for whole turns, checks and artifacts. */
  detailed: boolean
}

/** What a worker needs to open its plan. */
export interface HandoffKey {
  scratch: string
  key: string
}

declare module 'vitest' {
  interface ProvidedContext {
    evalcaseHandoff: HandoffKey
  }
}

export class Handoff implements HandoffKey {
  readonly scratch = createScratch()
  readonly key = randomBytes(32).toString('hex')
  readonly #sweeping = removeAbandonedScratch().catch(() => {})

  /** Vitest exits at once on a signal, without closing. */
  readonly #removeAtExit = (): void => {
    try {
      // Moved first: workers may still be running, and must not grade a workspace that is half gone.
      renameSync(this.scratch, `${this.scratch}-removed`)
      rmSync(`${this.scratch}-removed`, { recursive: true, force: true })
    } catch {
      // A later run removes it.
    }
  }

  constructor() {
    process.once('exit', this.#removeAtExit)
  }

  write(name: string, plan: WorkerPlan): void {
    const iv = randomBytes(IV_BYTES)
    const sealed = createCipheriv(CIPHER, Buffer.from(this.key, 'hex'), iv).update(serialize(plan))
    writeFileSync(join(this.scratch, name), Buffer.concat([iv, sealed]))
  }

  async close(): Promise<void> {
    process.off('exit', this.#removeAtExit)
    await Promise.allSettled([this.#sweeping, removeTree(this.scratch)])
  }
}

export function readPlan({ scratch, key }: HandoffKey, name: string): WorkerPlan {
  const bytes = readFileSync(join(scratch, name))
  const decipher = createDecipheriv(CIPHER, Buffer.from(key, 'hex'), bytes.subarray(0, IV_BYTES))
  return deserialize(decipher.update(bytes.subarray(IV_BYTES)))
}
