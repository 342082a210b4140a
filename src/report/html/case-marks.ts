// What a case's line and its top say of it, on any page.

import { isToolFailure } from '../../model/recording.js'
import { type CaseOutcome, type CaseResult, isKnownFailure } from '../../results/case-result.js'
import { count } from '../../system/text.js'
import { describeScores } from '../wording.js'
import type { Mark } from './side-view.js'

const TRIGGERS = { should: 'should trigger', should_not: 'should not trigger' }

export function statusBadge(row?: Pick<CaseOutcome, 'status' | 'known_failure'> | null): Mark {
  if (!row) return { text: 'NONE', tone: 'SKIP' }
  return { text: row.status, tone: isKnownFailure(row) ? 'SKIP' : row.status }
}

export function caseMarks({ row, trials }: CaseResult): Mark[] {
  const entries = trials.flatMap(({ turns }) => turns.flatMap(({ transcript }) => transcript))
  const toolErrors = entries.filter(({ tool_result }) => isToolFailure(tool_result)).length
  const hasUnmet = trials.some(
    ({ status, assertions }) => status === 'PASS' && assertions.some(({ failures }) => failures.length > 0),
  )
  const marks = [
    ...(row.tags ?? []).map((tag) => ({ text: tag, isTag: true })),
    row.trigger && { text: TRIGGERS[row.trigger] },
    row.required && { text: 'required' },
    row.known_failure !== undefined && {
      text: isKnownFailure(row) ? 'known failure' : 'marked as a known failure',
      tone: 'flaky',
    },
    hasUnmet && { text: 'unmet criterion', tone: 'flaky' },
    toolErrors > 0 && { text: count(toolErrors, 'tool error'), tone: 'flaky' },
    ...describeScores(row.scores).map((text) => ({ text })),
  ]
  return marks.flatMap((mark) => mark || [])
}

export interface Fact {
  label: string
  text: string
}

export function caseFacts({ row, shown: { row_at } }: CaseResult): Fact[] {
  const facts = [
    row.known_failure !== undefined && {
      label: isKnownFailure(row) ? 'Known failure' : 'Marked as a known failure',
      text: row.known_failure,
    },
    row_at && { label: 'Row', text: `${row_at.file}:${row_at.line}` },
  ]
  return facts.flatMap((fact) => fact || [])
}
