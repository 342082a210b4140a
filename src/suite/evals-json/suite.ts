// Reads Anthropic's evals.json, and its dialects, as a suite in our own format whose values keep their lines.
import { basename, dirname, join, resolve } from 'node:path'
import { json } from '../../checks/fields.js'
import { relativePath } from '../../system/place.js'
import type { LoadContext } from '../context.js'
import { type Diagnostics, lenient } from '../diagnostics.js'
import { findSkillRoot, repositoryOf, skillName } from '../paths.js'
import { documentOf, Placed } from '../yaml/build.js'
import { openYaml, startOfFile, type YamlDocument } from '../yaml/document.js'
import { openJson } from '../yaml/json.js'
import { readYaml } from '../yaml/reader.js'
import { criteriaOf } from './criteria.js'
import { type EntryContext, type EvalEntry, readEntry } from './entry.js'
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

/** The `context.files` of an entry's case. */
export function writtenFiles({ files }: EvalEntry): object | undefined {
  const written = files.flatMap((file) =>
    'content' in file ? [[file.path, new Placed(file.content, file.at)]] : [],
  )
  return written[0] && Object.fromEntries(written)
}

/** The `skills` of the suite, or undefined where the default is right. */
export function skillsKey({ skills }: Evals, skillRoot: string): object[] | undefined {
  if (skills.every((folder) => folder === skillRoot)) return undefined
  return skills.map((folder) => ({ source: 'local_path', path: relativePath(skillRoot, folder) || '.' }))
}

function caseOf(entry: EvalEntry, skillRoot: string): Placed {
  const copies = entry.files.flatMap((file) => {
    if (!('source' in file)) return []
    const isInPlace = resolve(skillRoot, file.path) === file.source
    return new Placed(
      isInPlace ? file.path : { from: relativePath(skillRoot, file.source), to: file.path },
      file.at,
    )
  })
  const context = { files: writtenFiles(entry), copy_files: copies[0] && copies }
  return new Placed({ ...entry.yaml, context }, entry.at)
}

export function openEvalFile({ evalFile, skillRoot, diagnostics }: LoadContext): YamlDocument | undefined {
  if (!isEvalsJson(evalFile)) return openYaml(evalFile, diagnostics)
  const evals = readEvalsJson(evalFile, diagnostics)
  if (!evals) return undefined
  const suite = {
    skills: skillsKey(evals, skillRoot),
    engine: { name: DEFAULT_ENGINE },
    cases: { files: evals.entries.map((entry) => caseOf(entry, skillRoot)) },
  }
  return documentOf(suite, startOfFile(evalFile))
}
