// One run of one suite: its folder, its trials and its limit on attempts in flight.

import { join } from 'node:path'
import { BASELINE, OWN, type Variant } from '../model/arm.js'
import { formatsIn, writeReports } from '../report/formats.js'
import { type CaseResult, type CaseRow, foldTrials, isRed } from '../results/case-result.js'
import { testedCaseOf } from '../results/compare/sample.js'
import { levelOfSuite } from '../results/exact/falls.js'
import { type AttemptRecord, storeAttempt } from '../results/store/attempt-record.js'
import {
  attemptPath,
  createIteration,
  type Manifest,
  noteStart,
  type PlannedCase,
  trialCount,
} from '../results/store/run-folder.js'
import { beginRun, RunWriter } from '../results/store/run-writer.js'
import { keepSkillTexts } from '../results/store/skill-texts.js'
import { openRun, type RunResults, readAttempt } from '../results/store/stored-run.js'
import type { BrokenCase, Case } from '../suite/case/types.js'
import { variantsOf } from '../suite/types.js'
import type { Problem } from '../system/place.js'
import { Semaphore } from '../system/semaphore.js'
import { count, nameSome } from '../system/text.js'
import { Arms, type Baseline, findBaseline } from './arms.js'
import { AutoTrials } from './auto-trials.js'
import type { AttemptEvent, Stage, SuiteContext, Trial } from './context.js'
import { expectEarlierOutputs } from './history.js'
import { isRunnable, planRun } from './manifest.js'
import type { RunPlan } from './plan.js'
import { type Unattempted, unattemptedRecord } from './record.js'
import { markEditedDuringRun } from './replay/recordings.js'
import {
  findResumable,
  type Resumable,
  requireSameBaseline,
  setAsideInterrupted,
  withAddedCases,
} from './resume.js'
import type { Run } from './run.js'
import { lockRun } from './writer-lock.js'

export interface CaseVariants {
  result: CaseResult
  baseline?: CaseResult
}

interface Hooks extends Pick<Trial, 'cancel' | 'inWorker'> {
  onEvent(event: AttemptEvent): void
}

type Position = Pick<Trial, 'variant' | 'trial' | 'folder'>

const isFixedAndTested = ({ screening, variants }: PlannedCase): boolean =>
  screening === undefined && variants.length > 1

export class SuiteRun {
  readonly folder: string
  readonly manifest: Manifest
  readonly #context: SuiteContext
  readonly #planned: Map<string, PlannedCase>
  readonly #slots: Semaphore
  readonly #startedAt = Date.now()
  readonly #inFlight = new Set<Promise<unknown>>()
  readonly #resumed: Resumable | undefined
  /** These have the ids of a resumed run's cases that were edited since, and of those that may have been. */
  readonly #redone = new Set<string>()
  readonly #inDoubt = new Set<string>()
  readonly #writer: RunWriter
  readonly #arms: Arms
  readonly #autoTrials: AutoTrials
  readonly #unlock: (() => void) | undefined

  /** `selected` has the ids of the cases that will run. A resumed run keeps the plan that it began with. */
  static async open(
    run: Run,
    plan: RunPlan,
    selected: ReadonlySet<string>,
    cancel: AbortSignal,
  ): Promise<SuiteRun> {
    return new SuiteRun(run, plan, selected, await findBaseline(plan, cancel))
  }

  private constructor(
    private readonly run: Run,
    plan: RunPlan,
    selected: ReadonlySet<string>,
    baseline: Baseline,
  ) {
    const { redactor } = baseline
    expectEarlierOutputs(plan)
    this.#resumed = plan.options.resume ? findResumable(plan) : undefined
    const planned = planRun(plan, redactor, selected, run.id, baseline.marks)
    if (this.#resumed) requireSameBaseline(this.#resumed, planned)
    this.manifest = this.#resumed ? withAddedCases(this.#resumed.manifest, planned) : planned
    this.folder = this.#resumed?.folder ?? createIteration(plan.output, this.manifest)
    if (!this.#resumed?.finished) this.#unlock = lockRun(this.folder)
    if (!this.#resumed) beginRun(this.folder, this.manifest)
    this.#arms = new Arms(plan, this.folder, baseline)
    this.#context = this.#arms.own
    this.#writer = new RunWriter(this.folder, this.manifest)
    this.#slots = new Semaphore(plan.suite.parallelism)
    this.#planned = new Map(this.manifest.cases.map((planned) => [planned.id, planned]))
    const auto = planned.cases.filter(({ id }) => this.#planned.get(id)?.screening !== undefined)
    // A fall ends the trials early only if the run's own test is sure to find it too, and so is over the same cases.
    const seesAll = !plan.options.shard && !plan.awaitsMerge && !this.manifest.cases.some(isFixedAndTested)
    this.#autoTrials = new AutoTrials(auto.length, seesAll ? levelOfSuite(run.suites) : 0)
  }

  #position(planned: PlannedCase, variant: Variant, trial: number): Position {
    return { variant, trial, folder: join(this.folder, attemptPath(planned, variant, trial)) }
  }

  #positions(planned: PlannedCase, variant: Variant): Position[] {
    return Array.from({ length: trialCount(planned, variant) }, (_, index) =>
      this.#position(planned, variant, index + 1),
    )
  }

  /** The attempt that ended before the run was resumed. Without one, its place is cleared for a new attempt. */
  #takeUp({ folder }: Position): AttemptRecord | undefined {
    if (!this.#resumed) return undefined
    const stored = readAttempt(folder)
    if (!stored) setAsideInterrupted(folder)
    return stored
  }

  /** Gives what stands of a stored attempt. One from before an edit is set aside, so that it is made again. */
  async #unlessEdited(
    evalCase: Case | BrokenCase,
    stored: AttemptRecord,
    { folder }: Position,
  ): Promise<AttemptRecord | undefined> {
    if (!isRunnable(evalCase)) return stored
    // A file that can no longer be read is not what it was.
    const change = await this.#context.fingerprints
      .changeSince(stored, evalCase, this.manifest, folder)
      .catch(() => 'edited')
    if (change === 'unknown') this.#inDoubt.add(evalCase.id)
    if (change !== 'edited') return stored
    if (!this.#resumed?.finished) {
      this.#redone.add(evalCase.id)
      return void setAsideInterrupted(folder)
    }
    const message =
      'there is nothing to resume, and the case has changed since its last run: leave out --resume'
    const error = this.#context.redactor.problem({ message, at: evalCase.at })
    return { ...stored, status: 'ERROR', assertions: [], error }
  }

  #leaveOut(evalCase: Unattempted, position: Position): AttemptRecord {
    const record = unattemptedRecord(this.#context, evalCase, position)
    storeAttempt(position.folder, record)
    return record
  }

  async #findRecord(evalCase: Case | BrokenCase, position: Position, hooks: Hooks): Promise<AttemptRecord> {
    const stored = this.#takeUp(position)
    const kept = stored && (await this.#unlessEdited(evalCase, stored, position))
    if (kept) return kept
    if (!isRunnable(evalCase)) return this.#leaveOut(evalCase, position)
    const { cancel, inWorker, onEvent } = hooks
    const emit = (stage: Stage): void => {
      if (stage.type === 'started') noteStart(this.folder)
      if (stage.type === 'ended') this.run.budget.add(stage.spent, stage.replayed)
      onEvent({ ...stage, variant: position.variant, trial: position.trial })
    }
    const running = this.#arms.runTrial({ ...position, evalCase, cancel, inWorker, emit }, (attempt) =>
      this.#slots.run(() => this.run.admit(this.#context.options, this.folder, attempt)),
    )
    running.catch((error: unknown) => this.run.noteFailure(error))
    this.#inFlight.add(running)
    return running.finally(() => this.#inFlight.delete(running))
  }

  async #runTrial(evalCase: Case | BrokenCase, position: Position, hooks: Hooks): Promise<AttemptRecord> {
    const record = await this.#findRecord(evalCase, position, hooks)
    hooks.onEvent({ type: 'recorded', record, variant: position.variant, trial: position.trial })
    return record
  }

  /** Gives each arm's trials. The arms take turns, so that a provider's bad minute falls on both. */
  #runFixed(evalCase: Case | BrokenCase, planned: PlannedCase, hooks: Hooks): Promise<AttemptRecord[][]> {
    const trials = planned.variants.map((): Promise<AttemptRecord>[] => [])
    const positions = planned.variants.flatMap((variant) => this.#positions(planned, variant))
    for (const position of positions.sort((a, b) => a.trial - b.trial))
      trials[planned.variants.indexOf(position.variant)]?.push(this.#runTrial(evalCase, position, hooks))
    return Promise.all(trials.map((each) => Promise.all(each)))
  }

  /** Gives each arm's trials, and writes into the plan how many there were. */
  async #runAuto(
    evalCase: Case | BrokenCase,
    planned: PlannedCase,
    hooks: Hooks,
  ): Promise<AttemptRecord[][]> {
    const { suite } = this.#context
    const rowOf = (trials: AttemptRecord[]): CaseRow => foldTrials({ ...planned, screening: 0 }, trials).row
    const hasBaseline =
      !this.manifest.blind_baseline && isRunnable(evalCase) && variantsOf(suite, evalCase).length > 1
    const { screening, before, after } = await this.#autoTrials.run<AttemptRecord>({
      run: (variant, trial) => this.#runTrial(evalCase, this.#position(planned, variant, trial), hooks),
      // An error does not tell whether a known failure still fails.
      passed: ({ status }) =>
        status === 'PASS' || (status === 'ERROR' && planned.known_failure !== undefined),
      isTestable: (last) => hasBaseline && isRed(rowOf([last])),
      sample: (before, after) => testedCaseOf(rowOf(before), rowOf(after)),
    })
    planned.screening = screening.length
    planned.trials = screening.length + after.length
    planned.variants = before.length > 0 ? [OWN, BASELINE] : [OWN]
    return [[...screening, ...after], before].slice(0, planned.variants.length)
  }

  /** Rejects when the run is cancelled, or when the results cannot be stored. */
  async runCase(evalCase: Case | BrokenCase, hooks: Hooks): Promise<CaseVariants> {
    const planned = this.#planned.get(evalCase.id)
    if (!planned) throw new Error(`the case ${evalCase.id} is not part of ${this.folder}`)
    const isFinished = this.#resumed?.finished
    const arms = await (planned.screening === undefined || isFinished
      ? this.#runFixed(evalCase, planned, hooks)
      : this.#runAuto(evalCase, planned, hooks))
    const results = arms.map((trials) => foldTrials(planned, trials))
    if (!isFinished) for (const result of results) this.#writer.add(result)
    return { result: results[0] as CaseResult, baseline: results[1] }
  }

  /** A case that has left the suite can never run, and would keep a resumed run incomplete for ever. */
  #skipRemoved(): void {
    const present = new Set(this.#context.suite.cases.map(({ id }) => id))
    for (const planned of this.manifest.cases.filter(({ id }) => !present.has(id))) {
      const removed = {
        id: planned.id,
        title: '',
        skip: 'it was no longer in the suite when the run was resumed',
      }
      for (const position of planned.variants.flatMap((variant) => this.#positions(planned, variant)))
        if (!this.#takeUp(position)) this.#leaveOut(removed, position)
    }
  }

  /** A report that was made of the unfinished run would be left stale. */
  #addFormats(): void {
    const { manifest } = this
    manifest.formats = [
      ...new Set([...manifest.formats, ...this.#context.suite.formats, ...formatsIn(this.folder)]),
    ]
  }

  #resumeWarnings(): Problem[] {
    const about = (ids: Set<string>, say: (cases: string) => string): Problem[] =>
      ids.size > 0 ? [{ message: say(`${count(ids.size, 'case')} (${nameSome([...ids])})`) }] : []
    return [
      ...about(
        this.#redone,
        (cases) => `the suite was edited before this run was resumed, so ${cases} ran again`,
      ),
      ...about(
        this.#inDoubt,
        (cases) =>
          `the verdicts of ${cases} were kept, though evalcase cannot tell whether they are from before an edit`,
      ),
    ]
  }

  /** A file that cannot be read has already made the cases ERROR, and must not also cost their results. */
  async #identifyAgent(): Promise<void> {
    const { manifest } = this
    manifest.mixed = this.#inDoubt.size > 0 || undefined
    if (manifest.mixed) return
    const { fingerprints } = this.#context
    Object.assign(manifest, await fingerprints.agent().catch(() => ({})))
    manifest.files_written = fingerprints.filesWritten()
    manifest.files_read = await fingerprints.filesRead(this.#startedAt).catch(() => undefined)
  }

  async finish(): Promise<RunResults> {
    try {
      // Only cancelled attempts are still in flight, and one may be waiting for an engine to get ready.
      await Promise.all([this.#context.engines.close(), Promise.allSettled(this.#inFlight)])
      if (this.#resumed?.finished) return openRun(this.folder, this.manifest)
      if (this.#resumed) {
        this.#skipRemoved()
        this.#addFormats()
      }
      await this.#identifyAgent()
      const warnings = await markEditedDuringRun(this.#context, this.folder, this.manifest)
      const { suite, redactor } = this.#context
      keepSkillTexts(this.folder, this.manifest, suite.skillRoot, redactor.masker)
      const results = this.#writer.finish([...warnings, ...this.#resumeWarnings()])
      await writeReports(this.folder, this.manifest.formats, results)
      this.#context.cache.prune()
      return results
    } finally {
      this.#unlock?.()
      await this.#arms.close()
    }
  }
}
