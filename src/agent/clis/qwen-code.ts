import { join } from 'node:path'
import { type Cli, option, type Setup, serversByName } from './cli.js'
import { homeIn, readSettings } from './home.js'

/** Its memory would carry one case into the next, and add a request to the usage. */
const SETTINGS = {
  general: { enableAutoUpdate: false },
  privacy: { usageStatisticsEnabled: false },
  memory: { enableManagedAutoMemory: false, enableManagedAutoDream: false },
}

/** The settings that say how the user logs in, and to which model. */
const LOGIN_SETTINGS = ['$version', 'security', 'model', 'modelProviders', 'providerProtocol', 'env', 'proxy']

function mcpConfig({ servers, privateFile }: Setup): string[] {
  // No server can have this name, and an empty list would allow the user's own.
  if (servers.length === 0) return ['--allowed-mcp-server-names=(none)']
  const mcpServers = serversByName(servers, (server) =>
    server.kind === 'http'
      ? { httpUrl: server.url, headers: server.headers }
      : { command: server.command, args: server.args, env: server.env },
  )
  const allowed = servers.map(({ name }) => `--allowed-mcp-server-names=${name}`)
  return [...allowed, '--mcp-config', privateFile('mcp.json', { mcpServers })]
}

export const cli: Cli = {
  kwargs: {},
  keepsSessionId: true,
  readsAbove: ['QWEN.md', 'AGENTS.md'],

  standIn(home, { env }) {
    const own = env.QWEN_HOME || join(homeIn(env), '.qwen')
    const settings = readSettings([join(own, 'settings.json')], LOGIN_SETTINGS)
    const folder = home.folder('home/.qwen', { 'settings.json': JSON.stringify(settings) })
    home.lendLogin([join(own, 'oauth_creds.json'), join(own, '.env')], folder)
    return { QWEN_HOME: folder }
  },

  launch(setup) {
    const { connection, env, privateFile } = setup
    const { apiKey, baseUrl, model } = connection
    const args = [
      ...['--yolo', '--output-format', 'stream-json'],
      ...option('--auth-type', (apiKey || baseUrl) && 'openai'),
      ...option('-m', model),
      ...mcpConfig(setup),
    ]
    return {
      args: (resume) => [...args, ...option('--resume', resume)],
      env: {
        OPENAI_API_KEY: apiKey,
        OPENAI_BASE_URL: baseUrl,
        OPENAI_MODEL: model,
        QWEN_CODE_SUPPRESS_YOLO_WARNING: '1',
        QWEN_CODE_SYSTEM_SETTINGS_PATH:
          env.QWEN_CODE_SYSTEM_SETTINGS_PATH || privateFile('settings.json', SETTINGS),
      },
    }
  },
}
