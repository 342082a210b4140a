import type { TranscriptEntry } from '../../checks/recording.js'
import { mcpToolName, type Server } from '../mcp/servers.js'
import { sum, toolCall, toolResult } from './entries.js'
import { ON_OR_OFF, option } from './launch.js'
import type { Cli, Launch } from './types.js'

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
  usage?: { input_tokens?: number; output_tokens?: number }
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
  const always = { required: true, default_tools_approval_mode: 'approve' }
  if (server.kind === 'stdio')
    return { ...always, command: server.command, args: server.args, env_vars: server.requiredEnv }
  const headers = Object.entries(server.headers).map(([header, value]) => {
    const variable = `EVALCASE_MCP_SECRET_${Object.keys(env).length}`
    env[variable] = value
    return [header, variable]
  })
  return { ...always, url: server.url, env_http_headers: Object.fromEntries(headers) }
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
  program: () => ({ command: 'codex', install: 'npm install -g @openai/codex' }),
  kwargs: { bypass_sandbox: ON_OR_OFF, skill_descriptions: ON_OR_OFF },
  cumulativeUsage: true,
  keepsSessionId: true,

  launch({ connection: { apiKey, baseUrl, model }, kwargs, servers }) {
    const env: Launch['env'] = { CODEX_API_KEY: apiKey }
    const settings: Record<string, Setting> = {
      'analytics.enabled': false,
      check_for_update_on_startup: false,
    }
    if (baseUrl) {
      const provider = { name: 'evalcase', base_url: baseUrl, wire_api: 'responses' }
      settings.model_provider = 'evalcase'
      settings['model_providers.evalcase'] = apiKey ? { ...provider, env_key: 'CODEX_API_KEY' } : provider
    }
    for (const server of servers) settings[`mcp_servers.${server.name}`] = serverSetting(server, env)
    const args = [
      ...['exec', '--json', '--skip-git-repo-check'],
      ...(kwargs.bypass_sandbox === 'true'
        ? ['--dangerously-bypass-approvals-and-sandbox']
        : ['--sandbox', 'workspace-write']),
      ...(kwargs.skill_descriptions === 'true' ? ['--disable', 'omit_skill_descriptions'] : []),
      ...option('-m', model),
      ...Object.entries(settings).flatMap(([key, value]) => ['-c', `${key}=${toml(value)}`]),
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
      reply: completed && (entries.findLast(({ role }) => role === 'assistant')?.content ?? ''),
      // An `error` event in a turn that completed was a retry.
      error: failed
        ? failed.error?.message || 'the turn failed'
        : completed
          ? undefined
          : last('error')?.message,
      usage: {
        input_tokens: sum(completed?.usage?.input_tokens),
        output_tokens: sum(completed?.usage?.output_tokens),
      },
    }
  },
}
