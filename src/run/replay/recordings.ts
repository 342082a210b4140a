// Finds the newest recording of a trial among a suite's earlier runs.
import { dirname, join } from 'node:path'
import type { AttemptRecord } from '../../results/attempt-record.js'
import { attemptPath, type PlannedCase } from '../../results/run-folder.js'
import { StoredFileError } from '../../results/stored-file.js'
import { readAttempt } from '../../results/stored-run.js'
import { relativePath } from '../../system/place.js'
import type { RunPlan, Trial } from '../context.js'
import { earlierRuns } from '../history.js'

export interface StoredAttempt {
  folder: string
  record: AttemptRecord
}

export interface Recorded extends StoredAttempt {
  /** From the suite's folder. */
  path: string
  /** The replays of it so far, newest first. */
  replays: StoredAttempt[]
}

interface IndexedRun {
  folder: string
  cases: Map<string, PlannedCase>
}

export class Recordings {
  readonly #unread: ReturnType<typeof earlierRuns>
  readonly #runs: (IndexedRun | StoredFileError)[] = []

  constructor(
    plan: RunPlan,
    private readonly ownFolder: string,
  ) {
    this.#unread = earlierRuns(plan)
  }

  /** Reads each manifest once, and only as far back as some case needs. */
  #run(index: number): IndexedRun | StoredFileError | undefined {
    if (index === this.#runs.length) {
      const { done, value: run } = this.#unread.next()
      if (done) return undefined
      this.#runs.push(
        run instanceof StoredFileError
          ? run
          : { folder: run.folder, cases: new Map(run.manifest.cases.map((each) => [each.id, each])) },
      )
    }
    return this.#runs[index]
  }

  /** Throws a `StoredFileError` at a file that may hide a newer recording. */
  newest({ evalCase, variant, trial }: Trial): Recorded | undefined {
    const replays: StoredAttempt[] = []
    for (let index = 0; ; index++) {
      const run = this.#run(index)
      if (!run) return undefined
      if (run instanceof StoredFileError) throw run
      const planned = run.folder === this.ownFolder ? undefined : run.cases.get(evalCase.id)
      if (!planned) continue
      const folder = join(run.folder, attemptPath(planned, variant, trial))
      const record = readAttempt(folder)
      // Without a fingerprint the agent was not called: the case was skipped, or could not be graded.
      if (!record?.fingerprint) continue
      if (record.replayed) {
        replays.push({ folder, record })
        continue
      }
      const path = relativePath(dirname(run.folder), folder)
      return { folder, record, path, replays: replays.filter((each) => each.record.replay_of === path) }
    }
  }
}
