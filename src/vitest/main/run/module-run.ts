// One eval module's part in a run: its cases as they are asked for, each as a report for its test.

import { setMaxListeners } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { MOST_PARALLELISM } from '../../../options/options.js'
import type { RunResults } from '../../../results/store/stored-run.js'
import { NotStarted } from '../../../run/budget.js'
import type { Run } from '../../../run/run.js'
import { SuiteRun } from '../../../run/suite-run.js'
import { isBroken, type Suite } from '../../../suite/types.js'
import { asExecutionError, ExecutionError, messageOf } from '../../../system/errors.js'
import type { InWorker } from '../../../system/jobs.js'
import { MANY_CASES } from '../../../system/many-cases.js'
import { Masker } from '../../../system/mask.js'
import { count, printable } from '../../../system/text.js'
import type { CaseReport, Opening, SuiteReport } from '../../protocol.js'
import { noVerdict } from '../../test-error.js'
import type { EvalProject } from '../eval-project.js'
import { reportLog } from '../internals.js'
import { type EvalModule, runningCases } from '../module/eval-module.js'
import type { Progress } from '../reporting/progress.js'
import { awaitsMerge } from '../reporting/terminal.js'
import { asEarlier, type Detail, reportOf, suiteMeta } from './case-report.js'

export interface Surroundings {
  run: Run
  progress: Progress
  detail: Detail
  onReport(id: string, report: CaseReport): void
}

const SPARE_TESTS = 32

const ignore = (): void => {}
const noWorker: InWorker = () => Promise.reject(new Error("the suite's worker has not started"))

export class ModuleRun {
  readonly suite: Suite
  /** It is set once the suite's results are stored. */
  stored: { folder: string; results: RunResults } | undefined
  /** Why the suite could not begin. */
  problem: string | undefined
  /** How long each case took whose test began earlier or later than the case, by position. */
  readonly durations = new Map<number, number>()
  readonly #cancel = new AbortController()
  readonly #masker: Masker
  readonly #ahead = new Map<number, Promise<CaseReport>>()
  /** Settles when the case that a test has asked for has ended. */
  readonly #asked = new Map<number, Promise<void>>()
  #losing: Promise<unknown> | undefined
  readonly #notStarted: NotStarted[] = []
  #running: ReadonlySet<string> = new Set()
  #testsWait = false
  #suiteRun: Promise<SuiteRun> | undefined
  #finished: Promise<SuiteReport> | undefined

  constructor(
    readonly evals: EvalProject,
    readonly module: EvalModule,
    private readonly surroundings: Surroundings,
  ) {
    this.suite = module.suite as Suite
    this.#masker = new Masker(this.suite.secrets)
    setMaxListeners(0, this.#cancel.signal)
  }

  open(selected: number[]): Opening {
    const { cases, earlier } = this.module
    this.#begin(selected)
    const kept = cases.flatMap(({ id }, position) => (earlier?.has(id) ? [position] : []))
    // Under `--trials auto` the cases wait for each other, so all their tests start. The suite still limits attempts.
    const isAuto = cases.some((each) => !isBroken(each) && each.trials === 'auto')
    // With more tests than slots, this process has work while the worker and the disk do theirs. `--bail` must
    // hear of a failure before the next case starts.
    const spare = cases.length >= MANY_CASES && !this.evals.project.config.bail ? SPARE_TESTS : 0
    this.#testsWait = isAuto || spare > 0
    return { parallelism: isAuto ? MOST_PARALLELISM : this.suite.parallelism + spare, earlier: kept }
  }

  /** Begins the stored run, of those of these cases that are due to run. */
  #begin(positions: number[]): void {
    const { evals, module, suite } = this
    if (this.#suiteRun) return
    const due = new Set(runningCases(module))
    const selected = positions
      .flatMap((position) => module.cases[position] ?? [])
      .filter((each) => due.has(each))
    if (selected.length === 0) return
    this.#running = new Set(selected.map(({ id }) => id))
    const { run } = this.surroundings
    const plan = {
      suite,
      project: evals.project.name,
      options: evals.options,
      request: evals.catalog.request,
      output: evals.output(suite.file),
      scratch: run.scratchFor(suite),
      replayIds: module.replayIds,
      awaitsMerge: awaitsMerge(evals.project.vitest),
    }
    this.#suiteRun = SuiteRun.open(run, plan, this.#running, this.#cancel.signal)
    this.#suiteRun.catch((error: unknown) => {
      this.problem = this.#masker.text(messageOf(error))
    })
  }

  /** Runs all cases without waiting for a worker, which then only collects their reports. */
  runAhead(): void {
    if (this.#suiteRun) return
    const { cases } = this.module
    this.#begin([...cases.keys()])
    for (const [position, { id }] of cases.entries())
      if (this.#running.has(id)) this.#ahead.set(position, this.#runCase(position, noWorker))
    void Promise.allSettled(this.#ahead.values()).then(() => this.finish())
  }

  async report(position: number, inWorker: InWorker): Promise<CaseReport> {
    const id = this.module.cases[position]?.id as string
    const earlier = this.#running.has(id) ? undefined : this.module.earlier?.get(id)
    if (earlier) return asEarlier(earlier)
    const running = this.#ahead.get(position) ?? this.#runCase(position, inWorker)
    this.#ahead.delete(position)
    this.#asked.set(position, running.then(ignore, ignore))
    const report = await running
    this.surroundings.onReport(id, report)
    return report
  }

  /** Rejects only when the run is cancelled. */
  async #runCase(position: number, inWorker: InWorker): Promise<CaseReport> {
    const { progress, detail } = this.surroundings
    const evalCase = this.module.cases[position] as EvalModule['cases'][number]
    const { signal: cancel } = this.#cancel
    const tracked = progress.track(this.suite, evalCase)
    try {
      const suiteRun = await (this.#suiteRun as Promise<SuiteRun>)
      const outcome = await suiteRun.runCase(evalCase, { cancel, inWorker, onEvent: tracked.note })
      if (inWorker === noWorker || this.#testsWait) this.durations.set(position, tracked.milliseconds())
      return reportOf({ suite: this.suite, evalCase, outcome, runFolder: suiteRun.folder, detail })
    } catch (error) {
      cancel.throwIfAborted()
      if (error instanceof NotStarted) {
        this.#notStarted.push(error)
        return { annotations: [], skip: `not run: ${error.message}` }
      }
      const trials = { passed: 0, errors: 1, replayed: 0, total: 1 }
      const meta = {
        id: evalCase.id,
        status: 'ERROR',
        trials,
        replayed: false,
        tokens: 0,
        captures: {},
      } as const
      return { meta, annotations: [], error: this.#errorOf(error) }
    } finally {
      tracked.end()
    }
  }

  #errorOf(error: unknown): SuiteReport['error'] {
    const { message, at } = asExecutionError(error)
    const cause =
      error instanceof ExecutionError ? message : `the results cannot be stored: ${messageOf(error)}`
    return noVerdict(this.suite.projectRoot, { message: this.#masker.text(cause), at })
  }

  async #store(): Promise<SuiteReport> {
    await this.#losing
    const suiteRun = await this.#suiteRun?.catch(() => undefined)
    if (!suiteRun) return {}
    const { folder, manifest } = suiteRun
    const { projectRoot } = this.suite
    try {
      this.stored = { folder, results: await suiteRun.finish() }
    } catch (error) {
      return { error: this.#errorOf(error) }
    }
    const meta = suiteMeta(projectRoot, folder, this.stored.results, manifest.warnings.length)
    const [stop] = this.#notStarted
    if (!stop) return { meta }
    const message = `${count(this.#notStarted.length, 'case')} did not run: ${stop.message}. --resume finishes the run`
    return { meta, error: noVerdict(projectRoot, { message }) }
  }

  finish(): Promise<SuiteReport> {
    this.#finished ??= this.#store()
    return this.#finished
  }

  /** Makes every case that has no verdict yet an ERROR. It settles once they have been told. */
  async loseWorker(cause: string): Promise<void> {
    if (this.#finished || this.#cancel.signal.aborted) return
    // Ctrl-C ends the worker too, and must leave the cases for `--resume`. This process is gone before the wait is over.
    const told = sleep(250).then(() => this.#cancel.abort(new ExecutionError(cause, { kind: 'permanent' })))
    const failRest = (): Promise<CaseReport>[] =>
      this.module.cases.flatMap(({ id }, position) =>
        this.#running.has(id) && !this.#asked.has(position) ? [this.#runCase(position, noWorker)] : [],
      )
    this.#losing = told.then(() => Promise.allSettled([...this.#asked.values(), ...failRest()]))
    await told
  }

  cancel(): void {
    if (this.#losing) return
    this.#cancel.abort(new Error('the run was cancelled'))
  }

  log(taskId: string, stream: 'stdout' | 'stderr', text: string): void {
    reportLog(this.evals.project.vitest, taskId, stream, printable(this.#masker.text(text)))
  }
}
