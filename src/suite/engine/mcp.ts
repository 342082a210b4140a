// MCP servers, with their `config_ref` files read.
import { isObject } from '../../system/json.js'
import type { LoadContext } from '../context.js'
import { requirePath } from '../paths.js'
import {
  type McpEntryYaml,
  type McpYaml,
  type MockedServerYaml,
  type MockedSource,
  mockedServerSchema,
  realServerSchema,
} from '../schema/mcp.js'
import { readYamlFile } from '../yaml/reader.js'
import type { Value } from '../yaml/value.js'
import { RealServerLoader } from './mcp-real.js'
import type { McpServer } from './types.js'

function loadMocked(
  context: LoadContext,
  config: Value<MockedServerYaml> | undefined,
): MockedSource | undefined {
  if (!config) return undefined
  const { tool_responses = {}, tools = {} } = config.value
  const responses = new Map(Object.entries(tool_responses))
  for (const [name, tool] of config.get('tools')?.entries() ?? []) {
    const { response } = tool.value
    if (response !== undefined && responses.has(name))
      context.diagnostics.error(tool.keyAt, `${tool.field} has two answers: remove it from tool_responses`)
    if (response !== undefined) responses.set(name, response)
    if (!responses.has(name) && tool.lacks('responses'))
      context.diagnostics.error(
        tool.keyAt,
        `${tool.field} has no answer: add ${name} to tool_responses, or give it a response`,
      )
    const type = tool.get('input_schema')?.get('type')
    if (type && type.value !== 'object') context.diagnostics.error(type.at, `${type.field} must be object`)
  }
  if (!config.value.tool_responses && !config.value.tools && !config.damaged)
    context.diagnostics.error(
      config.at,
      'a mocked server needs tool_responses, or tools with a response each',
    )
  return {
    kind: 'mocked',
    tools: [...new Set([...responses.keys(), ...Object.keys(tools)])].map((name) => {
      const { description, input_schema: inputSchema, responses: answers = [] } = tools[name] ?? {}
      const entry = responses.get(name)
      const response = isObject(entry) && entry.default !== undefined ? entry.default : entry
      return {
        name,
        description,
        inputSchema,
        answers: response === undefined ? answers : [...answers, { response }],
      }
    }),
  }
}

function loadServer(
  context: LoadContext,
  entry: Value<McpEntryYaml>,
  started: boolean,
): McpServer | undefined {
  const { value, at, field } = entry
  const { errors } = context.diagnostics
  const errorsBefore = errors.length
  const reference = entry.get('config_ref')
  const file = reference && requirePath(context, reference, 'file').value
  const inline = entry.get('tools')
  if (inline && (reference || value.mode === 'real'))
    context.diagnostics.error(
      inline.keyAt,
      `${inline.field} is only for a mocked server that has no config_ref`,
    )
  if (errors.length > errorsBefore) return undefined

  function loadSource(): McpServer['source'] | undefined {
    if (value.mode === 'real') {
      const config = file ? readYamlFile(realServerSchema, file, context.diagnostics) : undefined
      return file && !config ? undefined : new RealServerLoader(context, entry, config, started).load()
    }
    if (file) return loadMocked(context, readYamlFile(mockedServerSchema, file, context.diagnostics))
    if (inline) return loadMocked(context, entry)
    if (value.name === 'filesystem') return { kind: 'filesystem' }
    if (!entry.damaged) context.diagnostics.error(at, `${field} is mocked, so it needs config_ref or tools`)
  }
  const source = loadSource()
  return source && { name: value.name, config_ref: file, withSkillOnly: value.with_skill_only, source, at }
}

/** Servers that the engine will not start (`started` is false) need none of their variables. */
export function loadMcpServers(
  context: LoadContext,
  mcp: Value<McpYaml> | undefined,
  level: 'suite' | 'case',
  started = true,
): McpServer[] {
  const names = new Set<string>()
  return (mcp?.get('servers')?.items() ?? []).flatMap((entry) => {
    const { value, at, field } = entry
    const refuse = (fault: string): void => context.diagnostics.error(at, `${field} ${fault}`)
    if (names.has(value.name)) refuse(`has the name ${value.name}, which an earlier server has`)
    if (level === 'case' && value.mode !== 'mocked')
      refuse('must be mocked: only eval.yaml can name a real server')
    names.add(value.name)
    return loadServer(context, entry, started) ?? []
  })
}
