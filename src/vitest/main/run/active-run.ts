// One Vitest run that has evals in it: it makes the `Run`, serves the workers, and folds what the suites leave.
import type { TestCase, TestModule, TestSuite, Vitest } from 'vitest/node'
import { sum } from '../../../results/summary.js'
import { Run } from '../../../run/run.js'
import { messageOf } from '../../../system/errors.js'
import { Masker } from '../../../system/mask.js'
import { ADDRESS_KEY, type CaseReport } from '../../protocol.js'
import { isOurError } from '../../test-error.js'
import type { EvalProject } from '../eval-project.js'
import { positionOf, setDuration } from '../internals.js'
import type { EvalModule } from '../module/eval-module.js'
import { refusalOf } from '../module/refusal.js'
import { showUsersLine } from '../reporting/frames.js'
import { Progress } from '../reporting/progress.js'
import { closingLines, openingLines, plannedCases } from '../reporting/summary.js'
import { type Terminal, usesReporter } from '../reporting/terminal.js'
import type { Entry } from '../select/narrow.js'
import { mergeParts, packShard } from '../shards/merge.js'
import { detailFor } from './case-report.js'
import { ModuleRun } from './module-run.js'
import { canRunAhead, inVitestsOrder, workerCount, workersFor } from './pace.js'
import { type RunServer, serveWorkers } from './server.js'
import { linkWorker } from './worker-link.js'

export type OnReport = (evals: EvalProject, module: EvalModule, caseId: string, report: CaseReport) => void

export class ActiveRun {
  readonly #progress: Progress
  readonly #masker: Masker
  readonly #concurrency: number | undefined
  /** By the key that a module's worker gives. */
  readonly #modules = new Map<string, ModuleRun>()
  #ahead: ModuleRun[] = []
  #run: Run | undefined
  #server: RunServer | undefined

  constructor(
    private readonly vitest: Vitest,
    private readonly terminal: Terminal,
    private readonly entries: Entry[],
    private readonly onReport: OnReport = () => {},
  ) {
    const modules = entries.map(({ module }) => module)
    const namePattern = vitest.getGlobalTestNamePattern()
    const limits = entries.flatMap(({ evals }) => evals.options.concurrency ?? [])
    const concurrency = limits.length > 0 ? Math.min(...limits) : undefined
    const planned = sum(modules.map((module) => plannedCases(module, namePattern).length))
    const filtersTags = Boolean(vitest.config.tagsFilter?.length)
    this.#concurrency = concurrency
    this.#masker = new Masker(new Set(modules.flatMap(({ suite }) => suite.secrets)))
    this.#progress = new Progress(planned, () => this.#run?.budget.spent)
    terminal.say(
      openingLines(modules, { workers: workerCount(vitest), concurrency, namePattern, filtersTags }),
    )
    terminal.showProgress(this.#progress)
  }

  async start(): Promise<void> {
    for (const { evals, module } of this.entries) evals.running.set(module.id, module)
    const runnable = this.entries.filter(({ module }) => !refusalOf(module))
    if (runnable.length === 0 || this.vitest.config.mergeReports) return
    try {
      await this.#serve(runnable)
    } catch (error) {
      const obstacle = `the run needs a temporary folder and a port on loopback: ${messageOf(error)}`
      for (const { evals, module } of runnable) evals.running.set(module.id, { ...module, obstacle })
    }
  }

  async #serve(entries: Entry[]): Promise<void> {
    const run = new Run({ concurrency: this.#concurrency })
    this.#run = run
    this.#server = await serveWorkers((socket) =>
      linkWorker(socket, {
        moduleOf: (key) => this.#open(key),
        onStuck: ({ suite }) =>
          this.terminal.say([`${suite.name}: a function never yields, so its worker is ended`]),
      }),
    )
    const surroundings = { run, progress: this.#progress, detail: detailFor(this.vitest) }
    for (const { evals, module } of entries) {
      const onReport = (id: string, report: CaseReport): void => this.onReport(evals, module, id, report)
      this.#modules.set(evals.planName(module), new ModuleRun(evals, module, { ...surroundings, onReport }))
      evals.project.provide(ADDRESS_KEY, this.#server.address)
    }
    if (this.#concurrency) await this.#planAhead(entries, this.#concurrency)
  }

  async #planAhead(entries: Entry[], concurrency: number): Promise<void> {
    const { vitest } = this
    const bySpecification = new Map(entries.map((entry) => [entry.specification, entry]))
    this.#ahead = (await inVitestsOrder(vitest, [...bySpecification.keys()])).flatMap((specification) => {
      const { evals, module } = bySpecification.get(specification) as Entry
      const moduleRun = this.#modules.get(evals.planName(module)) as ModuleRun
      return canRunAhead(moduleRun, specification) ? [moduleRun] : []
    })
    vitest.config.maxWorkers ??= workersFor(vitest, concurrency, entries.length - this.#ahead.length)
  }

  /** A worker is the first sign that Vitest's global setup has run, which may have started the agent. */
  #open(key: string): ModuleRun {
    for (const module of this.#ahead.splice(0)) module.runAhead()
    const module = this.#modules.get(key)
    if (!module) throw new Error('this suite is not part of the run in progress')
    return module
  }

  #entryOf({ project, moduleId }: TestModule): Entry | undefined {
    return this.entries.find(({ evals, module }) => evals.project === project && module.id === moduleId)
  }

  endCase(test: TestCase): void {
    const entry = this.#concurrency ? this.#entryOf(test.module) : undefined
    const duration =
      entry && this.#modules.get(entry.evals.planName(entry.module))?.durations.get(positionOf(test))
    if (duration) setDuration(test, duration)
    for (const error of test.result().errors ?? []) showUsersLine(test.project, error, this.#masker)
  }

  endSuite(suite: TestSuite | TestModule): void {
    for (const error of suite.errors()) showUsersLine(suite.project, error, this.#masker)
  }

  /** Up to its first wait, this runs before other reporters read the modules. Gives the lines to print after them. */
  async end(tested: readonly TestModule[], projects: EvalProject[]): Promise<string[]> {
    for (const evals of projects) evals.endRun()
    for (const each of usesReporter(this.vitest, 'blob') ? tested : []) {
      const module = this.#entryOf(each)?.module
      if (module) packShard(each, module)
    }
    const missing = this.vitest.config.mergeReports
      ? await mergeParts(this.vitest, projects, tested)
      : undefined
    if (missing) process.exitCode = 1
    await this.close()
    const refused = tested.filter((module) => module.errors().some(isOurError))
    return [...closingLines(tested, refused.length), ...(missing ? [missing] : [])]
  }

  /** Stores what a suite has so far when its worker has died or was never started. */
  async close(): Promise<void> {
    this.#progress.stop()
    this.#server?.close()
    for (const module of this.#modules.values()) module.cancel()
    await Promise.all([...this.#modules.values()].map((module) => module.finish()))
    await this.#run?.close()
  }
}
