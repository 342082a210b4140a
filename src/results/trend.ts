// A suite's measures over its stored iterations, up to a given one.
import { basename, dirname, resolve } from 'node:path'
import type { Variant } from '../suite/types.js'
import { UsageError } from '../system/errors.js'
import { type ResultFile, readResultFile } from './result-file.js'
import { iterationFolder, listIterations } from './run-folder.js'
import { type Measures, measure, rowsById, type Trial, trialsOf } from './samples.js'

const MOST_ITERATIONS = 20

/** Each case's trials. */
type Samples = Record<Variant, Trial[][]>
type Suite = Pick<ResultFile['header'], 'skill_name' | 'eval_file' | 'complete'>

export interface TrendPoint extends Record<Variant, Measures | null> {
  iteration: number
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

function readSamples(folder: string, suite: Suite): Samples | string {
  try {
    const { header, rows } = readResultFile(folder)
    if (header.skill_name !== suite.skill_name || header.eval_file !== suite.eval_file)
      return 'of another suite'
    const of = (variant: Variant): Trial[][] => [...rowsById(rows, variant).values()].map(trialsOf)
    return header.complete
      ? { with_skill: of('with_skill'), without_skill: of('without_skill') }
      : 'incomplete'
  } catch (error) {
    if (error instanceof UsageError) return 'unreadable'
    throw error
  }
}

function pointOf(iteration: number, samples: Samples): TrendPoint | string {
  const live = (cases: Trial[][]): Measures | null =>
    measure(cases.map((trials) => trials.filter(({ replayed }) => !replayed)))
  const point = {
    iteration,
    with_skill: live(samples.with_skill),
    without_skill: live(samples.without_skill),
  }
  if (point.with_skill || point.without_skill) return point
  return measure(samples.with_skill) ? 'replayed' : 'without a verdict'
}

/** `own` has the samples of the iteration in `folder`, which is thus not read again. */
export function readTrend(folder: string, suite: Suite, own: Samples): Trend {
  const current = iterationOf(folder)
  if (current === undefined) return { points: [], notes: [] }
  const suiteFolder = dirname(resolve(folder))
  const points: TrendPoint[] = []
  const [leftOut, sizes]: [string[], Set<number>] = [[], new Set()]
  for (const number of listIterations(suiteFolder)
    .filter((each) => each <= current)
    .slice(-MOST_ITERATIONS)) {
    const here = suite.complete ? own : 'incomplete'
    const samples = number === current ? here : readSamples(iterationFolder(suiteFolder, number), suite)
    const point = typeof samples === 'string' ? samples : pointOf(number, samples)
    if (typeof point === 'string') leftOut.push(`${number} (${point})`)
    else points.push(point)
    if (typeof point !== 'string' && typeof samples !== 'string')
      sizes.add(samples.with_skill.filter((trials) => trials.some(({ replayed }) => !replayed)).length)
  }
  const notes = [
    leftOut.length > 0 && points.length > 0 && `Iterations left out of the charts: ${leftOut.join(', ')}.`,
    sizes.size > 1 &&
      `The iterations ran from ${Math.min(...sizes)} to ${Math.max(...sizes)} cases live, so their points are not like for like. evalcase compare pairs the cases.`,
  ]
  return { points, notes: notes.filter((note) => note !== false) }
}
