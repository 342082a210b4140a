import * as v from 'valibot'
import { optional } from 'valibot'
import {
  atLeast,
  between,
  type Field,
  filledList,
  filledText,
  flag,
  holdsChecks,
  json,
  text,
  words,
  workspacePath,
} from '../../checks/fields.js'
import type { Matcher } from '../../checks/matcher.js'
import { EXPECTATIONS, RULES } from '../../checks/tables.js'
import { mapValues } from '../../system/json.js'
import { engineSchema, seconds } from './engine.js'
import { skillSchema } from './skill.js'

export type ChecksYaml<Name extends string> = Partial<Record<Name, unknown>>

export function checkEntries<Name extends string>(
  table: Record<Name, Matcher>,
): Record<Name, v.OptionalSchema<Field<unknown>, undefined>> {
  return mapValues<Matcher, unknown>(table, ({ schema }) => optional(schema)) as never
}

export const ruleSchema = v.pipe(
  v.strictObject(checkEntries(RULES)),
  v.metadata(holdsChecks),
  v.check(
    (matchers) => Object.keys(matchers).length > 0,
    `is empty: give it one of ${Object.keys(RULES).join(', ')}`,
  ),
)

export const expectSchema = v.pipe(
  v.strictObject({ ...checkEntries(EXPECTATIONS), rules: optional(filledList(ruleSchema)) }),
  v.metadata(holdsChecks),
)

const material = optional(v.picklist(['include', 'truncate', 'file_ref', 'omit']))

const judgeContext = v.strictObject({
  profile: optional(v.picklist(['standard', 'minimal'])),
  final_message: material,
  transcript: material,
  workspace_diff: material,
  generated_files: optional(v.picklist(['index', 'include', 'omit'])),
  limits: optional(
    v.strictObject({
      max_bytes: optional(atLeast(0)),
      transcript_max_turns: optional(atLeast(0)),
      workspace_diff_max_lines: optional(atLeast(0)),
    }),
  ),
  files: optional(v.array(workspacePath)),
  attachments: optional(v.array(v.strictObject({ path: filledText, label: optional(text) }))),
})

const criterion = v.strictObject({
  text: words,
  name: optional(filledText),
  scale: optional(v.record(text, words)),
  min: optional(v.number()),
})

export const weight = v.pipe(v.number(), v.gtValue(0, 'must be above 0'))

export const judgeSchema = v.strictObject({
  id: optional(filledText),
  type: optional(v.picklist(['rule_based', 'script', 'agent_judge'])),
  success: optional(v.array(ruleSchema)),
  failure: optional(v.array(ruleSchema)),
  script_path: optional(filledText),
  args: optional(v.array(text)),
  timeout_seconds: optional(seconds),
  criteria: optional(v.array(v.union([words, criterion]))),
  reference: optional(words),
  votes: optional(
    v.pipe(
      between(1, 15),
      v.check((votes) => votes % 2 === 1, 'must be odd, so that there is a majority'),
    ),
  ),
  model: optional(text),
  engine: optional(engineSchema),
  pass_threshold: optional(between(0, 1, v.number())),
  skills: optional(v.array(skillSchema)),
  context: optional(judgeContext),
  output: optional(v.strictObject({ mode: optional(v.picklist(['response', 'final_message', 'file'])) })),
  weight: optional(weight),
  with_skill_only: optional(flag),
  metrics: optional(json),
})

export const judgeEntries = { judge: optional(judgeSchema), judges: optional(v.array(judgeSchema)) }

export type ExpectYaml = v.InferOutput<typeof expectSchema>
export type CriterionYaml = v.InferOutput<typeof criterion>
export type JudgeYaml = v.InferOutput<typeof judgeSchema>
export type JudgeContextYaml = v.InferOutput<typeof judgeContext>
