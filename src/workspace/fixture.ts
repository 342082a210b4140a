import { constants, lstatSync, realpathSync } from 'node:fs'
import { copyFile, mkdir, readdir, readlink, rm, symlink } from 'node:fs/promises'
import { join } from 'node:path'
import { confine, isWithin, vacateInside } from '../system/confine.js'
import { ExecutionError } from '../system/errors.js'
import { quote } from '../system/text.js'

/**
 * Copies a folder over the workspace. Files keep their modes and links their text. Folders are writable whatever
 * they were, since a read-only checkout says nothing about what an agent may do.
 */
export async function copyFixture(workspace: string, fixture: string, signal: AbortSignal): Promise<void> {
  if (isWithin(realpathSync.native(fixture), workspace)) {
    throw new ExecutionError(`repo_fixture ${fixture} holds the workspace itself`, { kind: 'permanent' })
  }

  async function copyFolder(folder: string): Promise<void> {
    for (const entry of await readdir(join(fixture, folder), { withFileTypes: true })) {
      signal.throwIfAborted()
      const path = join(folder, entry.name)
      const from = join(fixture, path)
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
}

function clash(path: string, own: string, found: string): ExecutionError {
  const message = `repo_fixture: ${quote(path)} is a ${own}, but the workspace has a ${found} of that name`
  return new ExecutionError(message, { kind: 'permanent' })
}

async function copyLink(from: string, to: string, path: string): Promise<void> {
  if (lstatSync(to, { throwIfNoEntry: false })?.isDirectory()) throw clash(path, 'link', 'folder')
  await rm(to, { force: true })
  await symlink(await readlink(from), to)
}
