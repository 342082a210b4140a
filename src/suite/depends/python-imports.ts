// Finds the project's files that a Python function may import, from their text. None of their code runs.
import { existsSync, readFileSync } from 'node:fs'
import { delimiter, dirname, join, resolve, sep } from 'node:path'
import { findFiles } from '../../system/globs.js'
import { decode } from '../../system/text.js'
import type { Suite } from '../types.js'

const IMPORT = /\b(?:from[ \t]+([.\p{ID_Continue}]+)[ \t]+)?import\b[ \t]*(\([^)]*\)|.*)/gu
/** Code that works out what to import may import anything. */
const COMPUTED_IMPORT =
  /\b(import_module|__import__|spec_from_file_location|iter_modules|walk_packages|run_path|run_module)\b/
const INSTALLED = ['**/{.git,.venv,.tox,node_modules,site-packages,dist-packages}']

/** `a.b.c` also runs `a` and `a.b`. What follows `from a import` may be a module too. */
export function modulesNamedIn(source: string): string[] {
  const code = source.replace(/\\\r?\n/g, ' ').replace(/#.*/g, '')
  return [...code.matchAll(IMPORT)].flatMap(([, from = '', list = '']) => {
    const names = list
      .split(/[,;]|\bimport\b/)
      .flatMap((item) => /[.\p{ID_Continue}]+/u.exec(item)?.[0] ?? [])
    return ['', ...names].flatMap((name) => {
      const parts = `${from}.${name}`.split('.').filter(Boolean)
      return parts.map((_, index) => parts.slice(0, index + 1).join(sep))
    })
  })
}

function packagesAround(file: string): string[] {
  const marker = join(dirname(file), '__init__.py')
  return existsSync(marker) && dirname(file) !== file ? [marker, ...packagesAround(dirname(file))] : []
}

/**
 * A program can change where Python looks, so a name counts for every file of the project whose path ends in it. That
 * may find a file too many, and misses none that lies in the project or on PYTHONPATH.
 */
export async function pythonFilesReachedFrom(entry: string, suite: Suite): Promise<string[]> {
  const { projectRoot, skillRoot, env } = suite
  const onPath = (env.PYTHONPATH ?? '').split(delimiter).map((folder) => resolve(projectRoot, folder))
  const top = dirname(packagesAround(entry).at(-1) ?? entry)
  const all = new Set<string>()
  for (const root of new Set([projectRoot, skillRoot, top, ...onPath]))
    for (const path of await findFiles({ root, include: ['**/*.py'], exclude: INSTALLED }))
      all.add(join(root, path))
  const reached = new Set([entry])
  for (const file of reached) {
    const source = existsSync(file) ? decode(readFileSync(file)) : ''
    const endings = [...new Set(modulesNamedIn(source))].flatMap((name) => [
      `${sep}${name}.py`,
      join(sep, name, '__init__.py'),
    ])
    const isAny = COMPUTED_IMPORT.test(source)
    for (const each of all) if (isAny || endings.some((ending) => each.endsWith(ending))) reached.add(each)
    for (const each of packagesAround(file)) reached.add(each)
  }
  return [...reached]
}
