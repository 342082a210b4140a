// Which case and turn is in flight, and how many cases are left.
import type { TestCase } from 'vitest/node'
import { countAttempts, isRunnable } from '../../../run/manifest.js'
import { isBroken } from '../../../suite/types.js'
import { count, oneLine } from '../../../system/text.js'
import { positionOf } from '../internals.js'
import type { EvalModule } from '../module/eval-module.js'

const MOST_SHOWN = 8
const QUIET_MS = 2000
const HEARTBEAT_MS = 60_000

interface InFlight {
  name: string
  /** Of one attempt. */
  calls: number
  attempts: number
  /** The last turn that ended, by the label of its attempt. */
  ended: Map<string, number>
}

function stageOf({ calls, attempts, ended }: InFlight): string {
  const talking = [...ended].find(([, turn]) => turn < calls)
  if (!talking && ended.size >= attempts) return 'grading'
  const attempt =
    attempts > 1 ? `, attempt ${Math.min(attempts, ended.size + Number(!talking))} of ${attempts}` : ''
  return `turn ${(talking?.[1] ?? 0) + 1} of ${calls}${attempt}`
}

export class Progress {
  readonly #inFlight = new Map<string, InFlight>()
  readonly #startedAt = performance.now()
  #timer: NodeJS.Timeout | undefined

  constructor(private left: number) {}

  begin(test: TestCase, { suite, cases }: EvalModule): void {
    const evalCase = cases[positionOf(test)]
    if (!evalCase || isBroken(suite) || test.options.mode !== 'run') return
    const turns = isRunnable(evalCase) && suite.engine.stateful ? evalCase.turns.length : 1
    const simulated = isRunnable(evalCase) && evalCase.scenario && evalCase.form === 'prompt'
    const [name, calls] = [oneLine(`${suite.name} > ${evalCase.id}`), simulated ? evalCase.maxTurns : turns]
    this.#inFlight.set(test.id, { name, calls, attempts: countAttempts(suite, evalCase), ended: new Map() })
  }

  step(test: TestCase, label: string): void {
    const [, attempt = '', turn] = /^(.*)turn (\d+)$/.exec(label) ?? []
    if (turn) this.#inFlight.get(test.id)?.ended.set(attempt, Number(turn))
  }

  end(test: TestCase): void {
    if (this.#inFlight.delete(test.id)) this.left--
  }

  /** How many cases are left, then a line for each one in flight. */
  lines(): string[] {
    const cases = [...this.#inFlight.values()]
    const shown = cases.slice(0, MOST_SHOWN).map((each) => `${each.name}: ${stageOf(each)}`)
    if (cases.length > MOST_SHOWN) shown.push(`and ${cases.length - MOST_SHOWN} more`)
    return cases.length > 0 ? [`${count(Math.max(this.left, cases.length), 'case')} left`, ...shown] : []
  }

  /** For a log: a line when something has changed, and ever fewer of them as the run goes on. */
  report(print: (line: string) => void): void {
    let last = { line: '', at: this.#startedAt }
    this.#timer = setInterval(() => {
      const [left, ...cases] = this.lines()
      const [line, now] = [`${left}; in flight: ${cases.join('; ')}`, performance.now()]
      const pause =
        line === last.line
          ? HEARTBEAT_MS
          : Math.max(QUIET_MS, Math.min(HEARTBEAT_MS / 2, (now - this.#startedAt) / 10))
      if (!left || now - last.at < pause) return
      last = { line, at: now }
      print(line)
    }, QUIET_MS / 8).unref()
  }

  stop(): void {
    clearInterval(this.#timer)
  }
}
