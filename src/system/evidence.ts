// The one way that an agent's output reaches the results folder: masked, and under a name of our choosing.
import fs from 'node:fs'
import { join, posix } from 'node:path'
import { pipeline } from 'node:stream/promises'
import { beginWrite } from './background-writes.js'
import { getOrInsert } from './collections.js'
import type { Masker } from './mask.js'
import { NameClaims } from './names.js'
import { jsonFile } from './write-file.js'

/** A folder of evidence. It is created when the first file is saved. */
export class Evidence {
  readonly #names: NameClaims
  readonly #children = new Map<string, Evidence>()
  #exists = false

  constructor(
    readonly folder: string,
    private readonly masker: Masker,
    /** The folder's path from the attempt's own. */
    private readonly path = '',
    reserved: string[] = [],
  ) {
    this.#names = new NameClaims(reserved)
  }

  /** `reserved` names are kept for `write`, so that no file of the agent's can take them. */
  subfolder(name: string, reserved?: string[]): Evidence {
    return getOrInsert(this.#children, name, () => {
      const claimed = this.#claim(name)
      return new Evidence(join(this.folder, claimed), this.masker, posix.join(this.path, claimed), reserved)
    })
  }

  #claim(name: string): string {
    return this.#names.claim(this.masker.text(name))
  }

  #create(name: string): string {
    if (!this.#exists) fs.mkdirSync(this.folder, { recursive: true })
    this.#exists = true
    return join(this.folder, name)
  }

  #masked(content: string | Buffer): string | Buffer {
    return typeof content === 'string' ? this.masker.text(content) : this.masker.bytes(content)
  }

  /**
   * Begins to save under one of our own names, and `writtenIn` tells when that is done. Returns the path from the
   * attempt's folder, as the methods below do.
   */
  write(name: string, content: string | Buffer): string {
    beginWrite({ file: join(this.folder, name), pieces: [this.#masked(content)] })
    return posix.join(this.path, name)
  }

  writeJson(name: string, data: unknown): string {
    beginWrite(jsonFile(join(this.folder, name), this.masker.data(data)))
    return posix.join(this.path, name)
  }

  /** Saves at once, under a name like the given one, which may be any text and may have been used before. */
  add(name: string, content: string | Buffer): string {
    const claimed = this.#claim(name)
    fs.writeFileSync(this.#create(claimed), this.#masked(content))
    return posix.join(this.path, claimed)
  }

  async addStream(name: string, source: AsyncIterable<Buffer>, signal?: AbortSignal): Promise<string> {
    const claimed = this.#claim(name)
    await pipeline(
      source,
      (chunks) => this.masker.chunks(chunks),
      fs.createWriteStream(this.#create(claimed)),
      { signal },
    )
    return posix.join(this.path, claimed)
  }
}
