import { existsSync, realpathSync } from 'node:fs'
import { dirname } from 'node:path'
import { isWithin } from '../../system/confine.js'
import { escapeGlob } from '../../system/globs.js'
import { type Place, relativePath } from '../../system/place.js'
import type { LoadContext } from '../context.js'
import { hasSkill, requirePath, skillName } from '../paths.js'
import type { SkillYaml } from '../schema/skill.js'
import { startOfFile } from '../yaml/document.js'
import type { Value } from '../yaml/value.js'
import type { Skill } from './types.js'

const ONLY_WHEN_NAMED = ['.git', 'node_modules', '.env']

/** Globs, from `root`, of the run's own output that lies inside it. */
export function outputGlobs(root: string, outputs: string[]): string[] {
  const inside = outputs.filter((path) => isWithin(root, path)).map((path) => relativePath(root, path))
  return [
    '**/.evalcase',
    ...inside.flatMap((path) => (path ? escapeGlob(path) : ['iteration-*', '*/iteration-*'])),
  ]
}

function skillAt(context: LoadContext, path: string, written: Partial<SkillYaml>, at: Place): Skill {
  // The suite's own files are known by their paths from the skill root, and a link to it must hide them too.
  const isRoot = existsSync(path) && realpathSync(path) === realpathSync(context.skillRoot)
  const root = isRoot ? context.skillRoot : path
  const { include = [], exclude = [], target } = written
  const named = include.flatMap((pattern) => pattern.split('/'))
  const unnamed = ONLY_WHEN_NAMED.filter((name) => !named.includes(name)).map((name) => `**/${name}`)
  const evalDir = relativePath(root, dirname(context.evalFile))
  const ownEvals = /^[^.].*\/evals$/.test(evalDir) ? [escapeGlob(evalDir)] : []
  const files = {
    root,
    include: include.length > 0 ? include : ['**'],
    exclude: [...exclude, 'evals', ...ownEvals, ...unnamed, ...outputGlobs(root, context.outputs)],
    omit: context.suiteFiles,
  }
  return { name: skillName(path), files, target, at }
}

export function loadSkills(context: LoadContext, skills: Value<SkillYaml[]>): Skill[] {
  return skills.items().map((skill) => {
    const path = requirePath(context, skill.get('path'), 'folder')
    return skillAt(context, path.value, skill.value, path.at)
  })
}

/** What a suite with no `skills` key installs: the skill root, if it is a skill. */
export function rootSkill(context: LoadContext): Skill[] {
  const { skillRoot, evalFile } = context
  return hasSkill(skillRoot) ? [skillAt(context, skillRoot, {}, startOfFile(evalFile))] : []
}
