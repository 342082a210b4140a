// What a program in a process of its own uses outside its own folder, as far as its text and its manifest show.
import { existsSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { isWithin } from '../../system/confine.js'
import { isFile, isFolder, namesIn, nearestAbove, realPath } from '../../system/files.js'
import { isObject, parseJsonOrUndefined } from '../../system/json.js'
import { isSource, pathsReachedFrom, textOf } from './named-files.js'
import type { NamedPaths, Roots } from './named-paths.js'

/** Any other data that a program names may as well be what it writes. */
const INSTRUCTIONS = /\.(md|j2|jinja2?|prompt|ya?ml|toml)$|prompt|instruction/i

const WRITTEN = /\.(log|jsonl)$|^\.?(logs?|out|outputs?|reports?|results|runs|traces|tmp|cache)$/

function isCode(path: string): boolean {
  const names = [basename(path), basename(dirname(path))]
  return (
    isSource(path) ||
    (names.some((name) => INSTRUCTIONS.test(name)) && !names.some((name) => WRITTEN.test(name)))
  )
}

/** The packages of a monorepo that this one needs, and those that they need. */
function linkedPackages(home: string): string[] {
  const folders = new Set([home])
  for (const folder of folders) {
    const manifest = parseJsonOrUndefined(textOf(join(folder, 'package.json')))
    for (const name of Object.keys((isObject(manifest) && manifest.dependencies) || {})) {
      const real = realPath(nearestAbove(folder, [join('node_modules', name)]) ?? '')
      if (existsSync(real) && !real.includes('node_modules')) folders.add(real)
    }
  }
  return [...folders].slice(1)
}

/** `entries` are the files that the command line names. */
export function sharedCodeOf(
  { file, skillRoot, projectRoot }: Roots,
  home: string,
  entries: string[],
): NamedPaths {
  const isOwn = (path: string): boolean => !path.includes('node_modules') && !isWithin(path, file)
  const isOutside = (path: string): boolean => isOwn(path) && !isWithin(home, path)
  const named = pathsReachedFrom(entries.filter(isSource), [skillRoot, projectRoot], isOwn).filter(isOutside)
  const folders = named.filter((path) => isFolder(path) && (isCode(path) || namesIn(path).some(isSource)))
  return {
    files: named.filter((path) => isFile(path) && isCode(path) && !entries.includes(path)),
    folders: [...folders, ...linkedPackages(home).filter(isOutside)],
  }
}
