import { constants, lstatSync, realpathSync } from 'node:fs'
import { copyFile, mkdir, readdir, readlink, rm, stat, symlink } from 'node:fs/promises'
import { join } from 'node:path'
import { claimAgainst, isPrivateName } from '../suite/isolation/bounds.js'
import type { Bounds } from '../suite/isolation/types.js'
import { confine, isWithin, vacateInside } from '../system/confine.js'
import { ExecutionError, errorCode } from '../system/errors.js'
import { quote } from '../system/text.js'

/**
 * Copies a folder over the workspace. Files keep their modes and links their text. Folders are writable whatever
 * they were, since a read-only checkout says nothing about what an agent may do. Gives the path of each `.git`.
 * With `bounds`, the user's keys and history are left out.
 */
export async function copyFixture(
  workspace: string,
  fixture: string,
  signal: AbortSignal,
  bounds?: Bounds,
): Promise<string[]> {
  const repositories: string[] = []
  if (isWithin(realpathSync.native(fixture), workspace)) {
    throw new ExecutionError(`repo_fixture ${fixture} holds the workspace itself`, { kind: 'permanent' })
  }

  async function copyFolder(folder: string): Promise<void> {
    for (const entry of await readdir(join(fixture, folder), { withFileTypes: true })) {
      signal.throwIfAborted()
      const path = join(folder, entry.name)
      const from = join(fixture, path)
      if (bounds && isPrivateName(entry.name) && claimAgainst(bounds, from)) continue
      if (entry.name === '.git') repositories.push(path)
      if (entry.isFile()) await copyFile(from, vacateInside(workspace, path).target, constants.COPYFILE_EXCL)
      else if (entry.isDirectory()) await copySubfolder(path)
      else if (entry.isSymbolicLink())
        await copyLink(from, join(confine(workspace, folder), entry.name), path)
      else
        throw new ExecutionError(`repo_fixture: ${quote(path)} is a pipe, a socket or a device`, {
          kind: 'permanent',
        })
    }
  }

  async function copySubfolder(path: string): Promise<void> {
    const to = confine(workspace, path)
    if (lstatSync(to, { throwIfNoEntry: false })?.isDirectory() === false) throw clash(path, 'folder', 'file')
    await mkdir(to, { recursive: true })
    await copyFolder(path)
  }

  await copyFolder('')
  return repositories
}

function clash(path: string, own: string, found: string): ExecutionError {
  const message = `repo_fixture: ${quote(path)} is a ${own}, but the workspace has a ${found} of that name`
  return new ExecutionError(message, { kind: 'permanent' })
}

async function copyLink(from: string, to: string, path: string): Promise<void> {
  if (lstatSync(to, { throwIfNoEntry: false })?.isDirectory()) throw clash(path, 'link', 'folder')
  await rm(to, { force: true })
  // Windows has to be told the kind of a link, whose target may not be copied yet.
  const kind = (await stat(from).catch(() => undefined))?.isDirectory() ? 'dir' : 'file'
  await symlink(await readlink(from), to, kind).catch((error: unknown) => {
    if (errorCode(error) !== 'EPERM' || process.platform !== 'win32') throw error
    const message = `repo_fixture: ${quote(path)} is a symbolic link, which Windows makes only in Developer Mode`
    throw new ExecutionError(message, { kind: 'permanent' })
  })
}
