// --event-log: a run's progress as JSON lines, in skill-up's format. A task is a case in one variant and trial.
import { randomUUID } from 'node:crypto'
import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { type AttemptRecord, isGraded, summarizeAssertions } from '../../../results/store/attempt-record.js'
import { MOST_TEST_TRIALS, SCREENING_TRIALS } from '../../../run/auto-trials.js'
import type { AttemptEvent } from '../../../run/context.js'
import { isRunnable, rangeOfAttempts } from '../../../run/manifest.js'
import type { BrokenCase, Case } from '../../../suite/case/types.js'
import type { Suite } from '../../../suite/types.js'
import { sum } from '../../../system/collections.js'
import { messageOf } from '../../../system/errors.js'
import type { Masker } from '../../../system/mask.js'
import { relativePath } from '../../../system/place.js'

const COUNTED_AS = { PASS: 'passed', FAIL: 'failed', ERROR: 'errored', SKIP: 'skipped' } as const

type Counts = Record<(typeof COUNTED_AS)[keyof typeof COUNTED_AS], number>

interface Span {
  counts: Counts
  startedAt: number
  endedAt: number
}

const newSpan = (): Span => ({
  counts: { passed: 0, failed: 0, errored: 0, skipped: 0 },
  startedAt: performance.now(),
  endedAt: performance.now(),
})

const since = (time: number, end = performance.now()): number => Math.round(end - time)

/** A case that is skipped or broken is one task. */
const mostTasks = (suite: Suite, evalCase: Case | BrokenCase): number =>
  rangeOfAttempts(suite, evalCase)[1] || 1

function mostTrials(evalCase: Case | BrokenCase): number {
  if (!isRunnable(evalCase)) return 1
  return evalCase.trials === 'auto' ? SCREENING_TRIALS + MOST_TEST_TRIALS : evalCase.trials
}

export class EventLog {
  /** Why the log ends early. */
  problem: string | undefined
  readonly #id = randomUUID()
  readonly #whole = newSpan()
  readonly #iterations = new Map<number, Span>()
  readonly #running = new Map<string, { task: object; startedAt: number }>()
  #sequence = 0
  #started = 0
  #total: number
  #isFinished = false

  /** Vitest exits at once on a signal. */
  readonly #cancelAtExit = (): void => this.finish('CANCELLED')

  /** Throws when the file cannot be made. */
  constructor(
    private readonly file: string,
    planned: { suite: Suite; cases: Suite['cases'] }[],
    private readonly masker: Masker,
  ) {
    mkdirSync(dirname(file), { recursive: true })
    writeFileSync(file, '')
    const names = (read: (suite: Suite) => string): string =>
      [...new Set(planned.map(({ suite }) => read(suite)))].join(', ')
    this.#total = sum(planned.flatMap(({ suite, cases }) => cases.map((each) => mostTasks(suite, each))))
    this.#write('run_started', {
      engine: names(({ engine }) => engine.name),
      skill_name: names(({ name }) => name),
      task_total: this.#total,
      iterations_total: planned
        .flatMap(({ cases }) => cases.map(mostTrials))
        .reduce((a, b) => Math.max(a, b), 1),
    })
    process.once('exit', this.#cancelAtExit)
  }

  get #completed(): number {
    return sum(Object.values(this.#whole.counts))
  }

  #write(event: string, payload: object, last_event?: true): void {
    if (this.problem || this.#isFinished) return
    const line = {
      protocol_version: 1,
      event_version: 1,
      sequence_number: ++this.#sequence,
      invocation_id: this.#id,
      time: new Date().toISOString(),
      event,
      payload,
      last_event,
    }
    try {
      appendFileSync(this.file, `${JSON.stringify(line)}\n`)
    } catch (error) {
      this.problem = `the event log cannot be written: ${messageOf(error)}`
    }
  }

  #start(id: string, evalCase: Case | BrokenCase, { variant, trial }: AttemptEvent): void {
    if (!this.#iterations.has(trial)) {
      this.#iterations.set(trial, newSpan())
      this.#write('iteration_started', { iteration: trial })
    }
    const task = {
      task_id: id,
      iteration: trial,
      case_id: evalCase.id,
      configuration: variant,
      task_index: ++this.#started,
      title: this.masker.text(evalCase.title),
    }
    this.#running.set(id, { task, startedAt: performance.now() })
    this.#write('case_started', { ...task, task_total: this.#total })
  }

  #complete(id: string, record: AttemptRecord): void {
    const { task, startedAt = 0 } = this.#running.get(id) ?? {}
    this.#running.delete(id)
    for (const span of [this.#whole, this.#iterations.get(record.trial) as Span]) {
      span.counts[COUNTED_AS[record.status]]++
      span.endedAt = performance.now()
    }
    const totals = { task_total: this.#total, completed_tasks: this.#completed }
    this.#write('case_completed', {
      ...task,
      ...totals,
      status: record.status,
      duration_ms: since(startedAt),
      pass_rate: isGraded(record) ? summarizeAssertions(record).pass_rate : undefined,
    })
    this.#write('run_progress', {
      phase: 'executing',
      ...totals,
      running_tasks: this.#running.size,
      elapsed_ms: since(this.#whole.startedAt),
      ...this.#whole.counts,
    })
  }

  /** Follows one case. When it ends, the tasks that it turned out not to need leave the total. */
  track(suite: Suite, evalCase: Case | BrokenCase): { note(event: AttemptEvent): void; end(): void } {
    let unused = mostTasks(suite, evalCase)
    return {
      note: (event) => {
        const id = [
          suite.name,
          relativePath(suite.projectRoot, suite.file),
          evalCase.id,
          event.variant,
          event.trial,
        ].join(':')
        if (!this.#running.has(id)) this.#start(id, evalCase, event)
        if (event.type !== 'recorded') return
        unused--
        this.#complete(id, event.record)
      },
      end: () => {
        this.#total -= unused
      },
    }
  }

  /** The trials of a case run side by side, so every iteration lasts until the run ends. */
  finish(status: 'COMPLETED' | 'ERROR' | 'CANCELLED'): void {
    process.off('exit', this.#cancelAtExit)
    const completed = this.#completed
    for (const [iteration, { counts, startedAt, endedAt }] of status === 'COMPLETED' ? this.#iterations : [])
      this.#write('iteration_completed', {
        iteration,
        invocation_completed_tasks: completed,
        ...counts,
        duration_ms: since(startedAt, endedAt),
      })
    const { counts, startedAt } = this.#whole
    this.#write(
      'run_finished',
      { status, completed_tasks: completed, ...counts, duration_ms: since(startedAt) },
      true,
    )
    this.#isFinished = true
  }
}
