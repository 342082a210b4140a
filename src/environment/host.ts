import { ProcessScope } from '../system/processes.js'
import type { Provider } from './types.js'

/** Where CLIs look for settings before they look in the home folder. */
const SETTINGS_VARIABLE =
  /^(XDG_(CONFIG|DATA|STATE|CACHE)_HOME|CLAUDE_CONFIG_DIR|(CODEX|QWEN)_HOME|QODER_CONFIG_DIR|OPENCODE_CONFIG(_DIR|_CONTENT)?)$/

/** The variables with another home folder. What the suite itself sets is kept. */
export function withHome(
  env: Record<string, string>,
  home: string,
  declared: Record<string, string>,
): Record<string, string> {
  const kept = Object.entries(env).filter(([name]) => !SETTINGS_VARIABLE.test(name))
  const windows = process.platform === 'win32' && { USERPROFILE: home, APPDATA: home, LOCALAPPDATA: home }
  return { ...Object.fromEntries(kept), HOME: home, ...windows, ...declared }
}

export const hostProvider: Provider = {
  open({ folders }) {
    const processes = new ProcessScope()
    return {
      isolated: false,
      workspace: folders.workspace,
      run: (command, signal) => processes.run(command, signal),
      connect: async (command) => processes.connect(command),
      pull: async () => {},
      close: () => processes.close(),
    }
  },
  close: async () => {},
}
