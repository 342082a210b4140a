// Reads Anthropic's evals.json, its dialects and lists of triggers as cases of our own format, which keep their lines.
import { basename, dirname, join, resolve } from 'node:path'
import { relativePath } from '../../system/place.js'
import { Diagnostics, lenient } from '../diagnostics.js'
import { evalsFolderOf, findSkillRoot, repositoryOf, skillName } from '../paths.js'
import { readPlugin } from '../plugin/layout.js'
import { Placed } from '../yaml/build.js'
import { startOfFile } from '../yaml/document.js'
import type { EntryContext } from './context.js'
import { criteriaOf } from './criteria.js'
import { type EvalEntry, readEntry } from './entry.js'
import { type Data, fieldsOf, firstText, NAMES, named, snakeCase, textOf } from './fields.js'
import { type EntryList, listsOf } from './lists.js'
import { openEvals } from './open.js'
import { NearbySkills, skillsNamed } from './skills.js'

export interface Evals {
  entries: EvalEntry[]
  /** The folders of the skills to install, the one under test first. */
  skills: string[]
}

/** Keys at the top that hold checks for every entry, such as `common_assertions`. */
function sharedChecks(top: Data, entries: Data[]): Data[] {
  return fieldsOf(top)
    .filter(([key]) => /(^|_)(assertions|expectations)$/.test(snakeCase(key)) && !entries.includes(top))
    .map(([, value]) => value)
}

/** The folders in which an entry's files are looked for, in order. */
function basesOf(file: string, skill: string | undefined): string[] {
  const folders = [dirname(file), evalsFolderOf(file) ?? dirname(file)]
  const inputs = folders.flatMap((folder) => [join(folder, 'files'), join(folder, 'fixtures')])
  const farther = [folders[1], dirname(folders[1] as string), repositoryOf(dirname(file))]
  return [findSkillRoot(file), dirname(file), skill, ...inputs, ...farther].filter(
    (base) => base !== undefined,
  )
}

/** In a file about several skills, a list is about the one that its group names or that it is kept under. */
function contextFor(context: EntryContext, { skill, keys, isExtra }: EntryList): EntryContext | undefined {
  const diagnostics = isExtra ? lenient(context.diagnostics) : context.diagnostics
  const names = skill ? [textOf(skill)] : context.main === true ? keys : []
  const main = names.filter(context.nameOf).map(context.install)[0]
  if (main || !skill) return { ...context, main: main ?? context.main }
  return void diagnostics.error(skill.at, `${skill.field}: no skill ${textOf(skill)} was found`)
}

/** A list that names no skill, as one of triggers cannot, is about the skill of the evals.json beside it. */
async function skillOfNeighbour(
  file: string,
  nearby: NearbySkills,
  entries: Data[],
): Promise<string | undefined> {
  if (entries.some((entry) => named(entry, [...NAMES.skill, ...NAMES.subject]).length > 0)) return undefined
  const top = await openEvals(join(dirname(file), 'evals.json'), new Diagnostics())
  return top && nearby.testedBy(top)
}

/** `hasSkills` says that the suite lists its own skills, so that none need be found. */
export async function readEvalsJson(
  file: string,
  diagnostics: Diagnostics,
  hasSkills = false,
): Promise<Evals | undefined> {
  const top = await openEvals(file, diagnostics)
  if (!top) return undefined
  const lists = listsOf(top, basename(file), diagnostics)
  const all = lists.flatMap(({ entries }) => entries)
  if (lists.length === 0) {
    const keys = fieldsOf(top).map(([key]) => key)
    const message = `the file needs evals: a list of entries with a prompt (its keys: ${keys.join(', ') || 'none'})`
    return void diagnostics.error(top.at, message)
  }
  if (all.length === 0) diagnostics.warn(top.at, 'the file has no entries, so nothing runs')

  const nearby = new NearbySkills(file)
  const [name] = skillsNamed(top)
  const main = nearby.testedBy(top) ?? (name ? undefined : await skillOfNeighbour(file, nearby, all))
  const skills = new Set(main ? [main] : [])
  const isAlias = name && (firstText(top, NAMES.subject) || !nearby.named(textOf(name)))
  const aliases = [isAlias && name.value, main && basename(main)]
  const find = (wanted: string): string | undefined =>
    aliases.includes(wanted) ? main : nearby.named(wanted)
  const context: EntryContext = {
    diagnostics,
    bases: basesOf(file, main),
    shared: sharedChecks(top, all).flatMap((list) => criteriaOf(list, lenient(diagnostics))),
    warned: new Set(),
    ids: new Set(),
    numbersTriggers: basename(file) !== 'evals.json',
    main: main ? skillName(main) : true,
    nameOf(wanted) {
      const skill = find(wanted)
      return skill && skillName(skill)
    },
    install(wanted) {
      const skill = find(wanted)
      if (skill) skills.add(skill)
      return skill ? skillName(skill) : main ? undefined : wanted
    },
  }
  for (const each of skillsNamed(top)) context.install(textOf(each))
  const entries = lists.flatMap((list) => {
    const own = contextFor(context, list)
    return own ? list.entries.flatMap((entry, index) => readEntry(own, entry, list, index + 1) ?? []) : []
  })
  if (skills.size === 0 && all.length > 0 && !hasSkills) {
    const asksOfSkill = entries.some(({ yaml }) => yaml.expect)
    const isForAll = !name || textOf(name) === readPlugin(findSkillRoot(file)).name
    const collection = isForAll && !asksOfSkill ? nearby.collection() : []
    if (collection.length > 0) {
      const message = `the file names none of the ${collection.length} skills in skills/, so all are installed`
      diagnostics.warn(name?.at ?? startOfFile(file), message)
      return { entries, skills: collection }
    }
    const remedy = 'Put the file in its skill, or name it in an eval.yaml that has skills'
    if (name) diagnostics.error(name.at, `no skill ${textOf(name)} was found in this repository. ${remedy}`)
    else if (asksOfSkill)
      diagnostics.error(
        startOfFile(file),
        `the file asks whether a skill is used, and does not say which. ${remedy}`,
      )
    else if (nearby.ofProject().length > 0)
      diagnostics.error(
        startOfFile(file),
        `the file does not say which of this repository's skills it tests. Add skill_name to it. For an agent with no skill, name the file in an eval.yaml that has skills: []`,
      )
    else
      diagnostics.warn(
        startOfFile(file),
        'there is no SKILL.md beside evals/, so the agent runs with no skill',
      )
  }
  return { entries, skills: [...skills] }
}

/** The `context.files` of an entry's case. */
export function writtenFiles({ files }: EvalEntry): object | undefined {
  const written = files.flatMap((file) =>
    'content' in file ? [[file.path, new Placed(file.content, file.at)]] : [],
  )
  return written[0] && Object.fromEntries(written)
}

/** The entry as a case that copies its files from where they are. */
export function caseInPlace(entry: EvalEntry, skillRoot: string): object {
  const copies = entry.files.flatMap((file) => {
    if (!('source' in file)) return []
    const isInPlace = resolve(skillRoot, file.path) === file.source
    return new Placed(
      isInPlace ? file.path : { from: relativePath(skillRoot, file.source), to: file.path },
      file.at,
    )
  })
  return { ...entry.yaml, context: { files: writtenFiles(entry), copy_files: copies[0] && copies } }
}
