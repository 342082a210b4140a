// The newest run of each suite in a folder, and the suites that should have one and do not.
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import { isFolder } from '../../system/files.js'
import { readResultFile } from '../store/result-file.js'
import {
  iterationFolder,
  listIterations,
  MANIFEST_FILE,
  OWNER_MARK,
  RESULT_FILE,
  type SuiteKey,
} from '../store/run-folder.js'
import { orDamage, StoredFileError } from '../store/stored-file.js'
import { readManifest } from '../store/stored-run.js'
import { type Expected, isOfRun, keyOf, leftNoResults, namedId, readExpected } from './expected.js'

/** This names a run whose rows are not yet read. Without a `folder`, the run should exist and does not. */
export interface Listed extends SuiteKey {
  folder?: string
  problem?: string
  labels?: string[]
  run_id?: string
  start_time: string
}

type Stored = Listed & { folder: string }

export function isIteration(folder: string): boolean {
  return [RESULT_FILE, MANIFEST_FILE].some((name) => existsSync(join(folder, name)))
}

/** Gives undefined when neither its run.json nor its result.json can be read. */
function identify(folder: string): Stored | undefined {
  const manifest = orDamage(() => readManifest(folder))
  const isDamaged = manifest instanceof StoredFileError
  const identity =
    (!isDamaged && manifest) || orDamage(() => ({ project: '', ...readResultFile(folder).header }))
  if (identity instanceof StoredFileError) return undefined
  const { labels, run_id, start_time } = identity
  return {
    ...keyOf(identity),
    labels,
    run_id,
    start_time,
    folder,
    problem: isDamaged ? manifest.message : undefined,
  }
}

function ownerMarkIn(folder: string): string | undefined {
  return readdirSync(folder).find((name) => name.startsWith(OWNER_MARK))
}

/** Gives the newest first. */
function* identifyIterations(suiteFolder: string): Generator<Stored> {
  let unknown: string[] = []
  for (const number of listIterations(suiteFolder).reverse()) {
    const folder = iterationFolder(suiteFolder, number)
    const listed = identify(folder)
    if (!listed) {
      unknown.push(folder)
      continue
    }
    // An iteration that cannot be identified counts as a later run of the suite that ran before it.
    yield* unknown.map((later) => ({ ...listed, folder: later }))
    yield listed
    unknown = []
  }
  if (unknown.length === 0) return
  const mark = ownerMarkIn(suiteFolder)
  const eval_file = mark ? readFileSync(join(suiteFolder, mark), 'utf8').trim() : ''
  const skill_name = basename(resolve(suiteFolder))
  yield* unknown.map((folder) => ({ skill_name, eval_file, project: '', start_time: '', folder }))
}

/** The newest iteration of each suite. Only a folder that `--output-dir` named can hold several suites. */
function newestIterations(suiteFolder: string): Listed[] {
  const newest = new Map<string, Listed>()
  const isOfOneSuite = ownerMarkIn(suiteFolder) !== undefined
  for (const listed of identifyIterations(suiteFolder)) {
    if (isOfOneSuite) return [listed]
    if (!newest.has(namedId(listed))) newest.set(namedId(listed), listed)
  }
  return [...newest.values()]
}

/** The earlier iterations of the same suite, newest first. */
export function* runsBefore(latest: SuiteKey & { folder?: string }): Generator<Stored> {
  if (latest.folder === undefined) return
  let isOlder = false
  for (const each of identifyIterations(dirname(latest.folder))) {
    if (isOlder && namedId(each) === namedId(latest)) yield each
    isOlder ||= resolve(each.folder) === resolve(latest.folder)
  }
}

export function newestOf(suites: Listed[]): Listed | undefined {
  const time = ({ start_time }: Listed): number => Date.parse(start_time) || 0
  return suites.toSorted((a, b) => time(b) - time(a))[0]
}

/** Leaves out a suite's earlier names, and the cells that its matrix no longer has. */
function withoutFormerSuites(ofOneFile: Listed[]): Listed[] {
  const newest = newestOf(ofOneFile)
  // A cell that does not list its matrix cannot rule out the others.
  const cells =
    newest?.label === undefined ? [] : (newest.labels ?? ofOneFile.flatMap(({ label }) => label ?? []))
  const labels = new Set([...cells, newest?.label])
  return [...labels].flatMap((label) => newestOf(ofOneFile.filter((each) => each.label === label)) ?? [])
}

/** Gives an eval file's stored suites. Each one that its last run failed to store is replaced by a problem. */
function checkAgainstExpected(expected: Expected, stored: Listed[]): Listed[] {
  const { suites, refused, since, time, run_id } = expected
  const absent = (problem: string, keys = suites): Listed[] =>
    keys.map((key) => ({ ...key, problem, run_id, start_time: since ?? time }))
  if (refused !== undefined && stored.every(({ start_time }) => start_time < time))
    return absent(`it could not run: ${refused}`)
  const awaited = refused === undefined ? suites : []
  const missing = awaited.filter(
    (key) => !stored.some((each) => namedId(each) === namedId(key) && isOfRun(expected, each)),
  )
  // A resumed iteration keeps the id of the run that began it, and a suite that never began gets a new one.
  const wasResumed = (each: Listed): boolean =>
    since === undefined && each.start_time <= time && awaited.some((key) => namedId(key) === namedId(each))
  const others = withoutFormerSuites(stored)
    .filter(({ label }) => !missing.some((key) => key.label === label))
    .map((each) => (wasResumed(each) ? { ...each, run_id } : each))
  return [...others, ...absent(leftNoResults(since ?? time), missing)]
}

function applyExpected(stored: Listed[], records: (Expected | StoredFileError)[]): Listed[] {
  const unclaimed = new Set(stored)
  const ids = new Map(stored.map((each) => [each, namedId(each)]))
  const claimed = records.flatMap((expected): Listed[] => {
    if (expected instanceof StoredFileError)
      return [
        {
          skill_name: 'unknown suite',
          eval_file: '',
          project: '',
          start_time: '',
          problem: expected.message,
        },
      ]
    const known = new Set(expected.known.map(namedId))
    const own = [...unclaimed].filter((each) => known.has(String(ids.get(each))))
    for (const each of own) unclaimed.delete(each)
    return expected.deleted ? [] : checkAgainstExpected(expected, own)
  })
  return [...claimed, ...unclaimed]
}

function inSubfolder(folder: string): Listed[] {
  if (!isIteration(folder)) return newestIterations(folder)
  return [
    identify(folder) ?? { skill_name: basename(folder), eval_file: '', project: '', start_time: '', folder },
  ]
}

export interface Listing {
  suites: Listed[]
  /** It has folders of suites, and is not only one suite's folder. */
  isOutputFolder: boolean
}

export function listSuites(folder: string): Listing {
  const own = newestIterations(folder)
  const below = readdirSync(folder)
    .filter((name) => !/^\.|^iteration-\d+$/.test(name))
    .map((name) => join(folder, name))
    .filter(isFolder)
    .flatMap(inSubfolder)
  const records = readExpected(folder)
  if (below.length > 0 || records.length > 0 || own.length === 0)
    return {
      suites: applyExpected([...own, ...below], records),
      isOutputFolder: below.length > 0 || own.length === 0,
    }
  // The records of a suite's folder are in the output folder above it, with those of other suites.
  const ids = new Set(own.map(namedId))
  const above = readExpected(dirname(resolve(folder))).flatMap((each) => {
    if (each instanceof StoredFileError || !each.known.some((key) => ids.has(namedId(key)))) return []
    const suites = each.suites.filter((key) => each.refused !== undefined || ids.has(namedId(key)))
    return { ...each, suites, deleted: false }
  })
  return { suites: applyExpected(own, above), isOutputFolder: false }
}
