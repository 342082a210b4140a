// The files that belong to each part of a case's key (parts.ts).
import { statSync } from 'node:fs'
import { dirname, join } from 'node:path'
import type { Options } from '../../options/options.js'
import { getOrInsert } from '../../system/collections.js'
import { isWithin } from '../../system/confine.js'
import { escapeGlob, type FileSet } from '../../system/globs.js'
import { relativePath } from '../../system/place.js'
import type { BrokenCase, Case } from '../case/types.js'
import { isDotEnv, secretFilesIn } from '../dotenv.js'
import { checkFilesOf } from '../grading/needs.js'
import { modelJudgesOf, scriptsOf } from '../grading/types.js'
import type { Skill } from '../skills/types.js'
import { type BrokenSuite, loadedCases, type Suite } from '../types.js'
import { isSource, pathsReachedFrom } from './named-files.js'
import { pathsInArguments, pathsInCommands } from './named-paths.js'

/** What running or editing an agent leaves beside it. */
const BY_PRODUCTS = [
  '**/__pycache__',
  '**/*.pyc',
  '**/.DS_Store',
  '**/*~',
  '**/.*.sw?',
  '**/.#*',
  '**/.pytest_cache',
]

const withoutByProducts = (set: FileSet): FileSet => ({ ...set, exclude: [...set.exclude, ...BY_PRODUCTS] })

export interface Dependencies {
  sets: FileSet[]
  files: string[]
}

/** The module, and all that it imports. */
const withImports = ({ imports }: Suite, entry: string): string[] => imports?.byEntry.get(entry) ?? [entry]

export function agentModuleOf({ engine }: Suite): string | undefined {
  return engine.kind === 'custom' && engine.transport.kind === 'module' ? engine.transport.path : undefined
}

const modulesOfChecks = (evalCase: Case): string[] =>
  checkFilesOf(evalCase).flatMap(({ kind, path }) => (kind === 'module' ? [path] : []))

export function checkModulesOf(suite: Suite): string[] {
  return [...new Set(loadedCases(suite).flatMap(modulesOfChecks))]
}

function skillDependencies(skills: Skill[]): Dependencies {
  return { sets: skills.map(({ files }) => withoutByProducts(files)), files: [] }
}

/** What one case puts before the agent. A change here or in the agent's makes a recording stale. */
export function caseDependencies({
  context: { fixture, git, copies = [], setup },
  mcpServers,
}: Case): Dependencies {
  return {
    sets: [fixture && { root: fixture.value, include: ['**'], exclude: [] }, setup?.inputs]
      .filter((set) => set !== undefined)
      .map(withoutByProducts),
    files: [
      git?.diff?.value,
      ...copies.map(({ source }) => source),
      ...mcpServers.map((server) => server.config_ref),
    ].filter((file) => file !== undefined),
  }
}

/** The skills and files that a case's checks and judges name. */
export function namedByGrading(evalCase: Case): Dependencies {
  const models = modelJudgesOf(evalCase.judges)
  return {
    sets: skillDependencies(models.flatMap(({ skills }) => skills)).sets,
    files: [
      ...checkFilesOf(evalCase).map(({ path }) => path),
      ...scriptsOf(evalCase.judges),
      ...models.flatMap(({ context }) => (context.attachments ?? []).map(({ path }) => path)),
    ],
  }
}

const helpersBySuite = new WeakMap<Suite, Map<string, string[]>>()

/**
 * The code that a script or a function names, and the data that it names in the suite's folder. Other data, such as a
 * database, is the world that it looks at, and a change there is no edit to the check.
 */
function helpersOf(suite: Suite, evalCase: Case): string[] {
  const { skillRoot, projectRoot, file } = suite
  const known = getOrInsert(helpersBySuite, suite, () => new Map())
  const folder = dirname(file)
  const counts = (path: string): boolean =>
    isSource(path)
      ? !path.includes('node_modules') && (isWithin(projectRoot, path) || isWithin(skillRoot, path))
      : !isWithin(folder, skillRoot) && isWithin(folder, path) && statSync(path).isFile()
  return [...scriptsOf(evalCase.judges), ...modulesOfChecks(evalCase)].flatMap((entry) =>
    getOrInsert(known, entry, () => pathsReachedFrom([entry], [skillRoot], counts)),
  )
}

/** What only grades a case. A change here runs the case again, but its recording still counts. */
export function gradingDependencies(suite: Suite, evalCase: Case): Dependencies {
  const { sets, files } = namedByGrading(evalCase)
  const imported = modulesOfChecks(evalCase).flatMap((entry) => withImports(suite, entry))
  const ofEngines = modelJudgesOf(evalCase.judges).flatMap(
    ({ engine }) => pathsInCommands(suite, engine).files,
  )
  return { sets, files: [...new Set([...files, ...imported, ...helpersOf(suite, evalCase), ...ofEngines])] }
}

/** What belongs to a case, or is only written by the agent, is no part of the agent although it lies in its folder. */
function withoutCaseData(set: FileSet, suite: Suite): FileSet {
  const data = loadedCases(suite).flatMap((each) => [caseDependencies(each), namedByGrading(each)])
  const leftOutAlready = join(dirname(suite.file), 'fixtures')
  const folders = [...new Set(data.flatMap(({ sets }) => sets.map(({ root }) => root)))].filter(
    (folder) => folder !== set.root && isWithin(set.root, folder) && !isWithin(leftOutAlready, folder),
  )
  return {
    ...set,
    exclude: [...set.exclude, ...folders.map((folder) => escapeGlob(relativePath(set.root, folder)))],
    omit: new Set([
      ...(set.omit ?? []),
      ...data.flatMap(({ files }) => files),
      ...(suite.imports?.filesRead.outputs ?? []),
    ]),
  }
}

function filesOfServers(suite: Suite): string[] {
  const args = loadedCases(suite)
    .flatMap(({ mcpServers }) => mcpServers)
    .flatMap(({ source }) => (source.kind === 'stdio' ? [source.command, ...source.args] : []))
  return pathsInArguments(suite, [...new Set(args)]).files
}

/** What every case's agent is made of. */
export function agentDependencies(suite: Suite): Dependencies {
  const modules = [agentModuleOf(suite) ?? [], suite.beforeEach?.path ?? []].flat()
  const own = suite.agentFiles.map((set) => (set.guessed ? withoutCaseData(set, suite) : set))
  return {
    sets: [...skillDependencies(suite.skills).sets, ...own.map(withoutByProducts)],
    files: [...modules.flatMap((entry) => withImports(suite, entry)), ...filesOfServers(suite)],
  }
}

/** `.env` and its like, such as `.env.local`, which evalcase does not read but an agent may. */
export function dotEnvFiles({ projectRoot, skillRoot }: Suite | BrokenSuite): string[] {
  return [...new Set([skillRoot, projectRoot])].flatMap((folder) =>
    [...new Set(['.env', ...secretFilesIn(folder).filter(isDotEnv)])].map((name) => join(folder, name)),
  )
}

/** The files that are read to load the whole suite. */
export function suiteDefinition({ file }: Suite | BrokenSuite, options: Options): string[] {
  return [file, options.engineConfig, options.judgeEngineConfig].filter((path) => path !== undefined)
}

/** The files that the case is written in, or computed from. */
export function caseDefinition({ at, row, files }: Case | BrokenCase): string[] {
  return row ? [at.file, row.at.file, ...(files ?? [])] : (files ?? [at.file])
}
