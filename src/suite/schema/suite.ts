import * as v from 'valibot'
import { optional } from 'valibot'
import { between, filledText, flag, json, needingOneOf, text, textMap, words } from '../../checks/fields.js'
import { ENVIRONMENT_TYPES, MOST_PARALLELISM, REPORT_FORMATS } from '../../options/options.js'
import { artifactGlobs, caseSchema, constraintsSchema, gitWord } from './case.js'
import { expectSchema, judgeEntries } from './checks.js'
import { engineSchema, seconds } from './engine.js'
import { mcpSchema } from './mcp.js'
import { skillSchema } from './skill.js'

const environmentSchema = v.strictObject({
  type: optional(v.picklist(ENVIRONMENT_TYPES)),
  agent_home: optional(v.picklist(['user', 'temporary'])),
  env: optional(textMap),
  setup_steps: optional(v.array(v.strictObject({ run: words }))),
  image: optional(text),
  workspace_mount: optional(text),
  entrypoint: optional(v.array(text)),
  kwargs: optional(json),
  metadata: optional(json),
  network_policy: optional(json),
  allowed_egress: optional(v.array(text)),
  sandbox_template: optional(text),
  use_server_proxy: optional(flag),
  ready_timeout_seconds: optional(v.number()),
  sandbox_timeout_seconds: optional(v.number()),
  cleanup_sessions: optional(flag),
})

export type EnvironmentYaml = v.InferOutput<typeof environmentSchema>

const cases = v.strictObject({
  files: optional(v.array(v.union([filledText, v.lazy(() => caseSchema)]))),
  defaults: optional(
    v.strictObject({
      ...constraintsSchema.entries,
      expect: optional(expectSchema),
      collect_artifacts: artifactGlobs,
      collect_changes: optional(flag),
    }),
  ),
  parallelism: optional(between(1, MOST_PARALLELISM)),
  retry_policy: optional(
    v.strictObject({
      max_retries: optional(between(0, 10)),
      retry_on: optional(v.array(v.picklist(['timeout', 'error']))),
    }),
  ),
})

const userSimulator = v.strictObject({
  provider: optional(text),
  protocol: optional(v.picklist(['openai', 'anthropic'])),
  model: optional(text),
  timeout_seconds: optional(seconds),
})

const bound = optional(
  v.pipe(
    v.number(),
    v.check((value) => Number.isFinite(value), 'must be a finite number'),
  ),
)

const limit = v.pipe(
  needingOneOf(['min', 'max'], v.strictObject({ min: bound, max: bound })),
  v.check(({ min = -Infinity, max = Infinity }) => min <= max, 'can never hold: its min is above its max'),
)

const limits = v.pipe(
  v.record(words, limit),
  v.check(
    (all) => Object.keys(all).length > 0,
    'limits nothing: give it a figure, such as quality: {min: 0.8}',
  ),
)

const gate = needingOneOf(
  ['min_pass_rate', 'limits'],
  v.strictObject({ min_pass_rate: optional(between(0, 1, v.number())), limits: optional(limits) }),
)

const triggers = v.union([
  filledText,
  v.strictObject({ should: optional(v.array(words)), should_not: optional(v.array(words)) }),
])

export const suiteSchema = v.object({
  schema_version: optional(v.picklist(['v1alpha1'])),
  name: optional(words),
  environment: optional(environmentSchema),
  skills: optional(v.array(skillSchema)),
  engine: optional(engineSchema),
  before_each: optional(v.strictObject({ path: filledText, export: optional(filledText) })),
  python: optional(filledText),
  mcp: optional(mcpSchema),
  cases: optional(cases),
  triggers: optional(triggers),
  matrix: optional(v.record(text, json)),
  ...judgeEntries,
  user_simulator: optional(userSimulator),
  benchmark: optional(
    v.strictObject({ enabled: optional(flag), against: optional(gitWord), setup: optional(filledText) }),
  ),
  gate: optional(gate),
  report: optional(
    v.strictObject({
      formats: optional(v.array(v.picklist(REPORT_FORMATS))),
      artifacts: optional(v.array(text)),
    }),
  ),
  watch: optional(v.array(filledText)),
})

export type SuiteYaml = v.InferOutput<typeof suiteSchema>
export type TriggersYaml = v.InferOutput<typeof triggers>
export type UserSimulatorYaml = v.InferOutput<typeof userSimulator>
