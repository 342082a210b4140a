// Makes the `Run`, and connects each worker to its module's part in it.

import { randomBytes, timingSafeEqual } from 'node:crypto'
import { once } from 'node:events'
import { type AddressInfo, createServer, type Socket } from 'node:net'
import type { Vitest } from 'vitest/node'
import { preload } from '../../../agent/engines.js'
import { Run } from '../../../run/run.js'
import { ADDRESS_KEY, type CaseReport, type RunAddress } from '../../protocol.js'
import type { Entry, EvalProject } from '../eval-project.js'
import { setDefaultWorkers } from '../internals.js'
import type { EvalModule } from '../module/eval-module.js'
import type { Progress } from '../reporting/progress.js'
import type { Terminal } from '../reporting/terminal.js'
import { detailFor } from './case-report.js'
import { ModuleRun } from './module-run.js'
import { canRunAhead, concurrencyOf, inVitestsOrder, workersFor } from './pace.js'
import { linkWorker } from './worker-link.js'

export type OnReport = (evals: EvalProject, module: EvalModule, caseId: string, report: CaseReport) => void

export class Dispatcher {
  run: Run | undefined
  /** They are kept by the key that a module's worker gives. */
  readonly #modules = new Map<string, ModuleRun>()
  /** Those that will not wait for their workers, in the order that the workers will come. */
  #ahead: ModuleRun[] = []
  #server: RunServer | undefined

  constructor(
    private readonly vitest: Vitest,
    private readonly terminal: Terminal,
    private readonly onReport: OnReport,
  ) {}

  async start(entries: Entry[], progress: Progress): Promise<void> {
    const concurrency = concurrencyOf(entries)
    this.run = new Run({ concurrency }, entries.length)
    this.#server = await serveWorkers((socket) =>
      linkWorker(socket, {
        moduleOf: (key) => this.#open(key),
        onStuck: ({ suite }) =>
          this.terminal.say([`${suite.name}: a function never yields, so its worker is ended`]),
      }),
    )
    const surroundings = { run: this.run, progress, detail: detailFor(this.vitest) }
    for (const { evals, module } of entries) {
      const onReport = (id: string, report: CaseReport): void => this.onReport(evals, module, id, report)
      this.#modules.set(evals.moduleKey(module), new ModuleRun(evals, module, { ...surroundings, onReport }))
      evals.project.provide(ADDRESS_KEY, this.#server.address)
    }
    // Vitest is about to start its workers, and that wait hides this one.
    for (const { suite } of this.#modules.values()) preload(suite.engine)
    if (!concurrency) return
    const independent = await inVitestsOrder(this.vitest, entries.filter(canRunAhead))
    this.#ahead = independent.flatMap((entry) => this.runOf(entry) ?? [])
    setDefaultWorkers(this.vitest, workersFor(this.vitest, concurrency, entries.length - independent.length))
  }

  /** A worker is the first sign that Vitest's global setup has run, which may have started the agent. */
  #open(key: string): ModuleRun {
    for (const module of this.#ahead.splice(0)) module.runAhead()
    const module = this.#modules.get(key)
    if (!module) throw new Error('this suite is not part of the run in progress')
    return module
  }

  runOf({ evals, module }: Entry): ModuleRun | undefined {
    return this.#modules.get(evals.moduleKey(module))
  }

  /** Also stores what a suite has so far when its worker has died or was never started. */
  async close(): Promise<void> {
    this.#server?.close()
    for (const module of this.#modules.values()) module.cancel()
    await Promise.all([...this.#modules.values()].map((module) => module.finish()))
    await this.run?.close()
  }
}

interface RunServer {
  address: RunAddress
  close(): void
}

/** Workers reach the run here. It listens on loopback, and hears only those that begin with its token. */
async function serveWorkers(onWorker: (socket: Socket) => void): Promise<RunServer> {
  const token = Buffer.from(randomBytes(16).toString('hex'))
  const sockets = new Set<Socket>()
  const server = createServer((socket) => {
    sockets.add(socket)
    socket.on('error', () => {}).once('close', () => sockets.delete(socket))
    socket.on('readable', function admit() {
      const given: Buffer | null = socket.read(token.length)
      if (!given) return
      socket.off('readable', admit)
      if (given.length === token.length && timingSafeEqual(given, token)) onWorker(socket)
      else socket.destroy()
    })
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return {
    address: { port: (server.address() as AddressInfo).port, token: token.toString() },
    close() {
      server.close()
      for (const socket of sockets) socket.destroy()
    },
  }
}
