// A suite's earlier runs, and which of its cases failed in them.

import { resolve } from 'node:path'
import { OWN } from '../model/arm.js'
import { isOfRun, knownSuites, lastExpected } from '../results/repository/expected.js'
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
import { readCase, readManifest } from '../results/store/stored-run.js'
import { count } from '../system/text.js'
import { suiteKey } from './manifest.js'
import type { RunPlan } from './plan.js'

export interface EarlierRun {
  folder: string
  manifest: Manifest
}

export interface Narrowing {
  ids: ReadonlySet<string>
  notice?: string
}

export type History = Pick<RunPlan, 'suite' | 'project' | 'output' | 'options'>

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

/** Tells a function's suite which files it only wrote in the last run that ended. */
export function expectEarlierOutputs(history: History): void {
  const { imports, skillRoot } = history.suite
  for (const run of imports ? earlierRuns(history) : []) {
    if (run instanceof StoredFileError || !run.manifest.engine_digest) continue
    imports?.filesRead.expectOutputs(
      (run.manifest.files_written ?? []).map((path) => resolve(skillRoot, path)),
    )
    break
  }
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

/** Whether the last run that was to have the suite was cut short before the suite began. */
function neverBegan(history: History): boolean {
  const key = suiteKey(history.suite, history.project)
  const expected = lastExpected(history.output, { ...key, root: history.suite.projectRoot })
  if (
    !expected ||
    expected.refused !== undefined ||
    !expected.suites.some(({ label }) => label === key.label)
  )
    return false
  const [newest] = runsUnderAnyName(history)
  return !(newest instanceof StoredFileError || (newest && isOfRun(expected, newest.manifest)))
}

/** The cases that are not known to have passed: those that failed, and those whose result is missing or unreadable. */
export function lastFailed(history: History): Narrowing {
  const { suite } = history
  const unknown = new Set(suite.cases.map(({ id }) => id))
  const ids = new Set<string>()
  const unreadable: string[] = []
  let unfinished = 0
  for (const run of neverBegan(history) ? [] : runsUnderAnyName(history)) {
    if (run instanceof StoredFileError) {
      unreadable.push(run.message)
      break
    }
    for (const planned of run.manifest.cases.filter(({ id }) => unknown.has(id))) {
      const result = orDamage(() => readCase(run.folder, planned, OWN))
      unknown.delete(planned.id)
      if (result instanceof StoredFileError) unreadable.push(result.message)
      if (!result) unfinished++
      if (!result || result instanceof StoredFileError || ['FAIL', 'ERROR'].includes(result.row.status))
        ids.add(planned.id)
    }
    if (unknown.size === 0) break
  }
  for (const id of unknown) ids.add(id)
  const lacking = unfinished + (unreadable.length > 0 ? 0 : unknown.size)
  const parts = [
    `${suite.name}: --failed selects ${ids.size} of ${count(suite.cases.length, 'case')}`,
    lacking > 0 && `${lacking} of them had no result`,
    unreadable.length > 0 && `those whose last result cannot be read are among them (${unreadable[0]})`,
  ]
  return { ids, notice: parts.filter(Boolean).join('; ') }
}
