import { dirname, join } from 'node:path'
import { escapeGlob } from '../../system/globs.js'
import { isObject, type JsonObject } from '../../system/json.js'
import { homeIn, readSettings } from './home.js'
import { option, strictMcpConfig } from './launch.js'
import type { Cli, Setup } from './types.js'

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
  const above = dirname(folder)
  if (above === folder) return []
  const names = ['CLAUDE.md', 'CLAUDE.local.md', 'AGENTS.md', '.claude/**']
  return [...names.map((name) => join(escapeGlob(above), name)), ...instructionsAbove(above)]
}

function settingsArgs(setup: Setup): string[] {
  if (!setup.hidesUserSettings) return ['--settings', '{"disableAllHooks":true}']
  const settings = { disableAllHooks: true, claudeMdExcludes: instructionsAbove(setup.workspace) }
  const file = setup.privateFile('settings.json', { ...loginSettings(setup), ...settings })
  return ['--setting-sources', 'project,local', '--settings', file]
}

export const cli: Cli = {
  kwargs: { permission_mode: null, allowed_tools: null },

  launch(setup) {
    const { connection, kwargs, env, isolated } = setup
    const args = [
      ...['-p', '--output-format', 'stream-json', '--verbose'],
      ...['--permission-mode', kwargs.permission_mode || 'bypassPermissions'],
      ...option('--allowedTools', kwargs.allowed_tools),
      ...settingsArgs(setup),
      ...option('--model', connection.model),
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
