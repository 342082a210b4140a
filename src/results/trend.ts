// A suite's measures over its stored iterations, up to a given one.

import { basename, dirname, resolve } from 'node:path'
import { BASELINE, byVariant, OWN, type Variant } from '../model/arm.js'
import { UsageError } from '../system/errors.js'
import { count } from '../system/text.js'
import type { CaseOutcome } from './case-result.js'
import { type Measures, measure, rowsById, type StoredTrial, trialsOf } from './samples.js'
import { type ResultFile, readResultFile } from './store/result-file.js'
import { iterationFolder, listIterations } from './store/run-folder.js'

const MOST_ITERATIONS = 20

type Row = Omit<CaseOutcome, 'pass_rate'>
type Suite = Pick<ResultFile['header'], 'skill_name' | 'eval_file' | 'complete' | 'suite_cases'>

export interface TrendPoint extends Record<Variant, Measures | null> {
  iteration: number
  /** Such as "2 of 6 cases", when only some of the suite ran live. */
  share?: string
}

export interface Trend {
  points: TrendPoint[]
  /** Which iterations have no point, and why. */
  notes: string[]
}

export function iterationOf(folder: string): number | undefined {
  const number = /^iteration-(\d+)$/.exec(basename(resolve(folder)))?.[1]
  return number === undefined ? undefined : Number(number)
}

function pointOf(iteration: number, { complete, suite_cases }: Suite, rows: Row[]): TrendPoint | string {
  if (!complete) return 'incomplete'
  const samples = byVariant((variant) => [...rowsById(rows, variant).values()].map(trialsOf))
  const live = (cases: StoredTrial[][]): StoredTrial[][] =>
    cases.map((trials) => trials.filter(({ replayed }) => !replayed))
  const own = live(samples[OWN])
  const ran = own.filter((trials) => trials.length > 0).length
  const all = suite_cases ?? samples[OWN].length
  const point = {
    iteration,
    share: ran < all ? `${ran} of ${count(all, 'case')}` : undefined,
    ...byVariant((variant) => measure(live(samples[variant]))),
  }
  if (point[OWN] || point[BASELINE]) return point
  return measure(samples[OWN]) ? 'replayed' : 'without a verdict'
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
  if (current === undefined) return { points: [], notes: [] }
  const suiteFolder = dirname(resolve(folder))
  const points: TrendPoint[] = []
  const leftOut: string[] = []
  for (const number of listIterations(suiteFolder)
    .filter((each) => each <= current)
    .slice(-MOST_ITERATIONS)) {
    const point = number === current ? pointOf(number, suite, own) : readPoint(suiteFolder, number, suite)
    if (typeof point === 'string') leftOut.push(`${number} (${point})`)
    else points.push(point)
  }
  const partial = points.flatMap(({ iteration, share }) => (share ? `${iteration} (${share})` : []))
  const notes = [
    leftOut.length > 0 && points.length > 0 && `Iterations left out of the charts: ${leftOut.join(', ')}.`,
    partial.length > 0 &&
      points.length > 1 &&
      `Hollow points, off the line, ran only some cases live: ${partial.join(', ')}. evalcase compare pairs the cases.`,
  ]
  return { points, notes: notes.filter((note) => note !== false) }
}
