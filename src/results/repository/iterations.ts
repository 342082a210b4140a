// Which suite each iteration of a folder is of.
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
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
import { keyOf, namedId } from './expected.js'

/** A run of a suite, not yet read. With no `folder`, it is one that should be there and is not. */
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

/** Undefined when neither its run.json nor its result.json can be read. */
export function identify(folder: string): Stored | undefined {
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

/** Newest first. */
function* identifyIterations(suiteFolder: string): Generator<Stored> {
  let unknown: string[] = []
  for (const number of listIterations(suiteFolder).reverse()) {
    const folder = iterationFolder(suiteFolder, number)
    const listed = identify(folder)
    if (!listed) {
      unknown.push(folder)
      continue
    }
    // An iteration that says nothing of itself is taken for a later run of the suite before it.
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
export function newestIterations(suiteFolder: string): Listed[] {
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
