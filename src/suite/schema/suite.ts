import * as v from 'valibot'
import { optional } from 'valibot'
import { isMap, isScalar } from 'yaml'
import { between, filledText, flag, json, text, textMap, words } from '../../checks/fields.js'
import { MOST_PARALLELISM, REPORT_FORMATS } from '../../options/options.js'
import { artifactGlobs, caseSchema, constraintsSchema, gitWord } from './case.js'
import { expectSchema, judgeEntries } from './checks.js'
import { engineSchema, seconds } from './engine.js'
import { laterKey } from './later-key.js'
import { mcpSchema } from './mcp.js'
import { skillSchema } from './skill.js'

const environment = v.strictObject({
  type: optional(v.picklist(['none', 'docker', 'opensandbox'])),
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

const cases = v.strictObject({
  files: optional(v.array(v.union([filledText, v.lazy(() => caseSchema)]))),
  defaults: optional(
    v.strictObject({
      ...constraintsSchema.entries,
      expect: optional(expectSchema),
      collect_artifacts: artifactGlobs,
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

const gate = v.strictObject({ min_pass_rate: between(0, 1, v.number()) })

export const suiteSchema = v.object({
  schema_version: optional(v.picklist(['v1alpha1'])),
  name: laterKey(words, isScalar),
  environment: optional(environment),
  skills: optional(v.array(skillSchema)),
  engine: optional(engineSchema),
  mcp: optional(mcpSchema),
  cases: optional(cases),
  ...judgeEntries,
  user_simulator: optional(userSimulator),
  benchmark: optional(v.strictObject({ enabled: optional(flag), against: optional(gitWord) })),
  gate: laterKey(gate, (node) => isMap(node) && node.has('min_pass_rate')),
  report: optional(
    v.strictObject({
      formats: optional(v.array(v.picklist(REPORT_FORMATS))),
      artifacts: optional(v.array(text)),
    }),
  ),
  watch: optional(v.array(filledText)),
})

export type SuiteYaml = v.InferOutput<typeof suiteSchema>
export type EnvironmentYaml = v.InferOutput<typeof environment>
export type UserSimulatorYaml = v.InferOutput<typeof userSimulator>
