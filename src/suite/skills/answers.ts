// Keeps what only grades a case out of the skills, where the agent would find the answers.
import { dirname, join } from 'node:path'
import { isWithin } from '../../system/confine.js'
import { findFiles, setMatcher } from '../../system/globs.js'
import { relativePath } from '../../system/place.js'
import type { Case } from '../case/types.js'
import { namedByGrading } from '../depends/dependencies.js'
import { isSource, pathsReachedFrom } from '../depends/named-files.js'
import type { Skill } from './types.js'

/** These are written for the skill's developers, and may well say where its tests are. */
const NOT_FOR_THE_AGENT = /(^|\/)((readme|changelog|contributing)[^/]*$|(tests?|__tests__)\/)/i

/** A script or a function, with the helpers and the data that it names in a folder of its own. */
function withHelpers(file: string, root: string): string[] {
  const folder = dirname(file)
  if (!isSource(file) || isWithin(folder, root)) return [file]
  return pathsReachedFrom([file], [root], (path) => isWithin(folder, path))
}

async function withoutAnswers(skill: Skill, files: string[], folders: string[]): Promise<Skill> {
  const { root, include, omit = [] } = skill.files
  const isInstalled = setMatcher(skill.files)
  const inside = files.filter((file) => isWithin(root, file) && isInstalled(file))
  const judges = folders.filter((folder) => folder !== root && isWithin(root, folder))
  if (inside.length + judges.length === 0) return skill

  const all = (await findFiles(skill.files)).map((path) => join(root, path))
  const answers = new Set([
    ...inside.flatMap((file) => withHelpers(file, root)),
    ...all.filter((file) => judges.some((folder) => isWithin(folder, file))),
  ])
  answers.delete(join(root, 'SKILL.md'))
  const texts = all.filter(
    (file) => file.endsWith('.md') && !answers.has(file) && !NOT_FOR_THE_AGENT.test(relativePath(root, file)),
  )
  const named = pathsReachedFrom(texts, [root], (path) => path !== root && isWithin(root, path))
  const isPartOfSkill = (file: string): boolean =>
    include.includes(relativePath(root, file)) || named.some((path) => isWithin(path, file))
  const withheld = [...answers].filter((file) => !isPartOfSkill(file))
  return { ...skill, files: { ...skill.files, omit: new Set([...omit, ...withheld]) } }
}

/** A file that the skill's own text or its `include` names is part of the skill, and stays. */
export function withoutWhatGrades(skills: Skill[], cases: Case[]): Promise<Skill[]> {
  const grading = skills.length > 0 ? cases.map(namedByGrading) : []
  const files = [...new Set(grading.flatMap(({ files }) => files))]
  const folders = [...new Set(grading.flatMap(({ sets }) => sets.map(({ root }) => root)))]
  return Promise.all(skills.map((skill) => withoutAnswers(skill, files, folders)))
}
