// The workspace as it was before the agent ran.
import fs from 'node:fs'
import { join } from 'node:path'
import { setImmediate as yieldTurn } from 'node:timers/promises'
import { confine, readInside } from '../../system/confine.js'
import { ExecutionError } from '../../system/errors.js'
import { isFolder } from '../../system/files.js'

const MiB = 1024 * 1024
/** File times tick this coarsely, so a file this new can be written again with no change to them. */
const CLOCK_TICK_MS = 20
/** A larger file is compared by its size and times alone, and has no diff. */
const LARGEST_COMPARED_BYTES = 8 * MiB
/** What tools write in bulk. It is not copied, and would bury the agent's own work in a diff. */
const BULK = /(^|\/)(\.git|node_modules|__pycache__|\.venv)(\/|$)/

/** It is keyed by the path in the workspace. A folder comes before what it holds. */
export type Listing = Map<string, fs.Stats>

export interface Snapshot {
  listing: Listing
  /** The content of the files that are too new for their times to tell. */
  recent: Map<string, Buffer>
  /** Where the earlier content of each file is kept, when grading asks what changed. */
  copies: Map<string, string>
}

export const isBulk = (path: string): boolean => BULK.test(path)

/** No file exists in a workspace that is gone, and a check that forbids one must not pass for that. */
export function requireWorkspace(workspace: string): string {
  if (isFolder(workspace)) return confine(workspace, '.')
  throw new ExecutionError('the agent deleted its workspace, so its files cannot be checked')
}

function* walk(workspace: string): Generator<[string, fs.Stats]> {
  const root = requireWorkspace(workspace)
  const folders = ['']
  for (const folder of folders) {
    for (const name of fs.readdirSync(join(root, folder))) {
      const path = folder ? `${folder}/${name}` : name
      // A process that the agent left running may have removed it since.
      const stats = fs.lstatSync(join(root, path), { throwIfNoEntry: false })
      if (stats?.isDirectory()) folders.push(path)
      if (stats) yield [path, stats]
    }
  }
}

/** Yields now and then, since a large workspace must not hold up the deadlines of other attempts. */
export async function* paced<T>(items: Iterable<T>): AsyncGenerator<T> {
  let since = performance.now()
  for (const item of items) {
    yield item
    if (performance.now() - since < 10) continue
    await yieldTurn()
    since = performance.now()
  }
}

export async function list(workspace: string): Promise<Listing> {
  const listing: Listing = new Map()
  for await (const [path, stats] of paced(walk(workspace))) listing.set(path, stats)
  return listing
}

/** A file's bytes or a link's target. The result is undefined for anything else, and for a file too large to compare. */
export function contentOf(workspace: string, path: string): Buffer | undefined {
  const stats = fs.lstatSync(join(workspace, path), { throwIfNoEntry: false })
  if (stats?.isSymbolicLink()) return fs.readlinkSync(join(workspace, path), 'buffer')
  if (!stats?.isFile() || stats.size > LARGEST_COMPARED_BYTES) return undefined
  return readInside(workspace, path, LARGEST_COMPARED_BYTES)
}

/** A file that a walk has just listed. Its bytes are only compared, so it need not be confined again. */
export function readListed(workspace: string, path: string): Buffer {
  const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK } = fs.constants
  const fd = fs.openSync(join(workspace, path), O_RDONLY | O_NOFOLLOW | O_NONBLOCK)
  try {
    return fs.readFileSync(fd)
  } finally {
    fs.closeSync(fd)
  }
}

function snapshotOf(workspace: string, listing: Listing): Snapshot {
  const since = Date.now() - CLOCK_TICK_MS
  const recent = [...listing]
    .filter(([, stats]) => stats.isFile() && stats.ctimeMs >= since && stats.size <= MiB)
    .map(([path]): [string, Buffer] => [path, readListed(workspace, path)])
  return { listing, recent: new Map(recent), copies: new Map() }
}

/** With `copyFolder`, the files' content is kept there. */
export async function takeSnapshot(workspace: string, copyFolder?: string): Promise<Snapshot> {
  const snapshot = snapshotOf(workspace, await list(workspace))
  if (copyFolder === undefined) return snapshot
  for await (const path of paced(snapshot.listing.keys())) {
    const content = isBulk(path) ? undefined : contentOf(workspace, path)
    if (!content) continue
    const copy = join(copyFolder, String(snapshot.copies.size))
    fs.writeFileSync(copy, content)
    snapshot.copies.set(path, copy)
  }
  return snapshot
}

export function earlierContentOf({ copies }: Snapshot, path: string): Buffer | undefined {
  const copy = copies.get(path)
  return copy === undefined ? undefined : fs.readFileSync(copy)
}
