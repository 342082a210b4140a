import { join } from 'node:path'
import type { TranscriptEntry } from '../../model/recording.js'
import { mapValues } from '../../system/json.js'
import { toolCall, toolResult } from '../entries.js'
import { mcpToolName, type Server } from '../mcp/servers.js'
import { byName, ON_OR_OFF, option } from './launch.js'
import type { Cli, Launch, Setup } from './types.js'

interface Item {
  id: string
  type: string
  status?: string
  text?: string
  command?: string
  aggregated_output?: string
  changes?: unknown
  query?: string
  prompt?: string
  server?: string
  tool?: string
  arguments?: unknown
  result?: { content?: unknown } | null
  error?: { message?: string } | null
}

interface Event {
  type: string
  thread_id?: string
  item?: Item
  message?: string
  error?: { message?: string }
  usage?: {
    input_tokens?: number
    output_tokens?: number
    cached_input_tokens?: number
    cache_write_input_tokens?: number
  }
}

type Setting = string | boolean | Setting[] | { [key: string]: Setting }

function toml(value: Setting): string {
  if (Array.isArray(value)) return `[${value.map(toml).join(',')}]`
  if (typeof value !== 'object') return JSON.stringify(value)
  const pairs = Object.entries(value).map(([key, item]) => `${JSON.stringify(key)}=${toml(item)}`)
  return `{${pairs.join(',')}}`
}

/** Settings are on the command line, so they only name the variables that hold secrets. Those go in `env`. */
function serverSetting(server: Server, env: Launch['env']): Setting {
  const hide = (values: Record<string, string>): Record<string, string> =>
    mapValues(values, (value) => {
      const variable = `EVALCASE_MCP_SECRET_${Object.keys(env).length}`
      env[variable] = value
      return variable
    })
  const always = { required: true, default_tools_approval_mode: 'approve' }
  if (server.kind === 'http') return { ...always, url: server.url, env_http_headers: hide(server.headers) }
  const { command, args } = server
  const hidden = hide(server.env)
  const exports = Object.entries(hidden).map(([name, variable]) => `export ${name}="$${variable}"; `)
  if (exports.length === 0) return { ...always, command, args }
  // Codex hands a variable on only under its own name, which may mean something to Codex or to another server.
  const renaming = ['-c', `${exports.join('')}exec "$@"`, 'sh', command, ...args]
  return { ...always, command: 'sh', args: renaming, env_vars: Object.values(hidden) }
}

function serverArgs({ servers, userServers, warn }: Setup, env: Launch['env']): string[] {
  const own = byName(servers, (server) => serverSetting(server, env))
  const taken = userServers.find((name) => Object.hasOwn(own, name))
  if (taken) {
    // Codex would merge the two, and might reach the user's real server in place of the suite's mock.
    warn(`codex runs without your config.toml, which also has an MCP server named ${taken}`)
    return ['--ignore-user-config', '-c', `mcp_servers=${toml(own)}`]
  }
  const all = { ...Object.fromEntries(userServers.map((name) => [name, { enabled: false }])), ...own }
  return Object.keys(all).length > 0 ? ['-c', `mcp_servers=${toml(all)}`] : []
}

function callOf(item: Item): [name: string, args: unknown, output?: unknown] | undefined {
  const { type, command, changes, query, prompt, server = '', tool = '' } = item
  if (type === 'command_execution') return [type, { command }, item.aggregated_output]
  if (type === 'file_change') return [type, { changes }]
  if (type === 'web_search') return [type, { query }]
  if (type === 'collab_tool_call') return [tool, { prompt }]
  if (type === 'mcp_tool_call')
    return [mcpToolName(server, tool), item.arguments, item.error?.message ?? item.result?.content]
}

function entriesOf({ type, item }: Event & { item: Item }, turn: number): TranscriptEntry[] {
  if (item.type === 'agent_message') return [{ role: 'assistant', content: item.text ?? '' }]
  const call = callOf(item)
  if (!call) return []
  // Item ids start again at each call.
  const id = `turn_${turn}_${item.id}`
  const failed = item.status === 'failed' || item.status === 'declined'
  return [
    toolCall(id, call[0], call[1]),
    ...(type === 'item.completed' ? [toolResult(id, failed, call[2])] : []),
  ]
}

export const cli: Cli<Event> = {
  kwargs: { bypass_sandbox: ON_OR_OFF, skill_descriptions: ON_OR_OFF, wire_api: ['responses', 'chat'] },
  keepsSessionId: true,

  serverListing: {
    settings: ({ CODEX_HOME, HOME = '' }) => [join(CODEX_HOME || join(HOME, '.codex'), 'config.toml')],
    args: ['mcp', 'list', '--json', '-c', 'features.plugins=false'],
    read: (printed) => (Array.isArray(printed) ? printed.map(({ name }) => name) : undefined),
  },

  launch(setup) {
    const { connection, kwargs, isolated } = setup
    const { apiKey, baseUrl, model } = connection
    const env: Launch['env'] = { CODEX_API_KEY: apiKey }
    const settings: Record<string, Setting> = {
      'analytics.enabled': false,
      check_for_update_on_startup: false,
      // Both bring MCP servers that the suite did not name.
      'features.apps': false,
      'features.plugins': false,
    }
    if (baseUrl) {
      const provider = { name: 'evalcase', base_url: baseUrl, wire_api: kwargs.wire_api ?? 'responses' }
      settings.model_provider = 'evalcase'
      settings['model_providers.evalcase'] = apiKey ? { ...provider, env_key: 'CODEX_API_KEY' } : provider
    }
    const args = [
      ...['exec', '--json', '--skip-git-repo-check'],
      ...(isolated || kwargs.bypass_sandbox === 'true'
        ? ['--dangerously-bypass-approvals-and-sandbox']
        : ['--sandbox', 'workspace-write']),
      ...(kwargs.skill_descriptions === 'true' ? ['--disable', 'omit_skill_descriptions'] : []),
      ...option('-m', model),
      ...Object.entries(settings).flatMap(([key, value]) => ['-c', `${key}=${toml(value)}`]),
      ...serverArgs(setup, env),
    ]
    return { args: (resume) => [...args, ...option('resume', resume), '-'], env }
  },

  read(events, { turn }) {
    const last = (wanted: string): Event | undefined => events.findLast(({ type }) => type === wanted)
    // Each item in its last state, so that a command that never completed is still seen.
    const items = new Map(
      events.flatMap(({ type, item }) => (item ? [[item.id, { type, item }] as const] : [])),
    )
    const entries = [...items.values()].flatMap((event) => entriesOf(event, turn))
    const [completed, failed] = [last('turn.completed'), last('turn.failed')]
    return {
      sessionId: last('thread.started')?.thread_id,
      entries,
      omitsCalls: events.some(({ item }) => item?.type === 'collab_tool_call'),
      reply: completed && (entries.findLast(({ role }) => role === 'assistant')?.content ?? ''),
      // An `error` event in a turn that completed was a retry.
      error: failed
        ? failed.error?.message || 'the turn failed'
        : completed
          ? undefined
          : last('error')?.message,
      totals: {
        input_tokens: completed?.usage?.input_tokens,
        output_tokens: completed?.usage?.output_tokens,
        cache_read_tokens: completed?.usage?.cached_input_tokens,
        cache_write_tokens: completed?.usage?.cache_write_input_tokens,
      },
    }
  },

  advise: (failure) =>
    /wire_api|\b404\b.*\/responses/.test(failure)
      ? 'Codex needs the Responses API. For a server that has only Chat Completions, use qwen_code or opencode, or Codex 0.80.0 with engine.kwargs.wire_api: chat'
      : undefined,
}
