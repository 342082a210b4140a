// Whether a tool call used a skill.
import { posix } from 'node:path'
import type { ToolCall } from '../model/recording.js'
import { safeName } from '../system/names.js'
import { textsIn } from './json-values.js'

export interface InstalledSkill {
  name: string
  /** From the workspace. `.` for the workspace itself. */
  folder: string
}

const SKILL_FILE = 'SKILL.md'

/** `skillDir` is the engine's folder for skills. */
export function installedSkill(
  { name, target }: { name: string; target?: string },
  skillDir: string,
): InstalledSkill {
  const folder = target ?? (skillDir && posix.join(skillDir, safeName(name)))
  return { name, folder: posix.join(folder, '.').replace(/\/$/, '') }
}

function isSkillTool({ name, arguments: args }: ToolCall, skill: InstalledSkill): boolean {
  const named = args.skill ?? args.name
  return (
    /^[Ss]kill$/.test(name) && typeof named === 'string' && named.trim().replace(/^\//, '') === skill.name
  )
}

/** Whether the text has `path` as a whole word, alone or after the folders that lead to the workspace. */
function namesPath(text: string, path: string, leadingFolders: string): boolean {
  const literal = path.replace(/[.*+?^${}()|[\]\\]/g, '\\$&').replaceAll('/', '[/\\\\]+')
  return new RegExp(`(?<![\\w./-])(?:${leadingFolders})?${literal}/?(?![\\w/-]|\\.\\w)`).test(text)
}

function namesSkillFile({ arguments: args }: ToolCall, { folder }: InstalledSkill): boolean {
  const text = textsIn(args).join('\n')
  if (!text.includes(SKILL_FILE)) return false
  const anyFolders = '[\\w./-]*/'
  const inWorkingFolder = namesPath(text, SKILL_FILE, '\\./')
  // An absolute path cannot be compared with the workspace's, which differs in a container and in a replay.
  if (folder === '.')
    return inWorkingFolder || namesPath(text, SKILL_FILE, '(?![\\w./-]*/skills/)/[\\w./-]*/')
  return (
    namesPath(text, `${folder}/${SKILL_FILE}`, anyFolders) ||
    (inWorkingFolder && namesPath(text, folder, anyFolders))
  )
}

/** The engine's skill tool with the skill's name, or any call with an argument that names its SKILL.md. */
export function usesSkill(call: ToolCall, skill: InstalledSkill): boolean {
  return isSkillTool(call, skill) || namesSkillFile(call, skill)
}
