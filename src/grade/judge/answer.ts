// A model judge's answer, read strictly: anything unclear is sent back rather than guessed at.

import { afterReasoning } from '../../agent/reasoning.js'
import { parseShallowJson } from '../../checks/json-values.js'
import { isObject, type Json } from '../../system/json.js'
import { shorten } from '../../system/text.js'

export interface Finding {
  passed: boolean
  evidence: string[]
  failures: string[]
}

/** The findings in the order of the criteria, or what is wrong with the answer. */
export type Reading = { findings: Finding[] } | { faults: string[] }

const MOST_FAULTS = 20

export const criterionId = (index: number): string => `criterion-${index + 1}`

function isTextList(value: unknown): value is string[] {
  return Array.isArray(value) && value.every((item) => typeof item === 'string')
}

function faultOf({ passed, evidence, failures }: Record<string, unknown>): string | undefined {
  if (typeof passed !== 'boolean') return '"passed" must be true or false'
  if (!isTextList(evidence) || !evidence.join('').trim())
    return '"evidence" must be a list of strings, and not empty'
  if (!isTextList(failures ?? [])) return '"failures" must be a list of strings'
  if (passed && isTextList(failures) && failures.join('').trim())
    return '"passed" is true, so "failures" must be empty'
  return undefined
}

function readVerdict(data: unknown, criteria: number): Reading {
  const results = isObject(data) ? data.results : undefined
  if (!Array.isArray(results) || !results.every(isObject))
    return { faults: ['it needs "results": a list with one object for each criterion'] }

  const ids = Array.from({ length: criteria }, (_, index) => criterionId(index))
  const findings: Finding[] = []
  const faults: string[] = []
  for (const id of ids) {
    const [result, again] = results.filter(({ criterion_id }) => criterion_id === id)
    const fault = !result ? 'it is missing' : again ? 'it appears more than once' : faultOf(result)
    if (fault) faults.push(`${id}: ${fault}`)
    else findings.push({ ...result, failures: result?.failures ?? [] } as Finding)
  }
  for (const { criterion_id: id = null } of results) {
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

const passesOf = (reading: Reading): string =>
  'findings' in reading ? reading.findings.map(({ passed }) => passed).join() : 'unusable'

export function readAnswer(answer: string, criteria: number): Reading {
  const text = afterReasoning(answer).trim()
  const whole = parseShallowJson(text)
  if (whole !== undefined) return readVerdict(whole, criteria)
  const verdicts = objectsIn(text).filter(({ data }) => isObject(data) && 'results' in data)
  const given = verdicts.findLast(standsApart)
  if (!given) return { faults: ['it is not one JSON object, and has none at its end or in a fenced block'] }
  const readings = verdicts.map(({ data }) => passesOf(readVerdict(data, criteria)))
  const beginsAnother = /"passed"\s*:/.test(verdicts.at(-1)?.after ?? '')
  if (new Set(readings).size > 1 || beginsAnother)
    return { faults: ['it has two different verdicts: give only the one that you mean'] }
  return readVerdict(given.data, criteria)
}

/** The file that a judge fills in. Left as it is, it is no answer. */
export function blankAnswer(criteria: number): string {
  const results = Array.from({ length: criteria }, (_, index) => ({
    criterion_id: criterionId(index),
    passed: null,
    evidence: [],
    failures: [],
  }))
  return `${JSON.stringify({ results }, null, 2)}\n`
}
