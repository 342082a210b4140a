// Finds the JSON in a model's answer, which may have reasoning and prose round it.
import { parseShallowJson } from '../../checks/json-values.js'
import type { Json } from '../../system/json.js'

export interface Found {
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
export function objectsIn(text: string): Found[] {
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
export function standsApart({ before, after }: Found): boolean {
  return !after.trim() || (/```\w*$/.test(before.trimEnd().slice(-40)) && after.trimStart().startsWith('```'))
}
