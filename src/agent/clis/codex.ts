import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { stringifyTOML } from 'confbox/toml'
import { ExecutionError } from '../../system/errors.js'
import { mapValues } from '../../system/json.js'
import type { Server } from '../mcp/servers.js'
import { type Cli, type Launch, ON_OR_OFF, option, type Setup, serversByName } from './cli.js'
import { homeIn, readSettings } from './home.js'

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
  const own = serversByName(servers, (server) => serverSetting(server, env))
  const taken = userServers.find((name) => Object.hasOwn(own, name))
  if (taken) {
    // Codex would merge the two, and might reach the user's real server in place of the suite's mock.
    warn(`codex runs without your config.toml, which also has an MCP server named ${taken}`)
    return ['--ignore-user-config', '-c', `mcp_servers=${toml(own)}`]
  }
  const all = { ...Object.fromEntries(userServers.map((name) => [name, { enabled: false }])), ...own }
  return Object.keys(all).length > 0 ? ['-c', `mcp_servers=${toml(all)}`] : []
}

/** The settings that say how the user logs in, and to which model. */
const LOGIN_SETTINGS = [
  'model',
  'model_provider',
  'model_providers',
  'oss_provider',
  'openai_base_url',
  'chatgpt_base_url',
  'forced_login_method',
  'forced_chatgpt_workspace_id',
]

const folderIn = (env: Record<string, string>): string => env.CODEX_HOME || join(homeIn(env), '.codex')

export const cli: Cli = {
  kwargs: { bypass_sandbox: ON_OR_OFF, skill_descriptions: ON_OR_OFF, wire_api: ['responses', 'chat'] },
  keepsSessionId: true,

  serverListing: {
    settings: (env) => [join(folderIn(env), 'config.toml')],
    args: ['mcp', 'list', '--json', '-c', 'features.plugins=false'],
    read: (printed) => (Array.isArray(printed) ? printed.map(({ name }) => name) : undefined),
  },

  standIn(home, { env, connection }) {
    const [config, login] = ['config.toml', 'auth.json'].map((name) => join(folderIn(env), name)) as [
      string,
      string,
    ]
    const { cli_auth_credentials_store: store = 'file', ...settings } = readSettings(
      [config],
      [...LOGIN_SETTINGS, 'cli_auth_credentials_store'],
    )
    if (store !== 'file' && !existsSync(login) && !connection.apiKey && !connection.baseUrl) {
      const message = `codex finds a login in the keyring only beside your own skills and settings. Give it a key, log in with cli_auth_credentials_store = "file", or accept those with environment.agent_home: user`
      throw new ExecutionError(message, { kind: 'permanent' })
    }
    const folder = home.folder('codex', { 'config.toml': stringifyTOML(settings) })
    home.lendLogin([login, join(folderIn(env), '.env')], folder)
    // It makes no helpers, such as apply_patch, in a folder that lies inside its temporary one.
    return { CODEX_HOME: folder, TMPDIR: home.folder('tmp') }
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

  advise: (failure) =>
    /wire_api|\b404\b.*\/responses/.test(failure)
      ? 'Codex needs the Responses API. For a server that has only Chat Completions, use qwen_code or opencode, or Codex 0.80.0 with engine.kwargs.wire_api: chat'
      : undefined,
}
