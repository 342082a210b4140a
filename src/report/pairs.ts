// A run's results, a case at a time.

import { isOwn } from '../model/arm.js'
import type { CaseResult } from '../results/case-result.js'
import type { AttemptRecord } from '../results/store/attempt-record.js'
import type { RunResults } from '../results/store/stored-run.js'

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
    const { case_id: id, title } = result.row
    if (pair?.id !== id) {
      if (pair) yield pair
      pair = { id, title }
    }
    pair[isOwn(result.row) ? 'own' : 'baseline'] = result
  }
  if (pair) yield pair
}

/** A trial that failed, or else the row's. A case that passes or breaks can have its failure in another. */
export function failingTrial({ shown, trials }: CaseResult): AttemptRecord {
  return trials.find(({ status, turns }) => status === 'FAIL' && turns.length > 0) ?? shown
}

/** The trial that shows why a case is red, or why it is flaky. */
export function tellingTrial(result: CaseResult): AttemptRecord {
  return result.shown.status === 'PASS' ? failingTrial(result) : result.shown
}
