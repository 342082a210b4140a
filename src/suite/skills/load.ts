import { existsSync, realpathSync } from 'node:fs'
import { dirname, join, posix } from 'node:path'
import { isWithin } from '../../system/confine.js'
import { escapeGlob } from '../../system/globs.js'
import { safeName } from '../../system/names.js'
import { type Place, relativePath } from '../../system/place.js'
import type { LoadContext } from '../context.js'
import { SHARED_SKILL_DIR } from '../engine/names.js'
import { takesMcpServers } from '../engine/reach.js'
import type { EngineConfig } from '../engine/types.js'
import { hasSkill, requirePath, skillName } from '../paths.js'
import { manifestOf, readPlugin } from '../plugin/layout.js'
import type { SkillYaml } from '../schema/skill.js'
import { startOfFile } from '../yaml/document.js'
import type { Value } from '../yaml/value.js'
import type { Skill } from './types.js'

/** Installed only when `include` names them. An evals.json has the criteria in it, also after it is imported. */
const ONLY_WHEN_NAMED = ['.git', 'node_modules', '.env', 'evals.json']

/** Globs, from `root`, of the run's own output that lies inside it. */
export function outputGlobs(root: string, outputs: string[]): string[] {
  const inside = outputs.filter((path) => isWithin(root, path)).map((path) => relativePath(root, path))
  return [
    '**/.evalcase',
    ...inside.flatMap((path) => (path ? escapeGlob(path) : ['iteration-*', '*/iteration-*'])),
  ]
}

function skillAt(context: LoadContext, path: string, written: Partial<SkillYaml>, at: Place): Skill {
  // Through a link, the suite's own files would have other paths and would not be left out.
  const isRoot = existsSync(path) && realpathSync(path) === realpathSync(context.skillRoot)
  const root = isRoot ? context.skillRoot : path
  const { include = [], exclude = [], target } = written
  const named = include.flatMap((pattern) => pattern.split('/'))
  const unnamed = ONLY_WHEN_NAMED.filter((name) => !named.includes(name)).map((name) => `**/${name}`)
  const evalDir = relativePath(root, dirname(context.evalFile))
  const ownEvals = /^[^.].*\/evals$/.test(evalDir) ? [escapeGlob(evalDir)] : []
  const otherSuites = evalDir.startsWith('..')
    ? []
    : [posix.join(escapeGlob(evalDir), '{eval,*.eval}.{yaml,yml}')]
  const files = {
    root,
    include: include.length > 0 ? include : ['**'],
    exclude: [
      ...exclude,
      'evals',
      ...ownEvals,
      ...otherSuites,
      ...unnamed,
      ...outputGlobs(root, context.outputs),
    ],
    omit: context.suiteFiles,
    withoutSecrets: true,
  }
  return { name: skillName(path), files, target, at }
}

/** Claude Code loads a plugin whole, with its hooks, commands and agents. Any other engine gets the skills in it. */
function skillsAt(
  context: LoadContext,
  path: string,
  written: Partial<SkillYaml>,
  at: Place,
  engine?: EngineConfig,
): Skill[] {
  if (written.source !== 'plugin') return [skillAt(context, path, written, at)]
  const { name, skills, evalsFolder } = readPlugin(path)
  if (!manifestOf(path))
    context.diagnostics.error(at, `${path} is no plugin: it has no .claude-plugin/plugin.json`)
  else if (written.target)
    context.diagnostics.error(at, 'a plugin has no target, since each of its skills has its own folder')
  if (engine?.kind === 'claude_code') {
    const evals = [evalsFolder, ...skills.map((folder) => join(folder, 'evals'))]
    const exclude = [
      ...(written.exclude ?? []),
      ...evals.map((folder) => escapeGlob(relativePath(path, folder))),
    ]
    return [
      {
        ...skillAt(context, path, { ...written, exclude }, at),
        name,
        plugin: name,
        skillsInside: skills.map(skillName),
      },
    ]
  }
  if (skills.length === 0 && engine)
    context.diagnostics.error(
      at,
      `the plugin ${name} has no skills, and only claude_code can load its other parts`,
    )
  return withOwnFolders(
    skills.map((folder) => ({ ...skillAt(context, folder, written, at), plugin: name })),
    engine,
  )
}

export function loadSkills(context: LoadContext, skills: Value<SkillYaml[]>): Skill[] {
  // A judge gets only the skills of a plugin.
  const engine = skills.field === 'skills' ? context.agent?.engine : undefined
  return skills.items().flatMap((skill) => {
    const path = requirePath(context, skill.get('path'), 'folder')
    return skillsAt(context, path.value, skill.value, path.at, engine)
  })
}

/** One skill's SKILL.md would replace the other's. `ownFolders` is true when the engine gives each name its own. */
export function refuseSharedFolders(
  { diagnostics }: LoadContext,
  skills: Skill[],
  ownFolders: boolean,
): void {
  const taken = new Map<string, Skill>()
  for (const skill of skills.filter(({ files }) => hasSkill(files.root))) {
    const folder = skill.target || !ownFolders ? posix.join(skill.target ?? '', './') : `skill ${skill.name}`
    const earlier = taken.get(folder)
    if (earlier) {
      const message = `the skills ${earlier.name} and ${skill.name} go in the same folder, so one replaces the other's files`
      diagnostics.error(skill.at, `${message}. Give each its own target under skills`)
    }
    taken.set(folder, skill)
  }
}

/** An engine with no folder for skills gets one skill in the workspace itself, which several cannot share. */
function withOwnFolders(skills: Skill[], engine: EngineConfig | undefined): Skill[] {
  if (skills.length < 2 || !engine || takesMcpServers(engine)) return skills
  return skills.map((skill) => ({ ...skill, target: posix.join(SHARED_SKILL_DIR, safeName(skill.name)) }))
}

/** A suite with no `skills` key installs the skill root, if that is a skill, and those that its imported cases are about. */
export function defaultSkills(context: LoadContext, imported: SkillYaml[]): Skill[] {
  const { skillRoot, evalFile, isImported } = context
  const root = hasSkill(skillRoot) && !isImported ? [{ path: skillRoot }] : []
  const byPath = new Map([...root, ...imported].map((skill) => [skill.path, skill]))
  const engine = context.agent?.engine
  const skills = [...byPath].flatMap(([path, skill]) =>
    skillsAt(context, path, skill, startOfFile(evalFile), engine),
  )
  return withOwnFolders(skills, engine)
}
