// A run's private temporary folder, which holds its workspaces.
import fs from 'node:fs'
import { chmod, readdir, rm, rmdir } from 'node:fs/promises'
import { hostname, tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { errorCode } from './errors.js'
import { nearestAbove, realPath } from './files.js'
import { shortHash } from './text.js'

const PID_NAMESPACE = '/proc/self/ns/pid'

/** It says whose process ids these are, since containers can share a host name and a temporary folder. */
export const HOST = hostname() + (fs.existsSync(PID_NAMESPACE) ? fs.readlinkSync(PID_NAMESPACE) : '')
const PREFIX = `evalcase-${shortHash(HOST).slice(0, 6)}-`

/** How the name of a thing starts that must not outlive this process. */
export const RUN_PREFIX = `${PREFIX}${process.pid}-`

function makeTemporary(parent: string, prefix: string): string {
  return fs.realpathSync.native(fs.mkdtempSync(join(parent, prefix)))
}

export function createScratch(parent = tmpdir()): string {
  return makeTemporary(parent, RUN_PREFIX)
}

export const SYSTEM_TEMPORARY = process.platform === 'win32' ? [] : ['/tmp', '/var/tmp']

function isWritable(folder: string): boolean {
  try {
    fs.accessSync(folder, fs.constants.W_OK)
    return true
  } catch {
    return false
  }
}

/** Gives the system's own temporary folder if the user's has one of `names` in or above it, and that one has none. */
export function temporaryApartFrom(names: string[]): string | undefined {
  const isApart = (folder: string): boolean => !nearestAbove(realPath(folder), names)
  if (isApart(tmpdir())) return undefined
  return SYSTEM_TEMPORARY.find((folder) => isWritable(folder) && isApart(folder))
}

/** A workspace that outlives the run, under a name that no later run removes. */
export function createKeptWorkspace(scratch: string): string {
  return makeTemporary(dirname(scratch), 'evalcase-kept-')
}

export function isDiskFull(folder: string): boolean {
  const { blocks, bfree, bavail } = fs.statfsSync(folder)
  // Some file systems report no size at all, and some keep blocks back for root.
  return blocks > 0 && (process.getuid?.() === 0 ? bfree : bavail) === 0
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0)
  } catch (error) {
    return errorCode(error) !== 'ESRCH'
  }
}

/** Whether a name was given by a process of this machine that has ended. */
export function isAbandoned(name: string): boolean {
  return name.startsWith(PREFIX) && !isRunning(Number.parseInt(name.slice(PREFIX.length), 10))
}

/** Removes what killed runs left behind. Another user's leftovers are not ours to remove, so failures pass. */
export async function removeAbandonedScratch(parent: string): Promise<void> {
  const abandoned = (await readdir(parent)).filter(isAbandoned)
  await Promise.allSettled(abandoned.map((name) => removeTree(join(parent, name))))
}

async function makeWritable(folder: string): Promise<void> {
  await chmod(folder, 0o700)
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    if (entry.isDirectory()) await makeWritable(join(folder, entry.name))
  }
}

/**
 * Most workspaces hold a few files, and blocking calls remove those in half the CPU time of `rm`. Removing a folder may wait
 * for the disk, so by default that call does not block.
 */
export async function removeIfSmall(
  folder: string,
  removeEmpty: (folder: string) => unknown = rmdir,
  budget = { entries: 32 },
): Promise<boolean> {
  const entries = fs.readdirSync(folder, { withFileTypes: true })
  budget.entries -= entries.length
  if (budget.entries < 0) return false
  for (const entry of entries) {
    const path = join(folder, entry.name)
    if (!entry.isDirectory()) fs.unlinkSync(path)
    else if (!(await removeIfSmall(path, removeEmpty, budget))) return false
  }
  await removeEmpty(folder)
  return true
}

export async function removeTree(folder: string): Promise<void> {
  const options = { recursive: true, force: true, maxRetries: 2 }
  try {
    if (fs.lstatSync(folder).isDirectory() && (await removeIfSmall(folder))) return
    await rm(folder, options)
  } catch (error) {
    // Tools such as Go leave read-only folders.
    if (errorCode(error) === 'EACCES') await makeWritable(folder)
    await rm(folder, options)
  }
}
