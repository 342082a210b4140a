// A suite's measures over its stored iterations, up to a given one.
import { basename, dirname, resolve } from 'node:path'
import type { Variant } from '../suite/types.js'
import { UsageError } from '../system/errors.js'
import { count } from '../system/text.js'
import { type Measures, measure, rowsById, type StoredTrial, trialsOf } from './samples.js'
import { type ResultFile, readResultFile } from './store/result-file.js'
import { iterationFolder, listIterations } from './store/run-folder.js'

const MOST_ITERATIONS = 20

/** Each case's trials. */
type Samples = Record<Variant, StoredTrial[][]>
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

function pointOf(iteration: number, { complete, suite_cases }: Suite, samples: Samples): TrendPoint | string {
  if (!complete) return 'incomplete'
  const live = (cases: StoredTrial[][]): StoredTrial[][] =>
    cases.map((trials) => trials.filter(({ replayed }) => !replayed))
  const own = live(samples.with_skill)
  const ran = own.filter((trials) => trials.length > 0).length
  const all = suite_cases ?? samples.with_skill.length
  const point = {
    iteration,
    share: ran < all ? `${ran} of ${count(all, 'case')}` : undefined,
    with_skill: measure(own),
    without_skill: measure(live(samples.without_skill)),
  }
  if (point.with_skill || point.without_skill) return point
  return measure(samples.with_skill) ? 'replayed' : 'without a verdict'
}

function readPoint(suiteFolder: string, iteration: number, suite: Suite): TrendPoint | string {
  try {
    const { header, rows } = readResultFile(iterationFolder(suiteFolder, iteration))
    if (header.skill_name !== suite.skill_name || header.eval_file !== suite.eval_file)
      return 'of another suite'
    const of = (variant: Variant): StoredTrial[][] => [...rowsById(rows, variant).values()].map(trialsOf)
    return pointOf(iteration, header, { with_skill: of('with_skill'), without_skill: of('without_skill') })
  } catch (error) {
    if (error instanceof UsageError) return 'unreadable'
    throw error
  }
}

/** `own` has the samples of the iteration in `folder`, which is thus not read again. */
export function readTrend(folder: string, suite: Suite, own: Samples): Trend {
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
