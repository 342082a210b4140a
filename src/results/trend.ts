// A suite's figures over its stored iterations, up to a given one.

import { basename, dirname, resolve } from 'node:path'
import { BASELINE, byVariant, OWN, type Variant } from '../model/arm.js'
import { UsageError } from '../system/errors.js'
import { count } from '../system/text.js'
import type { Row } from './case-result.js'
import { type FigureChanges, figureChanges } from './figure-changes.js'
import { figuresOf } from './figures.js'
import { isScreened, liveTrialsOf, pairedById, rowsById, trialsOf } from './samples.js'
import { isGraded } from './store/attempt-record.js'
import { type ResultFile, readResultFile } from './store/result-file.js'
import { iterationFolder, listIterations } from './store/run-folder.js'
import type { Figures } from './store/schema/result.js'

const MOST_ITERATIONS = 20

type Suite = Pick<ResultFile['header'], 'skill_name' | 'eval_file' | 'complete' | 'suite_cases'>

interface TrendPoint extends Record<Variant, Figures> {
  iteration: number
  /** Such as "2 of 6 cases", when only some of the suite ran live. */
  share?: string
  /** The suite's own rows, with their live trials alone. */
  rows: Row[]
}

export interface Trend {
  points: TrendPoint[]
  /** The last point against the one before it, paired by case. */
  changes: FigureChanges
  /** Which iterations have no point, and why. */
  notes: string[]
}

export function iterationOf(folder: string): number | undefined {
  const number = /^iteration-(\d+)$/.exec(basename(resolve(folder)))?.[1]
  return number === undefined ? undefined : Number(number)
}

function liveRows(rows: Row[], variant: Variant): Row[] {
  return [...rowsById(rows, variant).values()].flatMap((row) => {
    const trials = liveTrialsOf(row).map((trial) => ({ pass_rate: 0, ...trial }))
    return trials.length > 0 ? { ...row, trials } : []
  })
}

function pointOf(iteration: number, { complete, suite_cases }: Suite, rows: Row[]): TrendPoint | string {
  if (!complete) return 'incomplete'
  const live = byVariant((variant) => liveRows(rows, variant))
  const hasVerdict = (some: Row[]): boolean => some.some((row) => trialsOf(row).some(isGraded))
  if (!hasVerdict([...live[OWN], ...live[BASELINE]]))
    return hasVerdict(rows) ? 'replayed' : 'without a verdict'
  const [ran, all] = [live[OWN].length, suite_cases ?? rowsById(rows).size]
  return {
    iteration,
    share: ran < all ? `${ran} of ${count(all, 'case')}` : undefined,
    rows: live[OWN],
    // Under `--trials auto` the baseline ran only the cases that failed, which are no measure of the suite.
    ...byVariant((variant) => (variant === BASELINE && isScreened(rows) ? {} : figuresOf(live[variant]))),
  }
}

function lastChanges(points: TrendPoint[]): FigureChanges {
  const earlier = rowsById(points.at(-2)?.rows ?? [])
  return figureChanges(pairedById(earlier, points.at(-1)?.rows ?? []))
}

function readPoint(suiteFolder: string, iteration: number, suite: Suite): TrendPoint | string {
  try {
    const { header, rows } = readResultFile(iterationFolder(suiteFolder, iteration))
    if (header.skill_name !== suite.skill_name || header.eval_file !== suite.eval_file)
      return 'of another suite'
    return pointOf(iteration, header, rows)
  } catch (error) {
    if (error instanceof UsageError) return 'unreadable'
    throw error
  }
}

/** `own` has the rows of the iteration in `folder`, which is thus not read again. */
export function readTrend(folder: string, suite: Suite, own: Row[]): Trend {
  const current = iterationOf(folder)
  if (current === undefined) return { points: [], changes: {}, notes: [] }
  const suiteFolder = dirname(resolve(folder))
  const points: TrendPoint[] = []
  const leftOut: string[] = []
  for (const number of listIterations(suiteFolder)
    .filter((each) => each <= current)
    .slice(-MOST_ITERATIONS)) {
    const point = number === current ? pointOf(number, suite, own) : readPoint(suiteFolder, number, suite)
    if (typeof point === 'string') leftOut.push(`${number} (${point})`)
    else points.push(point)
    // Rows can be large, and only those of the last two points are compared.
    points.at(-3)?.rows.splice(0)
  }
  const partial = points.flatMap(({ iteration, share }) => (share ? `${iteration} (${share})` : []))
  const notes = [
    leftOut.length > 0 && points.length > 0 && `Iterations left out of the charts: ${leftOut.join(', ')}.`,
    partial.length > 0 &&
      points.length > 1 &&
      `Hollow points, off the line, ran only some cases live: ${partial.join(', ')}. evalcase compare pairs the cases.`,
  ]
  return { points, changes: lastChanges(points), notes: notes.filter((note) => note !== false) }
}
