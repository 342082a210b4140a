// The trials of one case and variant, folded into a row of result.json.

import type { InferOutput } from 'valibot'
import type { Assertion } from '../checks/assertion.js'
import { isOwn } from '../model/arm.js'
import { labelKey, meanScores, type Scores } from '../model/measure.js'
import { answeredTurns, finalReply, type Turn, totalUsage } from '../model/recording.js'
import { sum } from '../system/collections.js'
import { shorten } from '../system/text.js'
import {
  type AttemptRecord,
  isGraded,
  SHORT_DIGEST,
  type Status,
  summarizeAssertions,
} from './store/attempt-record.js'
import { attemptPath, type PlannedCase } from './store/run-folder.js'
import type { ResultHeader, rowSchema } from './store/schema/result.js'
import { type TrialStats, trialStats } from './trial-stats.js'

const LONGEST_FAILURE = 200

/** `judge_results` and `trial_stats` are written for other programs, and are not read back. */
export type CaseRow = InferOutput<typeof rowSchema> &
  Pick<AttemptRecord, 'judge_results'> & { trial_stats?: TrialStats }

export type TrialResult = NonNullable<CaseRow['trials']>[number]

type Texts = 'prompt' | 'response' | 'error' | 'judge_results' | 'turn_results' | 'grading'

/** A row without the texts that can be large. `pass_rate` is its shown trial's share of passed assertions. */
export type CaseOutcome = Omit<CaseRow, Texts> & { pass_rate: number }

/** What is read of a row, whether or not it has its texts. */
export type Row = Omit<CaseOutcome, 'pass_rate'>

/** All that a decision is made from. */
export interface Verdicts {
  header: ResultHeader
  /** Every row, of both arms, without its texts. */
  outcomes: CaseOutcome[]
}

type Marked = Pick<CaseRow, 'status' | 'known_failure'>

export function isKnownFailure({ status, known_failure }: Marked): boolean {
  return status === 'FAIL' && known_failure !== undefined
}

export function isRed(row: Marked): boolean {
  return row.status === 'ERROR' || (row.status === 'FAIL' && !isKnownFailure(row))
}

export function outcomeOf(row: CaseRow): CaseOutcome {
  const { prompt, response, error, judge_results, turn_results, grading, ...outcome } = row
  const { pass_rate } = summarizeAssertions({
    assertions: grading?.assertion_results ?? [],
    status: row.status,
  })
  return { ...outcome, pass_rate }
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

export function countStatuses(items: { status: Status }[]): Record<Status, number> {
  const counts = { PASS: 0, FAIL: 0, ERROR: 0, SKIP: 0 }
  for (const { status } of items) counts[status]++
  return counts
}

/** An error is no evidence against the agent, so a case fails only if it would fail with its errors as passes. */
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

/** A stored score that has no name takes that of its check. */
export function scoresOfCheck({ text, score, scores }: Assertion): Scores | undefined {
  return scores ?? (score === undefined ? undefined : { [text]: score })
}

type Checked = Pick<AttemptRecord, 'status' | 'assertions' | 'judge_results'>

/** A member of a `judges` list is one assertion of its attempt, and keeps its own checks apart. */
function measuringChecks(trial: Checked): Assertion[] {
  return isGraded(trial)
    ? [trial, ...(trial.judge_results ?? [])].flatMap(({ assertions }) => assertions)
    : []
}

export function scoresOf(trial: Checked): Scores | undefined {
  return meanScores(measuringChecks(trial).map(scoresOfCheck))
}

function labelOf(trial: Checked): string | undefined {
  const label = measuringChecks(trial).find((check) => check.label !== undefined)?.label
  return label ? labelKey(label) : undefined
}

/** Whether the agent's own call ended in an error. A simulated user that breaks leaves its turn with no message. */
function hasCrashed({ turns }: AttemptRecord): true | undefined {
  return turns.some(({ status, messages }) => status === 'error' && messages.length > 0) || undefined
}

/** Each check's result in each trial. Several checks can have one name, and are told apart by their order. */
export function checksByTrial(
  trials: Pick<AttemptRecord, 'status' | 'assertions'>[],
): { text: string; results: (Assertion | undefined)[] }[] {
  const checks = new Map<string, ReturnType<typeof checksByTrial>[number]>()
  for (const [index, trial] of trials.entries()) {
    const seen = new Map<string, number>()
    for (const assertion of isGraded(trial) ? trial.assertions : []) {
      const { text } = assertion
      const place = seen.get(text) ?? 0
      seen.set(text, place + 1)
      const check = checks.get(`${place} ${text}`) ?? { text, results: trials.map(() => undefined) }
      checks.set(`${place} ${text}`, check)
      if (!assertion.skipped) check.results[index] = assertion
    }
  }
  return [...checks.values()]
}

export function checksOfRow(trials: Parameters<typeof checksByTrial>[0]): CaseRow['checks'] {
  return checksByTrial(trials).map(({ text, results }) => {
    const failure = results.find((result) => result?.failures[0])?.failures[0]?.message
    const letters = results.map((result) => (result ? (result.passed ? 'P' : 'F') : '-'))
    return { text, trials: letters.join(''), failure: failure && shorten(failure, LONGEST_FAILURE) }
  })
}

/** A row of a release that did not store crashes and checks by trial, with those from its attempts. */
export function withTrialDetails(row: CaseRow, attempts: AttemptRecord[]): CaseRow {
  const crashed = attempts.map(hasCrashed)
  const trials = row.trials?.map((trial, index) => ({ ...trial, crashed: crashed[index] }))
  return { ...row, trials, crashed: trials ? undefined : crashed[0], checks: checksOfRow(attempts) }
}

function trialResult(trial: AttemptRecord): TrialResult {
  const { pass_rate } = summarizeAssertions(trial)
  const { status, usage, replayed } = trial
  return {
    status,
    duration_ms: agentMilliseconds(trial),
    ...usage,
    scores: scoresOf(trial),
    label: labelOf(trial),
    pass_rate,
    replayed,
    crashed: hasCrashed(trial),
  }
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

/** `known_failure` does not excuse a broken prohibition of the suite's defaults. */
function brokeGuard({ assertions }: AttemptRecord): boolean {
  return assertions.some((assertion) => assertion.broke_guard)
}

/** Time and tokens are those of all the trials together, and each score is their mean. */
export function foldTrials(planned: PlannedCase, trials: AttemptRecord[]): CaseResult {
  const status = statusOfTrials(trials, planned.min_pass_rate)
  const shown = trials.find((trial) => trial.status === status) as AttemptRecord
  const answered = answeredTurns(shown)
  const row: CaseRow = {
    case_id: shown.case_id,
    title: shown.title,
    configuration: shown.variant,
    status,
    known_failure: trials.some(brokeGuard) ? undefined : planned.known_failure,
    required: planned.required,
    trigger: planned.trigger,
    broken: planned.broken,
    tags: planned.tags,
    expected_label: planned.expected_label,
    scorers: planned.scorers,
    screening: isOwn({ configuration: shown.variant }) ? planned.screening : undefined,
    duration_ms: sum(trials.map(agentMilliseconds)),
    turns: shown.turn_by_turn
      ? answered.length
      : sum(answered.map((turn) => turn.agent_turns || turn.messages.length)),
    ...totalUsage(trials.map(({ usage }) => usage)),
    scores: meanScores(trials.map(scoresOf)),
    label: labelOf(shown),
    prompt: shown.prompt,
    response: finalReply(shown),
    error: shown.error?.message,
    skip_reason: shown.skip_reason,
    judge_results: shown.judge_results,
    turn_results: shown.turn_by_turn ? turnResults(shown) : undefined,
    trials: trials.length > 1 ? trials.map(trialResult) : undefined,
    trial_stats: trials.length > 1 ? trialStats(trials) : undefined,
    replayed: trials.some(({ replayed }) => replayed) || undefined,
    crashed: trials.length > 1 ? undefined : hasCrashed(shown),
    checks: trials.length * planned.variants.length > 1 ? checksOfRow(trials) : undefined,
    grading: gradingOf(shown),
    evidence: attemptPath(planned, shown.variant, shown.trial),
    task_digest: shown.task_fingerprint?.slice(0, SHORT_DIGEST),
    checks_digest: shown.checks_fingerprint?.slice(0, SHORT_DIGEST),
  }
  return { row, shown, trials }
}
