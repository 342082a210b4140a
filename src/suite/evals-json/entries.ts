// Anthropic's evals.json and its dialects, read into cases of our own format.
import { basename, dirname, join } from 'node:path'
import { json } from '../../checks/fields.js'
import { type Diagnostics, lenient } from '../diagnostics.js'
import { findSkillRoot, repositoryOf, skillName } from '../paths.js'
import { startOfFile } from '../yaml/document.js'
import { openJson } from '../yaml/json.js'
import { readYaml } from '../yaml/reader.js'
import { type EntryContext, type EvalEntry, readEntry } from './case.js'
import { criteriaOf } from './criteria.js'
import { type Data, fieldsOf, firstText, NAMES, snakeCase, textOf } from './fields.js'
import { listsOf } from './lists.js'
import { NearbySkills } from './skills.js'

export const DEFAULT_ENGINE = 'claude_code'

export interface Evals {
  entries: EvalEntry[]
  /** The folders of the skills to install, the one under test first. */
  skills: string[]
}

export function isEvalsJson(file: string): boolean {
  return basename(file) === 'evals.json'
}

/** Keys at the top that hold checks for every entry, such as `common_assertions`. */
function sharedChecks(top: Data, entries: Data[]): Data[] {
  return fieldsOf(top)
    .filter(([key]) => /(^|_)(assertions|expectations)$/.test(snakeCase(key)) && !entries.includes(top))
    .map(([, value]) => value)
}

export function readEvalsJson(file: string, diagnostics: Diagnostics): Evals | undefined {
  const document = openJson(file, diagnostics)
  const top = document && readYaml(json, { document }, diagnostics)
  if (!top) return undefined
  const lists = listsOf(top, diagnostics)
  const all = lists.flatMap(({ entries }) => entries)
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
    shared: sharedChecks(top, all).flatMap((list) => criteriaOf(list, lenient(diagnostics))),
    warned: new Set(),
    ids: new Set(),
    main: main ? skillName(main) : true,
    install(wanted) {
      if (!found.has(wanted)) found.set(wanted, aliases.includes(wanted) ? main : nearby.named(wanted))
      const skill = found.get(wanted)
      if (skill) skills.add(skill)
      return skill ? skillName(skill) : main ? undefined : wanted
    },
  }
  const entries = lists.flatMap((list) => {
    const own = list.isExtra ? { ...context, diagnostics: lenient(diagnostics) } : context
    return list.entries.flatMap((entry, index) => readEntry(own, entry, list, index + 1) ?? [])
  })
  return { entries, skills: [...skills] }
}
