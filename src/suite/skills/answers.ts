// Keeps what only grades a case out of the skills, where the agent would find the answers.
import { basename, dirname, join } from 'node:path'
import { isWithin } from '../../system/confine.js'
import { findFiles, setMatcher } from '../../system/globs.js'
import { relativePath } from '../../system/place.js'
import type { Case } from '../case/types.js'
import {
  checkModulesOf,
  filesOfServers,
  namedByGrading,
  pathsGivenToChecks,
} from '../depends/dependencies.js'
import { isSource, pathsNamedInProse, pathsReachedFrom, textOf, wordsOf } from '../depends/named-files.js'
import { filesStartedBy, type Roots } from '../depends/named-paths.js'
import type { EngineConfig } from '../engine/types.js'
import { checkFilesOf } from '../grading/needs.js'
import type { Skill } from './types.js'

/** These are written for the skill's developers, and may well say where its tests are. */
const NOT_FOR_THE_AGENT =
  /(^|\/)((readme|changelog|contributing)[^/]*$|(tests?|__tests__)\/|test_[^/]*$)|[._](test|spec|config)\.\w+$/i
/** Tools use these though nothing names them, and a check that names one means the workspace's. */
const NEVER_A_HELPER =
  /[/\\](node_modules|\.git|\.?venv)([/\\]|$)|[/\\](SKILL\.md|README\.md|package\.json|tsconfig\.json|pyproject\.toml|requirements\.txt)$/
/** The folders that the format of skills gives to a skill's own files. */
const OWN_FOLDER = /^(scripts|references|assets)(\/|$)/

interface Graded extends Roots {
  engine?: EngineConfig
  cases: Case[]
}

/** The files and folders that the scripts and functions among `graders` name, and that those name in turn. */
function helpersOf(graders: string[], suite: Graded, skills: Skill[]): string[] {
  const { skillRoot, projectRoot } = suite
  const roots = [skillRoot, ...skills.map(({ files }) => files.root)]
  const counts = (path: string): boolean =>
    roots.some((root) => isWithin(root, path) && !NEVER_A_HELPER.test(path.slice(root.length))) &&
    !roots.includes(path)
  const functions = checkModulesOf(suite)
  // A function runs in the project. A script runs in the workspace, so a path from there is to an installed file.
  const ofScripts = graders
    .filter((file) => isSource(file) && !functions.includes(file))
    .flatMap((script) => [
      ...pathsReachedFrom([script], [], counts),
      ...pathsReachedFrom([script], [skillRoot], (path) => isWithin(dirname(script), path) && counts(path)),
    ])
  // Cases and rows from code hold the answers too.
  const given = suite.cases.flatMap((each) => [...(each.files ?? []), ...pathsGivenToChecks(suite, each)])
  const reached = [
    ...pathsReachedFrom(functions, [skillRoot, projectRoot], counts),
    ...ofScripts,
    ...[...new Set(given)].filter(counts),
  ]
  return [...new Set(reached)].filter((path) => !graders.includes(path))
}

/** The files that start the agent and its servers. */
function entriesOf(suite: Graded): string[] {
  const { engine } = suite
  const module =
    engine?.kind === 'custom' && engine.transport.kind === 'module' ? [engine.transport.path] : []
  return [...module, ...(engine ? filesStartedBy(suite, engine) : []), ...filesOfServers(suite)]
}

/** A skill's text often gives its own file by the bare name, or as in `python -m scripts.convert`. */
function isMentioned(path: string, text: string): boolean {
  const names = [basename(path), path.replace(/\.py$/, '').replaceAll('/', '.')]
  return OWN_FOLDER.test(path) && names.some((name) => text.includes(name))
}

interface Grading {
  /** The files that checks and judges name, and the folders of the judges' skills. */
  named: string[]
  /** What the code among those names. */
  helpers: string[]
  /** The schemas among those. A skill's own code often reads one too, so they stay as a helper does. */
  schemas: Set<string>
}

async function withoutAnswers(
  skill: Skill,
  { named, helpers, schemas }: Grading,
  suite: Graded,
): Promise<Skill> {
  const { root, include, omit = [] } = skill.files
  const isInside = (path: string): boolean => path !== root && isWithin(root, path)
  const isInstalled = setMatcher({ ...skill.files, include: ['**'] })
  if (![...named, ...helpers].some((path) => isInside(path) && isInstalled(path))) return skill

  const pathOf = (file: string): string => relativePath(root, file)
  const holds = (paths: string[], file: string): boolean => paths.some((path) => isWithin(path, file))
  const all = (await findFiles(skill.files)).map((path) => join(root, path))
  const mayGo = all.filter((file) => !['SKILL.md', ...include].includes(pathOf(file)))
  const places = named.filter((path) => isInside(path) && !schemas.has(path))
  const answers = new Set(mayGo.filter((file) => holds(places, file)))
  // A folder that a check names may be its answers. The code in it, and a folder of the skill's own, are not.
  const folders = helpers.filter((path) => isInside(path) && !OWN_FOLDER.test(pathOf(path)))
  const suspects = new Set(
    mayGo.filter(
      (file) => helpers.includes(file) || schemas.has(file) || (!isSource(file) && holds(folders, file)),
    ),
  )
  const own = all.filter(
    (file) => !answers.has(file) && !suspects.has(file) && !NOT_FOR_THE_AGENT.test(pathOf(file)),
  )

  const texts = own.filter((file) => file.endsWith('.md'))
  const text = texts.map(textOf).join('\n')
  // The text may give a script by its bare name, and any file by the path that it has once it is installed.
  const words = new Set(wordsOf(text).map((word) => word.split(`${skill.name}/`).at(-1)))
  const isNamed = (path: string): boolean =>
    words.has(path) || (path.startsWith('scripts/') && isSource(path) && words.has(basename(path)))
  const ofText = pathsReachedFrom(
    [...texts, ...all.filter((file) => isNamed(pathOf(file)))],
    [root],
    isInside,
  )
  const withheld = [...answers].filter((file) => !holds(ofText, file))

  // Other code keeps only a helper or a schema. One that names a golden file is more likely to write it than to need it.
  const prompts = suite.cases.flatMap(({ turns }) => turns.map((turn) => turn.text))
  const users = [
    ...ofText,
    ...entriesOf(suite).filter((file) => !answers.has(file)),
    ...own.filter((file) => isSource(file) || basename(file) === 'package.json'),
    ...pathsNamedInProse(suspects.size > 0 ? prompts.join('\n') : '', [root]).filter(isInside),
    ...[...suspects].filter((file) => isMentioned(pathOf(file), text)),
  ]
  const needed = pathsReachedFrom(users, [root], (path) => isInside(path) && !answers.has(path))
  // Python runs a package's __init__.py for any module in it.
  const marks = needed.filter(isSource).map((file) => join(dirname(file), '__init__.py'))
  const unneeded = [...suspects].filter(
    (file) => !answers.has(file) && !holds(needed, file) && !marks.includes(file),
  )
  const files = { ...skill.files, omit: new Set([...omit, ...withheld, ...unneeded]) }
  return { ...skill, files, helpersOfChecks: unneeded.filter((file) => !schemas.has(file)) }
}

/** What the skill's text, its `include`, its other scripts or the agent need is part of the skill, and stays. */
export function withoutWhatGrades(skills: Skill[], suite: Graded): Promise<Skill[]> {
  const grading = skills.length > 0 ? suite.cases.map(namedByGrading) : []
  const named = [
    ...new Set(grading.flatMap(({ files, sets }) => [...files, ...sets.map(({ root }) => root)])),
  ]
  const helpers = skills.length > 0 ? helpersOf(named, suite, skills) : []
  const ofChecks = skills.length > 0 ? suite.cases.flatMap(checkFilesOf) : []
  const schemas = new Set(ofChecks.flatMap(({ kind, path }) => (kind === 'schema' ? path : [])))
  return Promise.all(skills.map((skill) => withoutAnswers(skill, { named, helpers, schemas }, suite)))
}
