interface BuiltIn {
  aliases: string[]
  /** The provider whose key and address apply when the suite names none. */
  vendor?: string
  /** Where the CLI finds skills, in a workspace and in the user's home. */
  skillDir?: string
}

export const BUILT_IN_ENGINES = {
  claude_code: { aliases: ['claude-code'], vendor: 'anthropic', skillDir: '.claude/skills' },
  codex: { aliases: [], vendor: 'openai', skillDir: '.codex/skills' },
  qodercli: { aliases: ['qoder', 'qoder-cli'], vendor: 'qoder', skillDir: '.qoder/skills' },
  qwen_code: { aliases: ['qwen-code', 'qwen'], vendor: 'openai', skillDir: '.qwen/skills' },
  opencode: { aliases: [], skillDir: '.opencode/skills' },
  openai_chat: { aliases: [], vendor: 'openai' },
  anthropic_messages: { aliases: [], vendor: 'anthropic' },
} satisfies Record<string, BuiltIn>

export type BuiltInName = keyof typeof BUILT_IN_ENGINES

export function builtIn(name: BuiltInName): BuiltIn {
  return BUILT_IN_ENGINES[name]
}

export function builtInNamed(name: string): BuiltInName | undefined {
  const names = Object.keys(BUILT_IN_ENGINES) as BuiltInName[]
  return names.find((known) => known === name || builtIn(known).aliases.includes(name))
}
