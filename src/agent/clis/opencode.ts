import { join } from 'node:path'
import type { Connection } from '../../suite/engine/types.js'
import { ExecutionError } from '../../system/errors.js'
import { isObject, parseJsonOrUndefined } from '../../system/json.js'
import { type Cli, option, serversByName } from './cli.js'
import { homeIn, readSettings } from './home.js'

const KEY_VARIABLE = 'EVALCASE_OPENCODE_API_KEY'
const NO_UPDATES = { OPENCODE_DISABLE_AUTOUPDATE: '1', OPENCODE_DISABLE_LSP_DOWNLOAD: '1' }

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

/** The settings that say how the user logs in, and to which model. The login itself is kept apart from them. */
const LOGIN_SETTINGS = ['provider', 'model', 'small_model', 'enabled_providers', 'disabled_providers']

const configHome = (env: Record<string, string>): string =>
  env.XDG_CONFIG_HOME || join(homeIn(env), '.config')

/** The folders in which the user may have settings, with the last one winning. */
function settingsFolders(env: Record<string, string>): string[] {
  const folders = [join(configHome(env), 'opencode'), join(homeIn(env), '.opencode'), env.OPENCODE_CONFIG_DIR]
  return folders.flatMap((folder) => folder || [])
}

export const cli: Cli = {
  kwargs: {},
  keepsSessionId: true,
  readsAbove: [
    ...['.opencode', '.claude/skills', '.agents/skills', 'opencode.json', 'opencode.jsonc'],
    ...['AGENTS.md', 'CLAUDE.md', 'CONTEXT.md'],
  ],

  serverListing: {
    settings: (env) => [...settingsFolders(env), env.OPENCODE_CONFIG],
    args: ['debug', 'config', '--pure'],
    env: { ...NO_UPDATES, OPENCODE_DISABLE_MODELS_FETCH: '1' },
    read: (printed) => (isObject(printed) ? Object.keys(printed.mcp ?? {}) : undefined),
  },

  standIn(home, { env }) {
    const files = settingsFolders(env).flatMap((folder) =>
      ['config.json', 'opencode.json', 'opencode.jsonc'].map((name) => join(folder, name)),
    )
    const settings = readSettings([...files, env.OPENCODE_CONFIG], LOGIN_SETTINGS)
    const folder = home.mirror('config', configHome(env), ['opencode'])
    home.folder('config/opencode', { 'opencode.json': JSON.stringify(settings) })
    return { XDG_CONFIG_HOME: folder, OPENCODE_CONFIG: '', OPENCODE_CONFIG_DIR: '' }
  },

  launch({ connection, servers, userServers, env }) {
    const { id, config } = providerConfig(connection)
    const model = connection.model && (id ? `${id}/${connection.model}` : connection.model)
    const own = serversByName(servers, (server) =>
      server.kind === 'http'
        ? { type: 'remote', enabled: true, url: server.url, headers: server.headers, oauth: false }
        : {
            type: 'local',
            enabled: true,
            command: [server.command, ...server.args],
            environment: server.env,
          },
    )
    const inherited = parseJsonOrUndefined(env.OPENCODE_CONFIG_CONTENT ?? '')
    const content = {
      ...(isObject(inherited) && inherited),
      ...(id && config && { provider: { [id]: config } }),
      mcp: { ...Object.fromEntries(userServers.map((name) => [name, { enabled: false }])), ...own },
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
        ...NO_UPDATES,
        // The user's own login may need the list of models and the plugins that sign in.
        ...(connection.baseUrl && {
          OPENCODE_DISABLE_MODELS_FETCH: '1',
          OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
        }),
      },
    }
  },
}
