import * as v from 'valibot'
import { optional } from 'valibot'
import {
  atLeast,
  between,
  filledText,
  flag,
  holdsChecks,
  json,
  regex,
  text,
  textMap,
  validJsonPath,
  words,
  workspacePath,
} from '../../checks/fields.js'
import { GATES, type RuleName } from '../../checks/tables.js'
import type { Case, Rule } from '../../model/written-case.js'
import { historyMessageSchema } from '../case/history.js'
import { checkEntries, expectSchema, judgeEntries } from './checks.js'
import { seconds } from './engine.js'
import { mcpSchema } from './mcp.js'

const gate = v.pipe(
  v.strictObject({ ...checkEntries(GATES), on_fail: optional(v.picklist(['fail', 'skip_remaining'])) }),
  v.metadata(holdsChecks),
  v.check(
    (given) => Object.keys(GATES).some((key) => key in given),
    `checks nothing: give it one of the keys ${Object.keys(GATES).join(', ')}`,
  ),
)

const capture = v.strictObject({
  variable: v.pipe(
    text,
    v.regex(/^[A-Za-z_]\w*$/, 'must be letters, digits and _, and not start with a digit'),
  ),
  pattern: optional(regex),
  jsonpath: optional(validJsonPath),
})

const attachments = optional(v.array(filledText))

const turnSchema = v.strictObject({
  role: optional(v.picklist(['user'])),
  content: optional(words),
  respond: optional(words),
  attachments,
  post_condition: optional(gate),
  capture: optional(v.array(capture)),
  timeout_seconds: optional(seconds),
})

const inputSchema = v.strictObject({
  prompt: optional(words),
  turns: optional(v.array(turnSchema)),
  attachments,
  history: optional(v.array(historyMessageSchema)),
})

export const gitWord = v.pipe(filledText, v.regex(/^[^-]/, 'must not start with -'))

const copy = v.union([workspacePath, v.strictObject({ from: filledText, to: workspacePath })])

export const caseVariables = v.pipe(
  textMap,
  v.check(
    (variables) => Object.keys(variables).every((name) => /^EVAL_[A-Z0-9_]*$/.test(name)),
    'has a wrong name: each must start with EVAL_, and have only capitals, digits and _',
  ),
)

export const claudeCodeSchema = v.strictObject({
  model: optional(filledText),
  max_turns: optional(between(1, 200)),
  allowed_tools: optional(v.array(filledText)),
  disallowed_tools: optional(v.array(filledText)),
  append_system_prompt: optional(text),
})

const context = v.strictObject({
  repo_fixture: optional(filledText),
  files: optional(textMap),
  copy_files: optional(v.array(copy)),
  env: optional(caseVariables),
  setup_script: optional(filledText),
  git: optional(
    v.strictObject({
      init: optional(flag),
      checkout: optional(gitWord),
      apply_diff: optional(filledText),
      remotes: optional(v.array(v.strictObject({ name: gitWord, url: gitWord }))),
    }),
  ),
})

export const constraintsSchema = v.strictObject({
  timeout_seconds: optional(v.number()),
  max_turns: optional(atLeast(0)),
  trials: optional(v.union([between(1, 10_000), v.picklist(['auto'])])),
  min_pass_rate: optional(
    v.pipe(between(0, 1, v.number()), v.gtValue(0, 'must be above 0, or the case could never fail')),
  ),
})

export const artifactGlobs = optional(v.array(workspacePath))

export const caseSchema = v.object({
  id: optional(text),
  title: optional(text),
  description: optional(text),
  tag: optional(text),
  tags: optional(v.array(filledText)),
  skip: optional(v.union([flag, text])),
  each: optional(v.union([filledText, v.array(v.record(text, json))])),
  known_failure: optional(v.union([flag, text])),
  required: optional(flag),
  vars: optional(v.record(text, json)),
  input: optional(inputSchema),
  context: optional(context),
  constraints: optional(constraintsSchema),
  expect: optional(expectSchema),
  ...judgeEntries,
  collect_artifacts: artifactGlobs,
  collect_changes: optional(flag),
  mcp: optional(mcpSchema),
  claude_code: optional(claudeCodeSchema),
  user_simulator: optional(v.strictObject({ scenario: words })),
})

type Written = v.InferOutput<typeof caseSchema>
type Requiring<T, _Missing extends never> = T

/** A new key or matcher is a type error here, until the exported `Case` type in model/written-case.ts has it too. */
export type CaseYaml = Requiring<Written, Exclude<keyof Written, keyof Case> | Exclude<RuleName, keyof Rule>>
export type TurnYaml = v.InferOutput<typeof turnSchema>
export type CaptureYaml = v.InferOutput<typeof capture>
export type CopyYaml = v.InferOutput<typeof copy>
export type ClaudeCodeYaml = v.InferOutput<typeof claudeCodeSchema>
