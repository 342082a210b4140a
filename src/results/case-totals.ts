// What a run's totals need of a case. It has no conversation, so that all of a run's fit in memory.
import type { Problem } from '../system/place.js'
import { type BenchmarkRun, benchmarkRuns } from './benchmark.js'
import { type CaseOutcome, type CaseResult, outcomeOf } from './case-result.js'
import { sharesOf } from './spending.js'

export interface CaseTotals {
  outcome: CaseOutcome
  runs: BenchmarkRun[]
  shares: ReturnType<typeof sharesOf>[]
  warnings: Problem[]
}

export function totalsOfCase(result: CaseResult): CaseTotals {
  const { row, trials } = result
  return {
    outcome: outcomeOf(row),
    runs: benchmarkRuns(result),
    shares: trials.map(sharesOf),
    warnings: trials.flatMap(({ warnings }) => warnings),
  }
}
