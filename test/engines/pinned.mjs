// The CLIs under test, and how each reaches the scripted model.
import { join, resolve } from 'node:path'

export const REPOSITORY = resolve(import.meta.dirname, '../..')
export const INSTALL = join(REPOSITORY, 'node_modules/.cache/evalcase-engines')

export const PINNED = {
  claude_code: {
    package: '@anthropic-ai/claude-code',
    version: '2.1.358',
    bin: 'claude',
    model: { provider: 'anthropic', path: '' },
    shell: 'Bash',
    // The namespace's user is root, for whom Claude Code refuses its bypass mode.
    kwargs: {
      permission_mode: 'acceptEdits',
      allowed_tools: 'Bash,Skill,mcp__demo-box,mcp__remote,mcp__local',
    },
  },
  codex: {
    package: '@openai/codex',
    version: '0.177.3',
    bin: 'codex',
    model: { provider: 'openai', path: '/v1' },
    shell: 'command_execution',
  },
  qwen_code: {
    package: '@qwen-code/qwen-code',
    version: '0.15.10',
    bin: 'qwen',
    model: { provider: 'openai', path: '/v1' },
    shell: 'run_shell_command',
  },
  opencode: {
    package: 'opencode-ai',
    version: '1.19.5',
    bin: 'opencode',
    model: { provider: 'openai', path: '/v1' },
    shell: 'bash',
  },
  qodercli: { package: '@qoder-ai/qodercli', version: '1.1.52', bin: 'qodercli' },
}
