// A measure is a named number on an attempt: its time, its tokens, its cost, or a score that a check gave it.
import type { Usage } from './recording.js'

export type Scores = Record<string, number>

/** An attempt as result.json keeps it. */
export interface Measured extends Usage {
  duration_ms: number
  scores?: Scores
}

export const BUILT_IN_MEASURES = ['seconds', 'tokens', 'cost']

/** A measure that is not known is absent. An agent that reports no tokens is stored as having used none. */
export function measuresOf(attempt: Measured): [name: string, value: number][] {
  const { duration_ms, input_tokens, output_tokens, cost_usd, scores } = attempt
  const measures: [string, number][] = [['seconds', duration_ms / 1000]]
  if (input_tokens + output_tokens > 0) measures.push(['tokens', input_tokens + output_tokens])
  if (cost_usd !== undefined) measures.push(['cost', cost_usd])
  return scores ? measures.concat(Object.entries(scores)) : measures
}

/** The values of each name. Those of different names are never put together. */
export function byName(measures: [name: string, value: number][]): Map<string, number[]> {
  const values = new Map<string, number[]>()
  for (const [name, value] of measures) values.get(name)?.push(value) ?? values.set(name, [value])
  return values
}

export function meansByName(measures: [name: string, value: number][]): Map<string, number> {
  const mean = (values: number[]): number => values.reduce((sum, value) => sum + value) / values.length
  return new Map(Array.from(byName(measures), ([name, values]) => [name, mean(values)]))
}

/** The scores of some checks or trials as one set, or undefined when they have none. */
export function meanScores(parts: (Scores | undefined)[]): Scores | undefined {
  const all = parts.flatMap((scores) => (scores ? Object.entries(scores) : []))
  return all.length > 0 ? Object.fromEntries(meansByName(all)) : undefined
}
