// The private cache of the files that agents changed. Losing any of it costs only a live run.
import { createHash } from 'node:crypto'
import fs from 'node:fs'
import { join } from 'node:path'
import { deserialize, serialize } from 'node:v8'
import type { Trial } from '../context.js'
import type { Changes } from './changes.js'

const FOLDER = '.replay'
const MOST_BYTES = 512 * 1024 * 1024
const NO_CHANGES = 'none'

type Slot = Pick<Trial, 'variant' | 'trial'> & { evalCase: { id: string } }

const sha256 = (data: Buffer | string): string => createHash('sha256').update(data).digest('hex')

/** Emptying or removing the old file first would wait for the disk, longer than the rest of a fast attempt takes. */
function overwrite(file: string, bytes: Buffer): void {
  const { O_CREAT, O_NOFOLLOW, O_WRONLY } = fs.constants
  const fd = fs.openSync(file, O_WRONLY | O_CREAT | O_NOFOLLOW, 0o600)
  try {
    fs.writeFileSync(fd, bytes)
    fs.ftruncateSync(fd, bytes.length)
  } finally {
    fs.closeSync(fd)
  }
}

/** Only the newest recording is replayed, so each case, variant and trial has one file, which the next replaces. */
export class RecordingCache {
  readonly #folder: string
  #exists = false
  #unprunedBytes = 0

  constructor(
    suiteFolder: string,
    private readonly mostBytes = MOST_BYTES,
  ) {
    this.#folder = join(suiteFolder, FOLDER)
  }

  #file({ evalCase, variant, trial }: Slot): string {
    return join(this.#folder, sha256(JSON.stringify([evalCase.id, variant, trial])).slice(0, 32))
  }

  #create(): void {
    if (this.#exists) return
    fs.mkdirSync(this.#folder, { recursive: true, mode: 0o700 })
    fs.writeFileSync(join(this.#folder, '.gitignore'), '*\n')
    this.#exists = true
  }

  /** Returns the digest that `load` asks for. */
  save(slot: Slot, changes: Changes): string {
    if (!changes.whole && changes.removed.length + changes.entries.length === 0) return NO_CHANGES
    const bytes = serialize(changes)
    this.#create()
    overwrite(this.#file(slot), bytes)
    this.#unprunedBytes += bytes.length
    if (this.#unprunedBytes > this.mostBytes / 8) this.prune()
    return sha256(bytes)
  }

  /** Undefined when the file is gone, damaged, or from another attempt. */
  load(slot: Slot, digest: string): Changes | undefined {
    if (digest === NO_CHANGES) return { whole: false, removed: [], entries: [] }
    try {
      const bytes = fs.readFileSync(this.#file(slot))
      return sha256(bytes) === digest ? deserialize(bytes) : undefined
    } catch {
      return undefined
    }
  }

  /** Drops the oldest files until the rest fit. */
  prune(): void {
    if (this.#unprunedBytes === 0 || !fs.existsSync(this.#folder)) return
    this.#unprunedBytes = 0
    const files = fs
      .readdirSync(this.#folder)
      .filter((name) => !name.startsWith('.'))
      .flatMap((name) => {
        const stats = fs.statSync(join(this.#folder, name), { throwIfNoEntry: false })
        return stats ? [{ name, size: stats.size, time: stats.mtimeMs }] : []
      })
    let total = 0
    for (const { name, size } of files.sort((a, b) => b.time - a.time)) {
      total += size
      if (total > this.mostBytes) fs.rmSync(join(this.#folder, name), { force: true })
    }
  }
}
