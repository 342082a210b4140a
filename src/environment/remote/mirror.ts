// A local folder and its copy in a container. What comes back from there is not trusted.
import fs from 'node:fs'
import { lstat, readdir, readlink } from 'node:fs/promises'
import { join, posix } from 'node:path'
import { Readable } from 'node:stream'
import { buffer } from 'node:stream/consumers'
import { pipeline } from 'node:stream/promises'
import tar, { type Header } from 'tar-stream'
import { confine, readInside } from '../../system/confine.js'
import { ExecutionError } from '../../system/errors.js'
import { LIMITS, overLimit } from '../../system/limits.js'
import { removeTree } from '../../system/scratch.js'
import { quote } from '../../system/text.js'

/** One entry of an archive. `name` is its absolute path inside. */
export type Entry = Partial<Header> & { name: string } & { file?: string; content?: string }

export interface Owner {
  uid: number
  gid: number
}

export function packEntries(entries: Entry[], owner: Owner): Readable {
  const pack = tar.pack()
  const write = async (): Promise<void> => {
    for (const { file, content = '', ...header } of entries) {
      const data = file ? await fs.promises.readFile(file) : content
      await new Promise<void>((resolve, reject) => {
        const named = { ...header, ...owner, name: header.name.slice(1) }
        pack.entry(named, data, (error) => (error ? reject(error) : resolve()))
      })
    }
    pack.finalize()
  }
  write().catch((error: Error) => pack.destroy(error))
  return Readable.from(pack, { objectMode: false })
}

function moved(link: string, from: string, to: string): string {
  return `${link}/`.startsWith(`${from}/`) ? to + link.slice(from.length) : link
}

function stampOf(stats: fs.Stats): string {
  const { mode, ino, size, mtimeMs, ctimeMs } = stats
  return stats.isDirectory() ? `folder ${mode}` : [mode, ino, size, mtimeMs, ctimeMs].join(' ')
}

export class Mirror {
  /** How each local entry looked when both sides were last the same. */
  #synced = new Map<string, string>()

  constructor(
    readonly local: string,
    readonly inside: string,
    private readonly leavesOut: (path: string) => boolean = () => false,
  ) {}

  async #list(path = '', found = new Map<string, fs.Stats>()): Promise<Map<string, fs.Stats>> {
    const stats = await lstat(join(this.local, path)).catch(() => undefined)
    if (!stats || this.leavesOut(join(this.local, path))) return found
    if (stats.isFile() || stats.isDirectory() || stats.isSymbolicLink()) found.set(path, stats)
    for (const name of stats.isDirectory() ? await readdir(join(this.local, path)) : [])
      await this.#list(posix.join(path, name), found)
    return found
  }

  #note(listed: Map<string, fs.Stats>): void {
    this.#synced = new Map([...listed].map(([path, stats]) => [path, stampOf(stats)]))
  }

  async #entryOf(path: string, stats: fs.Stats): Promise<Entry> {
    const file = join(this.local, path)
    const header = { name: posix.join(this.inside, path), mode: stats.mode & 0o777, mtime: stats.mtime }
    // The container's own user may not be the only one that works there.
    if (stats.isDirectory()) return { ...header, type: 'directory', mode: path ? header.mode : 0o755 }
    if (stats.isFile()) return { ...header, type: 'file', file }
    return { ...header, type: 'symlink', linkname: moved(await readlink(file), this.local, this.inside) }
  }

  /** What has changed here since both sides were the same. The caller is to remove and write it inside. */
  async takeChanges(): Promise<{ removed: string[]; entries: Entry[] }> {
    const listed = await this.#list()
    const removed = [...this.#synced].filter(([path, stamp]) => {
      const stats = listed.get(path)
      return !stats || stats.isDirectory() !== stamp.startsWith('folder')
    })
    const changed = [...listed].filter(([path, stats]) => this.#synced.get(path) !== stampOf(stats))
    this.#note(listed)
    return {
      removed: removed.map(([path]) => posix.join(this.inside, path)),
      entries: await Promise.all(changed.map(([path, stats]) => this.#entryOf(path, stats))),
    }
  }

  /** An entry's path in the folder. Its name starts with the folder's own. */
  #pathOf(name: string): string {
    const [top, ...steps] = name.split('/').filter((step) => step && step !== '.')
    if (top === posix.basename(this.inside) && !steps.includes('..')) return steps.join('/')
    throw new ExecutionError(`the container sent a file from outside the workspace: ${quote(name)}`)
  }

  /** A file that is the same is left untouched, so that it does not look changed. */
  async #write(path: string, header: Header, data: Buffer): Promise<void> {
    const target = path ? join(confine(this.local, posix.dirname(path)), posix.basename(path)) : this.local
    const old = fs.lstatSync(target, { throwIfNoEntry: false })
    const mode = (header.mode ?? 0o644) & 0o777
    if (header.type === 'directory') {
      if (old && !old.isDirectory()) fs.unlinkSync(target)
      if (!old?.isDirectory()) fs.mkdirSync(target)
      if (path) fs.chmodSync(target, mode | 0o700)
    } else if (header.type === 'symlink') {
      const link = moved(header.linkname ?? '', this.inside, this.local)
      if (old?.isSymbolicLink() && fs.readlinkSync(target) === link) return
      if (old) await removeTree(target)
      fs.symlinkSync(link, target)
    } else {
      const isSame = old?.isFile() && old.size === data.length && fs.readFileSync(target).equals(data)
      if (isSame && (Number(old?.mode) & 0o777) === (mode | 0o400)) return
      if (old) await removeTree(target)
      fs.writeFileSync(target, data, { flag: 'wx' })
      fs.chmodSync(target, mode | 0o400)
      fs.utimesSync(target, header.mtime ?? 0, header.mtime ?? 0)
    }
  }

  async #unpack(entries: tar.Extract): Promise<Set<string>> {
    const seen = new Set<string>()
    let [bytes, count] = [0, 0]
    const spend = (path: string, size: number): void => {
      bytes += size
      if (size > LIMITS.resultFileBytes)
        throw new ExecutionError(overLimit(`${quote(path)} in the container`, LIMITS.resultFileBytes))
      if (bytes > LIMITS.mirrorBytes)
        throw new ExecutionError(overLimit('the workspace in the container', LIMITS.mirrorBytes))
    }
    for await (const entry of entries) {
      const { header } = entry
      const path = this.#pathOf(header.name)
      if (++count > LIMITS.mirrorEntries)
        throw new ExecutionError(`the workspace in the container has over ${LIMITS.mirrorEntries} files`)
      spend(path, header.size ?? 0)
      let data: Buffer = await buffer(entry)
      if (header.type === 'link') {
        data = readInside(this.local, this.#pathOf(header.linkname ?? ''), LIMITS.resultFileBytes)
        spend(path, data.length)
      }
      const kinds = path ? ['file', 'link', 'symlink', 'directory'] : ['directory']
      if (!kinds.includes(header.type ?? 'file')) continue
      await this.#write(path, header, data)
      seen.add(path)
    }
    return seen
  }

  /** Makes the local folder what the archive holds, less pipes and devices. With no archive, it is removed. */
  async receive(archive: AsyncIterable<Uint8Array> | undefined): Promise<void> {
    let seen = new Set<string>()
    if (archive) {
      const entries = tar.extract()
      ;[seen] = await Promise.all([this.#unpack(entries), pipeline(archive, entries)])
    }
    const listed = await this.#list()
    for (const path of [...listed.keys()].filter((each) => !seen.has(each)).reverse()) {
      await removeTree(join(this.local, path))
      listed.delete(path)
    }
    this.#note(listed)
  }
}
