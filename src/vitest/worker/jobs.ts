// Runs the user's own functions for the main process: hooks, agents and checks.

import { getOrInsert } from '../../system/collections.js'
import { messageOf } from '../../system/errors.js'
import {
  isPythonFile,
  type Job,
  type JobName,
  type JobOwner,
  type JobTools,
  type Memory,
} from '../../system/jobs.js'
import { applyWorkerEnv } from '../../system/worker-env.js'
import type { MainCalls, WorkerCalls } from '../protocol.js'
import { beforeEnding } from './ending.js'
import type { Python } from './python.js'
import { type Log, supervised } from './supervise.js'

/** They are loaded on first use, since most suites have no code of the user's to call. */
const JOBS: Record<JobName, () => Promise<Job>> = {
  import: async () => (await import('../../run/hook-job.js')).importFile,
  hook: async () => (await import('../../run/hook-job.js')).runHook,
  agent: async () => (await import('../../agent/transports/module/job.js')).runAgent,
  check: async () => (await import('../../checks/function-job.js')).runCheck,
  cleanUp: async () => (await import('../../run/hook-job.js')).cleanUp,
  enter: async () => (await import('../../run/against/working-folder.js')).enterCheckout,
}

const NOBODY: JobOwner = { attempt: 0, isReplay: false }

function refuseState(): never {
  throw new Error('it reads state, which a recording does not keep. Run the case without --replay')
}

/** An empty state would pass a check that forbids something. */
const UNRECORDED_STATE = new Proxy(
  {},
  { get: refuseState, has: refuseState, ownKeys: refuseState, getOwnPropertyDescriptor: refuseState },
)

export class JobRunner {
  readonly #jobs: Partial<Record<JobName, Promise<Job>>> = {}
  readonly #running = new Map<number, AbortController>()
  /** They are kept by the position of the test, and then by attempt. */
  readonly #memories = new Map<number, Map<number, Memory>>()
  readonly #toldFiles = new Set<string>()
  #isStopped = false
  #python: Promise<Python> | undefined

  /** `logOf` is given -1 for what belongs to no test. */
  constructor(
    private readonly importModule: (file: string) => Promise<Record<string, unknown>>,
    private readonly logOf: (position: number) => Log,
    private readonly tellFile: MainCalls['noteFile'],
  ) {}

  /** `entry` is the file of the function that opened it. The main process hears of each use once. */
  readonly #noteFile = (entry: string, file: string, wasWritten: boolean): void => {
    const use = `${wasWritten} ${entry} ${file}`
    if (!this.#toldFiles.has(use)) this.tellFile(entry, file, wasWritten)
    this.#toldFiles.add(use)
  }

  #memoryOf(position: number, { attempt, isReplay }: JobOwner): Memory {
    const ofTest = getOrInsert(this.#memories, position, () => new Map())
    return getOrInsert(ofTest, attempt, () => ({ state: isReplay ? UNRECORDED_STATE : {}, kept: new Map() }))
  }

  readonly calls: WorkerCalls = {
    runJob: async (jobId, position, name, input, owner = NOBODY) => {
      if (this.#isStopped) throw new Error('the run was stopped')
      if (name === 'hook') beforeEnding(() => this.#cleanUpAll())
      const controller = new AbortController()
      const { signal } = controller
      const log = this.logOf(position)
      const memory = this.#memoryOf(position, owner)
      const load: JobTools['load'] = async (file, ownEnv = {}) => {
        if (owner.env) applyWorkerEnv(owner.env, ownEnv)
        if (!isPythonFile(file) || !owner.python) return this.importModule(file)
        this.#python ??= import('./python.js').then(
          ({ Python }) => new Python(this.logOf(-1), this.#noteFile),
        )
        return (await this.#python).load(
          { ...owner, role: name, memory, signal, log },
          owner.python,
          file,
          ownEnv,
        )
      }
      this.#running.set(jobId, controller)
      try {
        this.#jobs[name] ??= JOBS[name]()
        const job = await this.#jobs[name]
        const { path = '' } = name === 'agent' || name === 'import' ? (input as { path?: string }) : {}
        const noteFile = path ? this.#noteFile.bind(this, path) : undefined
        return await supervised(log, () => job(input as never, { load, memory, signal }), noteFile)
      } catch (error) {
        // What the user's code throws may not be cloneable.
        throw new Error(messageOf(error))
      } finally {
        this.#running.delete(jobId)
      }
    },
    abortJob: (jobId, reason) => this.#running.get(jobId)?.abort(new Error(reason)),
  }

  async #cleanUpAll(): Promise<void> {
    this.#isStopped = true
    for (const controller of this.#running.values()) controller.abort(new Error('the run was stopped'))
    const { signal } = new AbortController()
    const memories = [...this.#memories.values()].flatMap((ofTest) => [...ofTest.values()])
    // What they print has no reader any more.
    await Promise.allSettled(
      memories.map(({ cleanUp }) =>
        supervised(
          () => {},
          async () => cleanUp?.(signal),
        ),
      ),
    )
  }

  /** Lets go of the attempts of a test that has ended. */
  forget(position: number): void {
    const attempts = [...(this.#memories.get(position)?.keys() ?? [])]
    this.#memories.delete(position)
    void this.#python?.then((python) => attempts.map((attempt) => python.forget(attempt)))
  }

  async close(): Promise<void> {
    beforeEnding()
    await (await this.#python)?.close()
  }
}
