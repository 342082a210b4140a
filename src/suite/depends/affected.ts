// Which cases of a suite some changed files touch, for watch mode and --changed.
import { basename, dirname } from 'node:path'
import type { Options } from '../../options/options.js'
import { isWithin } from '../../system/confine.js'
import { foldersUpFrom } from '../../system/files.js'
import { ignoredAmong } from '../../system/git-queries.js'
import { type FileSet, setMatcher } from '../../system/globs.js'
import { relativePath } from '../../system/place.js'
import { hasSkill } from '../paths.js'
import { type BrokenSuite, isBroken, type Suite } from '../types.js'
import {
  agentDependencies,
  agentModuleOf,
  caseDefinition,
  caseDependencies,
  type Dependencies,
  dotEnvFiles,
  gradingDependencies,
  suiteDefinition,
} from './dependencies.js'
import { ALL_LOCKFILES } from './lockfiles.js'
import { isSource, pathsNamedIn, pathsReachedFrom } from './named-files.js'
import { commandsOf, pathsInCommands } from './named-paths.js'
import { Parts } from './parts.js'

/**
 * `agent`: the agent or what it is given. `grading`: a golden file, a judge script or a check function.
 * `definition`: only a file that the case is written in, where the edit may concern another case.
 */
export type Touch = 'agent' | 'grading' | 'definition'

/** These are the agent's too, but a recording is compared with them by their values, or by a list of its own. */
function filesOutsideKey(suite: Suite | BrokenSuite): string[] {
  return [...dotEnvFiles(suite), ...((!isBroken(suite) && suite.imports?.filesRead.files) || [])]
}

/** Whether a file lies in a folder that a function was seen to list. */
function isListed({ imports }: Suite, files: string[]): boolean {
  const read = new Set(imports?.filesRead.files)
  return files.some((file) => read.has(dirname(file)) && !isSource(file) && !basename(file).startsWith('.'))
}

async function holdsAny(set: FileSet, files: string[]): Promise<boolean> {
  const inside = files.filter((file) => isWithin(set.root, file))
  const members = inside.length > 0 ? inside.filter(setMatcher(set)) : []
  if (members.length === 0 || !set.guessed) return members.length > 0
  const ignored = await ignoredAmong(set.root, members)
  return members.some((file) => !ignored.has(file))
}

export async function affectedCases(
  suite: Suite | BrokenSuite,
  options: Options,
  changed: string[],
): Promise<Map<string, Touch>> {
  const changedSet = new Set(changed)
  const includes = (files: string[]): boolean => files.some((file) => changedSet.has(file))
  // Many cases share a fixture.
  const answers = new Map<string, boolean>()
  async function touches({ sets, files }: Dependencies): Promise<boolean> {
    for (const set of includes(files) ? [] : sets) {
      const key = JSON.stringify([set.root, set.include, set.exclude])
      if (!answers.has(key)) answers.set(key, await holdsAny(set, changed))
      if (answers.get(key)) return true
    }
    return includes(files)
  }

  const agentChanged =
    includes(filesOutsideKey(suite)) ||
    (!isBroken(suite) && (isListed(suite, changed) || (await touches(agentDependencies(suite)))))
  const suiteChanged = includes(suiteDefinition(suite, options))
  const affected = new Map<string, Touch>()
  for (const each of suite.cases) {
    const isWhole = !isBroken(suite) && !isBroken(each)
    if (agentChanged || (isWhole && (await touches(caseDependencies(each))))) affected.set(each.id, 'agent')
    else if (isWhole && (await touches(gradingDependencies(suite, each)))) affected.set(each.id, 'grading')
    else if (suiteChanged || includes(caseDefinition(each))) affected.set(each.id, 'definition')
  }
  return affected
}

export interface Edits {
  /** The cases that depend on a saved file, or that now load as something else. */
  touched: Map<string, Touch>
  /** The other cases that are written in a saved file. */
  resaved: string[]
  removed: string[]
}

/** What a save means for a suite's cases, from the suite as it loaded before and as it loads now. */
export async function editsOf(
  before: Suite | undefined,
  after: Suite | BrokenSuite,
  options: Options,
  saved: string[],
): Promise<Edits> {
  const touched = new Map<string, Touch>()
  const resaved = new Set<string>()
  // The old version counts too, since a file that was just deleted is no dependency of the new one.
  for (const version of new Set([before ?? after, after])) {
    for (const [id, touch] of await affectedCases(version, options, saved)) {
      if (touch === 'definition') resaved.add(id)
      else if (touched.get(id) !== 'agent') touched.set(id, touch)
    }
  }
  if (isBroken(after) || after === before) return { touched, resaved: [...resaved], removed: [] }
  const old = new Map(before?.cases.map((each) => [each.id, each]))
  const [earlier, parts] = [before && new Parts(before), new Parts(after)]
  for (const each of after.cases) {
    const was = old.get(each.id)
    const isSame = was && earlier?.settings(was) === parts.settings(each)
    if (!isSame && !touched.has(each.id)) touched.set(each.id, 'definition')
    old.delete(each.id)
  }
  return { touched, resaved: [...resaved], removed: [...old.keys()] }
}

/** The files and folders that a function agent's code names, but for the folders that hold the suite. */
export function namedByAgent(suite: Suite): string[] {
  const sources = suite.imports?.byEntry.get(agentModuleOf(suite) ?? '')?.filter(isSource) ?? []
  return sources
    .flatMap((source) => pathsNamedIn(source, [suite.projectRoot]))
    .filter((path) => path === suite.file || !isWithin(path, suite.file))
}

const TEST_CODE = /(^|\/)(evals?|tests?|__tests__)\/|[._](test|spec)\.\w+$/

/** A program in a process of its own may use any package of a monorepo, and nothing shows which it does. */
function mayBeShared({ skillRoot }: Suite, file: string): boolean {
  if (foldersUpFrom(dirname(file)).some(hasSkill)) return false
  if (ALL_LOCKFILES.includes(basename(file))) return isWithin(dirname(file), skillRoot)
  return isSource(file) && !TEST_CODE.test(relativePath(skillRoot, file))
}

/** Tells which files may be the agent's although they are no known part of it, for a run that has called none yet. */
export function mayBeAgents(suite: Suite): (file: string) => boolean {
  const { engine, skillRoot, skills, hasWatchGlobs } = suite
  if (engine.kind !== 'custom' || engine.transport.kind === 'module' || hasWatchGlobs) {
    const named = namedByAgent(suite)
    return (file) => named.some((path) => isWithin(path, file))
  }
  const folder = dirname(suite.file)
  const isOwn = (path: string): boolean => !path.includes('node_modules') && !isWithin(path, suite.file)
  const named = pathsReachedFrom(pathsInCommands(suite, engine).files, [skillRoot], isOwn)
  return (file) =>
    isWithin(skillRoot, file)
      ? // Nothing says which files an endpoint is made of, so a change to the project's own cannot be ruled out.
        commandsOf(engine).length === 0 &&
        (!isWithin(folder, file) || (folder === skillRoot && isSource(file)))
      : named.some((path) => isWithin(path, file)) || (skills.length === 0 && mayBeShared(suite, file))
}

/** Whether a file lies where the suite's own files do. What is broken cannot say more exactly what it needs. */
export function isNearSuite({ skillRoot, file }: Suite | BrokenSuite, path: string): boolean {
  return isWithin(skillRoot, path) || isWithin(dirname(file), path)
}

/** Everything that the suite's verdicts depend on, but for `.env`. */
export function allDependencies(suite: Suite | BrokenSuite, options: Options): Dependencies {
  const parts = isBroken(suite)
    ? []
    : [
        agentDependencies(suite),
        ...suite.cases.flatMap((each) =>
          isBroken(each) ? [] : [caseDependencies(each), gradingDependencies(suite, each)],
        ),
      ]
  const sets = new Map(parts.flatMap(({ sets }) => sets).map((set) => [JSON.stringify(set), set]))
  const definitions = [...suiteDefinition(suite, options), ...suite.cases.flatMap(caseDefinition)]
  return {
    sets: [...sets.values()],
    files: [...new Set([...definitions, ...parts.flatMap(({ files }) => files)])],
  }
}

/** The folders and files in which a change can touch the suite. */
export function watchedPaths(suite: Suite | BrokenSuite, options: Options): string[] {
  const { sets, files } = allDependencies(suite, options)
  const roots = [...sets, ...(isBroken(suite) ? [] : suite.caseSources)].map(({ root }) => root)
  return [...new Set([dirname(suite.file), ...roots, ...files, ...filesOutsideKey(suite)])]
}
