// A run's results, a case at a time.
import type { AttemptRecord } from '../results/attempt-record.js'
import type { CaseResult } from '../results/case-result.js'
import type { RunResults } from '../results/stored-run.js'

/** An incomplete run may have either variant alone. */
export interface Pair {
  id: string
  title: string
  own?: CaseResult
  baseline?: CaseResult
}

export function* pairs({ cases }: RunResults): Generator<Pair> {
  let pair: Pair | undefined
  for (const result of cases()) {
    const { case_id: id, title, configuration } = result.row
    if (pair?.id !== id) {
      if (pair) yield pair
      pair = { id, title }
    }
    pair[configuration === 'with_skill' ? 'own' : 'baseline'] = result
  }
  if (pair) yield pair
}

/** The trial that shows what goes wrong. A flaky case that passes has its failure in another than the row's. */
export function tellingTrial({ shown, trials }: CaseResult): AttemptRecord {
  if (shown.status !== 'PASS') return shown
  return trials.find(({ status, turns }) => status === 'FAIL' && turns.length > 0) ?? shown
}
