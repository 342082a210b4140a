// What the projects of one Vitest process share. It is a reporter, since only reporters hear of a run's start and end.
import { availableParallelism } from 'node:os'
import type { Reporter, TestCase, TestModule, TestSpecification, TestSuite, Vitest } from 'vitest/node'
import { Masker } from '../system/mask.js'
import { printable } from '../system/text.js'
import type { EvalModule, EvalProject } from './eval-project.js'
import { showUsersLine } from './frames.js'
import { HANDOFF_KEY, Handoff } from './handoff.js'
import { closingLines, openingLines } from './summary.js'

export class EvalRun implements Reporter {
  readonly projects: EvalProject[] = []
  #handoff: Handoff | undefined
  #masker = new Masker([])

  constructor(private readonly vitest: Vitest) {
    vitest.onClose(() => this.#handoff?.close())
  }

  /** To standard error, which leaves standard output to a JSON or JUnit reporter. */
  say(lines: string[]): void {
    if (lines.length > 0)
      this.vitest.logger.error(lines.map((line) => printable(`evalcase: ${line}`)).join('\n'))
  }

  #handOver(project: EvalProject, module: EvalModule): void {
    this.#handoff ??= new Handoff()
    project.handOver(module, this.#handoff)
    project.project.provide(HANDOFF_KEY, { scratch: this.#handoff.scratch, key: this.#handoff.key })
  }

  onTestRunStart(specifications: readonly TestSpecification[]): void {
    const modules = specifications.flatMap(({ project: vitestProject, moduleId }) => {
      const project = this.projects.find((each) => each.project === vitestProject)
      const module = project?.modules.get(moduleId)
      if (project && module) this.#handOver(project, module)
      return module ?? []
    })
    this.#masker = new Masker(modules.flatMap(({ suite }) => suite.secrets))
    const workers = this.vitest.config.maxWorkers ?? Math.max(1, availableParallelism() - 1)
    this.say([
      ...this.projects.flatMap(({ catalog }) => [...catalog.notices]),
      ...openingLines(modules, workers),
    ])
  }

  onTestCaseResult(test: TestCase): void {
    for (const error of test.result().errors ?? []) showUsersLine(test.project, error, this.#masker)
  }

  onTestSuiteResult(suite: TestSuite | TestModule): void {
    for (const error of suite.errors()) showUsersLine(suite.project, error, this.#masker)
  }

  onTestModuleEnd(module: TestModule): void {
    this.onTestSuiteResult(module)
  }

  onTestRunEnd(modules: readonly TestModule[]): void {
    this.say(closingLines(modules))
  }
}
