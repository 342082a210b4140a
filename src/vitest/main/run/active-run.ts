// One Vitest run that has evals in it, as the main process sees it.
import { availableParallelism } from 'node:os'
import type { TestCase, TestModule, TestSuite, Vitest } from 'vitest/node'
import { sum } from '../../../results/summary.js'
import { isBroken } from '../../../suite/types.js'
import { messageOf } from '../../../system/errors.js'
import { Masker } from '../../../system/mask.js'
import { isOurError } from '../../test-error.js'
import type { EvalProject } from '../eval-project.js'
import type { EvalModule } from '../module/eval-module.js'
import { showUsersLine } from '../reporting/frames.js'
import { Progress } from '../reporting/progress.js'
import { closingLines, openingLines, plannedCases } from '../reporting/summary.js'
import { type Terminal, usesReporter } from '../reporting/terminal.js'
import { mergeParts, packShard } from '../shards/merge.js'
import { HANDOFF_KEY, Handoff } from './handoff.js'

export interface Running {
  evals: EvalProject
  module: EvalModule
}

export class ActiveRun {
  readonly progress: Progress
  readonly #masker: Masker
  #handoff: Handoff | undefined

  constructor(
    private readonly vitest: Vitest,
    terminal: Terminal,
    private readonly running: Running[],
  ) {
    const { config } = vitest
    const modules = running.map(({ module }) => module)
    const namePattern = vitest.getGlobalTestNamePattern()
    const workers =
      config.maxWorkers ??
      Math.max(1, config.watch ? availableParallelism() >> 1 : availableParallelism() - 1)
    this.#masker = new Masker(new Set(modules.flatMap(({ suite }) => suite.secrets)))
    this.progress = new Progress(sum(modules.map((module) => plannedCases(module, namePattern).length)))
    terminal.say(
      openingLines(modules, { workers, namePattern, filtersTags: Boolean(config.tagsFilter?.length) }),
    )
    for (const each of running) this.#handOver(each)
    terminal.showProgress(this.progress)
  }

  #handOver({ evals, module }: Running): void {
    const { suite, cases, replayIds } = module
    evals.running.set(module.id, module)
    if (isBroken(suite)) return
    try {
      this.#handoff ??= new Handoff()
      const { scratch, key } = this.#handoff
      this.#handoff.write(evals.planName(module), {
        suite,
        project: evals.project.name,
        options: evals.options,
        output: evals.output(suite.file),
        scratch,
        replayIds,
        listed: cases.map(({ id }) => id),
        detailed: Boolean(this.vitest.config.ui) || usesReporter(this.vitest, 'html', 'blob'),
      })
      evals.project.provide(HANDOFF_KEY, { scratch, key })
    } catch (error) {
      const obstacle = `the temporary folder cannot be written: ${messageOf(error)}`
      evals.running.set(module.id, { ...module, obstacle })
    }
  }

  #moduleOf({ project, moduleId }: TestModule): EvalModule | undefined {
    return this.running.find(({ evals, module }) => evals.project === project && module.id === moduleId)
      ?.module
  }

  beginCase(test: TestCase): void {
    const module = this.#moduleOf(test.module)
    if (module) this.progress.begin(test, module)
  }

  endCase(test: TestCase): void {
    this.progress.end(test)
    for (const error of test.result().errors ?? []) showUsersLine(test.project, error, this.#masker)
  }

  endSuite(suite: TestSuite | TestModule): void {
    for (const error of suite.errors()) showUsersLine(suite.project, error, this.#masker)
  }

  /** Up to its first wait, this runs before other reporters read the modules. Gives the lines to print after them. */
  async end(tested: readonly TestModule[], projects: EvalProject[]): Promise<string[]> {
    this.progress.stop()
    for (const evals of projects) evals.endRun()
    for (const each of usesReporter(this.vitest, 'blob') ? tested : []) {
      const module = this.#moduleOf(each)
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

  async close(): Promise<void> {
    this.progress.stop()
    await this.#handoff?.close()
  }
}
