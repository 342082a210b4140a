// attempt.json. Secrets are masked, and the files of places are relative to the project root.
import * as v from 'valibot'
import type { Assertion } from '../../../checks/assertion.js'
import type { MemberResult } from '../../../grade/grade.js'
import type { Judgement } from '../../../grade/types.js'
import type { TranscriptEntry, Turn } from '../../../model/recording.js'
import { isObject, type JsonObject } from '../../../system/json.js'
import {
  flag,
  maybeNumber,
  maybeText,
  place,
  positiveWhole,
  problem,
  scores,
  status,
  turnStatus,
  usage,
  usageEntries,
  variant,
} from './parts.js'

const assertion: v.GenericSchema<Assertion> = v.object({
  text: v.string(),
  passed: v.boolean(),
  evidence: v.string(),
  failures: v.array(problem),
  criterion: maybeText,
  score: maybeNumber,
  scores,
})

const transcriptEntry: v.GenericSchema<TranscriptEntry> = v.object({
  role: v.picklist(['system', 'user', 'assistant', 'tool', 'error', 'tool_call', 'tool_result']),
  content: maybeText,
  tool_call: v.optional(v.object({ name: v.string(), arguments: v.custom<JsonObject>(isObject) })),
  tool_result: v.optional(v.object({ status: maybeText, content: maybeText })),
})

const turn: v.GenericSchema<Turn> = v.object({
  turn_number: v.number(),
  status: turnStatus,
  reason: maybeText,
  messages: v.array(v.string()),
  attachments: v.optional(
    v.array(v.object({ message: v.number(), name: v.string(), media_type: v.string(), path: v.string() })),
  ),
  response: maybeText,
  duration_ms: v.number(),
  ...usageEntries,
  captures: v.record(v.string(), v.string()),
  transcript: v.array(transcriptEntry),
  tools_reported: v.boolean(),
  tokens_partial: v.optional(v.boolean()),
  retrieved: v.optional(v.array(v.string())),
})

const judgement: v.GenericSchema<Judgement> = v.object({
  passed: v.boolean(),
  assertions: v.array(assertion),
})

export const attemptSchema = v.object({
  format_version: v.number(),
  case_id: v.string(),
  title: v.string(),
  /** The dataset's row that the case was made from. */
  row_at: v.optional(place),
  variant,
  trial: positiveWhole,
  /** How many attempts before this one broke and were retried. */
  retries: v.number(),
  status,
  skip_reason: maybeText,
  error: v.optional(problem),
  start_time: v.string(),
  /** It runs from the start of the attempt to its verdict. The agent's own time is in the turns. */
  wall_ms: v.number(),
  prompt: v.string(),
  /** Whether the turns were sent one a call, and so each have a result of their own. */
  turn_by_turn: v.boolean(),
  /** The messages before the first turn. */
  history: v.optional(v.array(transcriptEntry)),
  turns: v.array(turn),
  usage,
  judge_usage: usage,
  simulator_usage: v.optional(usage),
  /** All that was spent on the attempts that broke before this one. */
  retried_usage: v.optional(usage),
  /** Of this attempt and the retried ones, how many did not tell all that they spent. */
  unknown_spending: maybeNumber,
  /** Paths from the attempt's folder. */
  artifacts: v.array(v.string()),
  assertions: v.array(assertion),
  judge_results: v.optional(v.array(v.custom<MemberResult>(isObject))),
  warnings: v.array(problem),
  /** It is equal for two attempts when the agent was the same and was asked the same. */
  fingerprint: maybeText,
  /** It is equal for two attempts that were asked the same, whatever the agent. */
  task_fingerprint: maybeText,
  /** It is equal for two attempts that had the same checks. */
  checks_fingerprint: maybeText,
  /**
   * The cache's copy of what the agent changed and the workspace it was in, or why there is none. Absent when the
   * agent gave nothing to grade, and in a replay.
   */
  recorded_files: v.optional(
    v.union([v.object({ digest: v.string(), workspace: v.string() }), v.object({ not_kept: v.string() })]),
  ),
  /** What the model judges found, by the fingerprint of each. */
  judgements: v.optional(v.record(v.string(), judgement)),
  /** An earlier recording was graded again, so this is no new sample of the agent. */
  replayed: flag,
  /** The attempt that made the recording, as a path from the suite's folder. */
  replay_of: maybeText,
  /** Where the workspace is, when it was kept. */
  workspace: maybeText,
})
