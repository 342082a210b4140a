// One trial: attempts until one ends in a verdict or the retry policy is spent.
import { existsSync, mkdirSync, renameSync } from 'node:fs'
import { join } from 'node:path'
import { type AttemptRecord, storeAttempt } from '../results/attempt-record.js'
import type { Semaphore } from '../system/semaphore.js'
import { OUTPUTS_FOLDER, runAttempt } from './attempt.js'
import type { SuiteContext, Trial } from './context.js'
import { recordOf } from './record.js'
import { backOff, mayRetry } from './retry.js'

function setAside(folder: string, record: AttemptRecord): void {
  const aside = join(folder, `retry-${record.retries + 1}`)
  mkdirSync(aside, { recursive: true })
  if (existsSync(join(folder, OUTPUTS_FOLDER)))
    renameSync(join(folder, OUTPUTS_FOLDER), join(aside, OUTPUTS_FOLDER))
  storeAttempt(aside, record)
}

export async function runTrial(
  context: SuiteContext,
  trial: Trial,
  slots: Semaphore,
): Promise<AttemptRecord> {
  for (let retries = 0; ; retries++) {
    const findings = await slots.run(() => runAttempt(context, trial, retries))
    const record = recordOf(context, trial.evalCase, { ...trial, retries }, findings)
    if (!findings.error || !mayRetry(context.suite.retry, findings.error, retries)) {
      storeAttempt(trial.folder, record)
      return record
    }
    setAside(trial.folder, record)
    await backOff(findings.error, retries, trial.cancel)
  }
}
