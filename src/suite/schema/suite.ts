import * as v from 'valibot'
import { optional } from 'valibot'
import { isAlias, isMap, isScalar, type ParsedNode } from 'yaml'
import { between, filledText, flag, json, text, words } from '../../checks/fields.js'
import { MOST_PARALLELISM, REPORT_FORMATS } from '../../options/options.js'
import { spelling } from '../yaml/nodes.js'
import { artifactGlobs, caseSchema, constraintsSchema, gitWord } from './case.js'
import { expectSchema, judgeEntries } from './checks.js'
import { engineSchema, seconds } from './engine.js'
import { environmentSchema } from './environment.js'
import { laterKey } from './later-key.js'
import { mcpSchema } from './mcp.js'
import { skillSchema } from './skill.js'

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

const triggers = v.union([
  filledText,
  v.strictObject({ should: optional(v.array(words)), should_not: optional(v.array(words)) }),
])

function holdsTriggers(node: ParsedNode): boolean {
  if (isMap(node)) return node.has('should') || node.has('should_not')
  return isScalar(node) && /\.(jsonl?|ya?ml|[ct]sv)$/i.test(spelling(node))
}

/** A cell is read as a part of `engine`, once it is merged with that. */
function holdsEngines(node: ParsedNode): boolean {
  const isEngine = (cell: unknown): boolean =>
    isAlias(cell) ||
    (isMap(cell) && ['<<', ...Object.keys(engineSchema.entries)].some((key) => cell.has(key)))
  return isMap(node) && node.items.some(({ value }) => isEngine(value))
}

export const suiteSchema = v.object({
  schema_version: optional(v.picklist(['v1alpha1'])),
  name: laterKey(words, (node) => isScalar(node) && spelling(node).trim() !== ''),
  environment: optional(environmentSchema),
  skills: optional(v.array(skillSchema)),
  engine: optional(engineSchema),
  mcp: optional(mcpSchema),
  cases: optional(cases),
  triggers: laterKey(triggers, holdsTriggers),
  matrix: laterKey(v.record(text, json), holdsEngines),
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
export type TriggersYaml = v.InferOutput<typeof triggers>
export type UserSimulatorYaml = v.InferOutput<typeof userSimulator>
