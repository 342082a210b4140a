// Which case and turn is in flight, how many cases are left, and what the run has cost.
import type { Usage } from '../../../model/recording.js'
import { describeUsage } from '../../../report/wording.js'
import type { AttemptEvent } from '../../../run/context.js'
import { isRunnable, rangeOfAttempts } from '../../../run/manifest.js'
import type { BrokenCase, Case } from '../../../suite/case/types.js'
import type { Suite } from '../../../suite/types.js'
import { count, oneLine } from '../../../system/text.js'
import type { EventLog } from './event-log.js'

const MOST_SHOWN = 8
const QUIET_MS = 2000
const HEARTBEAT_MS = 60_000
/** Some CI systems end a job that has been silent for ten minutes. */
const LONGEST_PAUSE_MS = 300_000

/** One case, from when it asks to run until it has its verdict. */
class CaseProgress {
  /** The turns that each attempt in flight has ended. */
  readonly #turns = new Map<string, number>()
  #ended = 0
  #startedAt: number | undefined

  constructor(
    private readonly suite: Suite,
    private readonly evalCase: Case | BrokenCase,
    readonly end: () => void,
    private readonly log?: (event: AttemptEvent) => void,
  ) {}

  readonly note = (event: AttemptEvent): void => {
    this.log?.(event)
    if (event.type === 'recorded') return
    const attempt = `${event.variant} ${event.trial}`
    this.#startedAt ??= performance.now()
    if (event.type === 'ended') this.#ended += Number(this.#turns.delete(attempt))
    else this.#turns.set(attempt, event.type === 'turn' ? event.number : 0)
  }

  get isInFlight(): boolean {
    return this.#turns.size > 0
  }

  milliseconds(): number {
    return this.#startedAt ? performance.now() - this.#startedAt : 0
  }

  #calls(): number {
    const { suite, evalCase } = this
    if (!isRunnable(evalCase)) return 1
    if (evalCase.scenario && evalCase.form === 'prompt') return evalCase.maxTurns
    return suite.engine.stateful ? evalCase.turns.length : 1
  }

  describe(): string {
    const [calls, [least, attempts]] = [this.#calls(), rangeOfAttempts(this.suite, this.evalCase)]
    const talking = [...this.#turns.values()].find((ended) => ended < calls)
    const stage = talking === undefined ? 'grading' : `turn ${talking + 1} of ${calls}`
    const attempt =
      attempts > 1
        ? `, attempt ${Math.min(attempts, this.#ended + 1)} of ${least < attempts ? 'at most ' : ''}${attempts}`
        : ''
    return `${oneLine(`${this.suite.name} > ${this.evalCase.id}`)}: ${stage}${attempt}`
  }
}

export class Progress {
  /** It gets the same events, under --event-log. */
  log: EventLog | undefined
  readonly #cases = new Set<CaseProgress>()
  readonly #startedAt = performance.now()
  #timer: NodeJS.Timeout | undefined

  constructor(
    private left: number,
    private readonly spent: () => Usage | undefined,
  ) {}

  track(suite: Suite, evalCase: Case | BrokenCase): CaseProgress {
    const logged = this.log?.track(suite, evalCase)
    const end = (): void => {
      this.#cases.delete(tracked)
      this.left--
      logged?.end()
    }
    const tracked = new CaseProgress(suite, evalCase, end, logged?.note)
    this.#cases.add(tracked)
    return tracked
  }

  describeSpent(): string {
    const usage = this.spent()
    return usage ? describeUsage(usage) : ''
  }

  /** How many cases are left, then a line for each one in flight. */
  lines(): string[] {
    const cases = [...this.#cases].filter(({ isInFlight }) => isInFlight)
    if (cases.length === 0) return []
    const shown = cases.slice(0, MOST_SHOWN).map((each) => each.describe())
    if (cases.length > MOST_SHOWN) shown.push(`and ${cases.length - MOST_SHOWN} more`)
    const spent = this.describeSpent()
    return [
      `${count(Math.max(this.left, cases.length), 'case')} left${spent && ` (so far ${spent})`}`,
      ...shown,
    ]
  }

  /** For a log: a line when something has changed, and ever fewer of them as the run goes on. */
  report(print: (line: string) => void): void {
    let last = { line: '', at: this.#startedAt }
    this.#timer = setInterval(() => {
      const [left, ...cases] = this.lines()
      const [line, now] = [`${left}; in flight: ${cases.join('; ')}`, performance.now()]
      const least = line === last.line ? HEARTBEAT_MS : QUIET_MS
      const pause = Math.max(least, Math.min(LONGEST_PAUSE_MS, (now - this.#startedAt) / 3))
      if (!left || now - last.at < pause) return
      last = { line, at: now }
      print(line)
    }, QUIET_MS / 8).unref()
  }

  stop(): void {
    clearInterval(this.#timer)
  }
}
