import { option, strictMcpConfig } from './launch.js'
import { INPUT_WITH_CACHE, readStreamJson, type StreamJsonEvent } from './stream-json.js'
import type { Cli } from './types.js'

export const cli: Cli<StreamJsonEvent> = {
  program: () => ({ command: 'claude', install: 'npm install -g @anthropic-ai/claude-code' }),
  kwargs: { permission_mode: null, allowed_tools: null },

  launch(setup) {
    const { connection, kwargs, env } = setup
    const args = [
      ...['-p', '--output-format', 'stream-json', '--verbose'],
      ...['--permission-mode', kwargs.permission_mode || 'bypassPermissions'],
      ...option('--allowedTools', kwargs.allowed_tools),
      ...['--settings', '{"disableAllHooks":true}'],
      ...option('--model', connection.model),
      ...strictMcpConfig(setup),
    ]
    return {
      args: (resume) => [...args, ...option('--resume', resume)],
      env: {
        ANTHROPIC_API_KEY: connection.apiKey,
        ANTHROPIC_BASE_URL: connection.baseUrl,
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
        DISABLE_AUTOUPDATER: '1',
        // By default it retries even a wrong key for three minutes.
        CLAUDE_CODE_MAX_RETRIES: env.CLAUDE_CODE_MAX_RETRIES || '4',
      },
    }
  },

  read: (events) => readStreamJson(events, INPUT_WITH_CACHE),

  advise: (failure) =>
    /root\/sudo/.test(failure)
      ? 'Run as another user, or set engine.kwargs.permission_mode to acceptEdits and list the tools in engine.kwargs.allowed_tools'
      : undefined,
}
