// Makes a newly prepared workspace what the agent left.
import fs from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { confine, isWithin, writeInside } from '../../system/confine.js'
import { ExecutionError } from '../../system/errors.js'
import type { Entry, KeptFiles } from './cache.js'

/** The path itself, also when it is a link: only the folder that holds it is resolved. */
function locate(workspace: string, path: string): string {
  const target = join(confine(workspace, dirname(path)), basename(path))
  if (target !== workspace && isWithin(workspace, target)) return target
  throw new ExecutionError(`${JSON.stringify(path)} is outside the workspace`)
}

function relocated(content: Buffer, from: string, to: string): Buffer | string {
  if (!content.includes(from) || content.includes(0)) return content
  const asBytes = (text: string): string => Buffer.from(text).toString('latin1')
  return Buffer.from(content.toString('latin1').split(asBytes(from)).join(asBytes(to)), 'latin1')
}

function restoreEntry(workspace: string, entry: Entry, recordedIn: string): void {
  const target = locate(workspace, entry.path)
  if (entry.kind === 'folder' && fs.lstatSync(target, { throwIfNoEntry: false })?.isDirectory()) return
  fs.rmSync(target, { recursive: true, force: true })
  if (entry.kind === 'folder') fs.mkdirSync(target)
  else if (entry.kind === 'link') fs.symlinkSync(entry.target.split(recordedIn).join(workspace), target)
  else {
    writeInside(workspace, entry.path, relocated(entry.content, recordedIn, workspace))
    fs.utimesSync(target, new Date(), entry.modifiedMs / 1000)
    fs.chmodSync(target, entry.mode)
  }
}

/** Links and text that name `recordedIn`, the workspace of the recording, come to name this one. */
export function restoreChanges(workspace: string, changes: KeptFiles, recordedIn: string): void {
  for (const path of changes.whole ? fs.readdirSync(workspace) : changes.removed)
    fs.rmSync(locate(workspace, path), { recursive: true, force: true })
  for (const entry of changes.entries) restoreEntry(workspace, entry, recordedIn)
  // Last, and from the inside out, since a folder may be read-only.
  for (const entry of changes.entries.toReversed())
    if (entry.kind === 'folder') fs.chmodSync(confine(workspace, entry.path), entry.mode)
}
