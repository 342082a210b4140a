// What a path that is given to `report` or `compare` stands for.
import { existsSync, statSync } from 'node:fs'
import { UsageError } from '../../system/errors.js'
import { type ResultFile, readRun, salvageRun } from '../store/result-file.js'
import type { SuiteKey } from '../store/run-folder.js'
import { orDamage, StoredFileError, unlessDamaged } from '../store/stored-file.js'
import { readManifest } from '../store/stored-run.js'
import { keyOf } from './expected.js'
import { isIteration, type Listed, listSuites, newestOf, runsBefore } from './listing.js'

/** At least one of `stored` and `problem` is there. */
export interface StoredSuite extends SuiteKey {
  stored?: ResultFile
  problem?: string
}

export interface Source {
  path: string
  suites: StoredSuite[]
  /** It is set when the path stands for one readable run of one suite. */
  single?: ResultFile
}

function read({ folder, problem, ...listed }: Listed): StoredSuite {
  const key = keyOf(listed)
  if (folder === undefined) return { ...key, problem }
  const stored = orDamage(() => readRun(folder))
  if (!(stored instanceof StoredFileError)) return { ...key, stored, problem }
  const manifest = unlessDamaged(() => readManifest(folder))
  return { ...key, stored: manifest && salvageRun(folder, manifest), problem: stored.message }
}

function sourceOf(path: string, listed: Listed[], isRepository: boolean): Source {
  const suites = listed.map(read)
  const [only] = suites
  if (isRepository || suites.length !== 1 || !only) return { path, suites }
  if (!only.stored) throw new UsageError(`${only.skill_name}: ${only.problem}`)
  return { path, suites, single: only.problem ? undefined : only.stored }
}

export function isFolderOfRuns(path: string): boolean {
  return existsSync(path) && statSync(path).isDirectory() && !isIteration(path)
}

function noRuns(folder: string): UsageError {
  return new UsageError(`there is no result.json in ${folder}, and no stored run of a suite`)
}

/** Takes a result.json, an iteration, or a folder of runs, which stands for each suite's newest. */
export function readSource(path: string): Source {
  if (!isFolderOfRuns(path)) {
    const stored = readRun(path)
    return { path, suites: [{ ...keyOf({ project: '', ...stored.header }), stored }], single: stored }
  }
  const { suites, isOutputFolder } = listSuites(path)
  if (suites.length === 0) throw noRuns(path)
  return sourceOf(path, suites, isOutputFolder)
}

function listNewestRun(folder: string): Listed[] {
  const suites = isFolderOfRuns(folder) ? listSuites(folder).suites : []
  const newest = newestOf(suites)
  if (!newest) throw noRuns(folder)
  // A suite that does not say when it ran is damaged, and may be the newest.
  return suites.filter(
    (each) => each === newest || !each.start_time || (each.run_id && each.run_id === newest.run_id),
  )
}

/** Reads the suites that ran together in the newest run. */
export function readNewestRun(folder: string): Source {
  return sourceOf(folder, listNewestRun(folder), false)
}

/** Gives the previous run of each of the newest run's suites, and then the newest run. */
export function readNewestTwo(folder: string): [Source, Source] {
  const latest = listNewestRun(folder)
  const later = sourceOf(folder, latest, false)
  const earlier = latest.flatMap((each): Listed[] => runsBefore(each).next().value ?? [])
  if (earlier.length === 0)
    throw new UsageError(`the newest run in ${folder} has no earlier one to be compared with`)
  return [sourceOf(folder, earlier, latest.length > 1), later]
}
