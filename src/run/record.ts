// What is stored of an attempt, or of a case that made none.
import { transcriptOf } from '../model/message.js'
import { totalUsage } from '../model/recording.js'
import { type AttemptRecord, FORMAT_VERSION } from '../results/store/attempt-record.js'
import type { BrokenCase, Case } from '../suite/case/types.js'
import { isBroken } from '../suite/types.js'
import { mapValues } from '../system/json.js'
import { relativePlace } from '../system/place.js'
import { type Findings, noFindings } from './attempt.js'
import type { SuiteContext, Trial } from './context.js'

type Position = Pick<Trial, 'variant' | 'trial'> & { retries: number }

/** It may also be a case that has left the suite, of which only the name is known. */
export type Unattempted = Case | BrokenCase | Pick<Case, 'id' | 'title' | 'skip'>

export function recordOf(
  { redactor, suite }: SuiteContext,
  evalCase: Unattempted,
  { variant, trial, retries }: Position,
  { startedAt, conversation, verdict, error = verdict?.error, ...findings }: Findings,
): AttemptRecord {
  const whole = 'turns' in evalCase ? evalCase : undefined
  return {
    format_version: FORMAT_VERSION,
    case_id: evalCase.id,
    title: redactor.text(evalCase.title),
    row_at: whole?.row && relativePlace(suite.projectRoot, whole.row.at),
    variant,
    trial,
    retries,
    status: error || !verdict ? 'ERROR' : verdict.status,
    error: error && redactor.error(error),
    start_time: startedAt.toISOString(),
    wall_ms: Date.now() - startedAt.getTime(),
    prompt: redactor.text(whole?.turns[0]?.text ?? ''),
    turn_by_turn: suite.engine.stateful && (whole?.form === 'turns' || whole?.scenario !== undefined),
    history: whole?.history.length
      ? transcriptOf(whole.history).map((entry) => redactor.entry(entry))
      : undefined,
    turns: conversation.turns.map((turn) => redactor.turn(turn)),
    usage: totalUsage(conversation.turns),
    judge_usage: totalUsage(findings.judgeUsage),
    simulator_usage: conversation.simulatorUsage,
    artifacts: conversation.artifacts,
    assertions: (verdict?.assertions ?? []).map((each) => redactor.assertion(each)),
    judge_results: verdict?.members?.map((member) => redactor.member(member)),
    warnings: findings.warnings.map((warning) => redactor.problem(warning)),
    ...findings.key,
    recorded_files: findings.recordedFiles,
    judgements:
      findings.judgements &&
      mapValues(findings.judgements, ({ passed, assertions }) => ({
        passed,
        assertions: assertions.map((each) => redactor.assertion(each)),
      })),
    replayed: findings.replayOf ? true : undefined,
    replay_of: findings.replayOf,
    workspace: findings.keptWorkspace,
  }
}

/** The record of a case that is broken or skipped. */
export function unattemptedRecord(
  context: SuiteContext,
  evalCase: Unattempted,
  { variant, trial }: Omit<Position, 'retries'>,
): AttemptRecord {
  const { redactor } = context
  const record = recordOf(context, evalCase, { variant, trial, retries: 0 }, noFindings())
  if (isBroken(evalCase)) return { ...record, error: redactor.loadErrors('the case', evalCase.errors) }
  return { ...record, status: 'SKIP', skip_reason: redactor.text(evalCase.skip) }
}
