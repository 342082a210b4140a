// What a suite's earlier runs say about which cases to run now.

import { modelLabel } from '../agent/custom/variables.js'
import { OWN } from '../model/arm.js'
import { knownSuites } from '../results/repository/expected.js'
import { rowsById } from '../results/samples.js'
import {
  findSuiteFolder,
  iterationFolder,
  listIterations,
  type Manifest,
  type OutputLocation,
  type SuiteKey,
  suiteId,
} from '../results/store/run-folder.js'
import { orDamage, StoredFileError } from '../results/store/stored-file.js'
import {
  openRun,
  type RunResults,
  readCase,
  readManifest,
  readResultHeader,
} from '../results/store/stored-run.js'
import { isBroken, type Suite } from '../suite/types.js'
import { UsageError } from '../system/errors.js'
import { displayPath } from '../system/place.js'
import { count, nameSome } from '../system/text.js'
import { suiteKey } from './manifest.js'
import type { RunPlan } from './plan.js'
import { Redactor } from './redact.js'
import { withTodaysGate } from './resume.js'
import { stillWritten, writerOf } from './writer-lock.js'

export interface EarlierRun {
  folder: string
  manifest: Manifest
}

export interface Narrowing {
  ids: ReadonlySet<string>
  notice?: string
}

type History = Pick<RunPlan, 'suite' | 'project' | 'output' | 'options'>

/** Newest first. With `--output-dir`, a folder can also hold the runs of other suites and other tools. */
function* runsOf(output: OutputLocation, key: SuiteKey): Generator<EarlierRun | StoredFileError> {
  const suiteFolder = findSuiteFolder(output, key)
  for (const number of listIterations(suiteFolder).reverse()) {
    const folder = iterationFolder(suiteFolder, number)
    const manifest = orDamage(() => readManifest(folder))
    if (manifest instanceof StoredFileError) yield manifest
    else if (manifest && suiteId(manifest) === suiteId(key)) yield { folder, manifest }
  }
}

export function earlierRuns({ suite, project, output }: History): Generator<EarlierRun | StoredFileError> {
  return runsOf(output, suiteKey(suite, project))
}

/** A renamed suite gets a new folder, but its red cases are still red. A run that cannot be read may be the newest. */
function runsUnderAnyName({ suite, project, output }: History): Iterable<EarlierRun | StoredFileError> {
  const key = suiteKey(suite, project)
  const former = knownSuites(output, { ...key, root: suite.projectRoot }).filter(
    ({ label, skill_name }) => label === key.label && skill_name !== key.skill_name,
  )
  if (former.length === 0) return runsOf(output, key)
  const timeOf = (run: EarlierRun | StoredFileError): number =>
    run instanceof StoredFileError ? Date.now() : Date.parse(run.manifest.start_time)
  return [key, ...former].flatMap((each) => [...runsOf(output, each)]).sort((a, b) => timeOf(b) - timeOf(a))
}

/** A case whose last result cannot be read may have failed, so it runs. */
function lastFailed(history: History): Narrowing {
  const { suite } = history
  const unknown = new Set(suite.cases.map(({ id }) => id))
  const ids = new Set<string>()
  const unreadable: string[] = []
  for (const run of runsUnderAnyName(history)) {
    if (run instanceof StoredFileError) {
      unreadable.push(run.message)
      for (const id of unknown) ids.add(id)
      unknown.clear()
      break
    }
    for (const planned of run.manifest.cases.filter(({ id }) => unknown.has(id))) {
      const result = orDamage(() => readCase(run.folder, planned, OWN))
      if (!result) continue
      unknown.delete(planned.id)
      if (result instanceof StoredFileError) unreadable.push(result.message)
      if (result instanceof StoredFileError || ['FAIL', 'ERROR'].includes(result.row.status))
        ids.add(planned.id)
    }
    if (unknown.size === 0) break
  }
  const parts = [
    `${suite.name}: --failed selects ${ids.size} of ${count(suite.cases.length, 'case')}`,
    unknown.size > 0 && `${count(unknown.size, 'case')} with no result yet left out`,
    unreadable.length > 0 && `those whose last result cannot be read are among them (${unreadable[0]})`,
  ]
  return { ids, notice: parts.filter(Boolean).join('; ') }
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
  return { ...run, manifest: withTodaysGate(run.manifest, history.suite), finished }
}

/** One result.json names one engine, one model and one ref, so they must be those of all its rows. */
function requireSameAgent(suite: Suite, { folder, manifest }: EarlierRun): void {
  const label = (engine: string, model: string, ref?: string): string =>
    [engine, model && `with ${model}`, ref && `against ${ref}`].filter(Boolean).join(' ')
  const before = label(manifest.engine_name, manifest.model_name, manifest.against)
  const model = new Redactor(suite).text(modelLabel(suite.engine.connection))
  const now = label(suite.engine.name, model, suite.against?.value)
  if (before === now) return
  throw new UsageError(
    `${folder} cannot be resumed: it ran ${before}, and this is ${now}. Give the options that it had, or leave out --resume`,
  )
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
