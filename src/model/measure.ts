// A measure is a named number on an attempt: its time, its tokens, its cost, or a score that a check gave it.

import { getOrInsert, mean } from '../system/collections.js'
import { isObject } from '../system/json.js'
import { LIMITS } from '../system/limits.js'
import { quote } from '../system/text.js'
import type { Usage } from './recording.js'

export type Scores = Record<string, number>

/** The bounds that `gate.limits` sets on one figure. */
export interface Limit {
  min?: number
  max?: number
}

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
export function byName<T>(measures: [name: string, value: T][]): Map<string, T[]> {
  const values = new Map<string, T[]>()
  for (const [name, value] of measures) getOrInsert(values, name, () => []).push(value)
  return values
}

export function meansByName(measures: [name: string, value: number][]): Map<string, number> {
  return new Map(Array.from(byName(measures), ([name, values]) => [name, mean(values)]))
}

/** The scores of some checks or trials as one set, or undefined when they have none. */
export function meanScores(parts: (Scores | undefined)[]): Scores | undefined {
  const all = parts.flatMap((scores) => (scores ? Object.entries(scores) : []))
  return all.length > 0 ? Object.fromEntries(meansByName(all)) : undefined
}

/** A figure's name is a score's with an ending such as `.p95`, or one of ours. A score must not pass for either. */
const TAKEN_NAME =
  /^(seconds|tokens|cost|pass_rate|__proto__)$|^(pass_rate|precision|recall|f1)\.|\.(min|p50|p95|max)$/

/** Why no score can have this name, as the end of a sentence that begins with the name. */
export function scoreNameProblem(name: string): string | undefined {
  if (!/^\S(.*\S)?$/.test(name) || name.length > LIMITS.scoreNameCharacters)
    return `is not one line of 1 to ${LIMITS.scoreNameCharacters} characters with no space around it`
  return TAKEN_NAME.test(name) ? "is the name of one of evalcase's own figures" : undefined
}

/** Why what a function or a script gave as its `scores` is not a set of scores. */
export function scoresProblem(given: unknown): string | undefined {
  const entries = isObject(given) && !(given instanceof Map) ? Object.entries(given) : undefined
  if (!entries) return 'scores must map names to numbers, such as {"quality": 0.9}'
  if (entries.length > LIMITS.scoreNames)
    return `it gave ${entries.length} scores, and a suite can have ${LIMITS.scoreNames}`
  for (const [name, value] of entries) {
    const problem = scoreNameProblem(name) ?? (Number.isFinite(value) ? undefined : notNumber(value))
    if (problem) return `the score ${quote(name)} ${problem}`
  }
  return undefined
}

function notNumber(value: unknown): string {
  return `is ${typeof value === 'number' || value == null ? value : `of the type ${typeof value}`}, and not a finite number`
}

/** Labels are the same whatever their case and the space around them. */
export function labelKey(label: string): string {
  return label.trim().normalize('NFC').toLowerCase()
}
