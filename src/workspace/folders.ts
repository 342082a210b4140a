// The temporary folders of one attempt. Each is made when it is first asked for.
import { randomUUID } from 'node:crypto'
import { mkdirSync, mkdtempSync } from 'node:fs'
import { join } from 'node:path'
import type { Folders } from '../environment/types.js'
import { messageOf } from '../system/errors.js'
import type { Problem } from '../system/place.js'
import { createKeptWorkspace, removeTree } from '../system/scratch.js'
import { createNew } from '../system/write-file.js'

/** A workspace that is not made yet and has nothing to go in it, so that another process can make it. */
export interface BlankWorkspace {
  path: string
  /** That process has made it. */
  adopt(): void
}

export class AttemptFolders implements Folders {
  readonly shared: string[] = []
  readonly #temporary: string[] = []
  readonly #waiting: (() => void)[] = []
  /** Where the workspace goes, unless it is kept. */
  readonly #path: string
  #workspace: string | undefined
  #failure: { error: unknown } | undefined

  constructor(
    private readonly scratch: string,
    private readonly keepsWorkspace = false,
  ) {
    // Random, since an agent may key its own state on it.
    this.#path = join(scratch, `workspace-${randomUUID().slice(-12)}`)
  }

  #make(prefix: string): string {
    const folder = mkdtempSync(join(this.scratch, prefix))
    this.#temporary.push(folder)
    return folder
  }

  #adopt(): string {
    this.#temporary.push(this.#path)
    return this.#path
  }

  #makeWorkspace(): string {
    if (this.keepsWorkspace) return createKeptWorkspace()
    // An agent that ran out of time may have made it with no word of that.
    createNew(() => mkdirSync(this.#path, { mode: 0o700 }))
    return this.#adopt()
  }

  get blank(): BlankWorkspace | undefined {
    if (this.hasWorkspace || this.keepsWorkspace || this.#waiting.length > 0) return undefined
    return {
      path: this.#path,
      adopt: () => {
        this.#workspace ??= this.#adopt()
      },
    }
  }

  get hasWorkspace(): boolean {
    return this.#workspace !== undefined
  }

  get workspace(): string {
    // A workspace that was only half filled must not pass for a whole one on a second look.
    if (this.#failure) throw this.#failure.error
    if (this.#workspace) return this.#workspace
    this.#workspace = this.#makeWorkspace()
    try {
      for (const work of this.#waiting.splice(0)) work()
    } catch (error) {
      this.#failure = { error }
    }
    return this.workspace
  }

  whenFilled(work: () => void): void {
    if (this.hasWorkspace) work()
    else this.#waiting.push(work)
  }

  makeShared(): string {
    const folder = this.#make('private-')
    this.shared.push(folder)
    return folder
  }

  makeHidden(): string {
    return this.#make('hidden-')
  }

  async remove(warn: (problem: Problem) => void): Promise<void> {
    for (const folder of this.#temporary.splice(0)) {
      await removeTree(folder).catch((error: unknown) =>
        warn({ message: `${folder} was not removed: ${messageOf(error)}` }),
      )
    }
  }
}
