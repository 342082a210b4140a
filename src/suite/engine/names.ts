export interface CliFacts {
  command: string
  npmPackage: string
  /** Where it finds skills in a workspace. */
  skillDir: string
  /** Where it also finds them, from the user's home. */
  homeSkillDirs: string[]
  /** The variables that it takes a key or a login from by itself. */
  keyVariables?: string[]
}

interface BuiltIn {
  aliases: string[]
  /** The provider whose key and address apply when the suite names none. */
  vendor?: string
  cli?: CliFacts
}

export const SHARED_SKILL_DIR = '.agents/skills'

/** The folders in which CLIs keep skills and settings. Several also read those of others. */
export const AGENTS_FOLDERS = ['.agents', '.claude', '.codex', '.opencode', '.qoder', '.qwen']

/** What one CLI or another takes from the folders above its workspace. */
export const READ_BY_CLIS = [
  ...AGENTS_FOLDERS,
  ...['.git', 'AGENTS.md', 'CLAUDE.md', 'CONTEXT.md', 'QWEN.md', 'opencode.json', 'opencode.jsonc'],
]

export const BUILT_IN_ENGINES = {
  claude_code: {
    aliases: ['claude-code'],
    vendor: 'anthropic',
    cli: {
      command: 'claude',
      npmPackage: '@anthropic-ai/claude-code',
      skillDir: '.claude/skills',
      homeSkillDirs: ['.claude/skills'],
      keyVariables: ['CLAUDE_CODE_OAUTH_TOKEN'],
    },
  },
  codex: {
    aliases: [],
    vendor: 'openai',
    cli: {
      command: 'codex',
      npmPackage: '@openai/codex',
      skillDir: '.codex/skills',
      homeSkillDirs: ['.codex/skills', SHARED_SKILL_DIR],
      keyVariables: ['CODEX_API_KEY'],
    },
  },
  qodercli: {
    aliases: ['qoder', 'qoder-cli'],
    vendor: 'qoder',
    cli: {
      command: 'qodercli',
      npmPackage: '@qoder-ai/qodercli',
      skillDir: '.qoder/skills',
      homeSkillDirs: ['.qoder/skills', SHARED_SKILL_DIR],
      keyVariables: ['QODER_PERSONAL_ACCESS_TOKEN', 'QODERCN_PERSONAL_ACCESS_TOKEN'],
    },
  },
  qwen_code: {
    aliases: ['qwen-code', 'qwen'],
    vendor: 'openai',
    cli: {
      command: 'qwen',
      npmPackage: '@qwen-code/qwen-code',
      skillDir: '.qwen/skills',
      homeSkillDirs: ['.qwen/skills', SHARED_SKILL_DIR],
    },
  },
  opencode: {
    aliases: [],
    cli: {
      command: 'opencode',
      npmPackage: 'opencode-ai',
      skillDir: '.opencode/skills',
      homeSkillDirs: [
        ...['.config/opencode', '.opencode'].flatMap((folder) => [`${folder}/skills`, `${folder}/skill`]),
        '.claude/skills',
        SHARED_SKILL_DIR,
      ],
    },
  },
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

/** Gives the one version that `engine.version` names, or undefined for a range or a tag such as `latest`. */
export function exactVersion(version: string | undefined): string | undefined {
  return /^[v=]?(\d+\.\d+\.\d+(?:[-+][\w.+-]+)?)$/.exec(version?.trim() ?? '')?.[1]
}
