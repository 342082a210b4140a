// A model judge's answer, read strictly: anything unclear is sent back rather than guessed at.

import { afterReasoning } from '../../agent/reasoning.js'
import type { Criterion } from '../../suite/grading/types.js'
import { isObject, type Json, parseShallowJson } from '../../system/json.js'
import { shorten } from '../../system/text.js'
import { criterionId, verdictKey } from './answer-shape.js'

/** What one vote found of one criterion. */
export interface Finding {
  /** Whether it is met, or its score. Null says that it needs what the judge was not shown. */
  verdict: boolean | number | null
  evidence: string
  /** What falls short, which an answer in skill-up's shape gives apart from the evidence. */
  failure: string
}

/** The findings in the order of the criteria, or what is wrong with the answer. */
export type Reading = { findings: Finding[] } | { faults: string[] }

const MOST_FAULTS = 20

/** One text or a list of texts, as one. */
function joined(value: unknown): string | undefined {
  const texts = [value].flat()
  return texts.every((item) => typeof item === 'string')
    ? texts.filter((item) => item.trim()).join('; ')
    : undefined
}

/** Returns the finding, or what is wrong with it. */
function readResult(result: unknown, criterion: Criterion, mayAbstain: boolean): Finding | string {
  if (!isObject(result)) return 'it must be an object'
  const { scale } = criterion
  const verdict = result[verdictKey(criterion)] as Finding['verdict']
  const fits = scale
    ? typeof verdict === 'number' && verdict >= scale.least && verdict <= scale.most
    : typeof verdict === 'boolean'
  if (!fits && !(mayAbstain && verdict === null))
    return scale
      ? `"score" must be a number from ${scale.least} to ${scale.most}`
      : '"passed" must be true or false'
  const [evidence, failure] = [joined(result.evidence), joined(result.failures ?? [])]
  if (!evidence) return '"evidence" must be text, and not empty'
  if (failure === undefined) return '"failures" must be a list of strings'
  if (verdict === true && failure) return '"passed" is true, so "failures" must be empty'
  return { verdict, evidence, failure }
}

/** The results map ids to findings or, in skill-up's shape, are a list in which each names its `criterion_id`. */
function resultsIn(data: unknown): [id: unknown, result: unknown][] | undefined {
  const results = isObject(data) ? data.results : undefined
  if (!Array.isArray(results)) return isObject(results) ? Object.entries(results) : undefined
  return results.every(isObject) ? results.map((result) => [result.criterion_id ?? null, result]) : undefined
}

function readVerdict(data: unknown, criteria: Criterion[], mayAbstain: boolean): Reading {
  const results = resultsIn(data)
  if (!results) return { faults: ['it needs "results", with an object for each criterion'] }
  const ids = criteria.map((_, index) => criterionId(index))
  const findings: Finding[] = []
  const faults: string[] = []
  for (const [index, criterion] of criteria.entries()) {
    const [given, again] = results.filter(([id]) => id === ids[index])
    const miscount = given ? 'it appears more than once' : 'it is missing'
    const read = given && !again ? readResult(given[1], criterion, mayAbstain) : miscount
    if (typeof read === 'string') faults.push(`${ids[index]}: ${read}`)
    else findings.push(read)
  }
  for (const [id] of results) {
    if (!ids.includes(id as string)) faults.push(`${shorten(JSON.stringify(id), 40)} is no criterion's id`)
  }
  return faults.length > 0 ? { faults: faults.slice(0, MOST_FAULTS) } : { findings }
}

interface Found {
  data: Json
  /** The text before and after it. */
  before: string
  after: string
}

const MOST_STARTS = 200
const REASONING_MARK = /<(\/?)(?:think|thinking|thought|reasoning)>/g

/** The index after the brace that closes the one at `start`. */
function endOfObject(text: string, start: number): number | undefined {
  let depth = 0
  let inString = false
  for (let index = start; index < text.length; index++) {
    const char = text[index]
    if (inString && char === '\\') index++
    else if (char === '"') inString = !inString
    else if (!inString && char === '{') depth++
    else if (!inString && char === '}' && --depth === 0) return index + 1
  }
  return undefined
}

/** Every outermost JSON object that is not in reasoning. None when there are too many places to try. */
function objectsIn(text: string): Found[] {
  const found: Found[] = []
  /** How many had been found when the reasoning that is still open began. */
  let beforeReasoning: number | undefined
  const readProse = (prose: string): void => {
    for (const [, closes] of prose.matchAll(REASONING_MARK)) {
      if (closes) found.length = beforeReasoning ?? 0
      beforeReasoning = closes ? undefined : (beforeReasoning ?? found.length)
    }
  }
  const starts = /\{\s*"/g
  let proseStart = 0
  for (let tried = 0, start = starts.exec(text); start; start = starts.exec(text)) {
    if (++tried > MOST_STARTS) return []
    const end = endOfObject(text, start.index)
    const data = end && parseShallowJson(text.slice(start.index, end))
    if (!end || !data) continue
    readProse(text.slice(proseStart, start.index))
    found.push({ data, before: text.slice(0, start.index), after: text.slice(end) })
    starts.lastIndex = proseStart = end
  }
  readProse(text.slice(proseStart))
  return found.slice(0, beforeReasoning)
}

/** Whether it is given as the answer, and not only mentioned: it ends the text, or fills a fenced block. */
function standsApart({ before, after }: Found): boolean {
  return !after.trim() || (/```\w*$/.test(before.trimEnd().slice(-40)) && after.trimStart().startsWith('```'))
}

const verdictsOf = (reading: Reading): string =>
  'findings' in reading ? reading.findings.map(({ verdict }) => verdict).join() : 'unusable'

export function readAnswer(answer: string, criteria: Criterion[], mayAbstain = false): Reading {
  const read = (data: unknown): Reading => readVerdict(data, criteria, mayAbstain)
  const text = afterReasoning(answer).trim()
  const whole = parseShallowJson(text)
  // A parser keeps the last of two equal keys, which may contradict the first.
  const repeated = criteria.findIndex(
    (_, index) => text.split(new RegExp(`(?<!\\\\)"${criterionId(index)}"\\s*:`)).length > 2,
  )
  if (whole !== undefined)
    return repeated < 0 ? read(whole) : { faults: [`${criterionId(repeated)}: it appears more than once`] }
  const verdicts = objectsIn(text).filter(({ data }) => isObject(data) && 'results' in data)
  const given = verdicts.findLast(standsApart)
  if (!given) return { faults: ['it is not one JSON object, and has none at its end or in a fenced block'] }
  const readings = verdicts.map(({ data }) => verdictsOf(read(data)))
  const beginsAnother = /"(passed|score)"\s*:/.test(verdicts.at(-1)?.after ?? '')
  if (new Set(readings).size > 1 || beginsAnother)
    return { faults: ['it has two different verdicts: give only the one that you mean'] }
  return read(given.data)
}
