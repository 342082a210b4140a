// Whether a tool call used a skill.
import { posix } from 'node:path'
import { type Outcome, some, Unknown } from '../model/outcome.js'
import { isToolFailure } from '../model/recording.js'
import { safeName } from '../system/names.js'
import { escapeRegex } from '../system/regex.js'
import { textsIn } from './json-values.js'
import type { InstalledSkill } from './subject.js'
import type { Call } from './tool-calls.js'

const SKILL_FILE = 'SKILL.md'

/** `skillDir` is the engine's folder for skills. */
export function installedSkill(
  { name, target }: { name: string; target?: string },
  skillDir: string,
): InstalledSkill {
  const folder = target ?? (skillDir && posix.join(skillDir, safeName(name)))
  return { name, folder: posix.join(folder, '.').replace(/\/$/, '') }
}

/** A skill that a plugin brings is called as `plugin:skill`. */
function isSkillTool({ name, arguments: args }: Call, skill: InstalledSkill): boolean {
  const named = String(args.skill ?? args.skill_name ?? args.name ?? args.command)
    .trim()
    .replace(/^\//, '')
  return (
    /^((load|use|read|activate)_?)?skill$/i.test(name) &&
    (named === skill.name || named.endsWith(`:${skill.name}`))
  )
}

/** Whether the text has `path` as a whole word, alone or after the folders that lead to the workspace. */
function namesPath(text: string, path: string, leadingFolders: string): boolean {
  const literal = escapeRegex(path).replaceAll('/', '[/\\\\]+')
  return new RegExp(`(?<![\\w./-])(?:${leadingFolders})?${literal}/?(?![\\w/-]|\\.\\w)`).test(text)
}

/** Whether `text` names the skill's SKILL.md. `around` is all that the call says, which may name the working folder. */
function namesSkillFile(text: string, around: string, { folder }: InstalledSkill): boolean {
  if (!text.includes(SKILL_FILE)) return false
  const anyFolders = '[\\w./-]*/'
  const inWorkingFolder = namesPath(text, SKILL_FILE, '\\./')
  // An absolute path cannot be compared with the workspace's, which differs in a container and in a replay.
  if (folder === '.')
    return inWorkingFolder || namesPath(text, SKILL_FILE, '(?![\\w./-]*/skills/)/[\\w./-]*/')
  return (
    namesPath(text, `${folder}/${SKILL_FILE}`, anyFolders) ||
    namesPath(text, `${posix.dirname(folder)}/*/${SKILL_FILE}`, anyFolders) ||
    (inWorkingFolder && namesPath(around, folder, anyFolders))
  )
}

const READING_PROGRAMS = /^(cat|bat|sed|awk|head|tail|less|more|nl|type|get-content|gc)$/i
const OTHER_PROGRAMS =
  /^(ls|dir|find|fd|tree|e?grep|rg|echo|printf|test|\[\[?|stat|file|wc|du|realpath|readlink|touch|chmod|cp|mv|rm|ln|tee|git|#.*)$/i
const OTHER_TOOLS =
  /write|edit|patch|replace|create|delete|remove|move|search|grep|glob|find|list|todo|plan|note|^ls$/i
const PATH_KEY = /path|file|^(uri|url|target|location|input)s?$/i
const COMMAND_KEY = /^(command|cmd|script)s?$/i

/** Whether shell text prints the file. A redirection or a here-document that names it does not. */
function commandReads(command: string, namesFile: (text: string) => boolean): Outcome {
  const steps = command
    .replace(/^\S*\b(?:ba|z)?sh\s+-\w*c\s+(['"]?)(.*)\1$/s, '$2')
    .replace(/<<-?\s*(['"]?)(\w+)\1.*?^\s*\2$/gms, '')
    .replace(/>>?\s*\S+/g, '')
    .match(/(?:'[^']*'|"(?:\\.|[^"\\])*"|[^;&|\n])+/g)
  return some(
    (steps ?? []).filter(namesFile).map((step) => {
      const [word = ''] = step.replace(/^[\s({]*(?:(?:\w+=\S*|if|then|else|do|sudo|!)\s+)*/, '').split(/\s/)
      const program = posix.basename(word)
      if (OTHER_PROGRAMS.test(program) || /^\s*sed\s+-i/.test(step)) return false
      return (
        READING_PROGRAMS.test(program) ||
        new Unknown(`a command gives ${SKILL_FILE} to ${program}, which may or may not show it`)
      )
    }),
  )
}

/** The engine's skill tool with the skill's name, or a read of its SKILL.md. */
function asksForSkill(call: Call, skill: InstalledSkill): Outcome {
  if (call.arguments_unknown && /skill|read|bash|shell/i.test(call.name))
    return new Unknown(`the arguments of a call of ${call.name} were not reported`)
  if (isSkillTool(call, skill)) return true
  const around = textsIn(call.arguments).join('\n')
  const namesFile = (text: string): boolean => namesSkillFile(text, around, skill)
  const isViewer = call.arguments.command === 'view'
  if (!namesFile(around) || (OTHER_TOOLS.test(call.name) && !isViewer)) return false
  return some(
    Object.entries(call.arguments).map(([key, value]) =>
      COMMAND_KEY.test(key)
        ? commandReads(textsIn(value).join(' '), namesFile)
        : PATH_KEY.test(key) && textsIn(value).some(namesFile),
    ),
  )
}

/** A call that failed is no use of the skill, unless it may have been a later step of its command that failed. */
export function usesSkill(call: Call, skill: InstalledSkill): Outcome {
  if (!isToolFailure(call)) return asksForSkill(call, skill)
  const goesOn = textsIn(call.arguments).some((text) => /SKILL\.md.*(&&|;|\n)\s*\S/.test(text))
  return (
    goesOn &&
    asksForSkill(call, skill) !== false &&
    new Unknown(`a command of several steps failed, which may have been after it showed ${SKILL_FILE}`)
  )
}
