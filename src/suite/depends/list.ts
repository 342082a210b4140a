// The files that dependencies stand for now.
import { readdir, realpath, stat } from 'node:fs/promises'
import { join } from 'node:path'
import { unignoredEntries } from '../../system/git-queries.js'
import { type FileSet, findFiles, setMatcher } from '../../system/globs.js'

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

/** Sorted absolute paths. */
export async function listSet(set: FileSet): Promise<string[]> {
  return set.guessed ? listGuessed(set) : (await findFiles(set)).map((path) => join(set.root, path))
}
