// The trials of one case and variant, folded into a row of result.json.
import type { Assertion } from '../checks/assertion.js'
import { answeredTurns, finalReply, type Turn, totalUsage, type Usage } from '../checks/recording.js'
import type { MemberResult } from '../judge/grade.js'
import type { Variant } from '../suite/types.js'
import { type AttemptRecord, isGraded, SHORT_DIGEST, type Status } from './attempt-record.js'
import { attemptPath, type CaseMarks, type PlannedCase } from './run-folder.js'
import { type AssertionSummary, sum, summarizeAssertions } from './summary.js'
import { type TrialStats, trialStats } from './trial-stats.js'

export interface TrialResult extends Usage {
  status: Status
  duration_ms: number
  pass_rate: number
  replayed?: boolean
}

export interface CaseRow extends Usage, CaseMarks {
  case_id: string
  title: string
  configuration: Variant
  status: Status
  duration_ms: number
  turns: number
  prompt: string
  response: string
  error?: string
  skip_reason?: string
  judge_results?: MemberResult[]
  turn_results?: {
    turn_number: number
    content: string
    response: string
    status: Turn['status']
    reason?: string
  }[]
  trials?: TrialResult[]
  trial_stats?: TrialStats
  replayed?: boolean
  grading: {
    status: Status
    turns_executed: number
    turns_total: number
    assertion_results: Assertion[]
    summary: AssertionSummary
  } | null
  /** The folder of the attempt that the row shows, from the iteration's. */
  evidence?: string
  task_digest?: string
  checks_digest?: string
}

/** A row without the texts that can be large, so that a whole run's fit in memory. */
export type CaseOutcome = Omit<
  CaseRow,
  'prompt' | 'response' | 'error' | 'judge_results' | 'turn_results' | 'grading'
>

export function outcomeOf({
  prompt,
  response,
  error,
  judge_results,
  turn_results,
  grading,
  ...outcome
}: CaseRow): CaseOutcome {
  return outcome
}

export interface CaseResult {
  row: CaseRow
  /** The trial that the row shows: the first with the case's own status. */
  shown: AttemptRecord
  trials: AttemptRecord[]
}

export function countStatus(items: { status: Status }[], status: Status): number {
  return items.filter((item) => item.status === status).length
}

/** An error is no evidence against the agent, so a case fails only if it would even had every error been a pass. */
function statusOfTrials(trials: { status: Status }[], minPassRate: number): Status {
  if (countStatus(trials, 'SKIP') > 0) return 'SKIP'
  const reaches = (passes: number): boolean => passes / trials.length >= minPassRate
  const passes = countStatus(trials, 'PASS')
  if (reaches(passes)) return 'PASS'
  return reaches(passes + countStatus(trials, 'ERROR')) ? 'ERROR' : 'FAIL'
}

export function agentMilliseconds({ turns, wall_ms }: AttemptRecord): number {
  return turns.some(({ status, response }) => status === 'error' && response === undefined)
    ? wall_ms
    : sum(turns.map((turn) => turn.duration_ms))
}

function trialResult(trial: AttemptRecord): TrialResult {
  const { pass_rate } = summarizeAssertions(trial)
  const { status, usage, replayed } = trial
  return { status, duration_ms: agentMilliseconds(trial), ...usage, pass_rate, replayed }
}

function turnResults({ turns }: AttemptRecord): CaseRow['turn_results'] {
  return turns.map(({ turn_number, messages, response = '', status, reason }) => ({
    turn_number,
    content: messages.join('\n\n'),
    response,
    status,
    reason,
  }))
}

function gradingOf(shown: AttemptRecord): CaseRow['grading'] {
  if (!isGraded(shown)) return null
  const messages = (turns: Turn[]): number => sum(turns.map((turn) => turn.messages.length))
  return {
    status: shown.status,
    turns_executed: messages(answeredTurns(shown)),
    turns_total: messages(shown.turns),
    assertion_results: shown.assertions,
    summary: summarizeAssertions(shown),
  }
}

/** Time and tokens are those of all the trials together. */
export function foldTrials(planned: PlannedCase, trials: AttemptRecord[]): CaseResult {
  const status = statusOfTrials(trials, planned.min_pass_rate)
  const shown = trials.find((trial) => trial.status === status) as AttemptRecord
  const answered = answeredTurns(shown)
  const row: CaseRow = {
    case_id: shown.case_id,
    title: shown.title,
    configuration: shown.variant,
    status,
    known_failure: planned.known_failure,
    required: planned.required,
    trigger: planned.trigger,
    broken: planned.broken,
    duration_ms: sum(trials.map(agentMilliseconds)),
    turns: shown.turn_by_turn
      ? answered.length
      : sum(answered.map((turn) => turn.agent_turns || turn.messages.length)),
    ...totalUsage(trials.map(({ usage }) => usage)),
    prompt: shown.prompt,
    response: finalReply(shown),
    error: shown.error?.message,
    skip_reason: shown.skip_reason,
    judge_results: shown.judge_results,
    turn_results: shown.turn_by_turn ? turnResults(shown) : undefined,
    trials: trials.length > 1 ? trials.map(trialResult) : undefined,
    trial_stats: trials.length > 1 ? trialStats(trials) : undefined,
    replayed: trials.some(({ replayed }) => replayed) || undefined,
    grading: gradingOf(shown),
    evidence: attemptPath(planned, shown.variant, shown.trial),
    task_digest: shown.task_fingerprint?.slice(0, SHORT_DIGEST),
    checks_digest: shown.checks_fingerprint?.slice(0, SHORT_DIGEST),
  }
  return { row, shown, trials }
}
