// The one place that turns an untrusted path into a file inside a folder.
import fs from 'node:fs'
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path'
import { ExecutionError, errorCode } from './errors.js'
import { findFiles } from './globs.js'
import { overLimit } from './limits.js'

const { O_CREAT, O_NOFOLLOW, O_NONBLOCK, O_RDONLY, O_TRUNC, O_WRONLY } = fs.constants
const MOST_LINKS = 40

/** Whether `path` is `folder` or below it, by spelling alone. */
export function isWithin(folder: string, path: string): boolean {
  const way = relative(folder, path)
  return way !== '..' && !way.startsWith(`..${sep}`) && !isAbsolute(way)
}

/** Like realpath, for a path whose end need not exist. A dangling link counts as its target. */
function realTarget(path: string, links = 0): string {
  if (fs.existsSync(path)) return fs.realpathSync.native(path)
  const target = join(realTarget(dirname(path), links), basename(path))
  if (!statOf(target)?.isSymbolicLink()) return target
  if (links > MOST_LINKS) throw new ExecutionError(`${basename(path)} is a loop of symbolic links`)
  return realTarget(resolve(dirname(target), fs.readlinkSync(target)), links + 1)
}

function statOf(path: string): fs.Stats | undefined {
  try {
    return fs.lstatSync(path, { throwIfNoEntry: false })
  } catch (error) {
    if (errorCode(error) === 'ENOTDIR') return undefined
    throw error
  }
}

/**
 * The real location of `path`, which must be inside `workspace` (itself a real path).
 * Call it at each use: an agent can plant a link at any time.
 */
export function confine(workspace: string, path: string): string {
  const target = realTarget(resolve(workspace, path))
  if (!isWithin(workspace, target))
    throw new ExecutionError(`${JSON.stringify(path)} is outside the workspace`)
  return target
}

export function statInside(workspace: string, path: string): fs.Stats | undefined {
  return statOf(confine(workspace, path))
}

/** Opens without blocking, so that a pipe or a device in place of the file cannot hang the worker. */
function openRegular(target: string, shown: string, flags: number): { fd: number; size: number } {
  const refusal = (): Error => new ExecutionError(`${JSON.stringify(shown)} is not a regular file`)
  if (statOf(target)?.isFile() === false) throw refusal()
  const fd = fs.openSync(target, flags | O_NONBLOCK | O_NOFOLLOW)
  const stats = fs.fstatSync(fd)
  if (stats.isFile()) return { fd, size: stats.size }
  fs.closeSync(fd)
  throw refusal()
}

export function streamInside(workspace: string, path: string): fs.ReadStream {
  const { fd, size } = openRegular(confine(workspace, path), path, O_RDONLY)
  // Bounded by the size at opening, since a background process may append for ever.
  return fs.createReadStream('', { fd, end: Math.max(0, size - 1) })
}

export function readInside(workspace: string, path: string, maxBytes: number): Buffer {
  const { fd, size } = openRegular(confine(workspace, path), path, O_RDONLY)
  try {
    if (size > maxBytes) throw new ExecutionError(overLimit(JSON.stringify(path), maxBytes))
    return fs.readFileSync(fd)
  } finally {
    fs.closeSync(fd)
  }
}

/** Confines `path` and creates the folder that will hold it. */
export function placeInside(workspace: string, path: string): string {
  const target = confine(workspace, path)
  if (dirname(target) !== workspace) fs.mkdirSync(dirname(target), { recursive: true })
  return target
}

export function writeInside(workspace: string, path: string, data: string | Uint8Array): void {
  const { fd } = openRegular(placeInside(workspace, path), path, O_WRONLY | O_CREAT | O_TRUNC)
  try {
    fs.writeFileSync(fd, data)
  } finally {
    fs.closeSync(fd)
  }
}

/** The workspace's files that match, sorted and never from `.git`. Each is confined when it is read. */
export function findInside(workspace: string, patterns: string[]): Promise<string[]> {
  const set = { root: confine(workspace, '.'), include: patterns, exclude: ['**/.git'] }
  return findFiles(set, { followLinks: false })
}
