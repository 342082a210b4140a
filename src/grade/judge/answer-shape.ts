// The shape of a judge's answer, as words, as a JSON Schema and as a file to fill in. Evidence comes first in each,
// because a model that has already written its verdict only defends it.
import type { Criterion, Scale } from '../../suite/grading/types.js'
import type { Json, JsonObject } from '../../system/json.js'

/** Without a bound, a small model that is held to a schema may repeat itself until its tokens run out. */
const LONGEST_EVIDENCE = 600

export const criterionId = (index: number): string => `criterion-${index + 1}`

export const verdictKey = ({ scale }: Criterion): 'score' | 'passed' => (scale ? 'score' : 'passed')

/** The results are a mapping, since no schema that every API takes can ask a list to have each id once. */
function byId(criteria: Criterion[], resultOf: (criterion: Criterion) => Json): JsonObject {
  return Object.fromEntries(criteria.map((criterion, index) => [criterionId(index), resultOf(criterion)]))
}

function objectOf(properties: JsonObject): JsonObject {
  return { type: 'object', properties, required: Object.keys(properties), additionalProperties: false }
}

/** Not every API enforces `minimum` and `maximum`, so the scores are listed: the whole numbers, or else ten steps. */
function scoresOf({ least, most, points }: Scale): number[] {
  const range = most - least
  const steps = Number.isInteger(least) && Number.isInteger(most) && range >= 2 && range <= 100 ? range : 10
  const even = Array.from({ length: steps + 1 }, (_, step) =>
    Number((least + (range * step) / steps).toPrecision(12)),
  )
  return [...new Set([...even, ...points.map(({ score }) => score)])].sort((a, b) => a - b)
}

export function answerSchema(criteria: Criterion[], mayAbstain: boolean): JsonObject {
  const results = byId(criteria, (criterion) => {
    const verdict: JsonObject = criterion.scale
      ? { type: 'number', enum: scoresOf(criterion.scale) }
      : { type: 'boolean' }
    return objectOf({
      evidence: { type: 'string', minLength: 1, maxLength: LONGEST_EVIDENCE },
      [verdictKey(criterion)]: mayAbstain ? { anyOf: [verdict, { type: 'null' }] } : verdict,
    })
  })
  return objectOf({ results: objectOf(results) })
}

export function answerInstructions(criteria: Criterion[], mayAbstain: boolean, answerFile?: string): string {
  // A small model copies an example that is in quotes, and gives it as its evidence.
  const results = criteria.map((criterion, index) => {
    const verdict = criterion.scale ? '<a number>' : '<true or false>'
    return `"${criterionId(index)}": {"evidence": <text>, "${verdictKey(criterion)}": ${verdict}}`
  })
  const lines = [
    answerFile
      ? `Fill in the JSON file ${answerFile} and save it. Your reply is not read. Its shape is:`
      : 'Reply with one JSON object and nothing else, of this shape:',
    `{"results": {${results.join(', ')}}}`,
    'For each criterion, first say in one to three sentences what the material shows, and only then decide.',
    mayAbstain &&
      'If a criterion cannot be decided without something that you are not shown, do not guess: give null as its verdict.',
  ]
  return lines.filter(Boolean).join('\n')
}

/** The file that a judge fills in. Left as it is, it is no answer. */
export function blankAnswer(criteria: Criterion[]): string {
  const results = byId(criteria, (criterion) => ({ evidence: '', [verdictKey(criterion)]: null }))
  return `${JSON.stringify({ results }, null, 2)}\n`
}
