// A run's figures: its pass rates, the mean and the percentiles of each measure, and how well it gave labels.
import { BUILT_IN_MEASURES, byName, measuresOf } from '../model/measure.js'
import { mean, sum } from '../system/collections.js'
import { LIMITS } from '../system/limits.js'
import { countStatus, type Row } from './case-result.js'
import { answersOf, expectedLabels } from './labels.js'
import { passedShare, trialsOf } from './samples.js'
import { meanInterval, wilsonInterval } from './statistics.js'
import { isGraded } from './store/attempt-record.js'
import type { Figure, Figures } from './store/schema/result.js'

/** The share of the attempts that each ending stands for. */
export const RANKS = { min: 0, p50: 0.5, p95: 0.95, max: 1 }

export function isRank(name: string, { measure }: Pick<Figure, 'measure'>): boolean {
  return measure !== undefined && Object.keys(RANKS).some((ending) => name.endsWith(`.${ending}`))
}

/** What figures read of a case. */
export interface CaseNumbers {
  row: Row
  /** This is the share of its trials that passed. */
  share?: number
  /** Each measure's values, from the trials that reached a verdict. */
  values: Map<string, number[]>
}

/** What one case adds above and below the line of a ratio. `at` is its place among the cases. */
interface Part {
  at: number
  above: number
  below: number
}

/** A figure, with what is needed to say how sure its change is. */
export interface Estimate extends Figure {
  /** The figure is the mean of these ratios. All but `f1` and the percentiles are a single one. */
  ratios?: Part[][]
  rank?: number
}

type Estimates = Map<string, Estimate>

export function numbersOf(row: Row): CaseNumbers {
  return { row, share: passedShare(row), values: byName(trialsOf(row).filter(isGraded).flatMap(measuresOf)) }
}

export function totalsOf(parts: Part[]): { above: number; below: number; ratio: number } {
  let [above, below] = [0, 0]
  for (const part of parts) {
    above += part.above
    below += part.below
  }
  return { above, below, ratio: below > 0 ? above / below : 0 }
}

function rateOf(parts: Part[]): Estimate {
  const { above, below, ratio } = totalsOf(parts)
  const interval = below > 0 ? wilsonInterval(Math.min(above, below), below) : undefined
  return { value: ratio, n: new Set(parts.map(({ at }) => at)).size, interval, ratios: [parts] }
}

function passRates(cases: CaseNumbers[]): [string, Estimate][] {
  const parts = cases.flatMap(({ row, share }, at): [string, Part][] => {
    if (share === undefined) return []
    const names = ['pass_rate', ...Array.from(new Set(row.tags), (tag) => `pass_rate.${tag}`)]
    return names.map((name) => [name, { at, above: share, below: 1 }])
  })
  return Array.from(byName(parts), ([name, each]) => [name, rateOf(each)])
}

/**
 * The share of the attempts that should have the measure and do not. A case with only errors does not show what it
 * would have scored, so it counts when it has a check that the cases with this score have too.
 */
function lostShare(cases: CaseNumbers[], name: string): number {
  const attempts = (some: CaseNumbers[]) => some.flatMap(({ row }) => trialsOf(row))
  if (BUILT_IN_MEASURES.includes(name))
    return 1 - sum(cases.map(({ values }) => values.get(name)?.length ?? 0)) / attempts(cases).length
  if (countStatus(attempts(cases), 'ERROR') === 0) return 0
  const scorers = cases.flatMap(({ row, values }) => (values.has(name) ? [row.scorers ?? []] : []))
  const common = scorers.reduce((shared, each) => shared.filter((scorer) => each.includes(scorer)))
  const sources = new Set(common.length > 0 ? common : scorers.flat())
  const due = attempts(
    cases.filter(({ row, values }) => values.has(name) || row.scorers?.some((scorer) => sources.has(scorer))),
  )
  return countStatus(due, 'ERROR') / due.length
}

/**
 * Takes each case's values, and gives the least one that a share `rank` of them do not exceed. A case weighs the same
 * however many it has, since `--trials auto` repeats the failing ones most. `times` takes each case that often.
 */
export function percentilesOf(cases: number[][]): (rank: number, times?: Uint32Array) => number {
  const sorted = cases
    .flatMap((values, at) => values.map((value) => ({ value, at, weight: 1 / values.length })))
    .sort((a, b) => a.value - b.value)
  return (rank, times) => {
    let left = rank * cases.length
    for (const { value, at, weight } of sorted) {
      left -= weight * (times?.[at] ?? 1)
      if (left <= 1e-6) return value
    }
    return Number.NaN
  }
}

function measureFigures(cases: CaseNumbers[], measure: string, name: string): [string, Estimate][] {
  const parts: Part[] = []
  const all: number[][] = []
  for (const [at, { values }] of cases.entries()) {
    const own = values.get(measure)
    if (!own) continue
    parts.push({ at, above: mean(own), below: 1 })
    all.push(own)
  }
  const percentile = percentilesOf(all)
  const attempts = sum(all.map(({ length }) => length))
  const shared = { measure, lost: lostShare(cases, measure) || undefined }
  const interval = meanInterval(parts.map(({ above }) => above))
  return [
    [name, { value: totalsOf(parts).ratio, n: parts.length, interval, ...shared, ratios: [parts] }],
    ...Object.entries(RANKS).map(([ending, rank]): [string, Estimate] => [
      `${name}.${ending}`,
      { value: percentile(rank), n: attempts, ...shared, rank },
    ]),
  ]
}

function labelFigures(cases: CaseNumbers[]): [string, Estimate][] {
  const labels = expectedLabels(cases.map(({ row }) => row))
  if (labels.size === 0) return []
  const parts = byName(
    cases.flatMap(({ row }, at) =>
      answersOf(row, labels).flatMap(({ expected, given, share }): [string, Part][] => {
        const part = { at, above: given === expected ? share : 0, below: share }
        // F1 is twice the hits over the expected and the given together, so each of the two lists counts them once.
        const names = [`recall.${expected}`, `precision.${given}`, `f1.${expected}`, `f1.${given}`]
        return ['accuracy', ...names].map((name) => [name, part])
      }),
    ),
  )
  const estimateOf = (name: string): Estimate => {
    const estimate = rateOf(parts.get(name) ?? [])
    return name.startsWith('f1.') ? { ...estimate, interval: undefined } : estimate
  }
  const names = [...labels].flatMap((label) =>
    ['precision', 'recall', 'f1'].map((kind) => `${kind}.${label}`),
  )
  const accuracy = estimateOf('accuracy')
  const ratios = [...labels].map((label) => parts.get(`f1.${label}`) ?? [])
  return [
    ['accuracy', accuracy],
    ['f1', { value: mean(ratios.map((each) => totalsOf(each).ratio)), n: accuracy.n, ratios }],
    ...names.map((name): [string, Estimate] => [name, estimateOf(name)]),
  ]
}

export function scoreNames(rows: Pick<Row, 'scores'>[]): string[] {
  const names = new Set<string>()
  for (const { scores } of rows) for (const name in scores) names.add(name)
  return [...names]
}

export function estimatesOf(cases: CaseNumbers[]): Estimates {
  const labelled = labelFigures(cases)
  // The cost of some attempts is not that of a run.
  const isPriced = cases.every(
    ({ values }) => (values.get('tokens')?.length ?? 0) <= (values.get('cost')?.length ?? 0),
  )
  const measures = [
    ...scoreNames(cases.map(({ row }) => row)).slice(0, LIMITS.scoreNames),
    ...BUILT_IN_MEASURES,
  ]
    .filter((measure) => (measure !== 'cost' || isPriced) && cases.some(({ values }) => values.has(measure)))
    .flatMap((measure) => {
      const isTaken = labelled.length > 0 && ['accuracy', 'f1'].includes(measure)
      return measureFigures(cases, measure, isTaken ? `${measure}_score` : measure)
    })
  return new Map([...passRates(cases), ...measures, ...labelled])
}

/** `rows` are those of one arm. */
export function figuresOf(rows: Row[]): Figures {
  const estimates = estimatesOf(rows.filter(({ status }) => status !== 'SKIP').map(numbersOf))
  return Object.fromEntries(Array.from(estimates, ([name, { ratios, rank, ...figure }]) => [name, figure]))
}

/** The usual figures, under the names that the JSON of a comparison has for them. One that is not known is absent. */
export type Averages = Partial<Record<'pass_rate' | 'seconds' | 'tokens' | 'cost_usd', number>>

export function averagesOf(rows: Row[]): Averages {
  const { pass_rate, seconds, tokens, cost } = figuresOf(rows)
  return {
    pass_rate: pass_rate?.value,
    seconds: seconds?.value,
    tokens: tokens?.value,
    cost_usd: cost?.value,
  }
}
