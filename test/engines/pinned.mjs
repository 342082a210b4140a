// The CLIs under test, and how each reaches the scripted model. `userServer` is a file of the user's home, with an MCP server in it.
// `login` gives the files of a user who has set the CLI up for that model.
import { join, resolve } from 'node:path'

export const REPOSITORY = resolve(import.meta.dirname, '../..')
export const INSTALL = process.env.ENGINES_DIR || join(REPOSITORY, 'node_modules/.cache/evalcase-engines')

export const PINNED = {
  claude_code: {
    package: '@anthropic-ai/claude-code',
    version: '2.1.358',
    bin: 'claude',
    model: { provider: 'anthropic', path: '' },
    shell: 'Bash',
    login: (origin, key) => [
      [
        '.claude/settings.json',
        JSON.stringify({
          apiKeyHelper: `echo ${key}`,
          model: 'scripted',
          env: { ANTHROPIC_BASE_URL: origin },
        }),
      ],
    ],
    userServer: (server) => ['.claude.json', JSON.stringify({ mcpServers: { mine: server } })],
    // The namespace's user is root, for whom Claude Code refuses its bypass mode.
    kwargs: {
      permission_mode: 'acceptEdits',
      allowed_tools: 'Agent,Bash,Skill,mcp__demo-box,mcp__remote,mcp__local',
    },
  },
  codex: {
    package: '@openai/codex',
    version: '0.177.3',
    bin: 'codex',
    model: { provider: 'openai', path: '/v1' },
    shell: 'command_execution',
    login: (origin, key) => [
      ['.codex/auth.json', JSON.stringify({ OPENAI_API_KEY: key })],
      [
        '.codex/config.toml',
        `model = "scripted"\nmodel_provider = "mine"\ndeveloper_instructions = "HOME-settings"
[model_providers.mine]\nname = "mine"\nbase_url = "${origin}/v1"\nrequires_openai_auth = true\n`,
      ],
    ],
    hidesSubagents: true,
    userServer: ({ command, args }) => [
      '.codex/config.toml',
      `[mcp_servers.mine]\ncommand = "${command}"\nargs = ${JSON.stringify(args)}\n`,
    ],
  },
  qwen_code: {
    package: '@qwen-code/qwen-code',
    version: '0.24.4',
    bin: 'qwen',
    model: { provider: 'openai', path: '/v1' },
    shell: 'run_shell_command',
    login: (origin, key) => [
      ['.qwen/.env', `OPENAI_API_KEY=${key}\nOPENAI_BASE_URL=${origin}/v1\n`],
      [
        '.qwen/settings.json',
        '// Mine.\n{"security": {"auth": {"selectedType": "openai"}}, "model": {"name": "scripted"}}',
      ],
    ],
    acp: (origin) => ({
      args: ['--acp', '--auth-type', 'openai'],
      env: { OPENAI_API_KEY: '${api_key}', OPENAI_BASE_URL: `${origin}/v1`, OPENAI_MODEL: 'scripted' },
    }),
    userServer: (server) => ['.qwen/settings.json', JSON.stringify({ mcpServers: { mine: server } })],
  },
  opencode: {
    package: 'opencode-ai',
    version: '1.19.5',
    bin: 'opencode',
    model: { provider: 'openai', path: '/v1' },
    shell: 'bash',
    login(origin, key) {
      const local = {
        npm: '@ai-sdk/openai-compatible',
        options: { baseURL: `${origin}/v1` },
        models: { scripted: {} },
      }
      return [
        ['.local/share/opencode/auth.json', JSON.stringify({ local: { type: 'api', key } })],
        ['.config/opencode/opencode.jsonc', JSON.stringify({ provider: { local }, model: 'local/scripted' })],
      ]
    },
    hidesSubagents: true,
    acp(origin) {
      const options = { baseURL: `${origin}/v1`, apiKey: '{env:MODEL_KEY}' }
      const provider = { local: { npm: '@ai-sdk/openai-compatible', options, models: { scripted: {} } } }
      const OPENCODE_CONFIG_CONTENT = JSON.stringify({ provider, model: 'local/scripted', permission: 'ask' })
      const offline = { OPENCODE_DISABLE_MODELS_FETCH: '1', OPENCODE_DISABLE_DEFAULT_PLUGINS: '1' }
      return { args: ['acp'], env: { MODEL_KEY: '${api_key}', OPENCODE_CONFIG_CONTENT, ...offline } }
    },
    userServer: ({ command, args }) => [
      '.config/opencode/opencode.json',
      JSON.stringify({ mcp: { mine: { type: 'local', command: [command, ...args] } } }),
    ],
  },
  qodercli: {
    package: '@qoder-ai/qodercli',
    version: '1.1.52',
    bin: 'qodercli',
    userServer: (server) => ['.qoder/settings.json', JSON.stringify({ mcpServers: { mine: server } })],
  },
}
