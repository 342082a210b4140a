// What the last run of each eval file set out to store. Without it, a suite that could not load or never began would
// be reported by an older iteration.

import { existsSync, mkdirSync, renameSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import * as v from 'valibot'
import { uniqueBy } from '../../system/collections.js'
import { namesIn } from '../../system/files.js'
import { toJsonFile } from '../../system/json-file.js'
import { relativePath } from '../../system/place.js'
import { shortHash } from '../../system/text.js'
import { FORMAT_VERSION } from '../store/attempt-record.js'
import { createOutputFolder, type OutputLocation, type SuiteKey, suiteId } from '../store/run-folder.js'
import { flag, maybeText } from '../store/schema/parts.js'
import { orDamage, readStored, StoredFileError, unlessDamaged } from '../store/stored-file.js'
import type { SuiteEntry } from './types.js'

const FOLDER = '.expected'

const key = v.object({ skill_name: v.string(), eval_file: v.string(), project: v.string(), label: maybeText })

const expectedSchema = v.object({
  format_version: v.number(),
  time: v.string(),
  run_id: maybeText,
  /** This is when the run began. A resumed run has none, since it continues earlier iterations. */
  since: maybeText,
  /** Why the file could not run. */
  refused: maybeText,
  /** A later run found that the eval file is gone, so reports forget its suites. */
  deleted: flag,
  /** The suites that were to run: one, or the cells of a matrix. */
  suites: v.array(key),
  /** These are all the names and labels that the file's suites have ever had here. */
  known: v.array(key),
})

export type Expected = v.InferOutput<typeof expectedSchema>

interface EvalFile extends Pick<SuiteKey, 'eval_file' | 'project'> {
  /** The project root. It tells apart the `evals/eval.yaml` of several projects that share an output folder. */
  root?: string
}

type EvalFileRun = EvalFile & Pick<Expected, 'run_id' | 'since' | 'refused' | 'suites'>

export function namedId(suite: SuiteKey): string {
  return `${suiteId(suite)} ${suite.skill_name}`
}

export function keyOf({ skill_name, eval_file, project, label }: SuiteKey): SuiteKey {
  return { skill_name, eval_file, project, label }
}

export function leftNoResults(time: string): string {
  return `the run of ${time} left no results of it that can be read`
}

function fileOf({ folder }: OutputLocation, { root = '', project, eval_file }: EvalFile): string {
  return join(
    folder,
    FOLDER,
    `${shortHash([relativePath(folder, root), project, eval_file].join('\0'))}.json`,
  )
}

export function lastExpected(output: OutputLocation, evalFile: EvalFile): Expected | undefined {
  return unlessDamaged(() => readStored(fileOf(output, evalFile), expectedSchema))
}

/** Gives all the names and labels that an eval file's suites have had in this output folder. */
export function knownSuites(output: OutputLocation, evalFile: EvalFile): SuiteKey[] {
  return lastExpected(output, evalFile)?.known ?? []
}

/** Whether a stored iteration is of the run that was expected, or of a later one. */
export function isOfRun(
  { since = '', run_id }: Expected,
  stored: { start_time: string; run_id?: string },
): boolean {
  return stored.start_time >= since || (run_id !== undefined && stored.run_id === run_id)
}

/** Call it before the file's iterations are made. */
export function expectSuites(
  output: OutputLocation,
  { root, eval_file, project, ...run }: EvalFileRun,
): void {
  createOutputFolder(output)
  mkdirSync(join(output.folder, FOLDER), { recursive: true })
  const file = fileOf(output, { root, eval_file, project })
  const suites = run.suites.map(keyOf)
  const known = [...knownSuites(output, { root, eval_file, project }), ...suites]
  const expected: Expected = {
    format_version: FORMAT_VERSION,
    time: new Date().toISOString(),
    ...run,
    suites,
    known: uniqueBy(known, namedId),
  }
  write(file, expected)
}

/** Runs side by side write the same file, so each has a draft of its own. */
function write(file: string, expected: Expected): void {
  const draft = `${file}.${process.pid}`
  writeFileSync(draft, toJsonFile(expected))
  renameSync(draft, file)
}

/** Only a run can tell that a suite is gone, since a report may be made far from the project. */
export function noteDeleted(output: OutputLocation, root: string): void {
  for (const expected of readExpected(output.folder)) {
    if (expected instanceof StoredFileError || !expected.known[0]) continue
    const [suite] = expected.known
    const deleted = !existsSync(resolve(root, suite.eval_file))
    // The name of the file has the project's root in it, so another project's record is not found.
    const file = fileOf(output, { ...suite, root })
    const own = deleted !== Boolean(expected.deleted) && unlessDamaged(() => readStored(file, expectedSchema))
    if (own) write(file, { ...own, deleted })
  }
}

export function readExpected(outputFolder: string): (Expected | StoredFileError)[] {
  const folder = join(outputFolder, FOLDER)
  const names = namesIn(folder).filter((name) => name.endsWith('.json'))
  return names.flatMap((name) => orDamage(() => readStored(join(folder, name), expectedSchema)) ?? [])
}

/** The suites that the run `runId` was to store, and that are not among `stored`. */
export function missingBeside(outputFolder: string, stored: SuiteKey[], runId: string): SuiteEntry[] {
  const present = new Set(stored.map(namedId))
  return readExpected(outputFolder).flatMap((each) => {
    if (each instanceof StoredFileError || each.run_id !== runId) return []
    const problem = leftNoResults(each.since ?? each.time)
    return each.suites.flatMap((suite) => (present.has(namedId(suite)) ? [] : { ...suite, problem }))
  })
}
