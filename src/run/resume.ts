// Finds the run that --resume finishes, and takes up its plan and its attempts.

import { mkdirSync, renameSync } from 'node:fs'
import { join } from 'node:path'
import { modelLabel } from '../agent/transports/templates.js'
import { rowsById } from '../results/samples.js'
import { type Manifest, type PlannedCase, RUN_FILES } from '../results/store/run-folder.js'
import { StoredFileError } from '../results/store/stored-file.js'
import { openRun, type RunResults, readResultHeader } from '../results/store/stored-run.js'
import { isBroken, type Suite } from '../suite/types.js'
import { ExecutionError, UsageError } from '../system/errors.js'
import { namesIn } from '../system/files.js'
import { NameClaims } from '../system/names.js'
import { displayPath } from '../system/place.js'
import { count, nameSome } from '../system/text.js'
import { type EarlierRun, earlierRuns, type History, lastFailed, type Narrowing } from './history.js'
import { decidingMarks } from './manifest.js'
import { Redactor } from './redact.js'
import { stillWritten, writerOf } from './writer-lock.js'

/** The plan that a run began with, and after it the cases of today's plan that it lacks. */
export function withAddedCases(begun: Manifest, today: Manifest): Manifest {
  const known = new Set(begun.cases.map(({ id }) => id))
  const added = today.cases.filter(({ id }) => !known.has(id))
  if (added.length === 0) return begun
  const folders = new NameClaims([...RUN_FILES, ...begun.cases.map(({ folder }) => folder)])
  const cases = [
    ...begun.cases,
    ...added.map((planned) => ({ ...planned, folder: folders.claim(planned.id) })),
  ]
  return { ...begun, cases, suite_cases: Math.max(cases.length, today.suite_cases ?? 0) }
}

/** What decides a resumed run is today's: the gate, if there is one, and which cases are required or known to fail. */
function withTodaysGate(begun: Manifest, { suite, options }: History): Manifest {
  const redactor = new Redactor(suite)
  const today = new Map(suite.cases.map((each) => [each.id, each]))
  const cases = begun.cases.map((planned): PlannedCase => {
    const now = today.get(planned.id)
    if (now && isBroken(now)) return { ...planned, broken: true }
    if (!now || now.skip) return planned
    return { ...planned, ...decidingMarks(now, redactor) }
  })
  // A pass rate that a flag set holds without the flag, while limits can only come from the file.
  const min_pass_rate = suite.gate?.minPassRate ?? begun.gate?.min_pass_rate
  const gate =
    suite.gate || min_pass_rate !== undefined ? { min_pass_rate, limits: suite.gate?.limits } : undefined
  return { ...begun, gate, fail_on_decline: options.failOnDecline || begun.fail_on_decline, cases }
}

/** Moves what a killed attempt left into `interrupted-N`, out of the way of the one that replaces it. */
export function setAsideInterrupted(folder: string): void {
  const names = namesIn(folder)
  const left = names.filter((name) => !/^(trial|interrupted)-\d+$/.test(name))
  if (left.length === 0) return
  let number = 1
  while (names.includes(`interrupted-${number}`)) number++
  const aside = join(folder, `interrupted-${number}`)
  mkdirSync(aside)
  for (const name of left) renameSync(join(folder, name), join(aside, name))
}

export interface Resumable extends EarlierRun {
  /** Nothing is left to do, and its verdicts are only reported again. */
  finished: boolean
}

/**
 * Only the newest run counts, since it has replaced the verdicts of older ones. It may be finished: of several suites
 * that were killed together one may have ended, and its failures still count.
 */
export function findResumable(history: History): Resumable | undefined {
  const [run] = earlierRuns(history)
  if (!run) return undefined
  if (run instanceof StoredFileError) throw run
  const writer = writerOf(run.folder)
  if (writer === 'live') throw stillWritten(run.folder)
  const finished = Boolean(readResultHeader(run.folder)?.complete) && writer === 'none'
  if (finished && history.options.failed) return undefined
  return { ...run, manifest: withTodaysGate(run.manifest, history), finished }
}

/** One result.json names one engine, one model and one ref, so they must be those of all its rows. */
function requireSameAgent(suite: Suite, { folder, manifest }: EarlierRun): void {
  const label = (engine: string, model: string, ref?: string): string =>
    [engine, model && `with ${model}`, ref && `against ${ref}`].filter(Boolean).join(' ')
  const before = label(
    manifest.engine_name,
    manifest.model_name,
    manifest.against ?? manifest.no_baseline?.ref,
  )
  const model = new Redactor(suite).text(modelLabel(suite.engine.connection))
  const now = label(suite.engine.name, model, suite.against?.value)
  if (before === now) return
  throw new UsageError(
    `${folder} cannot be resumed: it ran ${before}, and this is ${now}. Give the options that it had, or leave out --resume`,
  )
}

/** The rows of a run's baseline must all be of one commit. */
export function requireSameBaseline({ folder, manifest }: EarlierRun, today: Manifest): void {
  const { against, at_ref } = manifest
  const hasMoved = at_ref !== undefined && at_ref.commit !== today.at_ref?.commit
  if (against === undefined || !(hasMoved || today.no_baseline)) return
  const why = today.no_baseline ? `cannot be had now: ${today.no_baseline.reason}` : 'is another commit now'
  throw new ExecutionError(`${folder} cannot be resumed, since ${against} ${why}. Leave out --resume`, {
    kind: 'permanent',
  })
}

/** A stored verdict would hide that its case no longer loads. */
function requireLoadable(suite: Suite, { outcomes }: RunResults, asked: string[]): void {
  const stored = rowsById(outcomes)
  for (const { id, errors } of suite.cases.filter(isBroken)) {
    if (asked.includes(id) && (stored.get(id)?.status ?? 'ERROR') !== 'ERROR')
      throw new UsageError(new Redactor(suite).loadErrors(`the case ${id}`, errors).message)
  }
}

function resumed(suite: Suite, run: Resumable, asked: string[]): Narrowing {
  requireSameAgent(suite, run)
  const { folder, manifest, finished } = run
  const shown = displayPath(suite.projectRoot, folder)
  const planned = new Set(manifest.cases.map(({ id }) => id))
  const absent = asked.filter((id) => !planned.has(id))
  const named = `${count(absent.length, 'case')} (${nameSome(absent)})`
  // A run of a selection does not say which cases it left out, so it cannot tell those from new ones.
  const wasWhole = planned.size === (manifest.suite_cases ?? planned.size)
  const hasGrown = suite.cases.length > (manifest.suite_cases ?? planned.size)
  const joins = wasWhole && !finished
  if (absent.length > 0 && !joins && (absent.length === asked.length || (finished && (wasWhole || hasGrown))))
    throw new UsageError(
      `there is nothing to resume for ${named}, which ${shown} does not have: leave out --resume`,
    )
  // Reads every attempt, so that a damaged one is found before anything is paid for.
  const stored = openRun(folder, manifest)
  requireLoadable(suite, stored, asked)
  const done = rowsById(stored.outcomes).size
  const parts = [
    finished
      ? `nothing to resume: ${shown}, started ${manifest.start_time}, is complete. Its verdicts are reported again and no agent is called`
      : `resuming ${shown}, where ${done} of ${count(planned.size, 'case')} have a verdict`,
    absent.length > 0 && (joins ? `added to it: ${named}` : `not part of it, and not run: ${named}`),
  ]
  const ids = new Set([...planned, ...(joins ? absent : [])])
  return { ids, notice: `${suite.name}: ${parts.filter(Boolean).join('; ')}` }
}

/** Which of the cases that are `asked` for `--failed` or `--resume` selects. Throws for a run that cannot be resumed. */
export function narrowByHistory(history: History, asked: string[]): Narrowing | undefined {
  const { suite, options } = history
  const run = options.resume && findResumable(history)
  if (run) return resumed(suite, run, asked)
  if (options.failed) return lastFailed(history)
  if (!options.resume) return undefined
  return {
    ids: new Set(asked),
    notice: `${suite.name}: nothing to resume, since the suite has no run yet. It runs from the start`,
  }
}
