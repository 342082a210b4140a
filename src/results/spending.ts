// All that a run was charged for, and by whom it was spent.
import { totalUsage, type Usage } from '../model/recording.js'
import { sum } from '../system/collections.js'
import type { AttemptRecord } from './store/attempt-record.js'
import type { ResultHeader, Spending } from './store/schema/result.js'

type Shares = Partial<Omit<Spending, 'total'>>

export function totalSpending(parts: Shares[]): Spending {
  const share = (name: Exclude<keyof Shares, 'unknown_attempts'>): Usage =>
    totalUsage(parts.flatMap((part) => part[name] ?? []))
  const shares = {
    agent: share('agent'),
    retries: share('retries'),
    judges: share('judges'),
    simulated_user: share('simulated_user'),
  }
  const unknown_attempts = sum(parts.map((part) => part.unknown_attempts)) || undefined
  return { total: totalUsage(Object.values(shares)), ...shares, unknown_attempts }
}

/** A replay calls neither the agent nor the simulated user. */
export function sharesOf(attempt: AttemptRecord): Shares {
  const { usage, judge_usage, simulator_usage, retried_usage, replayed, unknown_spending } = attempt
  const live = replayed ? {} : { agent: usage, simulated_user: simulator_usage }
  return { ...live, retries: retried_usage, judges: judge_usage, unknown_attempts: unknown_spending }
}

/** A file without `spent` tells only the agent's cost, and not how its tokens divide into input and output. */
export function spentIn({
  spent,
  total_tokens,
  judge_tokens,
  overall_tokens,
  cost_usd,
}: ResultHeader): Spending {
  const tokens = (input_tokens: number): Usage => ({ input_tokens, output_tokens: 0 })
  return (
    spent ??
    totalSpending([
      {
        agent: { ...tokens(total_tokens), cost_usd },
        judges: tokens(judge_tokens),
        simulated_user: tokens(Math.max(0, overall_tokens - total_tokens - judge_tokens)),
      },
    ])
  )
}
