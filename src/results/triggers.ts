// How often the agent picked the skill in a suite's trigger cases.

import { isOwn } from '../model/arm.js'
import { count } from '../system/text.js'
import { type CaseOutcome, countStatus } from './case-result.js'
import { trialsOf } from './samples.js'
import type { RunResults } from './store/stored-run.js'

/** An attempt that broke shows neither that the skill was used nor that it was not, so it is only in `errors`. */
interface TriggerCounts {
  used: number
  attempts: number
  errors: number
}

export interface TriggerSummary {
  should: TriggerCounts
  should_not: TriggerCounts
  line: string
}

function countsOf(outcomes: CaseOutcome[], kind: CaseOutcome['trigger']): TriggerCounts {
  const trials = outcomes.filter((row) => row.trigger === kind && isOwn(row)).flatMap(trialsOf)
  const [passes, failures] = [countStatus(trials, 'PASS'), countStatus(trials, 'FAIL')]
  return {
    used: kind === 'should' ? passes : failures,
    attempts: passes + failures,
    errors: countStatus(trials, 'ERROR'),
  }
}

function describe({ used, attempts, errors }: TriggerCounts, when: string): string[] {
  if (attempts + errors === 0) return []
  return [`${used}/${attempts} ${when}${errors > 0 ? ` (${count(errors, 'error')} left out)` : ''}`]
}

/** Gives undefined when no trigger case ran. */
export function triggerSummary({ outcomes }: Pick<RunResults, 'outcomes'>): TriggerSummary | undefined {
  const [should, should_not] = [countsOf(outcomes, 'should'), countsOf(outcomes, 'should_not')]
  const parts = [...describe(should, 'when it should be'), ...describe(should_not, 'when it should not')]
  if (parts.length === 0) return undefined
  return { should, should_not, line: `triggers: the skill was used ${parts.join(', and ')}` }
}
