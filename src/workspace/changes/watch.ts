// Follows one attempt's workspace from before the agent to after it.
import type { FileChange } from '../../checks/subject.js'
import type { Case } from '../../suite/case/types.js'
import { gradesChanges, showsChanges } from '../../suite/grading/needs.js'
import type { Attempt } from '../attempt.js'
import { type Changes, diffOf, findChanges, withoutRewrites } from './compare.js'
import { type Snapshot, takeSnapshot } from './snapshot.js'

/** What grading is told. */
export interface AgentChanges {
  files: FileChange[]
  /** It is empty unless a model judge is shown it. */
  diff: string
}

const BLANK: Snapshot = { listing: new Map(), recent: new Map(), copies: new Map() }
const NO_CHANGES: Changes = { after: new Map(), written: [], removed: [], own: [], files: [] }

/** Waits for the work, and keeps its error for whoever needs its result. */
export async function settled<T>(work: Promise<T>): Promise<() => Promise<T>> {
  await Promise.allSettled([work])
  return () => work
}

export class WorkspaceWatch {
  #before: (() => Promise<Snapshot>) | undefined

  constructor(
    private readonly attempt: Attempt,
    private readonly evalCase: Case,
  ) {}

  /** Call it when the workspace is prepared. */
  async start(): Promise<void> {
    const { attempt } = this
    if (!attempt.hasWorkspace) return
    const copies = gradesChanges(this.evalCase) ? attempt.hiddenFolder() : undefined
    this.#before = await settled(takeSnapshot(attempt.workspace, copies))
  }

  async findChanges(): Promise<Changes> {
    const { hasWorkspace, workspace, ownPaths } = this.attempt
    return hasWorkspace ? findChanges(workspace, (await this.#before?.()) ?? BLANK, ownPaths) : NO_CHANGES
  }

  /** `files` come from `findChanges` or from a recording. Call it before a check can write anything. */
  async describe(files: FileChange[]): Promise<AgentChanges> {
    if (!this.#before || files.length === 0) return { files, diff: '' }
    const { workspace } = this.attempt
    const before = await this.#before()
    const real = await withoutRewrites(workspace, before, files)
    return {
      files: real,
      diff: this.evalCase.judges.some(showsChanges) ? await diffOf(workspace, before, real) : '',
    }
  }
}
