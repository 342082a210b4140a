// Questions about the user's own files. A path that an agent controls goes through confine.ts.

import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { isUtf8Text } from './text.js'

export function isFile(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isFile() ?? false
}

export function isFolder(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false
}

/** A folder that does not exist has nothing in it. */
export function namesIn(folder: string): string[] {
  return existsSync(folder) ? readdirSync(folder) : []
}

/** Gives the folder and all those above it, the nearest first. */
export function foldersUpFrom(folder: string): string[] {
  return dirname(folder) === folder ? [folder] : [folder, ...foldersUpFrom(dirname(folder))]
}

/** Gives the first of `names` that the folder has, or else one above it. */
export function nearestAbove(folder: string, names: string[]): string | undefined {
  return foldersUpFrom(folder)
    .flatMap((each) => names.map((name) => join(each, name)))
    .find(existsSync)
}

export function realPath(path: string): string {
  return existsSync(path) ? realpathSync.native(path) : path
}

/** A file that cannot be read is not misencoded. That is reported where the file is needed. */
export function isMisencoded(file: string): boolean {
  try {
    return statSync(file).isFile() && !isUtf8Text(readFileSync(file))
  } catch {
    return false
  }
}
