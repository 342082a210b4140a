// Where a run's results go, and the manifest that says what the run set out to do.

import fs from 'node:fs'
import { join, posix } from 'node:path'
import type { InferOutput } from 'valibot'
import { OWN, type Variant } from '../../model/arm.js'
import { namesIn } from '../../system/files.js'
import { safeName } from '../../system/names.js'
import { shortHash } from '../../system/text.js'
import { createNew } from '../../system/write-file.js'
import type { manifestSchema } from './schema/manifest.js'

export const DEFAULT_OUTPUT = '.evalcase'
export const MANIFEST_FILE = 'run.json'
export const RESULT_FILE = 'result.json'
/** A file named this, followed by a suite's id, marks a folder as that suite's. */
export const OWNER_MARK = '.suite-'

/** It gets a byte as each attempt starts, since one that is killed may leave nothing else. */
const STARTS_FILE = '.starts'

/** No case's folder may take one of these names. */
export const RUN_FILES = [
  MANIFEST_FILE,
  RESULT_FILE,
  STARTS_FILE,
  'benchmark.json',
  'report.xml',
  'report.html',
  'report.md',
  'feedback.json',
  'feedback.md',
]

export type Manifest = InferOutput<typeof manifestSchema>
export type PlannedCase = Manifest['cases'][number]
/** These keys tell the agent of one run from that of another. */
export type AgentIdentity = Required<Pick<Manifest, 'engine_digest' | 'skill_files'>>

export interface OutputLocation {
  folder: string
  /** The iterations go straight into `folder`, and not into a subfolder for the suite. */
  direct: boolean
  /** The default folder is ours, so it may tell git to ignore it. */
  isDefault: boolean
  /** Another suite of the project has this suite's name, whether or not it runs. */
  nameIsShared?: boolean
}

export type SuiteKey = Pick<Manifest, 'skill_name' | 'eval_file' | 'project' | 'label'>

/** The id is the same for all the runs of one suite, even after it is renamed. */
export function suiteId({ project, eval_file, label }: Omit<SuiteKey, 'skill_name'>): string {
  return shortHash([project, eval_file, ...(label === undefined ? [] : [label])].join('\0'))
}

/**
 * The folder that holds a suite's iterations, or would. A suite keeps the folder that it has. Suites that share a
 * name each add their id to it, so that none gets the plain name by running first.
 */
export function findSuiteFolder({ folder, direct, nameIsShared }: OutputLocation, suite: SuiteKey): string {
  if (direct) return folder
  const plain = join(folder, safeName(suite.skill_name))
  const hashed = `${plain}-${suiteId(suite)}`
  if (fs.existsSync(hashed)) return hashed
  const owners = namesIn(plain).filter((name) => name.startsWith(OWNER_MARK))
  if (owners.length === 0) return nameIsShared ? hashed : plain
  return owners.every((name) => name === OWNER_MARK + suiteId(suite)) ? plain : hashed
}

export function createOutputFolder({ folder, isDefault }: OutputLocation): void {
  fs.mkdirSync(folder, { recursive: true })
  if (isDefault) createNew(() => fs.writeFileSync(join(folder, '.gitignore'), '*\n', { flag: 'wx' }))
}

function claimSuiteFolder(output: OutputLocation, suite: SuiteKey): string {
  createOutputFolder(output)
  if (output.direct) return output.folder
  const mark = OWNER_MARK + suiteId(suite)
  const folder = findSuiteFolder(output, suite)
  if (fs.existsSync(folder)) {
    fs.writeFileSync(join(folder, mark), `${suite.eval_file}\n`)
    return folder
  }
  // The folder appears with its mark already in it, so that two suites of one name cannot both take it.
  const draft = fs.mkdtempSync(join(output.folder, '.claim-'))
  fs.writeFileSync(join(draft, mark), `${suite.eval_file}\n`)
  fs.chmodSync(draft, fs.statSync(output.folder).mode)
  try {
    fs.renameSync(draft, folder)
    return folder
  } catch (error) {
    fs.rmSync(draft, { recursive: true })
    // Systems differ in the code for a lost race: ENOTEMPTY, EEXIST, or EPERM on Windows.
    if (!fs.existsSync(folder)) throw error
    return claimSuiteFolder(output, suite)
  }
}

/** The numbers of the iterations in a suite's folder, oldest first. */
export function listIterations(suiteFolder: string): number[] {
  return namesIn(suiteFolder)
    .flatMap((name) => /^iteration-(\d+)$/.exec(name)?.[1] ?? [])
    .map(Number)
    .sort((a, b) => a - b)
}

export function iterationFolder(suiteFolder: string, number: number): string {
  return join(suiteFolder, `iteration-${number}`)
}

export function createIteration(output: OutputLocation, suite: SuiteKey): string {
  const suiteFolder = claimSuiteFolder(output, suite)
  for (let number = (listIterations(suiteFolder).at(-1) ?? 0) + 1; ; number++) {
    const folder = iterationFolder(suiteFolder, number)
    if (createNew(() => fs.mkdirSync(folder))) return folder
  }
}

export function noteStart(iteration: string): void {
  fs.appendFileSync(join(iteration, STARTS_FILE), '.')
}

export function countStarts(iteration: string): number {
  return fs.statSync(join(iteration, STARTS_FILE), { throwIfNoEntry: false })?.size ?? 0
}

/** Gives an attempt's folder, relative to the iteration's. */
export function attemptPath({ folder }: PlannedCase, variant: Variant, trial: number): string {
  return posix.join(folder, variant, trial > 1 ? `trial-${trial}` : '')
}

/** The baseline takes no part in the screening of `--trials auto`. */
export function trialCount({ trials, screening = 0 }: PlannedCase, variant: Variant): number {
  return variant === OWN ? trials : trials - screening
}
