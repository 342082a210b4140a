// benchmark.json: the skill against its baseline.
import type { Usage } from '../checks/recording.js'
import type { Variant } from '../suite/types.js'
import { type Expectation, expectationsOf, isGraded } from './attempt-record.js'
import { agentMilliseconds, type CaseResult } from './case-result.js'
import type { Manifest } from './run-folder.js'
import { type PairedTest, pairedTest } from './statistics.js'
import { type AssertionSummary, mean, summarizeAssertions } from './summary.js'
import { passRateOf } from './trial-stats.js'

const MEASURES = ['pass_rate', 'time_seconds', 'tokens'] as const
type Measure = (typeof MEASURES)[number]

interface BenchmarkRun {
  eval_name: string
  case_id: string
  configuration: Variant
  run_number: number
  result: AssertionSummary & Record<Measure | 'errors', number>
  expectations: Expectation[] | null
}

interface Spread {
  mean: number
  stddev: number
  min: number
  max: number
}

export interface RunSummary {
  with_skill: Record<Measure, Spread> | null
  without_skill: Record<Measure, Spread> | null
  delta: Record<Measure, string> | null
  /** The cases left out because of an ERROR in either variant. */
  errors: number
  /** With the skill less without it, in the share of a case's trials that pass. Only with a baseline. */
  paired_test?: (PairedTest & { replayed: number }) | null
}

type CaseMeans = Record<Measure, number> & { trialPassRate: number; replayed: boolean }

export function tokensOf({ input_tokens, output_tokens }: Usage): number {
  return input_tokens + output_tokens
}

function spread(values: number[]): Spread {
  const average = mean(values)
  return {
    mean: average,
    stddev: Math.sqrt(mean(values.map((value) => (value - average) ** 2))),
    min: values.reduce((a, b) => Math.min(a, b)),
    max: values.reduce((a, b) => Math.max(a, b)),
  }
}

function byMeasure<T>(compute: (measure: Measure) => T): Record<Measure, T> {
  return Object.fromEntries(MEASURES.map((measure) => [measure, compute(measure)])) as Record<Measure, T>
}

function signed(value: number, digits: number): string {
  const rounded = Number(value.toFixed(digits))
  return `${rounded < 0 ? '-' : '+'}${Math.abs(rounded).toFixed(digits)}`
}

/** Takes one case at a time, and keeps none of its conversation. */
export class Benchmark {
  readonly #runs: BenchmarkRun[] = []
  readonly #means = new Map<string, Partial<Record<Variant, CaseMeans>>>()
  readonly #broken = new Set<string>()
  #hasBaseline = false

  add({ row: { case_id, title, configuration, status, replayed = false }, trials }: CaseResult): void {
    if (status === 'SKIP') return
    const runs = trials.map(
      (trial): BenchmarkRun => ({
        eval_name: title || case_id,
        case_id,
        configuration,
        run_number: trial.trial,
        result: {
          ...summarizeAssertions(isGraded(trial) ? trial : { assertions: [], status: trial.status }),
          time_seconds: agentMilliseconds(trial) / 1000,
          tokens: tokensOf(trial.usage),
          errors: Number(!isGraded(trial)),
        },
        expectations: isGraded(trial) ? expectationsOf(trial) : null,
      }),
    )
    this.#runs.push(...runs)
    this.#hasBaseline ||= configuration === 'without_skill'
    if (status === 'ERROR') this.#broken.add(case_id)
    const graded = runs.filter(({ result }) => result.errors === 0)
    const means: CaseMeans = {
      ...byMeasure((measure) => mean(graded.map(({ result }) => result[measure]))),
      trialPassRate: passRateOf(trials) ?? 0,
      replayed,
    }
    this.#means.set(case_id, { ...this.#means.get(case_id), [configuration]: means })
  }

  summary(): RunSummary {
    const paired = [...this.#means]
      .filter(
        ([id, variants]) =>
          !this.#broken.has(id) && variants.with_skill && (variants.without_skill || !this.#hasBaseline),
      )
      .map(([, variants]) => variants)
    const summarize = (variant: Variant): RunSummary[Variant] => {
      const cases = paired.flatMap((variants) => variants[variant] ?? [])
      return cases.length > 0 ? byMeasure((measure) => spread(cases.map((each) => each[measure]))) : null
    }
    const [skill, baseline] = [summarize('with_skill'), summarize('without_skill')]
    const delta =
      skill &&
      baseline &&
      byMeasure((measure) =>
        signed(skill[measure].mean - baseline[measure].mean, measure === 'pass_rate' ? 2 : 1),
      )
    const summary = { with_skill: skill, without_skill: baseline, delta, errors: this.#broken.size }
    if (!this.#hasBaseline) return summary
    const pairs = paired as Record<Variant, CaseMeans>[]
    const test = pairedTest(
      pairs.map((pair) => pair.with_skill.trialPassRate - pair.without_skill.trialPassRate),
    )
    const replayed = pairs.filter((pair) => pair.with_skill.replayed || pair.without_skill.replayed).length
    return { ...summary, paired_test: test && { ...test, replayed } }
  }

  file({ format_version, skill_name, start_time }: Manifest): object {
    return {
      format_version,
      metadata: { skill_name, timestamp: start_time },
      runs: this.#runs,
      run_summary: this.summary(),
    }
  }
}
