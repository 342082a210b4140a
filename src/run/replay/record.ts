// Records the files that an agent changed, and puts them back in a newly prepared workspace.
import fs from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { inflateSync } from 'node:zlib'
import type { RecordedFiles } from '../../results/store/attempt-record.js'
import { sum } from '../../system/collections.js'
import { confine, isWithin, readInside, writeInside } from '../../system/confine.js'
import { ExecutionError, messageOf } from '../../system/errors.js'
import { formatBytes } from '../../system/limits.js'
import type { Masker } from '../../system/mask.js'
import type { Attempt } from '../../workspace/attempt.js'
import type { Changes } from '../../workspace/changes/compare.js'
import type { SuiteContext, Trial } from '../context.js'
import { type Entry, type KeptFiles, NOTHING_KEPT } from './cache.js'

const MiB = 1024 * 1024
const MOST_CHANGED = { entries: 20_000, bytes: 64 * MiB }
const SMALL_WORKSPACE = { entries: 1000, bytes: 4 * MiB }

type Listed = [path: string, stats: fs.Stats][]

function fits(listed: Listed, limit: typeof MOST_CHANGED): boolean {
  const bytes = sum(listed.map(([, stats]) => (stats.isFile() ? stats.size : 0)))
  return listed.length <= limit.entries && bytes <= limit.bytes
}

function readEntry(workspace: string, path: string, stats: fs.Stats): Entry {
  const mode = stats.mode & 0o777
  if (stats.isDirectory()) return { path, kind: 'folder', mode }
  if (stats.isSymbolicLink()) return { path, kind: 'link', target: fs.readlinkSync(join(workspace, path)) }
  const content = readInside(workspace, path, MOST_CHANGED.bytes)
  return { path, kind: 'file', mode, modifiedMs: stats.mtimeMs, content }
}

function holdsSecret(masker: Masker, entry: Entry): boolean {
  if (masker.finds(entry.path)) return true
  if (entry.kind !== 'file') return entry.kind === 'link' && masker.finds(entry.target)
  // What the agent committed is compressed, and can hold a key that no file has any more.
  const content = /(^|\/)\.git\/objects\/[\da-f]{2}\/[\da-f]+$/.test(entry.path)
    ? inflateSync(entry.content, { maxOutputLength: MOST_CHANGED.bytes })
    : entry.content
  return !masker.bytes(content).equals(content)
}

export interface Keeping {
  /** It is set for a workspace that would not be prepared the same way twice, as when a setup step makes a commit. */
  preferWhole: boolean
  /** A script may read the files through which the agent was called, even if the agent changed nothing. */
  keepOwn: boolean
}

/** Throws, with the reason, when the changes cannot be kept. */
export function filesToKeep(
  workspace: string,
  { after, written, removed, own, files }: Changes,
  masker: Masker,
  { preferWhole, keepOwn }: Keeping,
): KeptFiles {
  const read = (listed: Listed): Entry[] | undefined => {
    const entries = listed.map(([path, stats]) => readEntry(workspace, path, stats))
    return entries.some((entry) => holdsSecret(masker, entry)) ? undefined : entries
  }
  const hasPreparedFiles = after.size > own.length + written.length
  const all = preferWhole && hasPreparedFiles && fits([...after], SMALL_WORKSPACE) && read([...after])
  if (all) return { whole: true, removed: [], entries: all, own, files }
  if (written.length + removed.length === 0 && !keepOwn) return NOTHING_KEPT

  const wanted = new Set([...written, ...own])
  const changed = [...after].filter(([path]) => wanted.has(path))
  if (!fits(changed, MOST_CHANGED))
    throw new Error(
      `the agent changed over ${formatBytes(MOST_CHANGED.bytes)} or ${MOST_CHANGED.entries} files`,
    )
  const entries = read(changed)
  if (!entries || removed.some((path) => masker.finds(path)))
    throw new Error('a file that the agent changed holds a secret')
  return { whole: false, removed, entries, own, files }
}

/** Never throws: an attempt that cannot be kept still counts. */
export async function recordFiles(
  { cache, suite }: SuiteContext,
  trial: Trial,
  attempt: Attempt,
  changes: () => Promise<Changes>,
): Promise<RecordedFiles> {
  const { masker } = attempt
  try {
    if (!attempt.hasWorkspace) return { digest: cache.save(trial, NOTHING_KEPT), workspace: '' }
    const kept = filesToKeep(attempt.workspace, await changes(), masker, {
      preferWhole: suite.setupSteps.length > 0 || trial.evalCase.context.setup !== undefined,
      keepOwn: trial.evalCase.judges.some(({ type }) => type === 'script'),
    })
    return { digest: cache.save(trial, kept), workspace: masker.text(attempt.workspace) }
  } catch (error) {
    return { not_kept: masker.text(messageOf(error)) }
  }
}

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
