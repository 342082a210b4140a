// Finds the lists in which an evals.json keeps its entries.
import { isObject } from '../../system/json.js'
import type { Diagnostics } from '../diagnostics.js'
import { soundsLikeCheck } from './criteria.js'
import { type Data, fieldsOf, isBlank, itemsOf, NAMES, named, snakeCase } from './fields.js'

const LISTS = ['evals', 'cases', 'test_cases', 'tests', 'evaluations', 'eval_cases', 'scenarios']

export interface EntryList {
  /** What the ids of its cases start with. */
  prefix: string
  entries: Data[]
  /** What the list's own name says of its entries, as `should_not_trigger` does. */
  shouldTrigger?: boolean
  /** It stands beside `evals` or the like, under a name of the file's own. */
  isExtra?: boolean
}

function isEntry(data: Data): boolean {
  return named(data, [...NAMES.prompt, ...NAMES.turns]).length > 0
}

/** A changelog's `message` and a judge's `prompt` have nothing to check. */
function hasChecks({ entries, shouldTrigger }: EntryList): boolean {
  const isCheck = ([key]: [string, Data]): boolean => soundsLikeCheck(key) || NAMES.expected.includes(key)
  return shouldTrigger !== undefined || entries.some((entry) => fieldsOf(entry).some(isCheck))
}

function listsUnder(key: string, data: Data): EntryList[] {
  const name = snakeCase(key)
  const prefix = data.field.replace(/\W+/g, '-')
  if (typeof data.value !== 'object' || data.value === null) return []
  if (Array.isArray(data.value) && /^(should_(not_)?|no_|non_)trigger/.test(name))
    return [{ prefix, entries: itemsOf(data), shouldTrigger: name.startsWith('should_trigger') }]
  const members = isObject(data.value) ? fieldsOf(data).map(([, value]) => value) : itemsOf(data)
  if (members.some(isEntry)) return [{ prefix, entries: members }]
  // Groups of entries. One that names a skill of its own would be run against the wrong one.
  const groups = (isObject(data.value) ? [data] : members).filter(
    (group) => named(group, ['skill_name', 'skill']).length === 0,
  )
  const inner = groups.flatMap(fieldsOf).flatMap(([innerKey, value]) => listsUnder(innerKey, value))
  const isList = inner.length === 0 && LISTS.includes(name) && Array.isArray(data.value)
  return isList ? [{ prefix, entries: members }] : inner
}

/** The main list first. A file may have more, such as `trigger_evals`. */
export function listsOf(top: Data, diagnostics: Diagnostics): EntryList[] {
  if (Array.isArray(top.value)) return [{ prefix: 'case', entries: itemsOf(top) }]
  const main = named(top, LISTS)
  if (main.length === 0 && isEntry(top)) return [{ prefix: 'case', entries: [top] }]
  const fields = fieldsOf(top).sort(([, a], [, b]) => Number(b === main[0]) - Number(a === main[0]))
  const lists = fields.flatMap(([key, value]) => {
    if (key.startsWith('x-')) return []
    const isExtra = main.length > 0 && value !== main[0]
    const soundsLikeTests = main.includes(value) || /trigger|evals|cases|tests/i.test(key)
    const found = listsUnder(key, value).filter(
      (list) => !isExtra || hasChecks(list) || (soundsLikeTests && list.entries.some(isEntry)),
    )
    if (found.length === 0 && soundsLikeTests && typeof value.value === 'object' && !isBlank(value))
      diagnostics.warn(value.keyAt, `${key} is not a list of entries with a prompt, so it does not run`)
    return found.map((list) => ({ ...list, isExtra }))
  })
  return lists.map((list, index) => (index === 0 ? { ...list, prefix: 'case' } : list))
}
