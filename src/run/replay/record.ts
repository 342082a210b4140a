// Keeps what a replay needs besides attempt.json.
import type { RecordedFiles } from '../../results/attempt-record.js'
import { messageOf } from '../../system/errors.js'
import type { Attempt } from '../../workspace/attempt.js'
import type { SuiteContext, Trial } from '../context.js'
import { findChanges, takeSnapshot } from './changes.js'

/** Call it before the agent, and what it returns after. Neither throws: an attempt that cannot be kept still counts. */
export async function watchWorkspace(
  { cache, suite }: SuiteContext,
  trial: Trial,
  { workspace, masker }: Attempt,
): Promise<() => Promise<RecordedFiles>> {
  const notKept = (error: unknown): RecordedFiles => ({ not_kept: masker.text(messageOf(error)) })
  try {
    const before = await takeSnapshot(workspace)
    return () =>
      findChanges(workspace, before, masker, suite.setupSteps.length > 0)
        .then((changes) => ({ digest: cache.save(trial, changes), workspace: masker.text(workspace) }))
        .catch(notKept)
  } catch (error) {
    return async () => notKept(error)
  }
}
