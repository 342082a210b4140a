// A real MCP server, with its variables filled in.
import { dirname } from 'node:path'
import { findKeyShapes, isCredentialName, secretsIn } from '../../system/credentials.js'
import { messageOf } from '../../system/errors.js'
import { addSecrets, type LoadContext } from '../context.js'
import { isImposed, templateVariable } from '../isolation/variables.js'
import { findPath } from '../paths.js'
import type { McpEntryYaml, RealServerYaml, RealSource } from '../schema/mcp.js'
import { parseTemplate, type Reference } from '../template/parse.js'
import type { Value } from '../yaml/value.js'

const OFF_THE_COMMAND_LINE =
  'A command line is visible to other users and to logs: name the variable in required_env, or set it in env'

export class RealServerLoader {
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
    const { skillRoot, evalFile } = this.context
    const known: Record<string, string> = { skill_dir: skillRoot, eval_dir: dirname(evalFile) }
    const value =
      (Object.hasOwn(known, name) ? known[name] : templateVariable(this.context, name)) || fallback
    const advice = isImposed(this.context.options)
      ? `set it, and add --pass-env ${name}`
      : 'set it, or put it in .env'
    if (value === undefined && this.started)
      this.#refuse(source, `needs the variable ${name}: ${whenUnset || advice}`)
    return value ?? ''
  }

  #expand(source: Value<string>, use: 'command' | 'endpoint' | 'header' | 'env'): string {
    const fill = (reference: Reference): string => {
      if (use === 'command' && isCredentialName(reference.name) && this.started)
        this.#refuse(source, `must not use \${${reference.name}}. ${OFF_THE_COMMAND_LINE}`)
      const value = this.#variable(source, reference)
      if (use === 'header' || isCredentialName(reference.name)) addSecrets(this.context, [value])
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

  /** In the suite's own file, a command is taken as it is written. */
  #text(source: Value<string>, use: 'command' | 'endpoint'): string {
    const isLiteral = use === 'command' && source.at.file === this.entry.at.file
    const text = isLiteral ? source.value : this.#expand(source, use)
    const shapes = findKeyShapes(text)
    addSecrets(this.context, shapes)
    if (use === 'command' && shapes.length > 0 && this.started)
      this.#refuse(source, `holds a value that is shaped like a key. ${OFF_THE_COMMAND_LINE}`)
    return text
  }

  #entries(key: 'headers' | 'env'): Record<string, string> {
    const entries = (this.config?.get(key)?.entries() ?? []).map(([name, source]) => {
      if (key === 'env' && !/^[A-Za-z_]\w*$/.test(name)) this.#refuse(source, 'is not the name of a variable')
      const value = key === 'env' ? this.#expand(source, 'env') : this.#expand(source, 'header').trim()
      addSecrets(this.context, secretsIn(name, value))
      return [name, value]
    })
    return Object.fromEntries(entries)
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
      ...(this.config?.value.env && { env: this.#entries('env') }),
    }
  }

  #http(endpoint: Value<string>): RealSource {
    const url = this.#text(endpoint, 'endpoint')
    if (url && this.started) {
      if (!/^https?:\/\//i.test(url)) this.#refuse(endpoint, 'must be an http or https URL')
      else if (!URL.canParse(url))
        this.context.diagnostics.warn(endpoint.at, `${endpoint.field} is not a valid URL`)
    }
    const env = this.config?.get('env')
    if (env) this.context.diagnostics.warn(env.keyAt, 'env is not sent to an http server: use headers')
    return { kind: 'http', url, headers: this.#entries('headers') }
  }

  /** The server's entry wins over its file. */
  load(): RealSource | undefined {
    const { entry, config } = this
    const required = config?.get('required_env')?.items() ?? []
    for (const name of required) this.#variable(name, { name: name.value })
    const command = entry.get('command') ?? config?.get('command')
    const endpoint = entry.get('endpoint') ?? config?.get('endpoint')
    const named = entry.value.transport ?? config?.value.transport
    const transport = named === 'streamable_http' ? 'http' : named
    if (command && transport !== 'http') return this.#stdio(command, config?.value.required_env ?? [])
    if (endpoint && transport !== 'stdio') return this.#http(endpoint)
    if (entry.damaged || config?.damaged) return undefined
    const needed = transport ? { stdio: 'command', http: 'endpoint' }[transport] : 'command or endpoint'
    return this.#refuse(entry, `needs ${needed}, here or in a config_ref file`)
  }
}
