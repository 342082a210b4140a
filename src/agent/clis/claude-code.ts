import { join } from 'node:path'
import { foldersUpFrom } from '../../system/files.js'
import { escapeGlob } from '../../system/globs.js'
import { isObject, type JsonObject } from '../../system/json.js'
import { type Cli, option, type Setup, strictMcpConfig } from './cli.js'
import { homeIn, readSettings } from './home.js'

const KEY_VARIABLES = ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN']
/** The settings and their variables that say how the user logs in, and to which model. */
const LOGIN_SETTINGS = [
  'apiKeyHelper',
  'awsAuthRefresh',
  'awsCredentialExport',
  'gcpAuthRefresh',
  'forceLoginMethod',
  'forceLoginOrgUUID',
  'model',
  'modelOverrides',
  'env',
]
const LOGIN_VARIABLE =
  /^(ANTHROPIC|AWS|AZURE|CLOUD_ML|GOOGLE|VERTEX|CLAUDE_CODE_(USE|SKIP|OAUTH|CLIENT))_|_PROXY$|^NODE_EXTRA_CA_CERTS$/i

function loginSettings({ env }: Setup): JsonObject {
  const folder = env.CLAUDE_CONFIG_DIR || join(homeIn(env), '.claude')
  const settings = readSettings([join(folder, 'settings.json')], LOGIN_SETTINGS)
  const variables = Object.entries(isObject(settings.env) ? settings.env : {})
  return { ...settings, env: Object.fromEntries(variables.filter(([name]) => LOGIN_VARIABLE.test(name))) }
}

/** It reads the instructions of each folder above the workspace, and the user's home may be one of them. */
function instructionsAbove(folder: string): string[] {
  const names = ['CLAUDE.md', 'CLAUDE.local.md', 'AGENTS.md', '.claude/**']
  const above = foldersUpFrom(folder).slice(1)
  return above.flatMap((each) => names.map((name) => join(escapeGlob(each), name)))
}

function settingsArgs(setup: Setup): string[] {
  // A plugin's hooks are part of what is tested.
  const hooks = { disableAllHooks: !setup.claudeCode?.plugins }
  if (!setup.hidesUserSettings) return ['--settings', JSON.stringify(hooks)]
  const settings = { ...hooks, claudeMdExcludes: instructionsAbove(setup.workspace) }
  const file = setup.privateFile('settings.json', { ...loginSettings(setup), ...settings })
  return ['--setting-sources', 'project,local', '--settings', file]
}

/** A case that lists its tools is offered only those, the engine's and its MCP servers', and may use them unasked. */
function toolArgs({ kwargs, claudeCode, servers }: Setup): string[] {
  const refused = option('--disallowedTools', claudeCode?.disallowed_tools?.join(','))
  if (!claudeCode?.allowed_tools) {
    const mode = kwargs.permission_mode || 'bypassPermissions'
    return ['--permission-mode', mode, ...option('--allowedTools', kwargs.allowed_tools), ...refused]
  }
  const listed = [...claudeCode.allowed_tools, kwargs.allowed_tools ?? ''].flatMap(
    (tools) => tools.match(/[^\s,(]+(\([^)]*\))?/g) ?? [],
  )
  const allowed = [...listed, ...servers.map(({ name }) => `mcp__${name}`)]
  const offered = new Set(
    listed.map((tool) => tool.replace(/\(.*/, '')).filter((tool) => !tool.startsWith('mcp__')),
  )
  return [
    ...['--permission-mode', kwargs.permission_mode || 'dontAsk', '--tools', [...offered].join(',')],
    ...option('--allowedTools', allowed.join(',')),
    ...refused,
  ]
}

export const cli: Cli = {
  kwargs: { permission_mode: null, allowed_tools: null },

  launch(setup) {
    const { connection, claudeCode, env, isolated } = setup
    const args = [
      ...['-p', '--output-format', 'stream-json', '--verbose'],
      ...toolArgs(setup),
      ...(claudeCode?.plugins ?? []).flatMap((folder) => ['--plugin-dir', folder]),
      ...option('--max-turns', claudeCode?.max_turns?.toString()),
      ...option('--append-system-prompt', claudeCode?.append_system_prompt),
      ...settingsArgs(setup),
      ...option('--model', connection.model || claudeCode?.model),
      ...strictMcpConfig(setup),
    ]
    const isAnotherKey = connection.apiKey && !KEY_VARIABLES.some((name) => env[name] === connection.apiKey)
    return {
      args: (resume) => [...args, ...option('--resume', resume)],
      env: {
        [connection.keyIsToken ? 'ANTHROPIC_AUTH_TOKEN' : 'ANTHROPIC_API_KEY']: connection.apiKey,
        // It adds the version itself.
        ANTHROPIC_BASE_URL: connection.baseUrl?.replace(/\/v1\/*$/, ''),
        // This lets it skip its permission prompts as root.
        IS_SANDBOX: isolated ? '1' : undefined,
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
        DISABLE_AUTOUPDATER: '1',
        // By default it retries even a wrong key for three minutes.
        CLAUDE_CODE_MAX_RETRIES: env.CLAUDE_CODE_MAX_RETRIES || '4',
      },
      // Beside the key that the suite chose, it would also send these to that key's address.
      unset: isAnotherKey ? KEY_VARIABLES : [],
    }
  },

  advise: (failure) =>
    /root\/sudo/.test(failure)
      ? 'Run as another user or with --environment sandbox, or set engine.kwargs.permission_mode to acceptEdits and list the tools in engine.kwargs.allowed_tools'
      : undefined,
}
