// What reports need of result.json and attempt.json. skill-up's result.json has fewer keys, so most have a default.
import * as v from 'valibot'
import { isObject, type JsonObject } from '../system/json.js'

const text = v.nullish(v.string(), '')
const maybeText = v.optional(v.string())
const amount = v.nullish(v.pipe(v.number(), v.minValue(0)), 0)
const flag = v.optional(v.boolean())
const list = <T extends v.GenericSchema>(item: T) => v.nullish(v.array(item), [])

const status = v.picklist(['PASS', 'FAIL', 'ERROR', 'SKIP'])
const variant = v.picklist(['with_skill', 'without_skill'])
const turnStatus = v.picklist(['completed', 'failed', 'skipped', 'error'])
const usage = { input_tokens: amount, output_tokens: amount, cost_usd: v.optional(v.number()) }

const problem = v.object({
  message: v.string(),
  at: v.optional(v.object({ file: v.string(), line: v.number(), column: v.number() })),
})

/** skill-up gives no `failures`, and its evidence says what was expected. */
const assertion = v.pipe(
  v.object({
    text,
    passed: v.boolean(),
    skipped: flag,
    score: v.optional(v.number()),
    evidence: text,
    failures: v.optional(v.array(problem)),
  }),
  v.transform((each) => ({
    ...each,
    failures: each.failures ?? (each.passed || each.skipped ? [] : [{ message: each.evidence || each.text }]),
  })),
)

const row = v.object({
  case_id: v.string(),
  title: text,
  configuration: v.nullish(variant, 'with_skill'),
  status,
  known_failure: maybeText,
  required: flag,
  trigger: v.optional(v.picklist(['should', 'should_not'])),
  broken: flag,
  duration_ms: amount,
  turns: amount,
  ...usage,
  prompt: text,
  response: text,
  error: maybeText,
  skip_reason: maybeText,
  turn_results: v.optional(
    v.array(
      v.object({
        turn_number: v.number(),
        content: text,
        response: text,
        status: turnStatus,
        reason: maybeText,
      }),
    ),
  ),
  trials: v.optional(
    v.pipe(
      v.array(v.object({ status, duration_ms: amount, ...usage, pass_rate: amount, replayed: flag })),
      v.minLength(1),
    ),
  ),
  replayed: flag,
  grading: v.nullish(
    v.object({
      status,
      turns_executed: amount,
      turns_total: amount,
      assertion_results: list(assertion),
      summary: v.nullish(v.object({ passed: amount, failed: amount, total: amount, pass_rate: amount }), {}),
    }),
    null,
  ),
  evidence: maybeText,
  task_digest: maybeText,
  checks_digest: maybeText,
})

export const resultSchema = v.object({
  case_results: v.nullable(v.array(row), []),
  format_version: amount,
  skill_name: text,
  eval_file: text,
  engine_name: text,
  model_name: text,
  engine_digest: maybeText,
  skill_files: v.optional(v.record(v.string(), v.string())),
  suite_cases: v.optional(v.number()),
  mixed: flag,
  label: maybeText,
  labels: v.optional(v.array(v.string())),
  run_id: maybeText,
  against: maybeText,
  gate: v.optional(v.object({ min_pass_rate: v.number() })),
  cost_usd: v.optional(v.number()),
  start_time: text,
  end_time: v.nullish(v.string(), null),
  complete: v.optional(v.boolean(), true),
  total_tokens: amount,
  judge_tokens: amount,
  overall_tokens: amount,
  warnings: list(problem),
})

const transcriptEntry = v.object({
  role: v.picklist(['system', 'user', 'assistant', 'tool', 'error', 'tool_call', 'tool_result']),
  content: maybeText,
  tool_call: v.optional(v.object({ name: v.string(), arguments: v.custom<JsonObject>(isObject) })),
  tool_result: v.optional(v.object({ status: maybeText, content: maybeText })),
})

const turn = v.object({
  turn_number: v.number(),
  status: turnStatus,
  reason: maybeText,
  messages: list(v.string()),
  response: maybeText,
  duration_ms: amount,
  ...usage,
  captures: v.record(v.string(), v.string()),
  transcript: list(transcriptEntry),
  tools_reported: v.boolean(),
})

/** The part of an attempt that its row leaves out. */
export const attemptDetailSchema = v.object({
  error: v.optional(problem),
  retries: amount,
  turns: v.array(turn),
  artifacts: list(v.string()),
  assertions: v.array(assertion),
})
