import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { stringifyTOML } from 'confbox/toml'
import { ExecutionError } from '../../system/errors.js'
import { isFile, isFolder, namesIn } from '../../system/files.js'
import { mapValues } from '../../system/json.js'
import { decode } from '../../system/text.js'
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

function overrides(settings: Record<string, Setting>): string[] {
  return Object.entries(settings).flatMap(([key, value]) => ['-c', `${key}=${toml(value)}`])
}

/** Settings are on the command line, so they only name the variables that hold secrets. Those go in `env`. */
function hide(values: Record<string, string>, env: Launch['env']): Record<string, string> {
  return mapValues(values, (value) => {
    const variable = `EVALCASE_MCP_SECRET_${Object.keys(env).length}`
    env[variable] = value
    return variable
  })
}

function serverSetting(server: Server, env: Launch['env']): Setting {
  const always = { required: true, default_tools_approval_mode: 'approve' }
  if (server.kind === 'http')
    return { ...always, url: server.url, env_http_headers: hide(server.headers, env) }
  const { command, args } = server
  const hidden = hide(server.env, env)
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

interface Provider {
  requires_openai_auth?: boolean
  http_headers?: Record<string, string>
  env_http_headers?: Record<string, string>
}

interface LoginSettings {
  cli_auth_credentials_store?: string
  features?: { secret_auth_storage?: boolean }
  model_provider?: string
  model_providers?: Record<string, Provider>
}

/** Gives the user's login settings if Codex is to take its login from the system's keyring. */
function keyringLogin({ env, connection }: Pick<Setup, 'env' | 'connection'>): LoginSettings | undefined {
  const config = join(folderIn(env), 'config.toml')
  const settings: LoginSettings = readSettings(
    [config],
    [...LOGIN_SETTINGS, 'cli_auth_credentials_store', 'features'],
  )
  const { cli_auth_credentials_store: store, model_provider: name = 'openai', model_providers } = settings
  const needsLogin = name === 'openai' || model_providers?.[name]?.requires_openai_auth
  if (!needsLogin || connection.apiKey || connection.baseUrl || env.CODEX_API_KEY) return undefined
  const isInKeyring =
    store === 'keyring' || (store === 'auto' && !existsSync(join(folderIn(env), 'auth.json')))
  return isInKeyring ? settings : undefined
}

function skillsIn(folder: string, levels = 6): string[] {
  const names = levels > 0 && isFolder(folder) ? namesIn(folder) : []
  return names
    .filter((name) => !name.startsWith('.') && name !== 'node_modules')
    .flatMap((name) => (name === 'SKILL.md' ? join(folder, name) : skillsIn(join(folder, name), levels - 1)))
}

/** Codex has no switch for the instructions and the subagents in its folder. */
function requireNoInstructions(folder: string): void {
  const subagents = namesIn(join(folder, 'agents')).filter((name) => name.endsWith('.toml'))
  const found = ['AGENTS.override.md', 'AGENTS.md', ...subagents.map((name) => join('agents', name))]
    .map((name) => join(folder, name))
    .find((file) => isFile(file) && decode(readFileSync(file)).trim())
  if (!found) return
  const message = `codex would follow ${found}, since it finds your login in the keyring only with that folder. Give it a key, log in with cli_auth_credentials_store = "file", or accept that with environment.agent_home: user`
  throw new ExecutionError(message, { kind: 'permanent' })
}

/** The keyring's entry is named after the real path of Codex's folder. So it keeps that, and each part of it is turned off. */
function keyringArgs(setup: Setup, env: Launch['env']): string[] {
  const login = setup.hidesUserSettings && keyringLogin(setup)
  if (!login) return []
  const folder = folderIn(setup.env)
  requireNoInstructions(folder)
  const { model_providers: providers = {}, features, ...settings } = login
  const encrypts = features?.secret_auth_storage
  const used = Object.entries(providers)
    .filter(([name]) => name === settings.model_provider)
    .map(([name, { http_headers = {}, ...provider }]) => [
      name,
      { ...provider, env_http_headers: { ...hide(http_headers, env), ...provider.env_http_headers } },
    ])
  return [
    '--ignore-user-config',
    ...(existsSync(join(folder, 'rules')) ? ['--ignore-rules'] : []),
    ...overrides({
      ...settings,
      model_providers: Object.fromEntries(used),
      ...(encrypts !== undefined && { 'features.secret_auth_storage': encrypts }),
      'features.hooks': false,
      'skills.config': skillsIn(join(folder, 'skills')).map((path) => ({ path, enabled: false })),
    }),
  ]
}

export const cli: Cli = {
  kwargs: { bypass_sandbox: ON_OR_OFF, skill_descriptions: ON_OR_OFF, wire_api: ['responses', 'chat'] },
  keepsSessionId: true,

  serverListing: {
    settings: (env) => [join(folderIn(env), 'config.toml')],
    args: ['mcp', 'list', '--json', '-c', 'features.plugins=false'],
    read: (printed) => (Array.isArray(printed) ? printed.map(({ name }) => name) : undefined),
  },

  standIn(home, setup): Record<string, string> {
    const own = folderIn(setup.env)
    if (keyringLogin(setup)) return { CODEX_HOME: own }
    const settings = readSettings([join(own, 'config.toml')], LOGIN_SETTINGS)
    const folder = home.folder('codex', { 'config.toml': stringifyTOML(settings) })
    home.lendLogin([join(own, 'auth.json'), join(own, '.env')], folder)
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
      // It would otherwise follow the instructions of a repository that holds the workspace.
      project_root_markers: [],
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
      ...keyringArgs(setup, env),
      ...overrides(settings),
      ...serverArgs(setup, env),
    ]
    return { args: (resume) => [...args, ...option('resume', resume), '-'], env }
  },

  advise: (failure) =>
    /wire_api|\b404\b.*\/responses/.test(failure)
      ? 'Codex needs the Responses API. For a server that has only Chat Completions, use qwen_code or opencode, or Codex 0.80.0 with engine.kwargs.wire_api: chat'
      : undefined,
}
