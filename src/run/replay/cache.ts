// The private cache of the files that agents changed. Losing any of it costs only a live run.

import { createHash } from 'node:crypto'
import fs from 'node:fs'
import { join } from 'node:path'
import { deserialize, serialize } from 'node:v8'
import type { FileChange } from '../../checks/subject.js'
import type { Variant } from '../../model/arm.js'

const FOLDER = '.replay'
const MOST_BYTES = 512 * 1024 * 1024
const NO_CHANGES = 'none'

export type Entry = { path: string } & (
  | { kind: 'file'; mode: number; modifiedMs: number; content: Buffer }
  | { kind: 'folder'; mode: number }
  | { kind: 'link'; target: string }
)

/** What turns a newly prepared workspace into the one that the agent left. */
export interface KeptFiles {
  /** `entries` is the whole workspace, and nothing else may be in it. */
  whole: boolean
  removed: string[]
  /** A folder comes before what it holds. */
  entries: Entry[]
  /** The entries that evalcase made. */
  own: string[]
  files: FileChange[]
}

export const NOTHING_KEPT: KeptFiles = { whole: false, removed: [], entries: [], own: [], files: [] }

export type Slot = { evalCase: { id: string }; variant: Variant; trial: number }

const sha256 = (data: Buffer | string): string => createHash('sha256').update(data).digest('hex')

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
  save(slot: Slot, changes: KeptFiles): string {
    if (!changes.whole && changes.removed.length + changes.entries.length === 0) return NO_CHANGES
    const bytes = serialize(changes)
    this.#create()
    // Removed first, so that a link in its place is not followed.
    fs.rmSync(this.#file(slot), { force: true })
    fs.writeFileSync(this.#file(slot), bytes, { flag: 'wx', mode: 0o600 })
    this.#unprunedBytes += bytes.length
    if (this.#unprunedBytes > this.mostBytes / 8) this.prune()
    return sha256(bytes)
  }

  /** Gives undefined when the file is gone, damaged, from another attempt, or does not mark evalcase's own entries. */
  load(slot: Slot, digest: string): KeptFiles | undefined {
    if (digest === NO_CHANGES) return NOTHING_KEPT
    try {
      const bytes = fs.readFileSync(this.#file(slot))
      const kept = sha256(bytes) === digest ? deserialize(bytes) : undefined
      return kept?.own ? kept : undefined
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
