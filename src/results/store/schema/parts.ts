// What several stored files hold. A part that a lower layer has a type for is checked against that type.

import * as v from 'valibot'
import { VARIANTS } from '../../../model/arm.js'
import type { Usage } from '../../../model/recording.js'
import type { Place, Problem } from '../../../system/place.js'

export const maybeText = v.optional(v.string())
export const maybeNumber = v.optional(v.number())
export const flag = v.optional(v.boolean())
export const positiveWhole = v.pipe(v.number(), v.integer(), v.minValue(1))

export const status = v.picklist(['PASS', 'FAIL', 'ERROR', 'SKIP'])
export const variant = v.picklist(VARIANTS)
export const turnStatus = v.picklist(['completed', 'failed', 'skipped', 'error'])

export const usageEntries = { input_tokens: v.number(), output_tokens: v.number(), cost_usd: maybeNumber }
export const usage: v.GenericSchema<Usage> = v.object(usageEntries)
export const scores = v.optional(v.record(v.string(), v.number()))

export const place: v.GenericSchema<Place> = v.object({
  file: v.string(),
  line: v.number(),
  column: v.number(),
})
export const problem: v.GenericSchema<Problem> = v.looseObject({ message: v.string(), at: v.optional(place) })

/** What the manifest says of a case, and its rows repeat. */
export const caseMarks = {
  /** This is why the case is expected to fail. */
  known_failure: maybeText,
  required: flag,
  trigger: v.optional(v.picklist(['should', 'should_not'])),
  /** The case could not load. */
  broken: flag,
  tags: v.optional(v.array(v.string())),
  /** This is the label of its first `label` rule, in lower case. */
  expected_label: maybeText,
  /** Its checks that may give scores. They tell which scores its errors have taken. */
  scorers: v.optional(v.array(v.string())),
  /** Under `--trials auto`, how many of the own arm's first trials were its screening. It is 0 until the case ends. */
  screening: maybeNumber,
}

const agentMarks = {
  engine_digest: maybeText,
  /** A digest of each file that the agent is made of, by its path from the skill root. */
  skill_files: v.optional(v.record(v.string(), v.string())),
}

/** What the manifest may say of a run, and result.json repeats. */
export const runMarks = {
  /** Only a cell of a matrix has one. */
  label: maybeText,
  /** All the labels of its matrix, in order. */
  labels: v.optional(v.array(v.string())),
  /** The same for all the suites that ran together. */
  run_id: maybeText,
  /** The git ref at which the baseline ran. */
  against: maybeText,
  /** What the agent was made of there. */
  at_ref: v.optional(
    v.object({ commit: v.string(), engine_name: v.string(), model_name: v.string(), ...agentMarks }),
  ),
  /** A baseline was asked for at this ref, and could not be had. */
  no_baseline: v.optional(v.object({ ref: v.string(), reason: v.string() })),
  /** There is no baseline to test against: it could not be had, or it is the very agent that is under test. */
  blind_baseline: flag,
  gate: v.optional(
    v.object({
      min_pass_rate: maybeNumber,
      limits: v.optional(v.record(v.string(), v.object({ min: maybeNumber, max: maybeNumber }))),
    }),
  ),
  fail_on_decline: flag,
  /** The run is a shard whose blob report will be merged, and the merge decides the gates. */
  awaits_merge: flag,
  /** All the suite's cases, of which a run may be a selection. */
  suite_cases: maybeNumber,
  /** The run was resumed after an edit, so its verdicts are not all of one agent and one suite. */
  mixed: flag,
  // These are added when the run ends.
  ...agentMarks,
  /** A digest of each further file that a function agent was seen to read, by its path from the skill root. */
  files_read: v.optional(v.record(v.string(), v.string())),
  /** The files of the skill root that it only wrote, which are no part of the agent. */
  files_written: v.optional(v.array(v.string())),
}
