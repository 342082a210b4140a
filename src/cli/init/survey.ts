// What a folder holds that says which first suite it needs, and how its user runs commands.
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { hasSkill, skillName } from '../../suite/paths.js'
import { isWithin } from '../../system/confine.js'
import { isFolder } from '../../system/files.js'
import { isObject, parseJsonOrUndefined } from '../../system/json.js'
import { decode, launcher } from '../../system/text.js'

const LOCK_FILES = { 'pnpm-lock.yaml': 'pnpm', 'yarn.lock': 'yarn', 'bun.lock': 'bun' }
const PYTHON = /^(pyproject\.toml|requirements\.txt|.*\.py)$/
const OTHER_LANGUAGES =
  /^(go\.mod|Cargo\.toml|pom\.xml|build\.gradle(\.kts)?|Gemfile|composer\.json|mix\.exs|.*\.csproj)$/

export interface Survey {
  /** It is absent when there is no SKILL.md, or it has no instructions yet. */
  skill?: { name: string; phrase: string }
  language?: 'typescript' | 'node' | 'python' | 'other'
  /** The Node project that depends on evalcase. */
  project?: string
  /** What its user types before `evalcase`. */
  launcher: string
}

/** The longest run of plain words near the start of the instructions that the frontmatter does not give away. */
function phraseOf(skillFile: string): string | undefined {
  const [, frontmatter = '', body = ''] =
    /^(\s*---\s*\n.*?\n---)?(.*)$/s.exec(decode(readFileSync(skillFile))) ?? []
  const opening = body.trim().split(/\r?\n/).slice(0, 15).join('\n')
  return (opening.match(/[\p{L}\p{N}]{1,24}( [\p{L}\p{N}]{1,24}){0,5}/gu) ?? [])
    .filter((phrase) => !frontmatter.toLowerCase().includes(phrase.toLowerCase()))
    .sort((a, b) => b.length - a.length)[0]
}

function languageOf(names: string[]): Survey['language'] {
  if (names.includes('tsconfig.json')) return 'typescript'
  if (names.some((name) => PYTHON.test(name))) return 'python'
  if (names.some((name) => OTHER_LANGUAGES.test(name))) return 'other'
  return names.includes('package.json') ? 'node' : undefined
}

function dependsOnUs(folder: string): boolean {
  if (existsSync(join(folder, 'node_modules/evalcase'))) return true
  const file = join(folder, 'package.json')
  const manifest = existsSync(file) && parseJsonOrUndefined(decode(readFileSync(file)))
  return (
    isObject(manifest) &&
    [manifest.dependencies, manifest.devDependencies].some((list) => isObject(list) && 'evalcase' in list)
  )
}

export function survey(folder: string): Survey {
  const phrase = hasSkill(folder) && phraseOf(join(folder, 'SKILL.md'))
  const project = [folder, resolve()].filter((each) => isWithin(each, folder)).find(dependsOnUs)
  const manager =
    project && (Object.entries(LOCK_FILES).find(([file]) => existsSync(join(project, file)))?.[1] ?? 'npm')
  return {
    skill: phrase ? { name: skillName(folder), phrase } : undefined,
    language: languageOf(isFolder(folder) ? readdirSync(folder) : []),
    project,
    launcher: launcher(manager),
  }
}
