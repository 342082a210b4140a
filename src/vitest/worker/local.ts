// Calls one suite's functions in this process, for a command that runs no tests and so has no worker.
import { writeSync } from 'node:fs'
import type { Vitest } from 'vitest/node'
import { unlessAborted } from '../../system/deadline.js'
import { messageOf } from '../../system/errors.js'
import type { InWorker } from '../../system/jobs.js'
import { JobRunner } from './jobs.js'

export class LocalFunctions {
  #vitest: Promise<Vitest> | undefined
  #lastJobId = 0
  // What a function prints must stay out of the command's own output, which may be JSON.
  readonly #jobs = new JobRunner(
    (file) => this.#import(file),
    () => (_stream, text) => void writeSync(process.stderr.fd, text),
    () => {},
  )

  /** `config` is the Vitest config whose aliases the functions may use. */
  constructor(private readonly config: string | undefined) {}

  async #import(file: string): Promise<Record<string, unknown>> {
    this.#vitest ??= import('vitest/node').then(({ createVitest }) =>
      createVitest('test', { config: this.config ?? false, watch: false, cache: false }),
    )
    return (await this.#vitest).import(file)
  }

  readonly inWorker: InWorker = (name, input, signal, owner) => {
    const [{ runJob, abortJob }, jobId] = [this.#jobs.calls, ++this.#lastJobId]
    const abort = (): void => void abortJob(jobId, messageOf(signal.reason))
    signal.addEventListener('abort', abort)
    const job = runJob(jobId, 0, name, input, owner).finally(() => signal.removeEventListener('abort', abort))
    return unlessAborted(job as Promise<never>, signal)
  }

  async close(): Promise<void> {
    await this.#jobs.close()
    await (await this.#vitest?.catch(() => undefined))?.close()
  }
}
