// evals.json has no standard, so each thing is looked for under the names that people give it.
import { isObject, type Json } from '../../system/json.js'
import type { Value } from '../yaml/value.js'

export type Data = Value<Json>

export const NAMES = {
  id: ['id', 'eval_id', 'case_id', 'test_id'],
  title: ['name', 'title', 'eval_name'],
  prompt: [
    'prompt',
    'question',
    'query',
    'user_prompt',
    'user_message',
    'user_input',
    'input',
    'inputs',
    'task',
    'message',
    'request',
  ],
  turns: ['turns', 'messages', 'prompts', 'conversation'],
  expected: [
    'expected_output',
    'ground_truth',
    'expected',
    'expected_result',
    'expected_answer',
    'expected_response',
    'expected_outcome',
    'reference_answer',
  ],
  criteria: [
    'expectations',
    'assertions',
    'expected_behavior',
    'expected_behaviour',
    'expected_behaviors',
    'expected_outputs',
    'criteria',
    'success_criteria',
    'checks',
    'rubric',
  ],
  files: ['files', 'input_files', 'file', 'fixtures', 'fixture', 'attachments'],
  tags: ['tags', 'category'],
  description: ['description', 'note', 'notes', 'reason', 'why', 'rationale', 'comment'],
  skill: ['expected_skill', 'expected_skills'],
  wrongSkill: ['forbidden_skills', 'not_expected_skills', 'should_not_trigger'],
  /** The skill that a file, a group or an entry is about. */
  subject: ['skill_name', 'skill'],
  /** In a list of triggers, these say whether the skill is used, or which one is. */
  triggerAnswer: ['expected', 'expect', 'trigger', 'triggers'],
  /** In a list of triggers, these may say so too, with a word such as `negative`. */
  kind: ['type', 'kind', 'label', 'category'],
  script: ['expected_script'],
}

/** `expectedOutput` and `Expected Output` as `expected_output`. */
export function snakeCase(key: string): string {
  return key
    .trim()
    .replace(/([a-z])([A-Z])/g, '$1_$2')
    .replace(/[\s-]+/g, '_')
    .toLowerCase()
}

const USES = '(trigger|fire|activate|invoke|load|use|match)(s|d|ed)?'
const ITEMS = '(_(queries|prompts|cases|examples|tests|phrases|triggers?))?'
const SAYS_YES = new RegExp(`^((should|must)(_${USES})?${ITEMS}$|positive)`)
const MAY_SAY_YES = new RegExp(`^${USES}${ITEMS}$`)
const SAYS_NO = new RegExp(
  `^((should|must|do)_?(not|n'?t|never)($|_${USES})|(no|not|non|anti)_?${USES}|negative|near_miss)`,
)

/**
 * Whether words such as `should_not_trigger` or `positive` ask for the skill. `should_defer` says neither.
 * A bare `trigger` may only be a heading, and is a yes where it `isAnswer`.
 */
export function triggerWordOf(text: string, isAnswer = false): boolean | undefined {
  const words = snakeCase(text)
  if (SAYS_NO.test(words)) return false
  return SAYS_YES.test(words) || (isAnswer && MAY_SAY_YES.test(words)) || undefined
}

/** The fields of an object. Anything else has none. */
export function fieldsOf(data: Data): [key: string, value: Data][] {
  return isObject(data.value) ? ((data as Value<Record<string, Json>>).entries() as [string, Data][]) : []
}

/** The fields that have one of these names, in the order of the names. */
export function named(data: Data, names: string[]): Data[] {
  const fields = fieldsOf(data).map(([key, value]) => [snakeCase(key), value] as const)
  return names.flatMap((name) => fields.filter(([key]) => key === name).map(([, value]) => value))
}

/** The items of a list. Anything else is a list of one, and null of none. */
export function itemsOf(data: Data): Data[] {
  if (Array.isArray(data.value)) return (data as Value<Json[]>).items()
  return data.value === null ? [] : [data]
}

export function isBlank({ value }: Data): boolean {
  if (typeof value === 'string') return !value.trim()
  return value === null || (typeof value === 'object' && Object.keys(value).length === 0)
}

export function isScalar({ value }: Data): boolean {
  return typeof value !== 'object'
}

/** A scalar as it was typed, and anything else as JSON. */
export function textOf(data: Data): string {
  return isScalar(data) ? (data.spelling ?? String(data.value)) : JSON.stringify(data.value)
}

/** The first of these fields that has text in it. */
export function firstText(data: Data, names: string[]): Data | undefined {
  return named(data, names).find((each) => isScalar(each) && !isBlank(each))
}
