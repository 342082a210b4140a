// `--trials auto`: screen each case on its own arm, then test the doubtful ones on both, for as long as that can matter.
import { setTimeout as sleep } from 'node:timers/promises'
import { BASELINE, OWN, type Variant } from '../model/arm.js'
import { LOOKS, type TestedCase, worthMoreTrials } from '../results/exact/falls.js'

export const SCREENING_TRIALS = 4
export const MOST_TEST_TRIALS = Math.max(...LOOKS.map(({ trials }) => trials))

/** A case that a failed hook or Vitest's own limit keeps from starting must not hold up the others for ever. */
const WAIT_FOR_CASES_MS = 5000

export interface AutoCase<Trial> {
  /** Runs a trial, by its number from 1. */
  run(variant: Variant, trial: number): Promise<Trial>
  /** Whether the screening goes on after this trial. */
  passed(trial: Trial): boolean
  /** Whether a case that did so in its screening is to be tested against the baseline. */
  isTestable(last: Trial): boolean
  /** What the test sees of the trials that came after the screening. */
  sample(before: Trial[], after: Trial[]): TestedCase
}

export interface AutoResult<Trial> {
  screening: Trial[]
  before: Trial[]
  after: Trial[]
}

/** The trials of one suite's cases. The cases wait for each other at each look, which is over all of them. */
export class AutoTrials {
  readonly #samples = new Map<object, TestedCase>()
  readonly #waiting: ((isWorthMore: ReturnType<typeof worthMoreTrials>) => void)[] = []
  #running = 0
  #isPatient = true

  /** A fall that stands out at `level` ends the suite's trials, so the run's own test must be no stricter. */
  constructor(
    private absent: number,
    private readonly level: number,
  ) {}

  #lookIfAllWait(): void {
    if (this.#waiting.length === 0 || this.#waiting.length < this.#running) return
    if (this.absent > 0 && this.#isPatient) {
      void sleep(WAIT_FOR_CASES_MS, undefined, { ref: false }).then(() => {
        this.#isPatient = false
        this.#lookIfAllWait()
      })
      return
    }
    const isWorthMore = worthMoreTrials([...this.#samples.values()], this.absent > 0 ? 0 : this.level)
    for (const resume of this.#waiting.splice(0)) resume(isWorthMore)
  }

  async #test<Trial>(
    evalCase: AutoCase<Trial>,
    { screening, before, after }: AutoResult<Trial>,
  ): Promise<void> {
    for (const look of LOOKS) {
      const numbers = Array.from({ length: look.trials - before.length }, (_, at) => before.length + at + 1)
      // The arms take turns, so that a provider's bad minute falls on both.
      const pairs = await Promise.all(
        numbers.map((trial) =>
          Promise.all([evalCase.run(BASELINE, trial), evalCase.run(OWN, screening.length + trial)]),
        ),
      )
      before.push(...pairs.map(([trial]) => trial))
      after.push(...pairs.map(([, trial]) => trial))
      const sample = evalCase.sample(before, after)
      this.#samples.set(evalCase, sample)
      const isWorthMore = await new Promise<ReturnType<typeof worthMoreTrials>>((resolve) => {
        this.#waiting.push(resolve)
        this.#lookIfAllWait()
      })
      if (!isWorthMore(sample, look)) return
    }
  }

  async run<Trial>(evalCase: AutoCase<Trial>): Promise<AutoResult<Trial>> {
    const result: AutoResult<Trial> = { screening: [], before: [], after: [] }
    this.absent--
    this.#running++
    try {
      while (result.screening.length < SCREENING_TRIALS) {
        const trial = await evalCase.run(OWN, result.screening.length + 1)
        result.screening.push(trial)
        if (evalCase.passed(trial)) continue
        if (evalCase.isTestable(trial)) await this.#test(evalCase, result)
        break
      }
      return result
    } finally {
      this.#running--
      this.#lookIfAllWait()
    }
  }
}
