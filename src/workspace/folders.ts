// The temporary folders of one attempt. Each is made when it is first asked for.
import { mkdtempSync } from 'node:fs'
import { join } from 'node:path'
import type { Folders } from '../environment/types.js'
import { messageOf } from '../system/errors.js'
import type { Problem } from '../system/place.js'
import { createKeptWorkspace, removeTree } from '../system/scratch.js'

export class AttemptFolders implements Folders {
  readonly shared: string[] = []
  readonly #temporary: string[] = []
  readonly #waiting: (() => void)[] = []
  #workspace: string | undefined
  #failure: { error: unknown } | undefined

  constructor(
    private readonly scratch: string,
    private readonly keepsWorkspace = false,
  ) {}

  #make(prefix: string): string {
    const folder = mkdtempSync(join(this.scratch, prefix))
    this.#temporary.push(folder)
    return folder
  }

  get hasWorkspace(): boolean {
    return this.#workspace !== undefined
  }

  get workspace(): string {
    // A workspace that was only half filled must not pass for a whole one on a second look.
    if (this.#failure) throw this.#failure.error
    if (this.#workspace) return this.#workspace
    this.#workspace = this.keepsWorkspace ? createKeptWorkspace() : this.#make('workspace-')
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
