import { join } from 'node:path'
import { type Cli, option, type Setup, strictMcpConfig } from './cli.js'
import { homeIn, readSettings } from './home.js'

function settingsArgs({ hidesUserSettings, env, privateFile }: Setup): string[] {
  if (!hidesUserSettings) return []
  const file = join(env.QODER_CONFIG_DIR || join(homeIn(env), '.qoder'), 'settings.json')
  const settings = privateFile('settings.json', readSettings([file], ['model', 'security']))
  return ['--setting-sources', 'project,local', '--settings', settings]
}

export const cli: Cli = {
  kwargs: { edition: ['global', 'cn'] },

  launch(setup) {
    const { connection, kwargs } = setup
    const token = kwargs.edition === 'cn' ? 'QODERCN_PERSONAL_ACCESS_TOKEN' : 'QODER_PERSONAL_ACCESS_TOKEN'
    const args = [
      ...['-p', '--output-format', 'stream-json', '--permission-mode', 'bypass_permissions'],
      ...option('-m', connection.model),
      ...settingsArgs(setup),
      ...strictMcpConfig(setup),
    ]
    return {
      args: (resume) => [...args, ...option('-r', resume)],
      env: { [token]: connection.apiKey, QODER_EXPOSE_TOKEN_USAGE: 'true' },
      // Set when evalcase itself runs under Qoder's SDK. It makes the CLI refuse a plain prompt.
      unset: ['QODER_AGENT_SDK_ENTRYPOINT'],
    }
  },
}
