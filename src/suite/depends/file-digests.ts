// Reads each file that a run depends on once, and can tell later whether it has been written since.
import { createHash } from 'node:crypto'
import { createReadStream, readFileSync, type Stats, statSync } from 'node:fs'
import { readdir, realpath, stat } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { setImmediate as nextTurn } from 'node:timers/promises'
import { getOrInsert } from '../../system/collections.js'
import { unignoredEntries } from '../../system/git-queries.js'
import { type FileSet, findFiles, setMatcher } from '../../system/globs.js'
import type { Dependencies } from './dependencies.js'
import { isSource } from './named-files.js'

const LARGEST_READ_AT_ONCE = 2 ** 20
/** A larger file that nobody listed, such as a model's weights, counts by its size and time. */
const LARGEST_GUESSED = 64 * 2 ** 20
const FILES_IN_ONE_TURN = 100
const NO_FILE = 'none'

/** Reading more than this on every run would cost more than most replays save. */
export const MOST_GUESSED_FILES = 10_000

/** It stops one file past the limit. What cannot be read cannot be the agent's either, and is passed over. */
async function listGuessed(set: FileSet): Promise<string[]> {
  const belongs = setMatcher(set)
  const files: string[] = []
  const entered = new Set<string>()

  async function enter(folder: string, askGit: boolean): Promise<void> {
    const real = await realpath(folder).catch(() => folder)
    if (entered.has(real)) return
    entered.add(real)
    const fromGit = askGit ? await unignoredEntries(folder) : []
    const names = fromGit.length > 0 ? fromGit : await readdir(folder).catch(() => [])
    const paths = [...new Set(names)].map((name) => join(folder, name)).filter(belongs)
    for (let start = 0; start < paths.length && files.length <= MOST_GUESSED_FILES; start += 1000) {
      const batch = paths.slice(start, start + 1000)
      const found = await Promise.all(batch.map((path) => stat(path).catch(() => undefined)))
      for (const [index, path] of batch.entries()) {
        if (found[index]?.isFile()) files.push(path)
        // To git, a folder among its entries is a link or a repository of its own.
        else if (found[index]?.isDirectory()) await enter(path, fromGit.length > 0)
      }
    }
  }

  await enter(set.root, true)
  return files.sort()
}

/** The files that a set stands for now, as sorted absolute paths. */
async function listSet(set: FileSet): Promise<string[]> {
  return set.guessed ? listGuessed(set) : (await findFiles(set)).map((path) => join(set.root, path))
}

function statOf(file: string): Stats | undefined {
  try {
    return statSync(file)
  } catch {
    return undefined
  }
}

/** No program can set a file's `ctime` back, so it also shows an edit that was undone. */
const stampOf = (stats?: Stats): string => `${stats?.ino} ${stats?.size} ${stats?.ctimeMs}`

export function wasWrittenSince(file: string, time: number): boolean {
  const changed = Math.floor(statOf(file)?.ctimeMs ?? 0)
  return changed > time && changed <= Date.now()
}

async function digestOf(file: string, stats: Stats | undefined, guessed: boolean): Promise<string> {
  if (!stats?.isFile()) return NO_FILE
  const hash = createHash('sha256').update(stats.mode & 0o100 ? 'x' : '-')
  if (stats.size <= LARGEST_READ_AT_ONCE) hash.update(readFileSync(file))
  else if (guessed && stats.size > LARGEST_GUESSED) hash.update(`${stats.size} ${stats.mtimeMs}`)
  else for await (const chunk of createReadStream(file)) hash.update(chunk)
  return hash.digest('hex')
}

const keyOf = ({ root, include, exclude }: FileSet): string => JSON.stringify([root, include, exclude])

interface Listing {
  files: string[]
  /** The stamp of each folder that leads to one of them. */
  folders: Map<string, string>
}

async function listingOf(set: FileSet): Promise<Listing> {
  const folders = new Map([[set.root, stampOf(statOf(set.root))]])
  const files = await listSet(set)
  for (const file of files) {
    for (let folder = dirname(file); !folders.has(folder); folder = dirname(folder))
      folders.set(folder, stampOf(statOf(folder)))
  }
  return { files, folders }
}

export class FileDigests {
  readonly #files = new Map<string, { stamp: string; digest: Promise<string> }>()
  readonly #lists = new Map<string, Promise<Listing>>()
  readonly #writtenInSets = new Map<string, Promise<string[]>>()

  async ofFile(file: string, guessed = false): Promise<string> {
    return getOrInsert(this.#files, file, () => {
      const stats = statOf(file)
      return { stamp: stampOf(stats), digest: digestOf(file, stats, guessed) }
    }).digest
  }

  /** A folder that a function listed counts by the names in it. Source files count only where they are imported. */
  async ofRead(path: string): Promise<string> {
    if (!statOf(path)?.isDirectory()) return this.ofFile(path, true)
    const names = (await readdir(path)).filter((name) => !isSource(name) && !/^(\.|__pycache__$)/.test(name))
    return createHash('sha256').update(names.sort().join('/')).digest('hex')
  }

  async list(set: FileSet): Promise<string[]> {
    return (await getOrInsert(this.#lists, keyOf(set), () => listingOf(set))).files
  }

  /** Gives absolute paths. A file that nobody listed may be locked, which must not cost the run. */
  async ofSet(set: FileSet): Promise<[file: string, digest: string][]> {
    const digests: [string, string][] = []
    for (const file of await this.list(set)) {
      const digest = this.ofFile(file, set.guessed)
      digests.push([file, await (set.guessed ? digest.catch(() => 'unreadable') : digest)])
      if (digests.length % FILES_IN_ONE_TURN === 0) await nextTurn()
    }
    return digests
  }

  async of({ sets, files }: Dependencies): Promise<Map<string, string>> {
    const digests = new Map<string, string>()
    for (const set of sets) for (const [file, digest] of await this.ofSet(set)) digests.set(file, digest)
    for (const file of files) digests.set(file, await this.ofFile(file))
    return new Map([...digests].filter(([, digest]) => digest !== NO_FILE))
  }

  #wasWritten(file: string): boolean {
    const known = this.#files.get(file)
    return known !== undefined && known.stamp !== stampOf(statOf(file))
  }

  async #writtenIn(set: FileSet): Promise<string[]> {
    const before = await this.#lists.get(keyOf(set))?.catch(() => undefined)
    if (!before) return []
    const known = new Set(before.files)
    // Listing a set is most of what a fingerprint costs, and a new file shows in its folder's stamp.
    const mayHaveGrown = [...before.folders].some(([folder, stamp]) => stamp !== stampOf(statOf(folder)))
    const added = mayHaveGrown ? (await listSet(set)).filter((file) => !known.has(file)) : []
    return [...before.files.filter((file) => this.#wasWritten(file)), ...added]
  }

  /** The files that were written, added or removed after they were read. It is for the end of a run. */
  async written({ sets, files }: Dependencies): Promise<string[]> {
    const found = [files.filter((file) => this.#wasWritten(file))]
    for (const set of sets)
      found.push(await getOrInsert(this.#writtenInSets, keyOf(set), () => this.#writtenIn(set)))
    return found.flat()
  }
}
