// One side of a case, which is a variant or a run, with all its trials.
import { existsSync } from 'node:fs'
import { basename, join, relative, sep } from 'node:path'
import { BUILT_IN_MEASURES } from '../../model/measure.js'
import type { CaseResult, CaseRow } from '../../results/case-result.js'
import { meanMeasures, type StoredTrial, trialsOf } from '../../results/samples.js'
import { ATTEMPT_FILE, type AttemptRecord, type Status } from '../../results/store/attempt-record.js'
import { trialFolder } from '../../results/store/result-file.js'
import { RESULT_FILE } from '../../results/store/run-folder.js'
import { readInside, statInside } from '../../system/confine.js'
import { decode, isUtf8Text } from '../../system/text.js'
import { type Fault, faultsOf } from '../causes.js'
import { brief } from '../conversation.js'
import { describePasses, describeTrialStats, showMeasure } from '../wording.js'
import { type AttemptTexts, type FileView, fitTexts, sizeOfTexts, textsOf } from './attempt-view.js'
import type { Claim } from './room.js'

export interface ReportFolders {
  /** The iteration that the results are from. */
  source: string
  /** Where the report goes. */
  target: string
}

const MOST_FAULTS = 20
const LARGEST_FILE = 2 ** 20
/** The conversation already shows what this file holds. */
const RAW_STREAM = 'stream.jsonl'
/** When room is short, a trial that did not pass gets this many times the share of one that did. */
const FAILURE_WEIGHT = 4

export interface Side {
  name: string
  /** Under which the address has its trial. */
  key: string
  result: CaseResult
  folders: ReportFolders
  /** The trial to show until the reader picks another. */
  firstShown: number
}

export interface Mark {
  text: string
  /** A class of the styles, which gives the colour. */
  tone?: string
  /** The user wrote it, so a search finds it. */
  isTag?: boolean
}

interface AttemptView extends AttemptTexts {
  trial: number
  status: Status
  spent: string
  /** An earlier trial with the very same texts, which this one then leaves out. */
  sameAs?: number
  /** The link to its evidence. */
  folder?: string
  /** The file that holds the whole of what is cut. */
  record?: { name: string; href: string }
}

export interface SideView extends Pick<Side, 'name' | 'key' | 'firstShown'> {
  status: Status
  marks: Mark[]
  spent: string
  statistics?: string
  faults: Fault[]
  attempts: AttemptView[]
}

function linkTo({ source, target }: ReportFolders, path: string): string {
  return (
    relative(target, join(source, path)).toWellFormed().split(sep).map(encodeURIComponent).join('/') || '.'
  )
}

/** The time, tokens and cost of an average trial, as far as they are known. */
export function describeSpending(trials: StoredTrial[]): string {
  const measures = meanMeasures(trials)
  return BUILT_IN_MEASURES.filter((name) => measures.has(name))
    .map((name) => `${showMeasure(name, measures.get(name))}${name === 'tokens' ? ' tokens' : ''}`)
    .join(' · ')
}

export function marksOf(row: CaseRow): Mark[] {
  const { trial_stats: stats, replayed } = row
  const marks = [
    stats && { text: describePasses(row), tone: 'tally' },
    stats?.flaky && { text: 'flaky', tone: 'flaky' },
    replayed && { text: 'replayed' },
  ]
  return marks.flatMap((mark) => mark || [])
}

interface ReadTrial {
  attempt: AttemptRecord
  folder?: string
  texts: AttemptTexts
  sameAs?: number
}

function fileView(folder: string, path: string): FileView {
  const link = { label: path.toWellFormed(), text: '' }
  if (basename(path) === RAW_STREAM) return link
  try {
    if (Number(statInside(folder, path)?.size) > LARGEST_FILE) return { ...link, isTooLarge: true }
    const bytes = readInside(folder, path, LARGEST_FILE)
    return isUtf8Text(bytes) ? { ...link, text: decode(bytes) } : link
  } catch {
    // Results may have been copied without their files, and the rest of the page is still of use.
    return link
  }
}

function readTrials({ result: { row, trials }, folders }: Side): ReadTrial[] {
  const firstWith = new Map<string, number>()
  return trials.map((attempt) => {
    const path = trialFolder(row, attempt.trial)
    const folder = path && existsSync(join(folders.source, path, ATTEMPT_FILE)) ? path : undefined
    const texts = textsOf(
      attempt,
      folder ? (file) => fileView(join(folders.source, folder), file) : undefined,
    )
    if (trials.length === 1) return { attempt, folder, texts }
    const { files, ...said } = texts
    if (sizeOfTexts({ ...said, files: [] }) === 0) {
      const problem = [{ label: 'skipped', text: "This trial's attempt.json is not beside the results." }]
      return { attempt, folder, texts: { ...texts, problem } }
    }
    const content = JSON.stringify([attempt.status, said])
    const sameAs = firstWith.get(content)
    if (sameAs !== undefined)
      return { attempt, folder, sameAs, texts: { problem: [], checks: [], steps: [], files } }
    firstWith.set(content, attempt.trial)
    return { attempt, folder, texts }
  })
}

const weightOf = ({ status }: AttemptRecord): number => (status === 'PASS' ? 1 : FAILURE_WEIGHT)

export function claimsOf(side: Side): Claim[] {
  return readTrials(side).map(({ attempt, texts }) => ({
    size: sizeOfTexts(texts),
    weight: weightOf(attempt),
  }))
}

function recordOf(folders: ReportFolders, folder?: string): AttemptView['record'] {
  const path = folder ? join(folder, ATTEMPT_FILE) : RESULT_FILE
  if (!folder && !existsSync(join(folders.source, path))) return undefined
  return { name: folder ? ATTEMPT_FILE : RESULT_FILE, href: linkTo(folders, path) }
}

/** `share` is the room for each unit of a claim's weight. */
export function sideView(side: Side, share: number): SideView {
  const { name, key, result, folders, firstShown } = side
  const { row, trials } = result
  const stats = row.trial_stats
  const outcomes = trialsOf(row)
  const attempts = readTrials(side).map(({ attempt, folder, texts, sameAs }, index): AttemptView => {
    const fitted = fitTexts(texts, share * weightOf(attempt))
    const mayBeCut = Number.isFinite(share)
    return {
      trial: attempt.trial,
      status: attempt.status,
      spent: stats ? describeSpending(outcomes.slice(index, index + 1)) : '',
      sameAs,
      folder: folder && linkTo(folders, folder),
      record: mayBeCut ? recordOf(folders, folder) : undefined,
      ...fitted,
    }
  })
  const faults = stats ? faultsOf(trials).slice(0, MOST_FAULTS) : []
  return {
    name,
    key,
    status: row.status,
    marks: marksOf(row),
    spent: describeSpending(outcomes),
    // Under `--trials auto` a case's trials stop by how they went, so they give no fair interval.
    statistics: stats && row.screening === undefined ? describeTrialStats(stats) : undefined,
    faults: faults.map((fault) => ({ ...fault, text: brief(fault.text, 300) })),
    firstShown,
    attempts,
  }
}
