import type { Suite } from '../suite/types.js'
import { asExecutionError, ExecutionError } from '../system/errors.js'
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

const hostProvider: Provider = {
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

async function provide(suite: Suite): Promise<Provider> {
  const { isolation } = suite
  if (!isolation) return hostProvider
  if (isolation.refusal) throw new ExecutionError(isolation.refusal.message, { at: isolation.refusal.at })
  if (process.platform === 'win32')
    throw new ExecutionError('it is not available on Windows: run evalcase in WSL')
  if (isolation.type === 'sandbox')
    return (await import('./sandbox/provider.js')).sandboxProvider(suite, isolation)
  if (isolation.type === 'docker')
    return (await import('./remote/docker.js')).dockerProvider(suite, isolation)
  return (await import('./remote/opensandbox.js')).openSandboxProvider(suite, isolation)
}

/** Throws, with what is missing, when the suite's environment cannot be provided. */
export function providerOf(suite: Suite): Promise<Provider> {
  return provide(suite).catch((error: unknown) => {
    const { type, at, imposed } = suite.isolation ?? {}
    const { message, ...details } = asExecutionError(error, { at })
    const way = imposed
      ? ''
      : '\nTo run the suite on this machine, with no isolation, pass --environment none'
    throw new ExecutionError(`the ${type} environment cannot be provided: ${message}${way}`, {
      ...details,
      kind: 'permanent',
    })
  })
}
