// The one record of what the agent changed, for replay, the judge's diff and every check that asks.
import fs from 'node:fs'
import { join } from 'node:path'
import type { FileChange } from '../../checks/subject.js'
import { isWithin } from '../../system/confine.js'
import { decode, quote } from '../../system/text.js'
import {
  contentOf,
  earlierContentOf,
  isBulk,
  type Listing,
  list,
  paced,
  readListed,
  type Snapshot,
} from './snapshot.js'

export interface Changes {
  /** The workspace as the agent left it. */
  after: Listing
  /** What is new or was written, folders and `.git` too, but not evalcase's own. */
  written: string[]
  removed: string[]
  own: string[]
  /** The files among `written` and `removed`, outside `.git`, sorted. */
  files: FileChange[]
}

/** Whether a real path is one that evalcase made to call the agent, or a folder round one with nothing else in it. */
export function isOwnPath(ownPaths: ReadonlySet<string>, path: string): boolean {
  if (![...ownPaths].some((own) => isWithin(path, own))) return false
  if (!fs.lstatSync(path, { throwIfNoEntry: false })?.isDirectory()) return ownPaths.has(path)
  return fs.readdirSync(path).every((name) => isOwnPath(ownPaths, join(path, name)))
}

function wasWritten(workspace: string, before: Snapshot, path: string, now: fs.Stats): boolean {
  const then = before.listing.get(path)
  if (then?.mode !== now.mode) return true
  if (now.isDirectory()) return false
  if (then.ino !== now.ino || then.size !== now.size || then.ctimeMs !== now.ctimeMs) return true
  const recent = before.recent.get(path)
  return recent !== undefined && !readListed(workspace, path).equals(recent)
}

/** Leaves out each file that was written again as it had been, where the snapshot has a copy to tell by. */
export async function withoutRewrites(
  workspace: string,
  before: Snapshot,
  files: FileChange[],
): Promise<FileChange[]> {
  const kept: FileChange[] = []
  for await (const change of paced(files)) {
    const { path, kind } = change
    const earlier = kind === 'changed' ? earlierContentOf(before, path) : undefined
    const isSame =
      earlier !== undefined &&
      contentOf(workspace, path)?.equals(earlier) &&
      fs.lstatSync(join(workspace, path)).mode === before.listing.get(path)?.mode
    if (!isSame) kept.push(change)
  }
  return kept
}

export async function findChanges(
  workspace: string,
  before: Snapshot,
  ownPaths: ReadonlySet<string>,
): Promise<Changes> {
  const after = await list(workspace)
  const [written, own]: [string[], string[]] = [[], []]
  for await (const [path, stats] of paced(after)) {
    if (!wasWritten(workspace, before, path, stats)) continue
    const into = isOwnPath(ownPaths, join(workspace, path)) ? own : written
    into.push(path)
  }
  const removed = [...before.listing.keys()].filter(
    (path) => !after.has(path) && !ownPaths.has(join(workspace, path)),
  )
  const isFileIn = (listing: Listing, path: string): boolean => listing.get(path)?.isDirectory() === false
  const files = [...written, ...removed]
    .filter((path) => !path.split('/').includes('.git'))
    .sort()
    .flatMap((path): FileChange[] => {
      const was = isFileIn(before.listing, path)
      if (isFileIn(after, path)) return [{ path, kind: was ? 'changed' : 'added' }]
      return was ? [{ path, kind: 'deleted' }] : []
    })
  return { after, written, removed, own, files }
}

/** The search for a shortest diff blocks. Past this, the old text is shown removed and the new one added. */
const SEARCH_MS = 500

const NOTHING = Buffer.alloc(0)

async function hunks(earlier: string, now: string): Promise<string> {
  const { createPatch, OMIT_HEADERS: headerOptions } = await import('diff')
  const patch = (from: string, to: string): string | undefined =>
    createPatch('', from, to, undefined, undefined, {
      headerOptions,
      context: 3,
      timeout: from && to ? SEARCH_MS : Infinity,
    })
  return patch(earlier, now) ?? `${patch(earlier, '')}${patch('', now)}`
}

async function diffOfFile(workspace: string, before: Snapshot, { path, kind }: FileChange): Promise<string> {
  const name = (side: string): string => (/\p{Cc}/u.test(path) ? quote(side + path) : side + path)
  const header = `--- ${kind === 'added' ? '/dev/null' : name('a/')}\n+++ ${kind === 'deleted' ? '/dev/null' : name('b/')}\n`
  const earlier = kind === 'added' ? NOTHING : earlierContentOf(before, path)
  const now = kind === 'deleted' ? NOTHING : contentOf(workspace, path)
  if (!earlier || !now || earlier.includes(0) || now.includes(0))
    return `${header}(${kind}: binary, or too large to show)\n`
  if (earlier.equals(now)) return `${header}(${kind === 'changed' ? 'its permissions changed' : 'empty'})\n`
  return header + (await hunks(decode(earlier), decode(now)))
}

/** Shows the agent's changes as a unified diff. */
export async function diffOf(workspace: string, before: Snapshot, files: FileChange[]): Promise<string> {
  const parts: string[] = []
  for await (const change of paced(files))
    if (!isBulk(change.path)) parts.push(await diffOfFile(workspace, before, change))
  return parts.join('')
}
