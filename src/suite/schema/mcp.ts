import * as v from 'valibot'
import { filledList, filledText, flag, holdsChecks, json, text, textMap } from '../../checks/fields.js'
import { where } from '../../checks/where.js'
import type { JsonObject } from '../../system/json.js'

const address = {
  transport: v.optional(v.picklist(['stdio', 'http', 'streamable_http'])),
  command: v.optional(filledText),
  args: v.optional(v.array(text)),
  endpoint: v.optional(filledText),
}

const answer = v.pipe(
  v.strictObject({ where: v.optional(where), response: v.optional(json), error: v.optional(json) }),
  v.metadata(holdsChecks),
  v.check((given) => 'response' in given !== 'error' in given, 'needs exactly one of response and error'),
)

const tools = v.record(
  text,
  v.strictObject({
    description: v.optional(text),
    input_schema: v.optional(v.record(text, json)),
    response: v.optional(json),
    responses: v.optional(filledList(answer)),
  }),
)

const server = v.strictObject({
  name: v.pipe(text, v.regex(/^[\w-]+$/, 'may have only letters, digits, _ and -, since tool names hold it')),
  mode: v.picklist(['real', 'mocked']),
  ...address,
  config_ref: v.optional(filledText),
  tools: v.optional(tools),
  with_skill_only: v.optional(flag),
})

export const mcpSchema = v.strictObject({ servers: v.optional(v.array(server)) })

/** What a `config_ref` file may repeat of its server's entry. */
const labels = { name: v.optional(text), description: v.optional(text), mode: v.optional(text) }

export const realServerSchema = v.strictObject({
  ...labels,
  ...address,
  headers: v.optional(textMap),
  env: v.optional(textMap),
  required_env: v.optional(v.array(filledText)),
})

export const mockedServerSchema = v.strictObject({
  ...labels,
  transport: v.optional(v.picklist(['stdio'])),
  tool_responses: v.optional(v.record(text, json)),
  tools: v.optional(tools),
})

export type McpYaml = v.InferOutput<typeof mcpSchema>
export type McpEntryYaml = v.InferOutput<typeof server>
export type MockedServerYaml = Pick<v.InferOutput<typeof mockedServerSchema>, 'tools' | 'tool_responses'>
export type RealServerYaml = v.InferOutput<typeof realServerSchema>

export interface MockedTool {
  name: string
  description?: string
  inputSchema?: JsonObject
  /** The first that fits a call answers it. */
  answers: v.InferOutput<typeof answer>[]
}

export type RealSource =
  | { kind: 'stdio'; command: string; args: string[]; requiredEnv: string[]; env?: Record<string, string> }
  | { kind: 'http'; url: string; headers: Record<string, string> }

export type MockedSource = { kind: 'mocked'; tools: MockedTool[] } | { kind: 'filesystem' }

/** A server with its `config_ref` file read. */
export interface LoadedMcpServer {
  name: string
  config_ref?: string
  /** It comes with the skill or the plugin, so the agent with no skill lacks it. */
  withSkillOnly?: boolean
  source: RealSource | MockedSource
}
