// What an agent did to its workspace, found by comparing file metadata before and after.
import fs from 'node:fs'
import { join } from 'node:path'
import { setImmediate as yieldTurn } from 'node:timers/promises'
import { inflateSync } from 'node:zlib'
import { confine, readInside } from '../../system/confine.js'
import { formatBytes } from '../../system/limits.js'
import type { Masker } from '../../system/mask.js'

const MiB = 1024 * 1024
const MOST_CHANGED = { entries: 20_000, bytes: 64 * MiB }
const SMALL_WORKSPACE = { entries: 1000, bytes: 4 * MiB }
/** File times tick this coarsely, so a file this new can be written again with no change to them. */
const CLOCK_TICK_MS = 20

export type Entry = { path: string } & (
  | { kind: 'file'; mode: number; modifiedMs: number; content: Buffer }
  | { kind: 'folder'; mode: number }
  | { kind: 'link'; target: string }
)

export interface Changes {
  /** `entries` is the whole workspace, and nothing else may be in it. */
  whole: boolean
  removed: string[]
  /** A folder comes before what it holds. */
  entries: Entry[]
}

type Listing = Map<string, fs.Stats>

export interface Snapshot {
  listing: Listing
  /** The content of the files that are too new for their times to tell. */
  recent: Map<string, Buffer>
}

async function list(workspace: string): Promise<Listing> {
  const listing: Listing = new Map()
  const root = confine(workspace, '.')
  const folders = ['']
  for (const folder of folders) {
    for (const name of fs.readdirSync(join(root, folder))) {
      const path = folder ? `${folder}/${name}` : name
      const stats = fs.lstatSync(join(root, path))
      listing.set(path, stats)
      if (stats.isDirectory()) folders.push(path)
      // A large workspace must not hold up the deadlines of other attempts.
      if (listing.size % 512 === 0) await yieldTurn()
    }
  }
  return listing
}

export async function takeSnapshot(workspace: string): Promise<Snapshot> {
  const listing = await list(workspace)
  const since = Date.now() - CLOCK_TICK_MS
  const recent = [...listing]
    .filter(([, stats]) => stats.isFile() && stats.ctimeMs >= since && stats.size <= MiB)
    .map(([path]): [string, Buffer] => [path, readInside(workspace, path, MiB)])
  return { listing, recent: new Map(recent) }
}

function hasChanged(workspace: string, before: Snapshot, path: string, now: fs.Stats): boolean {
  const then = before.listing.get(path)
  if (then?.mode !== now.mode) return true
  if (now.isDirectory()) return false
  if (then.ino !== now.ino || then.size !== now.size || then.ctimeMs !== now.ctimeMs) return true
  return before.recent.get(path)?.equals(readInside(workspace, path, MiB)) === false
}

function fits(listed: [string, fs.Stats][], limit: typeof MOST_CHANGED): boolean {
  const bytes = listed.reduce((total, [, stats]) => total + (stats.isFile() ? stats.size : 0), 0)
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

/**
 * Throws, with the reason, when the changes cannot be kept. `preferWhole` is for a workspace that would not be prepared
 * the same way twice, as when a setup step makes a commit.
 */
export async function findChanges(
  workspace: string,
  before: Snapshot,
  masker: Masker,
  preferWhole: boolean,
): Promise<Changes> {
  const after = await list(workspace)
  const read = (listed: [string, fs.Stats][]): Entry[] | undefined => {
    const entries = listed.map(([path, stats]) => readEntry(workspace, path, stats))
    return entries.some((entry) => holdsSecret(masker, entry)) ? undefined : entries
  }
  const all = preferWhole && fits([...after], SMALL_WORKSPACE) && read([...after])
  if (all) return { whole: true, removed: [], entries: all }

  const changed = [...after].filter(([path, stats]) => hasChanged(workspace, before, path, stats))
  if (!fits(changed, MOST_CHANGED))
    throw new Error(
      `the agent changed over ${formatBytes(MOST_CHANGED.bytes)} or ${MOST_CHANGED.entries} files`,
    )
  const removed = [...before.listing.keys()].filter((path) => !after.has(path))
  const entries = read(changed)
  if (!entries || removed.some((path) => masker.finds(path)))
    throw new Error('a file that the agent changed holds a secret')
  return { whole: false, removed, entries }
}
