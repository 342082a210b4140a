import type { TranscriptEntry } from '../../checks/recording.js'
import type { Connection } from '../../suite/agent/types.js'
import { ExecutionError } from '../../system/errors.js'
import { isObject, parseJsonOrUndefined } from '../../system/json.js'
import { mcpToolName, type Server } from '../mcp/servers.js'
import { sum, toolCall, toolResult } from './entries.js'
import { byName, option } from './launch.js'
import type { Cli } from './types.js'

interface Event {
  type: string
  sessionID?: string
  part?: {
    text?: string
    tool?: string
    callID?: string
    state?: { status?: string; input?: unknown; output?: unknown; error?: string }
    tokens?: {
      input?: number
      output?: number
      reasoning?: number
      cache?: { read?: number; write?: number }
    }
  }
  error?: { name?: string; data?: { message?: string; statusCode?: number } }
}

const KEY_VARIABLE = 'EVALCASE_OPENCODE_API_KEY'

/** A base URL gets a provider of our own, since OpenCode knows neither its models nor its protocol. */
function providerConfig({ provider, model, baseUrl, apiKey }: Connection): { id?: string; config?: object } {
  const key = apiKey ? { apiKey: `{env:${KEY_VARIABLE}}` } : undefined
  if (!baseUrl) return { id: provider, config: key && { options: key } }
  if (!model)
    throw new ExecutionError('opencode needs engine.model.name with a base URL', { kind: 'permanent' })
  const [npm, baseURL] =
    provider === 'anthropic'
      ? ['@ai-sdk/anthropic', baseUrl.replace(/(\/v1)?\/*$/, '/v1')]
      : ['@ai-sdk/openai-compatible', baseUrl]
  return { id: 'evalcase', config: { npm, options: { baseURL, ...key }, models: { [model]: {} } } }
}

/** OpenCode calls an MCP tool `server_tool`. */
function toolName(name: string, servers: Server[]): string {
  const [owner] = servers
    .filter((server) => name.startsWith(`${server.name}_`))
    .sort((a, b) => b.name.length - a.name.length)
  return owner ? mcpToolName(owner.name, name.slice(owner.name.length + 1)) : name
}

function entriesOf({ type, part = {} }: Event, servers: Server[]): TranscriptEntry[] {
  if (type === 'text') return [{ role: 'assistant', content: part.text ?? '' }]
  if (type !== 'tool_use') return []
  const { callID = '', tool = '', state = {} } = part
  return [
    toolCall(callID, toolName(tool, servers), state.input),
    toolResult(callID, state.status === 'error', state.error ?? state.output),
  ]
}

function errorOf({ error }: Event): string {
  return (
    [error?.data?.statusCode, error?.data?.message ?? error?.name].filter(Boolean).join(' ') || 'an error'
  )
}

export const cli: Cli<Event> = {
  program: () => ({ command: 'opencode', install: 'npm install -g opencode-ai' }),
  kwargs: {},
  keepsSessionId: true,

  launch({ connection, servers, env }) {
    const { id, config } = providerConfig(connection)
    const model = connection.model && (id ? `${id}/${connection.model}` : connection.model)
    const mcp = byName(servers, (server) =>
      server.kind === 'http'
        ? { type: 'remote', url: server.url, headers: server.headers, oauth: false }
        : { type: 'local', command: [server.command, ...server.args] },
    )
    const inherited = parseJsonOrUndefined(env.OPENCODE_CONFIG_CONTENT ?? '')
    const content = {
      ...(isObject(inherited) && inherited),
      ...(id && config && { provider: { [id]: config } }),
      ...(servers.length > 0 && { mcp }),
      share: 'disabled',
    }
    // Without a title it asks the model for one.
    const args = ['run', '--format', 'json', '--auto', '--title', 'evalcase', ...option('--model', model)]
    // Only its log tells of an MCP server that it could not reach.
    if (servers.length > 0) args.push('--print-logs', '--log-level', 'WARN')
    return {
      args: (resume) => [...args, ...option('--session', resume)],
      env: {
        [KEY_VARIABLE]: connection.apiKey,
        OPENCODE_CONFIG_CONTENT: JSON.stringify(content),
        OPENCODE_DISABLE_AUTOUPDATE: '1',
        OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
        // The user's own login may need the list of models and the plugins that sign in.
        ...(connection.baseUrl && {
          OPENCODE_DISABLE_MODELS_FETCH: '1',
          OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
        }),
      },
    }
  },

  read(events, { servers, stderr }) {
    const steps = events.filter(({ type }) => type === 'step_finish').map(({ part }) => part?.tokens ?? {})
    const lastStep = events.slice(events.findLastIndex(({ type }) => type === 'step_start') + 1)
    const said = lastStep.filter(({ type }) => type === 'text').map(({ part }) => part?.text)
    const failure = events.find(({ type }) => type === 'error')
    return {
      sessionId: events.find(({ sessionID }) => sessionID)?.sessionID,
      entries: events.flatMap((event) => entriesOf(event, servers)),
      reply: lastStep.some(({ type }) => type === 'step_finish') ? said.join('\n') : undefined,
      error: failure && errorOf(failure),
      lostServers: [...stderr.matchAll(/"server unavailable".* key=([\w-]+)/g)].map(([, name = '']) => name),
      usage: {
        input_tokens: sum(...steps.flatMap(({ input, cache }) => [input, cache?.read, cache?.write])),
        output_tokens: sum(...steps.flatMap(({ output, reasoning }) => [output, reasoning])),
      },
      steps: steps.length,
    }
  },
}
