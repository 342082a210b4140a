// The files that belong to each part of a case's key (parts.ts).
import { dirname, join } from 'node:path'
import type { Options } from '../../options/options.js'
import { getOrInsert } from '../../system/collections.js'
import { isWithin } from '../../system/confine.js'
import { isFolder } from '../../system/files.js'
import { escapeGlob, type FileSet, setOfFile } from '../../system/globs.js'
import { asText, type Json } from '../../system/json.js'
import { relativePath } from '../../system/place.js'
import type { BrokenCase, Case } from '../case/types.js'
import { isDotEnv, secretFilesIn } from '../dotenv.js'
import { checkFilesOf, checksOf } from '../grading/needs.js'
import { modelJudgesOf, scriptsOf } from '../grading/types.js'
import type { Skill } from '../skills/types.js'
import { type BrokenSuite, isBroken, loadedCases, type Suite } from '../types.js'
import { filesComputedIn, isSource, pathsNamedInProse, pathsReachedFrom } from './named-files.js'
import { pathsInArguments, pathsInCommands, type Roots } from './named-paths.js'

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

export function checkModulesOf(suite: Pick<Suite, 'cases'>): string[] {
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

/** The files and folders that a case hands to its scripts in `args`, and to its functions in `with`. */
export function pathsGivenToChecks({ projectRoot }: Roots, evalCase: Case): string[] {
  const ofScripts = evalCase.judges.flatMap((judge) =>
    judge.type === 'script' && judge.args
      ? pathsNamedInProse(judge.args.join(' '), [dirname(judge.script.value)])
      : [],
  )
  const ofFunctions = checksOf(evalCase)
    .flatMap(({ name, args }) => (name === 'check' ? (args as { path: string; with?: Json }) : []))
    .flatMap(({ path, with: given = '' }) => pathsNamedInProse(asText(given), [dirname(path), projectRoot]))
  return [...ofScripts, ...ofFunctions]
}

const helpersBySuite = new WeakMap<Suite, Map<string, string[]>>()

/**
 * The code that a script or a function names, and the files and folders that it names in the suite's folder. Other
 * data, such as a database, is the world that it looks at, and a change there is no edit to the check.
 */
function helpersOf(suite: Suite, evalCase: Case): string[] {
  const { skillRoot, projectRoot, file } = suite
  const known = getOrInsert(helpersBySuite, suite, () => new Map())
  const folder = dirname(file)
  const counts = (path: string): boolean =>
    isSource(path)
      ? !path.includes('node_modules') && (isWithin(projectRoot, path) || isWithin(skillRoot, path))
      : !isWithin(folder, skillRoot) && isWithin(folder, path) && path !== folder
  const reachedFrom = (entry: string): string[] => [
    ...pathsReachedFrom([entry], [skillRoot], counts),
    ...filesComputedIn(entry).filter((path) => counts(path) && !suite.suiteFiles.has(path)),
  ]
  const entries = [...scriptsOf(evalCase.judges), ...modulesOfChecks(evalCase)]
  if (entries.length === 0) return []
  return [
    ...entries.flatMap((entry) => getOrInsert(known, entry, () => reachedFrom(entry))),
    ...pathsGivenToChecks(suite, evalCase).filter(counts),
  ]
}

/** The same, as files and sets. */
export function helperDependencies(suite: Suite, evalCase: Case): Dependencies {
  const helpers = helpersOf(suite, evalCase)
  const folders = helpers.filter((path) => !isSource(path) && isFolder(path))
  return {
    sets: folders.map((root) =>
      withoutByProducts({ root, include: ['**'], exclude: [], omit: suite.suiteFiles }),
    ),
    files: helpers.filter((path) => !folders.includes(path)),
  }
}

/** What only grades a case. A change here runs the case again, but its recording still counts. */
export function gradingDependencies(suite: Suite, evalCase: Case): Dependencies {
  const { sets, files } = namedByGrading(evalCase)
  const imported = modulesOfChecks(evalCase).flatMap((entry) => withImports(suite, entry))
  const ofEngines = modelJudgesOf(evalCase.judges).flatMap(
    ({ engine }) => pathsInCommands(suite, engine).files,
  )
  const helpers = helperDependencies(suite, evalCase)
  return {
    sets: [...sets, ...helpers.sets],
    files: [...new Set([...files, ...imported, ...helpers.files, ...ofEngines])],
  }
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

export function filesOfServers(suite: Roots & Pick<Suite, 'cases'>): string[] {
  const args = loadedCases(suite)
    .flatMap(({ mcpServers }) => mcpServers)
    .flatMap(({ source }) => (source.kind === 'stdio' ? [source.command, ...source.args] : []))
  return pathsInArguments(suite, [...new Set(args)]).files
}

/** A check may read such a file for its answers, or to see what the agent did. Only a live run is right for both. */
function dataOfChecks(suite: Suite): FileSet[] {
  const data = suite.skills
    .flatMap(({ helpersOfChecks = [] }) => helpersOfChecks)
    .filter((file) => !isSource(file))
  if (data.length === 0) return []
  const known = new Set(
    loadedCases(suite).flatMap((each) => [
      ...caseDefinition(each),
      ...gradingDependencies(suite, each).files,
    ]),
  )
  return data.filter((file) => !known.has(file)).map(setOfFile)
}

/** What every case's agent is made of. */
export function agentDependencies(suite: Suite): Dependencies {
  const modules = [agentModuleOf(suite) ?? [], suite.beforeEach?.path ?? []].flat()
  const own = suite.agentFiles.map((set) => (set.guessed ? withoutCaseData(set, suite) : set))
  return {
    sets: [...skillDependencies(suite.skills).sets, ...own.map(withoutByProducts), ...dataOfChecks(suite)],
    files: [...modules.flatMap((entry) => withImports(suite, entry)), ...filesOfServers(suite)],
  }
}

/** The files from which evalcase itself takes variables. */
export function loadedDotEnvFiles({ skillRoot, projectRoot }: Roots): string[] {
  return [...new Set([skillRoot, projectRoot])].map((root) => join(root, '.env'))
}

/** `.env` and its like, such as `.env.local`, which evalcase does not read but an agent may. */
export function dotEnvFiles(suite: Suite | BrokenSuite): string[] {
  const roots = [suite.skillRoot, suite.projectRoot]
  const files = [
    ...roots.flatMap((root) => secretFilesIn(root)),
    ...(isBroken(suite) ? [] : suite.secretFiles),
  ]
  return [...new Set([...loadedDotEnvFiles(suite), ...files.filter(isDotEnv)])]
}

/** The files that are read to load the whole suite. */
export function suiteDefinition({ file }: Suite | BrokenSuite, options: Options): string[] {
  return [file, options.engineConfig, options.judgeEngineConfig].filter((path) => path !== undefined)
}

/** The files that the case is written in, or computed from. */
export function caseDefinition({ at, row, files }: Case | BrokenCase): string[] {
  return row ? [at.file, row.at.file, ...(files ?? [])] : (files ?? [at.file])
}
