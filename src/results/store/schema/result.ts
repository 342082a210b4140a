// result.json. skill-up's has fewer keys than ours, so most have a default.

import * as v from 'valibot'
import type { Assertion } from '../../../checks/assertion.js'
import { OWN } from '../../../model/arm.js'
import {
  caseMarks,
  flag,
  maybeNumber,
  maybeText,
  problem,
  runMarks,
  scores,
  status,
  turnStatus,
  usage,
  variant,
} from './parts.js'

const text = v.nullish(v.string(), '')
const amount = v.nullish(v.pipe(v.number(), v.minValue(0)), 0)
const list = <T extends v.GenericSchema>(item: T) => v.nullish(v.array(item), [])

const measured = {
  duration_ms: amount,
  input_tokens: amount,
  output_tokens: amount,
  cost_usd: maybeNumber,
  scores,
  /** What the agent answered to the case's first `label` rule, in lower case. */
  label: maybeText,
}

/** skill-up gives no `failures`, and its evidence says what was expected. */
const assertion = v.pipe(
  v.looseObject({
    text,
    passed: v.boolean(),
    skipped: flag,
    score: maybeNumber,
    evidence: text,
    failures: v.optional(v.array(problem)),
  }),
  v.transform(
    (each): Assertion => ({
      ...each,
      failures:
        each.failures ?? (each.passed || each.skipped ? [] : [{ message: each.evidence || each.text }]),
    }),
  ),
)

/** A trial's `pass_rate` has skill-up's meaning: it is the share of its checks that held. */
const trial = v.object({ status, ...measured, pass_rate: amount, replayed: flag, crashed: flag })

export const rowSchema = v.object({
  case_id: v.string(),
  title: text,
  configuration: v.nullish(variant, OWN),
  status,
  ...caseMarks,
  ...measured,
  turns: amount,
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
  trials: v.optional(v.pipe(v.array(trial), v.minLength(1))),
  replayed: flag,
  /** The row's one trial ended with the agent's own crash or timeout. With several trials, each says so itself. */
  crashed: flag,
  /** With several trials or a baseline: each check, a letter for each trial (`P`, `F` or `-`), and its first failure. */
  checks: v.optional(v.array(v.object({ text: v.string(), trials: v.string(), failure: maybeText }))),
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
  /** This is the folder of the attempt that the row shows, relative to the iteration's. */
  evidence: maybeText,
  task_digest: maybeText,
  checks_digest: maybeText,
})

const spending = v.object({
  total: usage,
  agent: usage,
  retries: usage,
  judges: usage,
  simulated_user: usage,
  /** How many attempts were stopped before they told all that they spent, which the sums therefore lack. */
  unknown_attempts: maybeNumber,
})
export type Spending = v.InferOutput<typeof spending>

const figure = v.object({
  value: v.number(),
  /** How many cases it is over, or for a percentile how many attempts. */
  n: v.number(),
  interval: v.optional(v.tuple([v.number(), v.number()])),
  /** The measure that it is the mean or a percentile of. A rate has none. */
  measure: maybeText,
  /** The share of its attempts that broke, or did not report the measure. */
  lost: maybeNumber,
})
export type Figure = v.InferOutput<typeof figure>
export type Figures = Record<string, Figure>

const reason = v.object({ rule: v.string(), passed: v.boolean(), text: v.string() })
const decision = v.object({ passed: v.boolean(), reasons: v.array(reason) })

export type Reason = v.InferOutput<typeof reason>
/** It passes when all its reasons do. */
export type Decision = v.InferOutput<typeof decision>

export const headerSchema = v.object({
  format_version: amount,
  schema_version: v.nullish(v.string(), 'v1alpha1'),
  skill_name: text,
  eval_file: text,
  engine_name: text,
  model_name: text,
  ...runMarks,
  start_time: text,
  end_time: v.nullish(v.string(), null),
  complete: v.optional(v.boolean(), true),
  total_tokens: amount,
  judge_tokens: amount,
  /** This adds up the tokens of the agent, the judges and the simulated user. */
  overall_tokens: amount,
  /** This is the agent's cost in dollars, and is absent when it is not known. */
  cost_usd: maybeNumber,
  /** Unlike the totals above, it has retried attempts and unfinished cases, and nothing that was replayed. */
  spent: v.optional(spending),
  warnings: list(problem),
  // A file of skill-up's, or of an early release, has neither of these, and gets them when it is read.
  figures: v.optional(v.record(v.string(), figure)),
  decision: v.optional(decision),
})

/** result.json without its `case_results`. */
export type ResultHeader = v.InferOutput<typeof headerSchema>

export function resultSchema<Row extends v.GenericSchema>(row: Row) {
  return v.object({ case_results: v.nullable(v.array(row), []), ...headerSchema.entries })
}
