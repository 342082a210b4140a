import { option, strictMcpConfig } from './launch.js'
import type { Cli } from './types.js'

const KEY_VARIABLES = ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN']

export const cli: Cli = {
  kwargs: { permission_mode: null, allowed_tools: null },

  launch(setup) {
    const { connection, kwargs, env, isolated } = setup
    const args = [
      ...['-p', '--output-format', 'stream-json', '--verbose'],
      ...['--permission-mode', kwargs.permission_mode || 'bypassPermissions'],
      ...option('--allowedTools', kwargs.allowed_tools),
      ...['--settings', '{"disableAllHooks":true}'],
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
