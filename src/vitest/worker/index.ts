// What a generated module calls, inside a Vitest worker.
import { join } from 'node:path'
import type { RunnerTask, RunnerTestCase, TestContext, VitestUtils } from 'vitest'
import { MOST_PARALLELISM } from '../../options/options.js'
import { describeFailure, describeTrials, ERROR_LABEL, ERROR_NAMES } from '../../report/failure.js'
import { tokensOf } from '../../results/benchmark.js'
import { countStatus } from '../../results/case-result.js'
import type { Step } from '../../run/context.js'
import { type CaseOutcome, SuiteRun } from '../../run/suite-run.js'
import type { BrokenCase, Case } from '../../suite/case/types.js'
import { messageOf } from '../../system/errors.js'
import { displayPath } from '../../system/place.js'
import { oneLine } from '../../system/text.js'
import { type HandoffKey, readPlan, type WorkerPlan } from '../main/run/handoff.js'
import { suiteMeta } from '../main/run/suite-meta.js'
import type { CaseMeta } from '../meta.js'
import { errorParts, toError } from '../test-error.js'
import { runJob } from './jobs.js'
import { annotateTurn, annotateVerdict } from './steps.js'

// A forked worker can outlive a killed Vitest, and would go on calling the agent. Vitest disables `process.exit`.
process.once('disconnect', () => process.kill(process.pid, 'SIGKILL'))

function caseMeta({ result: { row, shown, trials }, baseline }: CaseOutcome, evidence: string): CaseMeta {
  return {
    id: row.case_id,
    status: row.status,
    baseline: baseline?.row.status,
    trials: {
      passed: countStatus(trials, 'PASS'),
      errors: countStatus(trials, 'ERROR'),
      replayed: trials.filter(({ replayed }) => replayed).length,
      total: trials.length,
    },
    replayed: Boolean(row.replayed),
    tokens: tokensOf(row),
    captures: Object.assign({}, ...shown.turns.map(({ captures }) => captures)),
    evidence,
  }
}

export class SuiteTests {
  #plan!: WorkerPlan
  #cases = new Map<string, Case | BrokenCase>()
  #ids: Map<RunnerTask, string> | undefined
  #run: SuiteRun | undefined
  #file: RunnerTestCase['file'] | undefined

  constructor(private readonly vi: VitestUtils) {
    // Vitest fixes an upper bound while it collects. The suite's own limit is set when it starts.
    vi.setConfig({ maxConcurrency: MOST_PARALLELISM })
    // A case's checks are not calls of `expect`, so a project that requires those would fail every case.
    vi.setConfig({ expect: { requireAssertions: false } } as never)
  }

  start(key: HandoffKey, planName: string): void {
    this.#plan = readPlan(key, planName)
    this.#cases = new Map(this.#plan.suite.cases.map((evalCase) => [evalCase.id, evalCase]))
    this.vi.setConfig({ maxConcurrency: this.#plan.suite.parallelism })
  }

  /** The module declares its tests in the order of the plan's list. */
  #idOf(task: RunnerTestCase): string {
    this.#ids ??= new Map(task.suite?.tasks.map((each, index) => [each, this.#plan.listed[index] as string]))
    return this.#ids.get(task) as string
  }

  /** Only a test can see which of its neighbours Vitest's own filters have left. */
  #begin({ suite, file }: RunnerTestCase): SuiteRun {
    const selected = this.#plan.listed.filter((_, index) => suite?.tasks[index]?.mode === 'run')
    this.#file = file
    return new SuiteRun(this.#plan, new Set(selected))
  }

  #storageError(error: unknown): Error {
    const message = `${ERROR_LABEL} the results cannot be stored: ${messageOf(error)}`
    return toError(errorParts(this.#plan.suite.projectRoot, { name: ERROR_NAMES.ERROR, message }))
  }

  async run(context: TestContext): Promise<void> {
    const { task, signal: cancel } = context
    const id = this.#idOf(task)
    const root = this.#plan.suite.projectRoot
    const onStep = (step: Step): void => {
      if (!cancel.aborted) annotateTurn(context, step, this.#plan.detailed)
    }
    let outcome: CaseOutcome
    try {
      this.#run ??= this.#begin(task)
      outcome = await this.#run.runCase(this.#cases.get(id) as Case | BrokenCase, {
        cancel,
        onStep,
        inWorker: runJob,
      })
    } catch (error) {
      cancel.throwIfAborted()
      task.meta.evalcase = {
        id,
        status: 'ERROR',
        trials: { passed: 0, errors: 1, replayed: 0, total: 1 },
        replayed: false,
        tokens: 0,
        captures: {},
      }
      throw this.#storageError(error)
    }
    const { row, shown } = outcome.result
    const folder = join(this.#run.folder, row.evidence ?? '')
    const evidence = displayPath(root, folder)
    task.meta.evalcase = caseMeta(outcome, evidence)
    if (row.replayed)
      await context.annotate('graded from its recording, with no call to the agent', 'replayed')
    if (row.trials) await context.annotate(describeTrials(outcome.result), 'trials')
    if (this.#plan.detailed) await annotateVerdict(context, shown, folder)
    if (row.status === 'SKIP') context.skip(oneLine(shown.skip_reason ?? ''))
    if (row.status !== 'PASS') throw toError(errorParts(root, describeFailure(outcome.result, evidence)))
  }

  async finish(): Promise<void> {
    if (!this.#run || !this.#file) return
    const { folder, manifest } = this.#run
    const results = await this.#run.finish().catch((error: unknown) => {
      throw this.#storageError(error)
    })
    this.#file.meta.evalcaseSuite = suiteMeta(
      this.#plan.suite.projectRoot,
      folder,
      results,
      manifest.warnings.length,
    )
  }
}
