// One trial: attempts until one ends in a verdict or the retry policy is spent.

import { existsSync, mkdirSync, renameSync } from 'node:fs'
import { join } from 'node:path'
import { tokensOf, totalUsage, type Usage } from '../model/recording.js'
import { sharesOf, totalSpending } from '../results/spending.js'
import { type AttemptRecord, filesOfAttempt, storeAttempt } from '../results/store/attempt-record.js'
import { roomToWrite, writeInBackground, writtenIn } from '../system/background-writes.js'
import { asExecutionError } from '../system/errors.js'
import { type Findings, LiveAttempt, OUTPUTS_FOLDER } from './attempt.js'
import type { SuiteContext, Trial } from './context.js'
import { recordOf } from './record.js'
import { Redactor } from './redact.js'
import { backOff, mayRetry } from './retry.js'

function setAside(folder: string, record: AttemptRecord): void {
  const aside = join(folder, `retry-${record.retries + 1}`)
  mkdirSync(aside, { recursive: true })
  if (existsSync(join(folder, OUTPUTS_FOLDER)))
    renameSync(join(folder, OUTPUTS_FOLDER), join(aside, OUTPUTS_FOLDER))
  storeAttempt(aside, record)
}

async function replayOrRun(context: SuiteContext, trial: Trial, retries: number): Promise<Findings> {
  const live = (): Promise<Findings> => new LiveAttempt(context, trial).settle()
  if (retries > 0 || !(context.options.replay || context.replayIds?.has(trial.evalCase.id))) return live()
  const { isObvious, replayAttempt } = await import('./replay/replay.js')
  const replayed = await replayAttempt(context, trial)
  if (typeof replayed !== 'string') return replayed
  const findings = await live()
  if (!context.options.replay && isObvious(replayed)) return findings
  // With no place, so that the cases with one reason share one warning.
  findings.warnings.push({ message: `the agent was called where a replay was not possible: ${replayed}` })
  return findings
}

/** An attempt whose evidence could not be written has no verdict. */
async function withEvidence(findings: Findings, { evalCase, folder }: Trial): Promise<Findings> {
  try {
    await writtenIn(join(folder, OUTPUTS_FOLDER))
    return findings
  } catch (error) {
    return { ...findings, recordedFiles: undefined, error: asExecutionError(error, { at: evalCase.at }) }
  }
}

/** A call that was stopped, or that came with no report, has cost more than its turn says. */
function hasUnknownSpending({ conversation, replayOf, verdict, error = verdict?.error }: Findings): boolean {
  const sent = replayOf ? [] : conversation.turns.filter(({ status }) => status !== 'skipped')
  return sent.some(
    (turn) =>
      error?.kind === 'timeout' || turn.tokens_partial || (!tokensOf(turn) && turn.cost_usd === undefined),
  )
}

/** `admit` starts each attempt when there is room for it. Its files are written after it has given that room up. */
export async function runTrial(
  shared: SuiteContext,
  trial: Trial,
  admit: <T>(attempt: () => Promise<T>) => Promise<T>,
): Promise<AttemptRecord> {
  // The secrets that a hook makes are masked for its own trial, so that they do not add up over a long run.
  const { suite, redactor } = shared
  const context = suite.beforeEach
    ? { ...shared, redactor: new Redactor({ ...suite, secrets: redactor.masker.secrets }) }
    : shared
  let retried: Usage | undefined
  let unknown = 0
  for (let retries = 0; ; retries++) {
    const position = { variant: trial.variant, trial: trial.trial, retries }
    const ended = await admit(async () => {
      await roomToWrite()
      trial.emit({ type: 'started' })
      const findings = await replayOrRun(context, trial, retries)
      const record = recordOf(context, trial.evalCase, position, findings)
      const spent = totalSpending([sharesOf(record)]).total
      trial.emit({ type: 'ended', spent, replayed: Boolean(record.replayed) })
      return { findings, record, spent }
    })
    const findings = await withEvidence(ended.findings, trial)
    const record =
      findings === ended.findings ? ended.record : recordOf(context, trial.evalCase, position, findings)
    record.retried_usage = retried
    unknown += Number(hasUnknownSpending(ended.findings))
    record.unknown_spending = unknown || undefined
    if (!findings.error || findings.replayOf || !mayRetry(context.suite.retry, findings.error, retries)) {
      await writeInBackground(filesOfAttempt(trial.folder, record))
      return record
    }
    retried = totalUsage([ended.spent, retried ?? []].flat())
    setAside(trial.folder, record)
    await backOff(findings.error, retries, trial.cancel)
  }
}
