// The one place that turns an untrusted path into a file inside a folder.
import fs from 'node:fs'
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path'
import { ExecutionError, errorCode } from './errors.js'
import { findFiles } from './globs.js'
import { overLimit } from './limits.js'
import { quote } from './text.js'

const { O_NOFOLLOW, O_NONBLOCK, O_RDONLY } = fs.constants
const MOST_LINKS = 40
const LONGEST_PATH = 4096

/** Whether `path` is `folder` or below it, by spelling alone. */
export function isWithin(folder: string, path: string): boolean {
  const way = relative(folder, path)
  return way !== '..' && !way.startsWith(`..${sep}`) && !isAbsolute(way)
}

/** Works like realpath, for a path whose end need not exist. A dangling link counts as its target. */
function realTarget(path: string, links = 0): string {
  if (fs.existsSync(path)) return fs.realpathSync.native(path)
  const target = join(realTarget(dirname(path), links), basename(path))
  if (!statOf(target)?.isSymbolicLink()) return target
  if (links > MOST_LINKS) throw new ExecutionError(`${quote(basename(path))} is a loop of symbolic links`)
  return realTarget(resolve(dirname(target), fs.readlinkSync(target)), links + 1)
}

function statOf(path: string): fs.Stats | undefined {
  try {
    return fs.lstatSync(path, { throwIfNoEntry: false })
  } catch (error) {
    if (['ENOTDIR', 'ENAMETOOLONG'].includes(errorCode(error) ?? '')) return undefined
    throw error
  }
}

/** Whether neither the workspace nor a step from it to `path` is a link. It takes fewer calls than a realpath. */
function isPlain(workspace: string, path: string): boolean {
  const steps = path === workspace ? [] : relative(workspace, path).split(sep)
  let current = workspace
  for (const step of ['', ...steps]) {
    current = join(current, step)
    const stats = statOf(current)
    if (!stats || stats.isSymbolicLink()) return !stats && step !== ''
  }
  return true
}

/**
 * The real location of `path`, which must be inside `workspace` (itself a real path).
 * Call it at each use: an agent can plant a link at any time.
 */
export function confine(workspace: string, path: string): string {
  if (path.length > LONGEST_PATH)
    throw new ExecutionError(`a path is over the limit of ${LONGEST_PATH} characters`)
  if (path.includes('\0'))
    throw new ExecutionError(`${quote(path)} has a NUL character, which no path can have`)
  const written = resolve(workspace, path)
  if (isWithin(workspace, written) && isPlain(workspace, written)) return written
  const target = realTarget(written)
  if (isWithin(workspace, target)) return target
  const link =
    realTarget(workspace) === workspace
      ? 'a symbolic link leads out of it'
      : 'the workspace itself was replaced by a link'
  const how = isWithin(workspace, written) ? `: ${link}` : ''
  throw new ExecutionError(`${label(workspace, path)} is outside the workspace${how}`)
}

/** A path for a message. The workspace's own is temporary, and would only hide the part that matters. */
function label(workspace: string, path: string): string {
  return quote(isAbsolute(path) && isWithin(workspace, path) ? relative(workspace, path) || '.' : path)
}

export function statInside(workspace: string, path: string): fs.Stats | undefined {
  return statOf(confine(workspace, path))
}

/** Whether the path itself is a symbolic link, wherever it leads. */
export function isLinkInside(workspace: string, path: string): boolean {
  return statOf(join(confine(workspace, dirname(path)), basename(path)))?.isSymbolicLink() ?? false
}

function notRegular(workspace: string, path: string): ExecutionError {
  return new ExecutionError(`${label(workspace, path)} is not a regular file`)
}

/** Opens without blocking, so that a pipe or a device in place of the file cannot hang the run. */
function openRegular(workspace: string, path: string): { fd: number; size: number } {
  const target = confine(workspace, path)
  if (statOf(target)?.isFile() === false) throw notRegular(workspace, path)
  const fd = fs.openSync(target, O_RDONLY | O_NONBLOCK | O_NOFOLLOW)
  const stats = fs.fstatSync(fd)
  if (stats.isFile()) return { fd, size: stats.size }
  fs.closeSync(fd)
  throw notRegular(workspace, path)
}

export function streamInside(workspace: string, path: string): fs.ReadStream {
  const { fd, size } = openRegular(workspace, path)
  // Bounded by the size at opening, since a background process may append for ever.
  return fs.createReadStream('', { fd, end: Math.max(0, size - 1) })
}

export function readInside(workspace: string, path: string, maxBytes: number): Buffer {
  const { fd, size } = openRegular(workspace, path)
  try {
    if (size > maxBytes) throw new ExecutionError(overLimit(label(workspace, path), maxBytes))
    return fs.readFileSync(fd)
  } finally {
    fs.closeSync(fd)
  }
}

function makeFolder(workspace: string, folder: string, path: string): void {
  try {
    if (folder !== workspace) fs.mkdirSync(folder, { recursive: true })
  } catch (error) {
    if (!['EEXIST', 'ENOTDIR'].includes(errorCode(error) ?? '')) throw error
    throw new ExecutionError(
      `${label(workspace, path)} cannot be created: a file is in the place of its folder`,
    )
  }
}

/** Confines `path` and creates it as a folder. */
export function folderInside(workspace: string, path: string): string {
  const target = confine(workspace, path)
  makeFolder(workspace, target, path)
  return target
}

/** Confines `path` and creates the folder that will hold it. */
export function placeInside(workspace: string, path: string): string {
  const target = confine(workspace, path)
  if (target !== workspace) makeFolder(workspace, dirname(target), path)
  return target
}

/**
 * Makes room for a new file, and gives the mode of the one that was there. Writing into that one would fail when it
 * is read-only, and would reach outside the workspace when it is a hard link.
 */
export function vacateInside(workspace: string, path: string): { target: string; mode?: number } {
  const target = placeInside(workspace, path)
  const old = statOf(target)
  if (old && !old.isFile()) throw notRegular(workspace, path)
  if (old) fs.unlinkSync(target)
  return { target, mode: old?.mode }
}

export function writeInside(workspace: string, path: string, data: string | Uint8Array): void {
  const { target, mode } = vacateInside(workspace, path)
  fs.writeFileSync(target, data, { flag: 'wx', mode })
}

/** Whether a folder's real place is in the workspace, and not in a `.git`. */
function isOwnFolder(workspace: string, folder: string): boolean {
  if (!fs.existsSync(folder)) return false
  const real = fs.realpathSync.native(folder)
  return isWithin(workspace, real) && !relative(workspace, real).split(sep).includes('.git')
}

/** The workspace's files that match, sorted and never from `.git`. Each is confined when it is read. */
export function findInside(workspace: string, patterns: string[]): Promise<string[]> {
  const set = { root: confine(workspace, '.'), include: patterns, exclude: ['**/.git'] }
  return findFiles(set, {
    followLinks: false,
    // `docs` means the folder, but `docs/*` only the files directly in it.
    opens: (pattern) => !basename(pattern).includes('*'),
    // A walk starts at a pattern's fixed folder, which may itself be a link.
    enters: (folder) => isOwnFolder(workspace, folder),
  })
}
