// Anthropic's evals.json and its dialects, read into cases of our own format.
import { basename, dirname, join } from 'node:path'
import { json } from '../../checks/fields.js'
import type { Diagnostics } from '../diagnostics.js'
import { findSkillRoot, repositoryOf, skillName } from '../paths.js'
import { startOfFile } from '../yaml/document.js'
import { openJson } from '../yaml/json.js'
import { readYaml } from '../yaml/reader.js'
import { type EntryContext, type EvalEntry, readEntry } from './case.js'
import { criteriaOf } from './criteria.js'
import {
  type Data,
  fieldsOf,
  firstText,
  isBlank,
  itemsOf,
  NAMES,
  named,
  snakeCase,
  textOf,
} from './fields.js'
import { NearbySkills } from './skills.js'

export const DEFAULT_ENGINE = 'claude_code'

const LISTS = ['evals', 'cases', 'test_cases', 'tests', 'evaluations', 'eval_cases', 'scenarios']

export interface Evals {
  entries: EvalEntry[]
  /** The folders of the skills to install, the one under test first. */
  skills: string[]
}

export function isEvalsJson(file: string): boolean {
  return basename(file) === 'evals.json'
}

function isEntry(data: Data): boolean {
  return named(data, [...NAMES.prompt, ...NAMES.turns]).length > 0
}

/** Each list of entries, by the prefix of its cases' ids. A file may have a second one, such as `trigger_evals`. */
function listsOf(top: Data): [prefix: string, entries: Data[]][] {
  if (Array.isArray(top.value)) return [['case', itemsOf(top)]]
  const known = named(top, LISTS).filter(({ value }) => Array.isArray(value))
  const others = fieldsOf(top)
    .map(([, value]) => value)
    .filter((list) => !known.includes(list) && Array.isArray(list.value) && itemsOf(list).some(isEntry))
  if (known.length === 0 && isEntry(top)) return [['case', [top]]]
  return [...known, ...others].map((list, index) => [index === 0 ? 'case' : list.field, itemsOf(list)])
}

/** Keys at the top that hold checks for every entry, such as `common_assertions`. */
function sharedChecks(top: Data, entries: Data[]): Data[] {
  return fieldsOf(top)
    .filter(([key]) => /(^|_)(assertions|expectations)$/.test(snakeCase(key)) && !entries.includes(top))
    .map(([, value]) => value)
}

/** Keys at the top that hold requests in a form that is not read. */
function warnOfUnread(top: Data, entries: Data[], diagnostics: Diagnostics): void {
  for (const [key, value] of entries.includes(top) ? [] : fieldsOf(top)) {
    const isRead = itemsOf(value).some((item) => entries.includes(item))
    if (
      /trigger|evals|cases|tests/i.test(key) &&
      typeof value.value === 'object' &&
      !isBlank(value) &&
      !isRead
    )
      diagnostics.warn(value.keyAt, `${key} is not a list of entries with a prompt, so it does not run`)
  }
}

export function readEvalsJson(file: string, diagnostics: Diagnostics): Evals | undefined {
  const document = openJson(file, diagnostics)
  const top = document && readYaml(json, { document }, diagnostics)
  if (!top) return undefined
  const lists = listsOf(top)
  const all = lists.flatMap(([, entries]) => entries)
  if (lists.length === 0) {
    const found =
      fieldsOf(top)
        .map(([key]) => key)
        .join(', ') || 'none'
    return void diagnostics.error(
      top.at,
      `the file needs evals: a list of entries with a prompt (its keys: ${found})`,
    )
  }
  if (all.length === 0) diagnostics.warn(top.at, 'the file has no entries, so nothing runs')
  warnOfUnread(top, all, diagnostics)

  const nearby = new NearbySkills(file)
  const name =
    firstText(top, ['skill_name', 'skill']) ?? all.map((entry) => firstText(entry, NAMES.skill)).find(Boolean)
  const main = nearby.main(name && textOf(name))
  if (!main && all.length > 0) {
    const where = name
      ? `no skill ${textOf(name)} was found, beside evals/ or in skills/`
      : 'there is no SKILL.md beside evals/'
    diagnostics.warn(name?.at ?? startOfFile(file), `${where}, so the agent runs with no skill`)
  }
  const skills = new Set(main ? [main] : [])
  const folder = dirname(file)
  const bases = [
    findSkillRoot(file),
    folder,
    main,
    join(folder, 'files'),
    join(folder, 'fixtures'),
    repositoryOf(folder),
  ]
  const aliases = [firstText(top, ['skill_name', 'skill'])?.value, main && basename(main)]
  const found = new Map<string, string | undefined>()
  const context: EntryContext = {
    diagnostics,
    bases: bases.filter((base) => base !== undefined),
    shared: sharedChecks(top, all).flatMap((list) => criteriaOf(list, diagnostics)),
    warned: new Set(),
    main: main ? skillName(main) : true,
    install(wanted) {
      if (!found.has(wanted)) found.set(wanted, aliases.includes(wanted) ? main : nearby.named(wanted))
      const skill = found.get(wanted)
      if (skill) skills.add(skill)
      return skill ? skillName(skill) : main ? undefined : wanted
    },
  }
  const entries = lists.flatMap(([prefix, list]) =>
    list.flatMap((entry, index) => readEntry(context, entry, prefix, index + 1) ?? []),
  )
  return { entries, skills: [...skills] }
}
