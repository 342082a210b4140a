// Turns expectations of any shape into sentences for a model judge, leaving nothing out.
import type { Reporter } from '../diagnostics.js'
import { Placed } from '../yaml/build.js'
import { type Data, fieldsOf, firstText, isBlank, isScalar, itemsOf, snakeCase, textOf } from './fields.js'

const LABELS = ['text', 'description', 'assertion', 'expectation', 'criterion', 'check', 'name']

/** They number an assertion or hold an earlier result, and say nothing of what to check. */
const BOOKKEEPING = ['id', 'weight', 'points', 'passed', 'evidence']

const CHECK_WORDS =
  /(^|_)((un)?expect|files?_(not_)?exist|assert|must|should|forbid|prohibit|avoid|criteri|checks|checklist|rubric|anti_?pattern|required_|contains|not_contain|(scorers|graders|evaluators|validators|gates|red_flags|(pass|fail)_(if|when|conditions))$)/

/** Whether a key that is not known still plainly holds something to check. */
export function soundsLikeCheck(key: string): boolean {
  return CHECK_WORDS.test(snakeCase(key))
}

/** Text is not escaped, so that a pattern reaches the judge as it was meant. */
function operandOf(data: Data): string {
  if (typeof data.value === 'string') return `"${data.value}"`
  return Array.isArray(data.value) ? `[${itemsOf(data).map(operandOf).join(', ')}]` : textOf(data)
}

function sentenceOf(item: Data): string {
  if (isScalar(item)) return textOf(item)
  if (Array.isArray(item.value)) return isBlank(item) ? '' : operandOf(item)
  const label = firstText(item, LABELS)
  // Beside a type, a name may be the operand, such as a tool's.
  const unsaid = firstText(item, ['type']) ? BOOKKEEPING : [...BOOKKEEPING, 'name']
  const details = fieldsOf(item)
    .filter(([key, value]) => value !== label && value.value !== null && !unsaid.includes(key))
    .map(([key, value]) => `${key}: ${operandOf(value)}`)
    .join('; ')
  if (!label) return details && `The result meets this check: ${details}`
  return details ? `${textOf(label)} (${details})` : textOf(label)
}

/** A list, one expectation, or lists under headings such as `must` and `must_not`. */
export function criteriaOf(data: Data, diagnostics: Reporter, heading?: string): Placed<string>[] {
  if (isBlank(data)) return []
  const groups = fieldsOf(data)
  if (groups.length > 0 && groups.every(([, group]) => Array.isArray(group.value)))
    return groups.flatMap(([key, group]) =>
      criteriaOf(group, diagnostics, heading ? `${heading}, ${key}` : key),
    )
  return itemsOf(data).flatMap((item) => {
    const sentence = sentenceOf(item)
    if (sentence.trim()) return new Placed(heading ? `${heading}: ${sentence}` : sentence, item.at)
    diagnostics.error(item.at, `${item.field} must be a sentence that a judge can check`)
    return []
  })
}
