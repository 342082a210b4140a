// MCP servers, with their `config_ref` files read and their variables filled in.
import { dirname } from 'node:path'
import type * as v from 'valibot'
import { findKeyShapes, isCredentialName, secretsIn } from '../../system/credentials.js'
import { messageOf } from '../../system/errors.js'
import { isObject } from '../../system/json.js'
import { addSecrets, type LoadContext } from '../context.js'
import { findPath, requirePath } from '../paths.js'
import {
  type McpEntryYaml,
  type McpYaml,
  type MockedSource,
  mockedServerSchema,
  type RealServerYaml,
  type RealSource,
  realServerSchema,
} from '../schema/mcp.js'
import { parseTemplate, type Reference } from '../template/parse.js'
import { openYaml } from '../yaml/document.js'
import { readYaml } from '../yaml/reader.js'
import type { Value } from '../yaml/value.js'
import type { McpServer } from './types.js'

const OFF_THE_COMMAND_LINE =
  'A command line is visible to other users and to logs: name the variable in required_env'

function readConfig<T>({ diagnostics }: LoadContext, schema: v.GenericSchema<T>, file: string) {
  const document = openYaml(file, diagnostics)
  return document && readYaml(schema, { document }, diagnostics)
}

function loadMocked(context: LoadContext, file: string): MockedSource | undefined {
  const config = readConfig(context, mockedServerSchema, file)
  if (!config) return undefined
  const { tool_responses, tools = {} } = config.value
  for (const [name, tool] of config.get('tools')?.entries() ?? []) {
    if (!Object.hasOwn(tool_responses, name))
      context.diagnostics.error(tool.keyAt, `${tool.field} has no answer: add ${name} to tool_responses`)
    const type = tool.get('input_schema')?.get('type')
    if (type && type.value !== 'object') context.diagnostics.error(type.at, `${type.field} must be object`)
  }
  return {
    kind: 'mocked',
    tools: Object.entries(tool_responses).map(([name, entry]) => ({
      name,
      description: tools[name]?.description,
      inputSchema: tools[name]?.input_schema,
      response: isObject(entry) && entry.default !== undefined ? entry.default : entry,
    })),
  }
}

class RealServerLoader {
  constructor(
    private readonly context: LoadContext,
    private readonly entry: Value<McpEntryYaml>,
    private readonly config: Value<RealServerYaml> | undefined,
    private readonly started: boolean,
  ) {}

  #refuse({ at, field }: Value, fault: string): undefined {
    return void this.context.diagnostics.error(at, `${field} ${fault}`)
  }

  #variable(source: Value, { name, fallback, whenUnset }: Reference): string {
    const { env, skillRoot, evalFile } = this.context
    const known: Record<string, string> = { ...env, skill_dir: skillRoot, eval_dir: dirname(evalFile) }
    const value = (Object.hasOwn(known, name) && known[name]) || fallback
    if (value === undefined && this.started)
      this.#refuse(source, `needs the variable ${name}: ${whenUnset || 'set it, or put it in .env'}`)
    return value ?? ''
  }

  #expand(source: Value<string>, use: 'command' | 'endpoint' | 'header'): string {
    const fill = (reference: Reference): string => {
      if (use === 'command' && isCredentialName(reference.name) && this.started)
        this.#refuse(source, `must not use \${${reference.name}}. ${OFF_THE_COMMAND_LINE}`)
      const value = this.#variable(source, reference)
      if (use === 'header') addSecrets(this.context, [value])
      return value
    }
    try {
      return parseTemplate(source.value)
        .map((part) => (typeof part === 'string' ? part : fill(part)))
        .join('')
    } catch (error) {
      this.context.diagnostics.error(source.at, `${source.field}: ${messageOf(error)}`)
      return ''
    }
  }

  /** Only the `config_ref` file has variables. */
  #text(source: Value<string>, use: 'command' | 'endpoint'): string {
    const text = source.at.file === this.entry.at.file ? source.value : this.#expand(source, use)
    const shapes = findKeyShapes(text)
    addSecrets(this.context, shapes)
    if (use === 'command' && shapes.length > 0 && this.started)
      this.#refuse(source, `holds a value that is shaped like a key. ${OFF_THE_COMMAND_LINE}`)
    return text
  }

  #stdio(source: Value<string>, requiredEnv: string[]): RealSource {
    const headers = this.config?.get('headers')
    if (headers) this.context.diagnostics.warn(headers.keyAt, 'headers are not sent to a stdio server')
    const command = this.#text(source, 'command')
    const args = (this.entry.get('args') ?? this.config?.get('args'))?.items() ?? []
    return {
      kind: 'stdio',
      command: (command.includes('/') && findPath(this.context, command)) || command,
      args: args.map((arg) => this.#text(arg, 'command')),
      requiredEnv,
    }
  }

  #http(endpoint: Value<string>): RealSource {
    const url = this.#text(endpoint, 'endpoint')
    if (url && this.started && !(/^https?:\/\//i.test(url) && URL.canParse(url)))
      this.#refuse(endpoint, 'must be an http or https URL')
    const headers = (this.config?.get('headers')?.entries() ?? []).map(([name, source]) => {
      const value = this.#expand(source, 'header').trim()
      addSecrets(this.context, secretsIn(name, value))
      return [name, value]
    })
    return { kind: 'http', url, headers: Object.fromEntries(headers) }
  }

  /** The server's entry wins over its file. */
  load(): RealSource | undefined {
    const { entry, config } = this
    const required = config?.get('required_env')?.items() ?? []
    for (const name of required) this.#variable(name, { name: name.value })
    const command = entry.get('command') ?? config?.get('command')
    const endpoint = entry.get('endpoint') ?? config?.get('endpoint')
    const transport = entry.value.transport ?? config?.value.transport
    if (command && transport !== 'http') return this.#stdio(command, config?.value.required_env ?? [])
    if (endpoint && transport !== 'stdio') return this.#http(endpoint)
    if (entry.damaged || config?.damaged) return undefined
    const needed = transport ? { stdio: 'command', http: 'endpoint' }[transport] : 'command or endpoint'
    return this.#refuse(entry, `needs ${needed}, here or in a config_ref file`)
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
  if (errors.length > errorsBefore) return undefined

  function loadSource(): McpServer['source'] | undefined {
    if (value.mode === 'real') {
      const config = file ? readConfig(context, realServerSchema, file) : undefined
      return file && !config ? undefined : new RealServerLoader(context, entry, config, started).load()
    }
    if (file) return loadMocked(context, file)
    if (value.name === 'filesystem') return { kind: 'filesystem' }
    if (!entry.damaged) context.diagnostics.error(at, `${field} is mocked, so it needs config_ref`)
  }
  const source = loadSource()
  return source && { name: value.name, config_ref: file, source, at }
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
