// What benchmark.json says: the skill against its baseline.
import { BASELINE, isOwn, type Variant } from '../model/arm.js'
import { tokensOf } from '../model/recording.js'
import { mean } from '../system/collections.js'
import { agentMilliseconds, type CaseOutcome, type CaseResult } from './case-result.js'
import { type ExactTest, exactTest } from './exact/exact-test.js'
import type { Stratum } from './exact/tails.js'
import { isScreened, liveStrataOf, pairedById, rowsById, trialsOf } from './samples.js'
import { type PairedTest, pairedTest } from './statistics.js'
import {
  type AssertionSummary,
  type Expectation,
  expectationsOf,
  isGraded,
  summarizeAssertions,
} from './store/attempt-record.js'
import { passRateOf } from './trial-stats.js'

const MEASURES = ['pass_rate', 'time_seconds', 'tokens'] as const
type Measure = (typeof MEASURES)[number]

export interface BenchmarkRun {
  eval_name: string
  case_id: string
  configuration: Variant
  run_number: number
  result: AssertionSummary & Record<Measure | 'errors', number> & { cost_usd?: number }
  expectations: Expectation[] | null
}

interface Spread {
  mean: number
  stddev: number
  min: number
  max: number
}

/** The two tests are there only with a baseline. They are about the share of a case's trials that pass. */
export interface RunSummary {
  with_skill: Record<Measure, Spread> | null
  without_skill: Record<Measure, Spread> | null
  delta: Record<Measure, string> | null
  /** The cases left out because of an ERROR in either variant. */
  errors: number
  exact_test?: ExactTest | null
  paired_test?: (PairedTest & { replayed: number }) | null
}

export function benchmarkRuns({
  row: { case_id, title, configuration, status },
  trials,
}: CaseResult): BenchmarkRun[] {
  if (status === 'SKIP') return []
  return trials.map((trial) => ({
    eval_name: title || case_id,
    case_id,
    configuration,
    run_number: trial.trial,
    result: {
      ...summarizeAssertions(isGraded(trial) ? trial : { assertions: [], status: trial.status }),
      time_seconds: agentMilliseconds(trial) / 1000,
      tokens: tokensOf(trial.usage),
      cost_usd: trial.usage.cost_usd,
      errors: Number(!isGraded(trial)),
    },
    expectations: isGraded(trial) ? expectationsOf(trial) : null,
  }))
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

function meansOf(row: CaseOutcome): Record<Measure, number> {
  const graded = (row.trials ?? [row]).filter(isGraded)
  return {
    pass_rate: mean(graded.map((trial) => trial.pass_rate)),
    time_seconds: mean(graded.map((trial) => trial.duration_ms / 1000)),
    tokens: mean(graded.map(tokensOf)),
  }
}

function spreadsOf(rows: CaseOutcome[]): RunSummary[Variant] {
  const means = rows.map(meansOf)
  return means.length > 0 ? byMeasure((measure) => spread(means.map((each) => each[measure]))) : null
}

/** The cases that ran in both variants. */
export function baselinePairs(outcomes: CaseOutcome[]): [baseline: CaseOutcome, own: CaseOutcome][] {
  return pairedById(rowsById(outcomes, BASELINE), rowsById(outcomes).values())
}

export function liveStrata(outcomes: CaseOutcome[]): Stratum[] {
  return liveStrataOf(baselinePairs(outcomes))
}

export function summarizeRun(outcomes: CaseOutcome[]): RunSummary {
  const ran = outcomes.filter(({ status }) => status !== 'SKIP')
  const errors = new Set(ran.filter(({ status }) => status === 'ERROR').map(({ case_id }) => case_id)).size
  if (ran.every(isOwn) || isScreened(ran))
    return {
      with_skill: spreadsOf(ran.filter(isOwn).filter(isGraded)),
      without_skill: null,
      delta: null,
      errors,
    }

  const graded = baselinePairs(ran).filter((pair) => pair.every(isGraded))
  const [baseline, own] = [spreadsOf(graded.map(([row]) => row)), spreadsOf(graded.map(([, row]) => row))]
  const rateOf = (row: CaseOutcome): number => Number(passRateOf(trialsOf(row)))
  const paired = pairedTest(graded.map(([before, after]) => rateOf(after) - rateOf(before)))
  return {
    with_skill: own,
    without_skill: baseline,
    delta:
      own &&
      baseline &&
      byMeasure((measure) =>
        signed(own[measure].mean - baseline[measure].mean, measure === 'pass_rate' ? 2 : 1),
      ),
    errors,
    exact_test: exactTest(liveStrata(ran)),
    paired_test: paired && {
      ...paired,
      replayed: graded.filter((pair) => pair.some((row) => row.replayed)).length,
    },
  }
}
