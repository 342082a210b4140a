// Which recordings a later run may replay: the newest of each trial, unless the agent was edited as it was made.

import { dirname, join } from 'node:path'
import { DIGEST_PREFIX } from '../../model/digest.js'
import { type AttemptRecord, storeAttempt } from '../../results/store/attempt-record.js'
import { attemptPath, type Manifest, type PlannedCase } from '../../results/store/run-folder.js'
import { StoredFileError } from '../../results/store/stored-file.js'
import { readAttempt } from '../../results/store/stored-run.js'
import { MOST_GUESSED_FILES } from '../../suite/depends/file-digests.js'
import { isBroken, type Suite } from '../../suite/types.js'
import { displayPath, type Problem, relativePath } from '../../system/place.js'
import type { Fingerprints } from '../fingerprint.js'
import { type EarlierRun, earlierRuns } from '../history.js'
import type { RunPlan } from '../plan.js'
import type { Redactor } from '../redact.js'
import type { Slot } from './cache.js'

export interface StoredAttempt {
  folder: string
  record: AttemptRecord
}

export interface Recorded extends StoredAttempt {
  /** The attempt's path from the suite's folder. */
  path: string
  /** The replays of it so far, newest first. */
  replays: StoredAttempt[]
  /** The run that made it. */
  manifest: Manifest
}

type IndexedRun = EarlierRun & { cases: Map<string, PlannedCase> }

const indexed = (run: EarlierRun): IndexedRun => ({
  ...run,
  cases: new Map(run.manifest.cases.map((each) => [each.id, each])),
})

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
      this.#runs.push(run instanceof StoredFileError ? run : indexed(run))
    }
    return this.#runs[index]
  }

  /** Throws a `StoredFileError` at a file that may hide a newer recording. */
  newest({ evalCase, variant, trial }: Slot): Recorded | undefined {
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
      const ofThis = replays.filter((each) => each.record.replay_of === path)
      return { folder, record, path, replays: ofThis, manifest: run.manifest }
    }
  }
}

/** It equals no digest, so an attempt that has it is never replayed. */
const EDITED = `${DIGEST_PREFIX}edited during the run`

function markEdited(folder: string, planned: PlannedCase): void {
  for (const variant of planned.variants) {
    for (let trial = 1; trial <= planned.trials; trial++) {
      const attempt = join(folder, attemptPath(planned, variant, trial))
      const record = readAttempt(attempt)
      if (record?.fingerprint) storeAttempt(attempt, { ...record, fingerprint: EDITED })
    }
  }
}

/**
 * A fingerprint is taken once in a run, so after an edit it no longer says who answered. This keeps the recordings
 * that an edit may have reached from being replayed, and gives the warnings for the run.
 */
export async function markEditedDuringRun(
  { suite, fingerprints, redactor }: { suite: Suite; fingerprints: Fingerprints; redactor: Redactor },
  folder: string,
  manifest: Manifest,
): Promise<Problem[]> {
  const cases = new Map(suite.cases.map((each) => [each.id, each]))
  const edited = new Set<string>()
  for (const planned of manifest.cases) {
    const evalCase = cases.get(planned.id)
    const [file] = !evalCase || isBroken(evalCase) ? [] : await fingerprints.writtenDuringRun(evalCase)
    if (!file) continue
    edited.add(displayPath(suite.projectRoot, file))
    markEdited(folder, planned)
  }
  const messages = [...edited]
    .slice(0, 5)
    .map(
      (file) =>
        `${file} changed during the run, so the answers that it may have reached will not be replayed. If the agent writes it, leave it out by .gitignore, the skill's exclude or watch, and keep it out of the suite's folder`,
    )
  if (fingerprints.unreadFolder)
    messages.push(
      `${fingerprints.unreadFolder} has over ${MOST_GUESSED_FILES} files, so no answer is replayed and compare cannot see an edit to them. List the agent's files under watch`,
    )
  return messages.map((message) => redactor.problem({ message }))
}
