// One run of one suite: its folder, its engines and its limit on attempts in flight.
import { join } from 'node:path'
import { Engines } from '../engine/engines.js'
import { writeReports } from '../report/formats.js'
import { storeAttempt } from '../results/attempt-record.js'
import { type CaseResult, foldTrials } from '../results/case-result.js'
import { attemptPath, createIteration, type Manifest, type PlannedCase } from '../results/run-folder.js'
import { beginRun, finishRun, type RunResults } from '../results/stored-run.js'
import { VARIANT_VARIABLE } from '../suite/template.js'
import type { BrokenCase, Case, Variant } from '../suite/types.js'
import { Semaphore } from '../system/semaphore.js'
import { withoutRepository } from '../workspace/git.js'
import type { RunPlan, SuiteContext, Trial } from './context.js'
import { Fingerprints } from './fingerprint.js'
import { isRunnable, planRun } from './manifest.js'
import { unattemptedRecord } from './record.js'
import { Redactor } from './redact.js'
import { runTrial } from './trial.js'

export interface CaseOutcome {
  result: CaseResult
  baseline?: CaseResult
}

function createContext(plan: RunPlan): SuiteContext {
  const { suite } = plan
  const redactor = new Redactor(suite)
  const envOf = (variant: Variant): Record<string, string> => ({
    ...withoutRepository(suite.env),
    [VARIANT_VARIABLE]: variant,
  })
  return {
    ...plan,
    redactor,
    engines: new Engines(suite),
    fingerprints: new Fingerprints(suite, redactor.masker),
    envs: { with_skill: envOf('with_skill'), without_skill: envOf('without_skill') },
  }
}

export class SuiteRun {
  readonly folder: string
  readonly manifest: Manifest
  readonly #context: SuiteContext
  readonly #planned: Map<string, PlannedCase>
  readonly #slots: Semaphore
  readonly #inFlight = new Set<Promise<unknown>>()

  /** `selected` has the ids of the cases that will run. */
  constructor(plan: RunPlan, selected: ReadonlySet<string>) {
    this.#context = createContext(plan)
    this.#slots = new Semaphore(plan.suite.parallelism)
    this.manifest = planRun(this.#context, selected)
    this.#planned = new Map(this.manifest.cases.map((planned) => [planned.id, planned]))
    this.folder = createIteration(plan.output, this.manifest)
    beginRun(this.folder, this.manifest)
  }

  async #runVariant(planned: PlannedCase, shared: Omit<Trial, 'trial' | 'folder'>): Promise<CaseResult> {
    const trials = Array.from({ length: planned.trials }, (_, index) => {
      const folder = join(this.folder, attemptPath(planned, shared.variant, index + 1))
      const running = runTrial(this.#context, { ...shared, trial: index + 1, folder }, this.#slots)
      this.#inFlight.add(running)
      return running.finally(() => this.#inFlight.delete(running))
    })
    return foldTrials(planned, await Promise.all(trials))
  }

  /** Rejects when the run is cancelled, or when the results cannot be stored. */
  async runCase(evalCase: Case | BrokenCase, hooks: Pick<Trial, 'cancel' | 'onStep'>): Promise<CaseOutcome> {
    const planned = this.#planned.get(evalCase.id) as PlannedCase
    if (!isRunnable(evalCase)) {
      const record = unattemptedRecord(this.#context, evalCase)
      storeAttempt(join(this.folder, attemptPath(planned, record.variant, record.trial)), record)
      return { result: foldTrials(planned, [record]) }
    }
    const [result, baseline] = await Promise.all(
      planned.variants.map((variant) => this.#runVariant(planned, { ...hooks, evalCase, variant })),
    )
    return { result: result as CaseResult, baseline }
  }

  async finish(): Promise<RunResults> {
    // Only cancelled attempts are still in flight, and one may be waiting for an engine to get ready.
    await Promise.all([this.#context.engines.close(), Promise.allSettled(this.#inFlight)])
    const results = finishRun(this.folder, this.manifest)
    writeReports(this.folder, this.manifest.formats, results)
    return results
  }
}
