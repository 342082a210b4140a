// The files that an agent is made of, besides its skill and its imports.
import { basename, dirname, join } from 'node:path'
import { isWithin } from '../../system/confine.js'
import { escapeGlob, type FileSet, setAround, setOfFile } from '../../system/globs.js'
import { relativePath } from '../../system/place.js'
import type { LoadContext } from '../context.js'
import type { EngineConfig } from '../engine/types.js'
import { hasSkill } from '../paths.js'
import { outputGlobs } from '../skills/load.js'
import { SOURCE_GLOB } from './named-files.js'
import { commandsOf, type NamedPaths, pathsInCommands } from './named-paths.js'
import { sharedCodeOf } from './shared-code.js'

const NEVER_THE_AGENT = ['**/.git', '**/node_modules']

const UNLIKELY_THE_AGENT = [
  '**/{.env,.venv,venv}',
  '**/*.log',
  '**/*.{test,spec}.{js,jsx,cjs,mjs,ts,tsx,cts,mts}',
  '**/{__tests__,__snapshots__,conftest.py,test_*.py,*_test.py,*_test.go}',
  '**/{vitest.config.*,*.timestamp-*.mjs,evalcase.yaml}',
  '**/{eval,*.eval}.{yaml,yml}',
  '**/evals.json',
]

/** A module's code is what it imports, and it can be seen to read any of these. */
const UNLIKELY_A_MODULES = [SOURCE_GLOB, '**/{README,CHANGELOG,CONTRIBUTING,LICENSE}*', '**/.git?*']

const isEvalsFolder = (folder: string): boolean => /^evals?$/.test(basename(folder))

/** With no SKILL.md the skill root is only the folder above the eval file's, which may be the user's home. */
function homeOfAgent({ skillRoot, projectRoot, evalFile }: LoadContext): string {
  const isKnown = hasSkill(skillRoot) || isEvalsFolder(dirname(evalFile))
  return !isKnown && isWithin(skillRoot, projectRoot) && isWithin(projectRoot, evalFile)
    ? projectRoot
    : skillRoot
}

/** Nothing tells what a command reads, so all of its home counts, and each other folder that it reaches into. */
function guessFolders(context: LoadContext, { files, folders }: NamedPaths): FileSet[] {
  const home = homeOfAgent(context)
  const evalDir = dirname(context.evalFile)
  const evalsFolders = [join(home, 'evals'), ...(isEvalsFolder(evalDir) ? [evalDir] : [])]
  const isBeyondHome = (folder: string): boolean =>
    isWithin(home, folder) ? evalsFolders.some((each) => isWithin(each, folder)) : !isWithin(folder, home)
  const reached = [...folders, ...files.map(dirname)].filter(isBeyondHome)
  return [...new Set([home, ...reached])].map((root) => {
    const inside = (paths: string[]): string[] =>
      paths
        .filter((path) => path !== root && isWithin(root, path))
        .map((path) => escapeGlob(relativePath(root, path)))
    const exclude = [
      ...UNLIKELY_THE_AGENT,
      ...inside([...evalsFolders, join(evalDir, 'fixtures')]),
      ...inside([join(evalDir, 'cases')]).map((cases) => `${cases}/**/*.{yaml,yml}`),
    ]
    return { root, include: ['**'], exclude, guessed: true }
  })
}

/** A folder that a command names may be a build's output, which git ignores. Listed by itself, it counts whole. */
function namedFolders(context: LoadContext, { folders }: NamedPaths): FileSet[] {
  const home = homeOfAgent(context)
  return folders
    .filter((root) => isWithin(home, root) && !isWithin(root, context.evalFile))
    .map((root) => ({ root, include: ['**'], exclude: UNLIKELY_THE_AGENT, guessed: true }))
}

/** A module may read any file of its home, such as a prompt. */
function guessOfModule(context: LoadContext, path: string): FileSet[] {
  const sets = guessFolders(context, { files: [path], folders: [] })
  return sets.map((set) => ({ ...set, exclude: [...set.exclude, ...UNLIKELY_A_MODULES] }))
}

function guessedSets(context: LoadContext, engine: EngineConfig, named: NamedPaths): FileSet[] {
  if (engine.kind === 'custom' && engine.transport.kind === 'module' && !engine.service)
    return guessOfModule(context, engine.transport.path)
  if (commandsOf(engine).length === 0) return []
  const shared = sharedCodeOf({ ...context, file: context.evalFile }, homeOfAgent(context), named.files)
  return [
    ...guessFolders(context, { files: named.files, folders: [...named.folders, ...shared.folders] }),
    ...namedFolders(context, named),
    ...shared.files.map(setOfFile),
  ]
}

export function agentFilesOf(context: LoadContext, engine: EngineConfig, watch: string[]): FileSet[] {
  const named = pathsInCommands({ ...context, file: context.evalFile }, engine)
  const sets =
    watch.length > 0
      ? watch.map((pattern) => setAround(context.skillRoot, pattern))
      : guessedSets(context, engine, named)
  return [
    ...sets.map((set) => ({
      ...set,
      exclude: [...set.exclude, ...NEVER_THE_AGENT, ...outputGlobs(set.root, context.outputs)],
      omit: context.suiteFiles,
      // They count by their values, so that a new key is not a new agent.
      withoutSecrets: true,
    })),
    ...named.files.map(setOfFile),
  ]
}
