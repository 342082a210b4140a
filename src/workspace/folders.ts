// The temporary folders of one attempt.
import { randomUUID } from 'node:crypto'
import { mkdirSync, mkdtempSync } from 'node:fs'
import { join } from 'node:path'
import type { Folders } from '../environment/types.js'
import { removeInBackground } from '../system/background-writes.js'
import { messageOf } from '../system/errors.js'
import type { Problem } from '../system/place.js'
import { createKeptWorkspace } from '../system/scratch.js'

/** A `kept` workspace outlives the run. A `named` one has only its path, where a function that asks for it makes it. */
export type WorkspacePlan = 'made' | 'kept' | 'named'

export class AttemptFolders implements Folders {
  readonly workspace: string
  readonly shared: string[] = []
  readonly #others: string[] = []

  constructor(
    private readonly scratch: string,
    private readonly plan: WorkspacePlan = 'made',
  ) {
    // The name is random, since an agent may key its own state on it.
    this.workspace =
      plan === 'kept' ? createKeptWorkspace(scratch) : join(scratch, `workspace-${randomUUID().slice(-12)}`)
    if (plan === 'made') mkdirSync(this.workspace, { mode: 0o700 })
  }

  #make(prefix: string): string {
    const folder = mkdtempSync(join(this.scratch, prefix))
    this.#others.push(folder)
    return folder
  }

  makeShared(): string {
    const folder = this.#make('private-')
    this.shared.push(folder)
    return folder
  }

  makeHidden(): string {
    return this.#make('hidden-')
  }

  async remove(hasWorkspace: boolean, warn: (problem: Problem) => void): Promise<void> {
    const workspace = hasWorkspace && this.plan !== 'kept' ? [this.workspace] : []
    for (const folder of [...workspace, ...this.#others.splice(0)]) {
      await removeInBackground(folder).catch((error: unknown) =>
        warn({ message: `${folder} was not removed: ${messageOf(error)}` }),
      )
    }
  }
}
