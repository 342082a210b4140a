// Finds what the user's functions import, by asking Vite or reading Python's text. None of their code runs.
import { existsSync } from 'node:fs'
import { dirname, isAbsolute, join, normalize, resolve } from 'node:path'
import type { TestProject } from 'vitest/node'
import { agentModuleOf, checkModulesOf } from '../../../suite/depends/dependencies.js'
import { FilesRead } from '../../../suite/depends/files-read.js'
import { LOCKFILES } from '../../../suite/depends/lockfiles.js'
import { sourcesRunBy } from '../../../suite/depends/named-files.js'
import { pythonFilesReachedFrom } from '../../../suite/depends/python-imports.js'
import type { Suite } from '../../../suite/types.js'
import { getOrInsert } from '../../../system/collections.js'
import { splitQuery } from '../../../system/hash-folders.js'
import { isPythonFile } from '../../../system/jobs.js'

type ViteEnvironment = TestProject['vite']['environments']['ssr']

const INSTALLED = /(^|[/\\])node_modules[/\\]/
/** Vite lists only `import`, but Vitest gives every module a `require` too. */
const REQUIRE = /\brequire\(\s*["'](\.[^"']*)["']\s*\)/g

const ENDINGS = ['.ts', '.tsx', '.mts', '.js', '.jsx', '.mjs', '.json', '/index.ts', '/index.js']

/** Where the file of an import that leads nowhere may have been, or may come to be. */
function possibleFiles(path: string): string[] {
  const stem = path.replace(/\.m?jsx?$/, '')
  return [path, ...ENDINGS.map((ending) => normalize(stem + ending))]
}

/** It stands for the installed packages, which are not followed. */
function nearestLockfiles(folder: string, names: string[]): string[] {
  const found = names.map((name) => join(folder, name)).filter((file) => existsSync(file))
  const isTop = dirname(folder) === folder || existsSync(join(folder, '.git'))
  return found.length > 0 || isTop ? found : nearestLockfiles(dirname(folder), names)
}

/** A file that does not compile has none: whatever mends it is an edit to that file. */
async function specifiersIn(vite: ViteEnvironment, id: string): Promise<string[]> {
  // What Vitest restores from its own cache does not say what it imports.
  const known = vite.moduleGraph.getModuleById(id)
  if (known?.transformResult && !known.transformResult.deps) vite.moduleGraph.invalidateModule(known)
  const result = await vite.transformRequest(id).catch(() => undefined)
  if (!result) return []
  const required = [...result.code.matchAll(REQUIRE)].map(([, specifier]) => specifier as string)
  return [...(result.deps ?? []), ...(result.dynamicDeps ?? []), ...required]
}

/** Vite resolves a link, so a package of the workspace has a path outside node_modules and is followed. */
async function filesReachedFrom(vite: ViteEnvironment, entries: string[]): Promise<string[]> {
  const seen = new Set<string>()
  async function visit(specifier: string, importer?: string): Promise<void> {
    const source = specifier.replace(/^\/@id\//, '').replace('__x00__', '\0')
    const resolved = await vite.pluginContainer.resolveId(source, importer).catch(() => undefined)
    if (!resolved && importer && source.startsWith('.')) seen.add(resolve(dirname(importer), source))
    if (!resolved || resolved.external || seen.has(resolved.id)) return
    const { id } = resolved
    if (importer && INSTALLED.test(id)) return
    seen.add(id)
    await Promise.all((await specifiersIn(vite, id)).map((each) => visit(each, id)))
  }
  await Promise.all(entries.map((entry) => visit(entry)))
  const files = [...seen].map((id) => normalize(splitQuery(id)[0]))
  return files.filter(isAbsolute).flatMap((file) => (existsSync(file) ? [file] : possibleFiles(file)))
}

/** What an agent was seen to read still counts after watch mode has loaded its suite again. */
const filesReadBy = new Map<string, FilesRead>()

export async function traceImports(project: TestProject, suite: Suite): Promise<Suite> {
  const entries = new Set(
    [agentModuleOf(suite) ?? [], suite.beforeEach?.path ?? [], checkModulesOf(suite)].flat(),
  )
  if (entries.size === 0) return suite
  const agent = `${project.name} ${suite.name} ${agentModuleOf(suite)}`
  const filesRead = getOrInsert(filesReadBy, agent, () => new FilesRead(suite.projectRoot))
  const imports = { tracedAt: Date.now(), byEntry: new Map<string, string[]>(), filesRead }
  for (const entry of entries) {
    // A setup file can mock or configure what the module uses.
    const reached = isPythonFile(entry)
      ? await pythonFilesReachedFrom(entry, suite)
      : await filesReachedFrom(project.vite.environments.ssr, [entry, ...project.config.setupFiles])
    const bases = [suite.projectRoot, suite.skillRoot]
    const run = entry === agentModuleOf(suite) ? await sourcesRunBy(reached, bases, suite.file) : []
    imports.byEntry.set(entry, [
      ...new Set([
        entry,
        ...reached.sort(),
        ...run,
        ...nearestLockfiles(dirname(entry), isPythonFile(entry) ? LOCKFILES.python : LOCKFILES.node),
      ]),
    ])
  }
  return { ...suite, imports }
}
