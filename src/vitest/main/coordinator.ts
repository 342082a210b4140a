// What the projects of one Vitest process share. It is a reporter, since only reporters hear of a run's start and end.
// It stays small: all that a run with evals needs is imported when there is one.
import type {
  Reporter,
  TestCase,
  TestModule,
  TestRunEndReason,
  TestSpecification,
  TestSuite,
  Vitest,
} from 'vitest/node'
import { evalFilesAbove } from '../../suite/select/discovery.js'
import type { Entry, EvalProject } from './eval-project.js'
import { takeOverSelection } from './internals.js'
import { forgetHashFolders } from './module/hash-folders.js'
import { OWN_REPORTER, Terminal } from './reporting/terminal.js'
import type { ActiveRun } from './run/active-run.js'
import type { Conclusion } from './run/conclusion.js'
import type { Watcher } from './watch/watcher.js'

export class Coordinator implements Reporter {
  readonly [OWN_REPORTER] = true
  readonly projects: EvalProject[] = []
  /** Those of them that have the plugin only from the root config. */
  readonly inheritors: EvalProject[] = []
  readonly terminal: Terminal
  /** A reporter for the end of the list, so that the summary is the last thing printed. */
  readonly closer = { [OWN_REPORTER]: true, onTestRunEnd: () => this.#printClosingLines() }
  watcher: Watcher | undefined
  readonly #said = new Set<string>()
  /** That of the last run. It is set before any other reporter hears that the run has ended. */
  conclusion: Promise<Conclusion> | undefined
  /** Whether the exit code was set before Vitest counted the failed tests, which is all that a gate may excuse. */
  #hadFailed = false
  #run: ActiveRun | undefined

  constructor(private readonly vitest: Vitest) {
    this.terminal = new Terminal(vitest)
    vitest.onClose(() => this.#run?.close())
    takeOverSelection(
      vitest,
      (specification) => this.#entries([specification]).length > 0,
      async (ours) =>
        ours.length > 0 ? (await import('./select/narrow.js')).narrow(vitest, this.#entries(ours)) : [],
    )
  }

  #entries(specifications: readonly TestSpecification[]): Entry[] {
    return specifications.flatMap((specification) => {
      const evals = this.projects.find(({ project }) => project === specification.project)
      const module = evals?.modules.get(specification.moduleId)
      return evals && module ? [{ evals, module, specification }] : []
    })
  }

  #notices(): string[] {
    const notices = this.projects.flatMap(({ catalog }) => [...catalog.notices])
    const found = this.projects.some(({ modules }) => modules.size > 0)
    if (!found && this.projects.some(({ namesSelectNothing }) => namesSelectNothing)) {
      process.exitCode = 1
      notices.push('the case name filters select no case')
    } else if (
      !found &&
      !this.vitest.config.mergeReports &&
      this.projects.every(({ filters }) => filters.length === 0)
    ) {
      const [above] = evalFilesAbove(this.vitest.config.root)
      const hint = above ? `. There is one above this folder: ${above}` : ''
      notices.push(`no eval file found: looked for eval.yaml and *.eval.yaml${hint}`)
    }
    return notices.filter((notice) => !this.#said.has(notice) && this.#said.add(notice))
  }

  async onTestRunStart(specifications: readonly TestSpecification[]): Promise<void> {
    // In watch mode a rerun is announced while the run before it may still be going.
    await this.vitest.waitForTestRunEnd()
    await this.watcher?.prepareRun(this.#entries(specifications))
    if (this.watcher) for (const { project } of this.projects) forgetHashFolders(project)
    const entries = this.#entries(specifications)
    this.terminal.say(this.#notices())
    if (entries.length === 0 && !this.vitest.config.mergeReports) return
    const { ActiveRun } = await import('./run/active-run.js')
    this.#run = new ActiveRun(this.vitest, this.terminal, entries, (...report) =>
      this.watcher?.keepReport(...report),
    )
    await this.#run.start()
  }

  onTestCaseResult(test: TestCase): void {
    this.#run?.endCase(test)
  }

  onTestSuiteResult(suite: TestSuite): void {
    this.#run?.endSuite(suite)
  }

  onTestModuleEnd(module: TestModule): void {
    this.#run?.endSuite(module)
    this.#hadFailed = Boolean(process.exitCode) && !this.vitest.config.watch
  }

  onTestRunEnd(tested: readonly TestModule[], errors: readonly unknown[], reason: TestRunEndReason): void {
    const failedOtherwise = errors.length > 0 || this.#hadFailed
    this.conclusion = this.#run?.end({ tested, reason, failedOtherwise }, this.projects)
    this.#run = undefined
  }

  async #printClosingLines(): Promise<void> {
    this.terminal.say([...((await this.conclusion)?.lines ?? []), ...(this.watcher?.endRun() ?? [])])
  }
}

/** Under this key the coordinator is kept on Vitest's config, where every copy of the plugin finds it. */
export const COORDINATOR = Symbol.for('evalcase.coordinator')
