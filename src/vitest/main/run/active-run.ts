// One Vitest run that has evals in it, from its first lines to its last.

import type { TestCase, TestModule, TestSuite, Vitest } from 'vitest/node'
import { keyOf } from '../../../results/repository/expected.js'
import { describeDryRun } from '../../../run/dry-run.js'
import { suiteKey } from '../../../run/manifest.js'
import { isBroken } from '../../../suite/types.js'
import { sum } from '../../../system/collections.js'
import { messageOf } from '../../../system/errors.js'
import { Masker } from '../../../system/mask.js'
import { isOurError } from '../../test-error.js'
import type { Entry, EvalProject } from '../eval-project.js'
import { positionOf, setDuration, shortenReporters } from '../internals.js'
import type { EvalModule } from '../module/eval-module.js'
import { problemOf } from '../module/refusal.js'
import { brevityFor } from '../reporting/brevity.js'
import { type FinishedSuite, interruptedLine } from '../reporting/closing.js'
import { showUsersLine } from '../reporting/frames.js'
import { openingLines, plannedCases } from '../reporting/opening.js'
import { Progress } from '../reporting/progress.js'
import { type Terminal, usesReporter } from '../reporting/terminal.js'
import { mergeRuns, packShard } from '../shards/merge.js'
import { type Conclusion, conclude, type RunEnd } from './conclusion.js'
import { Dispatcher, type OnReport } from './dispatcher.js'
import { noteExpectedSuites } from './expectations.js'
import { concurrencyOf, workerCount } from './pace.js'

/** Settles what the entry's worker will be given, whatever is saved from now on. */
function pin(entry: Entry, changes: Partial<EvalModule> = {}): void {
  entry.module = { ...entry.module, ...changes }
  entry.evals.running.set(entry.module.id, entry.module)
}

export class ActiveRun {
  readonly #dispatcher: Dispatcher
  readonly #progress: Progress
  readonly #masker: Masker

  constructor(
    private readonly vitest: Vitest,
    private readonly terminal: Terminal,
    private readonly entries: Entry[],
    onReport: OnReport,
  ) {
    const planned = sum(entries.map((entry) => this.#plannedCases(entry).length))
    this.#dispatcher = new Dispatcher(vitest, terminal, onReport)
    this.#masker = new Masker(new Set(entries.flatMap(({ module }) => module.suite.secrets)))
    this.#progress = new Progress(planned, () => this.#dispatcher.run?.budget.spent)
  }

  /** Vitest exits at once on a signal, and tells no reporter. */
  readonly #onEarlyExit = (): void => this.terminal.say([interruptedLine(this.#progress.describeSpent())])

  #plannedCases({ module }: Entry): EvalModule['cases'] {
    return plannedCases(module, this.vitest.getGlobalTestNamePattern())
  }

  #prepare(entry: Entry): Partial<EvalModule> {
    const { suite } = entry.module
    const { failOnDecline, dryRun } = entry.evals.options
    if (isBroken(suite)) return {}
    if (failOnDecline && suite.variants.length < 2)
      return { obstacle: '--fail-on-decline needs a baseline to fall from: add --against REF' }
    if (!dryRun) return {}
    const cases = this.#plannedCases(entry)
    this.terminal.say([describeDryRun(suite, cases)])
    if (cases.some(isBroken)) process.exitCode = 1
    return { only: new Set(), earlier: undefined }
  }

  async #openEventLog(live: Entry[]): Promise<void> {
    const file = live.map(({ evals }) => evals.options.eventLog).find(Boolean)
    if (!file) return
    const { EventLog } = await import('../reporting/event-log.js')
    const planned = live.flatMap((entry) => {
      const { suite } = entry.module
      return isBroken(suite) ? [] : { suite, cases: this.#plannedCases(entry) }
    })
    try {
      this.#progress.log = new EventLog(file, planned, this.#masker)
    } catch (error) {
      for (const entry of live) pin(entry, { obstacle: `--event-log cannot be written: ${messageOf(error)}` })
    }
  }

  async start(): Promise<void> {
    const { vitest, terminal, entries } = this
    const shape = {
      workers: workerCount(vitest),
      concurrency: concurrencyOf(entries),
      namePattern: vitest.getGlobalTestNamePattern(),
      filtersTags: Boolean(vitest.config.tagsFilter?.length),
      reusesAttempts: entries.some(({ evals: { options } }) => options.resume || options.replay),
    }
    terminal.say(
      openingLines(
        entries.map(({ module }) => module),
        shape,
      ),
    )
    terminal.showProgress(this.#progress)
    shortenReporters(vitest, brevityFor(entries.map(({ module }) => module)))
    for (const entry of entries) pin(entry, this.#prepare(entry))
    const live = entries.filter(({ evals }) => !evals.options.dryRun && !vitest.config.mergeReports)
    await this.#openEventLog(live)
    const runnable = live.filter(({ module }) => !problemOf(module))
    try {
      if (runnable.length > 0) await this.#dispatcher.start(runnable, this.#progress)
    } catch (error) {
      const obstacle = `the run needs a temporary folder and a port on loopback: ${messageOf(error)}`
      for (const entry of runnable) pin(entry, { obstacle })
    }
    if (runnable.length > 0 && !vitest.config.watch) process.once('exit', this.#onEarlyExit)
    // Only a worker knows whether a tag filter leaves anything of a suite.
    const expected = live.filter(
      (entry) => problemOf(entry.module) || (!shape.filtersTags && this.#plannedCases(entry).length > 0),
    )
    noteExpectedSuites(expected, this.#dispatcher.run?.id)
  }

  #entryOf({ project, moduleId }: TestModule): Entry | undefined {
    return this.entries.find(({ evals, module }) => evals.project === project && module.id === moduleId)
  }

  endCase(test: TestCase): void {
    const entry = this.#entryOf(test.module)
    const duration = entry && this.#dispatcher.runOf(entry)?.durations.get(positionOf(test))
    if (duration) setDuration(test, duration)
    for (const error of test.result().errors ?? []) showUsersLine(test.project, error, this.#masker)
  }

  endSuite(suite: TestSuite | TestModule): void {
    for (const error of suite.errors()) showUsersLine(suite.project, error, this.#masker)
  }

  #finishedSuite(tested: TestModule): FinishedSuite[] {
    const entry = this.#entryOf(tested)
    if (!entry) return []
    const { evals, module } = entry
    const moduleRun = this.#dispatcher.runOf(entry)
    const run = moduleRun?.stored
    const cause = (problemOf(module) ?? tested.errors().find(isOurError))?.message ?? moduleRun?.problem
    // A run that was cut short says so itself, and nothing of it is damaged.
    const problem = run?.results.header.complete === false ? undefined : cause
    const key = suiteKey(module.suite, evals.project.name)
    return run || problem ? [{ ...key, run, problem, evals, modules: [tested] }] : []
  }

  /** Up to its first wait, this runs before other reporters read the modules. */
  async end(end: RunEnd, projects: EvalProject[]): Promise<Conclusion> {
    const { vitest, entries } = this
    const { tested } = end
    for (const evals of projects) evals.endRun()
    for (const each of usesReporter(vitest, 'blob') ? tested : []) {
      const module = this.#entryOf(each)?.module
      if (module) packShard(each, module)
    }
    const {
      runs = [],
      problems = [],
      runId = this.#dispatcher.run?.id,
    } = vitest.config.mergeReports ? await mergeRuns(vitest, projects, tested) : {}
    await this.close()
    if (entries.some(({ evals }) => evals.options.dryRun)) return { lines: ['dry run: nothing was started'] }
    const merged = runs.map(({ evals, modules, manifest, ...run }) => ({
      ...keyOf(manifest),
      run,
      evals,
      modules,
    }))
    const others = tested.filter((module) => !merged.some(({ modules }) => modules.includes(module)))
    const suites = [...merged, ...others.flatMap((module) => this.#finishedSuite(module))]
    const { log } = this.#progress
    const isWhole = suites.every(({ run }) => run?.results.header.complete)
    log?.finish(end.reason === 'interrupted' ? 'CANCELLED' : isWhole ? 'COMPLETED' : 'ERROR')
    if (log?.problem) problems.push(log.problem)
    const { lines, gate } = await conclude(vitest, suites, { problems, runId }, end)
    return { lines: [...(this.#dispatcher.run?.budget.warnings() ?? []), ...lines], gate }
  }

  async close(): Promise<void> {
    process.off('exit', this.#onEarlyExit)
    this.#progress.stop()
    await this.#dispatcher.close()
  }
}
