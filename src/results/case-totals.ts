// What a run's totals need of a case. It has no conversation, so that all of a run's fit in memory.
import type { Problem } from '../system/place.js'
import { type BenchmarkRun, benchmarkRuns } from './benchmark.js'
import { type CaseOutcome, type CaseResult, outcomeOf } from './case-result.js'
import { sum, tokensOf } from './summary.js'

export interface CaseTotals {
  outcome: CaseOutcome
  runs: BenchmarkRun[]
  judgeTokens: number
  simulatorTokens: number
  warnings: Problem[]
}

export function totalsOfCase(result: CaseResult): CaseTotals {
  const { row, trials } = result
  return {
    outcome: outcomeOf(row),
    runs: benchmarkRuns(result),
    judgeTokens: sum(trials.map(({ judge_usage }) => tokensOf(judge_usage))),
    simulatorTokens: sum(
      trials.map(({ simulator_usage }) => (simulator_usage ? tokensOf(simulator_usage) : 0)),
    ),
    warnings: trials.flatMap(({ warnings }) => warnings),
  }
}
