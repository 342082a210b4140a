// One run of one suite: its folder, its engines and its limit on attempts in flight.

import { dirname, join } from 'node:path'
import { Engines } from '../agent/engines.js'
import { BASELINE, OWN, type Variant } from '../model/arm.js'
import { formatsIn, writeReports } from '../report/formats.js'
import { type CaseResult, foldTrials } from '../results/case-result.js'
import { type AttemptRecord, storeAttempt } from '../results/store/attempt-record.js'
import { attemptPath, createIteration, type Manifest, type PlannedCase } from '../results/store/run-folder.js'
import { beginRun, RunWriter } from '../results/store/run-writer.js'
import { keepSkillTexts } from '../results/store/skill-texts.js'
import { openRun, type RunResults, readAttempt } from '../results/store/stored-run.js'
import type { BrokenCase, Case } from '../suite/case/types.js'
import type { Skill } from '../suite/skills/types.js'
import type { Problem } from '../system/place.js'
import { Semaphore } from '../system/semaphore.js'
import { count } from '../system/text.js'
import type { OldSkills } from './against.js'
import type { SuiteContext, Trial } from './context.js'
import type { AttemptEvent, Stage } from './events.js'
import { Fingerprints } from './fingerprint.js'
import { isRunnable, planRun } from './manifest.js'
import type { RunPlan } from './plan.js'
import { type Unattempted, unattemptedRecord } from './record.js'
import { Redactor } from './redact.js'
import { RecordingCache } from './replay/cache.js'
import { markEditedDuringRun, Recordings } from './replay/recordings.js'
import { findResumable, type Resumable, setAsideInterrupted, withAddedCases } from './resume.js'
import type { Run } from './run.js'
import { runTrial } from './trial.js'
import { Workspaces } from './workspaces.js'
import { lockRun } from './writer-lock.js'

export interface CaseVariants {
  result: CaseResult
  baseline?: CaseResult
}

interface Hooks extends Pick<Trial, 'cancel' | 'inWorker'> {
  onEvent(event: AttemptEvent): void
}

type Position = Pick<Trial, 'variant' | 'trial' | 'folder'>

function createContext(plan: RunPlan, redactor: Redactor, folder: string, baseline: Skill[]): SuiteContext {
  const { suite } = plan
  return {
    ...plan,
    redactor,
    skills: { [OWN]: suite.skills, [BASELINE]: baseline },
    engines: new Engines(suite),
    fingerprints: new Fingerprints(suite, redactor.masker, baseline),
    cache: new RecordingCache(dirname(folder)),
    recordings: new Recordings(plan, folder),
    workspaces: new Workspaces(suite),
  }
}

export class SuiteRun {
  readonly folder: string
  readonly manifest: Manifest
  readonly #context: SuiteContext
  readonly #planned: Map<string, PlannedCase>
  readonly #slots: Semaphore
  readonly #inFlight = new Set<Promise<unknown>>()
  readonly #resumed: Resumable | undefined
  readonly #outdated = new Set<string>()
  readonly #writer: RunWriter
  readonly #warnings: Problem[]
  readonly #unlock: (() => void) | undefined

  /** `selected` has the ids of the cases that will run. A resumed run keeps the plan that it began with. */
  static async open(run: Run, plan: RunPlan, selected: ReadonlySet<string>): Promise<SuiteRun> {
    const { suite, scratch } = plan
    const baseline =
      suite.against && (await (await import('./against.js')).skillsAt(suite, suite.against, scratch))
    return new SuiteRun(run, plan, selected, baseline)
  }

  private constructor(
    private readonly run: Run,
    plan: RunPlan,
    selected: ReadonlySet<string>,
    baseline: OldSkills = { skills: [], warnings: [] },
  ) {
    const redactor = new Redactor(plan.suite)
    this.#resumed = plan.options.resume ? findResumable(plan) : undefined
    const planned = planRun(plan, redactor, selected, run.id)
    const { variants, skills } = plan.suite
    if (variants.length > 1 && (skills.length === 0 || baseline.hasNewAgent)) planned.blind_baseline = true
    this.manifest = this.#resumed ? withAddedCases(this.#resumed.manifest, planned) : planned
    this.#warnings = baseline.warnings.map((warning) => redactor.problem(warning))
    this.folder = this.#resumed?.folder ?? createIteration(plan.output, this.manifest)
    if (!this.#resumed?.finished) this.#unlock = lockRun(this.folder)
    if (!this.#resumed) beginRun(this.folder, this.manifest)
    this.#context = createContext(plan, redactor, this.folder, baseline.skills)
    this.#writer = new RunWriter(this.folder, this.manifest)
    this.#slots = new Semaphore(plan.suite.parallelism)
    this.#planned = new Map(this.manifest.cases.map((planned) => [planned.id, planned]))
  }

  #positions(planned: PlannedCase, variant: Variant): Position[] {
    return Array.from({ length: planned.trials }, (_, index) => ({
      variant,
      trial: index + 1,
      folder: join(this.folder, attemptPath(planned, variant, index + 1)),
    }))
  }

  /** The attempt that ended before the run was resumed. Without one, its place is cleared for a new attempt. */
  #takeUp({ folder }: Position): AttemptRecord | undefined {
    if (!this.#resumed) return undefined
    const stored = readAttempt(folder)
    if (!stored) setAsideInterrupted(folder)
    return stored
  }

  async #report(evalCase: Case | BrokenCase, stored: AttemptRecord): Promise<AttemptRecord> {
    if (!isRunnable(evalCase)) return stored
    const start = Date.parse(this.manifest.start_time)
    // A file that can no longer be read is not what it was.
    if (!(await this.#context.fingerprints.isOutdated(stored, evalCase, start).catch(() => true)))
      return stored
    this.#outdated.add(evalCase.id)
    if (!this.#resumed?.finished) return stored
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

  async #runTrial(evalCase: Case | BrokenCase, position: Position, hooks: Hooks): Promise<AttemptRecord> {
    const stored = this.#takeUp(position)
    if (stored) return this.#report(evalCase, stored)
    if (!isRunnable(evalCase)) return this.#leaveOut(evalCase, position)
    const { cancel, inWorker, onEvent } = hooks
    const emit = (stage: Stage): void => {
      if (stage.type === 'ended') this.run.budget.add(stage.spent, stage.replayed)
      onEvent({ ...stage, variant: position.variant, trial: position.trial })
    }
    const running = runTrial(this.#context, { ...position, evalCase, cancel, inWorker, emit }, (attempt) =>
      this.#slots.run(() => this.run.admit(this.#context.options, attempt)),
    )
    this.#inFlight.add(running)
    return running.finally(() => this.#inFlight.delete(running))
  }

  /** Rejects when the run is cancelled, or when the results cannot be stored. */
  async runCase(evalCase: Case | BrokenCase, hooks: Hooks): Promise<CaseVariants> {
    const planned = this.#planned.get(evalCase.id)
    if (!planned) throw new Error(`the case ${evalCase.id} is not part of ${this.folder}`)
    const [result, baseline] = await Promise.all(
      planned.variants.map(async (variant) => {
        const trials = this.#positions(planned, variant).map((each) => this.#runTrial(evalCase, each, hooks))
        const folded = foldTrials(planned, await Promise.all(trials))
        if (!this.#resumed?.finished) this.#writer.add(folded)
        return folded
      }),
    )
    return { result: result as CaseResult, baseline }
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

  #outdatedWarnings(): Problem[] {
    if (this.#outdated.size === 0) return []
    const cases = `${count(this.#outdated.size, 'case')} (${[...this.#outdated].slice(0, 5).join(', ')})`
    return [
      {
        message: `the suite was edited before this run was resumed: the verdicts of ${cases} are from before the edit`,
      },
    ]
  }

  /** A file that cannot be read has already made the cases ERROR, and must not also cost their results. */
  async #identifyAgent(): Promise<void> {
    const { manifest } = this
    manifest.mixed = this.#outdated.size > 0 || undefined
    if (!manifest.mixed) Object.assign(manifest, await this.#context.fingerprints.agent().catch(() => ({})))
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
      this.#warnings.push(...(await markEditedDuringRun(this.#context, this.folder, this.manifest)))
      const { suite, redactor } = this.#context
      keepSkillTexts(this.folder, this.manifest, suite.skillRoot, redactor.masker)
      const results = this.#writer.finish([...this.#warnings, ...this.#outdatedWarnings()])
      await writeReports(this.folder, this.manifest.formats, results)
      this.#context.cache.prune()
      return results
    } finally {
      this.#unlock?.()
      await this.#context.workspaces.close()
    }
  }
}
