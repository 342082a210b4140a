// Finds the lists in which an evals.json keeps its entries.
import { isObject } from '../../system/json.js'
import type { Reporter } from '../diagnostics.js'
import { soundsLikeCheck } from './criteria.js'
import {
  type Data,
  fieldsOf,
  firstText,
  isBlank,
  isScalar,
  itemsOf,
  NAMES,
  named,
  snakeCase,
  textOf,
  triggerWordOf,
} from './fields.js'

const LISTS = ['evals', 'cases', 'test_cases', 'tests', 'evaluations', 'eval_cases', 'scenarios']
const ABOUT_TRIGGERS = /trigger|routing|activation/i

const NO_REQUESTS = /^(x_.*|skills|tags|notes)$/

/** An entry with one of these keys tells how a run went, and is no test. */
const RESULT_KEYS = /^(pass|passed|verdict|triggered|trigger_rate|grading|actual(_\w+)?|did_trigger)$/

export interface EntryList {
  /** What the ids of its cases start with. */
  prefix: string
  entries: Data[]
  /** The file's name or a key above the list says that it is about which skill is used. */
  isAboutTriggers: boolean
  /** What the list's own name says of its entries, as `should_not_trigger` does. */
  shouldTrigger?: boolean
  /** The skill that the list's group names. */
  skill?: Data
  /** The keys above the list, one of which may be the name of a skill. */
  keys: string[]
  /** It stands beside `evals` or the like, under a name of the file's own. */
  isExtra?: boolean
}

type Surroundings = Pick<EntryList, 'isAboutTriggers' | 'skill' | 'keys'>

/** In a report or a schema, a key such as `task` holds figures or a type, and no request. */
export function isEntry(data: Data): boolean {
  return named(data, [...NAMES.prompt, ...NAMES.turns]).some((each) => !isObject(each.value) || isEntry(each))
}

/** A changelog's `message` and a judge's `prompt` have nothing to check. */
function hasChecks({ entries, shouldTrigger, isAboutTriggers }: EntryList): boolean {
  const isCheck = ([key, value]: [string, Data]): boolean =>
    soundsLikeCheck(key) ||
    NAMES.expected.includes(key) ||
    (isAboutTriggers && NAMES.triggerAnswer.includes(key)) ||
    (isAboutTriggers && NAMES.kind.includes(key) && triggerWordOf(textOf(value)) !== undefined)
  return shouldTrigger !== undefined || entries.some((entry) => fieldsOf(entry).some(isCheck))
}

/** Whether the list holds tests, as against data, settings or the results of a run. */
export function holdsTests(list: EntryList): boolean {
  const isResult = (entry: Data): boolean => fieldsOf(entry).some(([key]) => RESULT_KEYS.test(snakeCase(key)))
  return hasChecks(list) && !list.entries.every(isResult)
}

/** Whether the data says anywhere what should happen, as against listing phrases or uses. */
function asksForSomething(data: Data, isAboutTriggers: boolean): boolean {
  if (Array.isArray(data.value)) return itemsOf(data).some((item) => asksForSomething(item, isAboutTriggers))
  const answers = (key: string): boolean =>
    NAMES.triggerAnswer.includes(key) || /^(yes|no|true|false)$/.test(key)
  return fieldsOf(data).some(
    ([key, value]) =>
      soundsLikeCheck(key) ||
      NAMES.expected.includes(key) ||
      (isAboutTriggers && answers(key)) ||
      asksForSomething(value, isAboutTriggers),
  )
}

function listsRequests(data: Data): boolean {
  return Array.isArray(data.value) && itemsOf(data).every((item) => isScalar(item) || isEntry(item))
}

/** `group` is the object that has this key. */
function listsUnder(group: Data, key: string, data: Data, above: Surroundings): EntryList[] {
  if (typeof data.value !== 'object' || data.value === null) return []
  const name = snakeCase(key)
  const isAboutTriggers = above.isAboutTriggers || ABOUT_TRIGGERS.test(name)
  const around = { ...above, isAboutTriggers, keys: [...above.keys, key] }
  const list = { ...around, prefix: data.field.replace(/\W+/g, '-') }
  if (isAboutTriggers && listsRequests(data)) {
    const hasOpposite = fieldsOf(group).some(([other]) => triggerWordOf(other) === false)
    const shouldTrigger = triggerWordOf(name, hasOpposite)
    const isRequests =
      shouldTrigger !== undefined || (hasOpposite && !NO_REQUESTS.test(name) && !isBlank(data))
    if (isRequests) return [{ ...list, entries: itemsOf(data), shouldTrigger }]
  }
  const members = isObject(data.value) ? fieldsOf(data).map(([, value]) => value) : itemsOf(data)
  if (members.some(isEntry)) return [{ ...list, entries: members }]
  const inner = listsInGroups(isObject(data.value) ? [data] : members, around)
  const isList = inner.length === 0 && LISTS.includes(name) && Array.isArray(data.value)
  return isList ? [{ ...list, entries: members }] : inner
}

function listsInGroups(groups: Data[], above: Surroundings): EntryList[] {
  return groups.flatMap((group) => {
    const skill = firstText(group, NAMES.subject) ?? above.skill
    return fieldsOf(group).flatMap(([key, value]) => listsUnder(group, key, value, { ...above, skill }))
  })
}

/** The main list comes first. A file may have more, such as `trigger_evals`. */
export function listsOf(top: Data, fileName: string, diagnostics: Reporter): EntryList[] {
  const around = { isAboutTriggers: ABOUT_TRIGGERS.test(fileName), keys: [] }
  if (Array.isArray(top.value)) {
    const grouped = itemsOf(top).some(isEntry) ? [] : listsInGroups(itemsOf(top), around)
    return grouped.length > 0 ? grouped : [{ ...around, prefix: 'case', entries: itemsOf(top) }]
  }
  const main = named(top, LISTS)
  if (main.length === 0 && isEntry(top)) return [{ ...around, prefix: 'case', entries: [top] }]
  const fields = fieldsOf(top).sort(([, a], [, b]) => Number(b === main[0]) - Number(a === main[0]))
  const lists = fields.flatMap(([key, value]) => {
    if (key.startsWith('x-')) return []
    const isExtra = main.length > 0 && value !== main[0]
    const soundsLikeTests = main.includes(value) || /trigger|evals|cases|tests/i.test(key)
    const found = listsUnder(top, key, value, around).filter(
      (list) => !isExtra || hasChecks(list) || (soundsLikeTests && list.entries.some(isEntry)),
    )
    if (found.length === 0 && soundsLikeTests && typeof value.value === 'object' && !isBlank(value))
      // Under a name such as use_cases, it may be only a note.
      diagnostics[
        main.includes(value) || asksForSomething(value, ABOUT_TRIGGERS.test(key)) ? 'error' : 'warn'
      ](
        value.keyAt,
        `${key} is not a list of entries with a prompt, so it does not run. If it is a note, start its key with x-`,
      )
    return found.map((list) => ({ ...list, isExtra }))
  })
  const isUnanswered = (list: EntryList): boolean =>
    list.isAboutTriggers && !hasChecks(list) && lists.some(({ shouldTrigger }) => shouldTrigger !== undefined)
  for (const { keys, entries } of lists.filter(isUnanswered))
    diagnostics.warn(
      entries[0]?.at,
      `${keys.join('.')} does not say whether its requests should use the skill, so they do not run`,
    )
  return lists
    .filter((list) => !isUnanswered(list))
    .map((list, index) => (index === 0 ? { ...list, prefix: 'case' } : list))
}
