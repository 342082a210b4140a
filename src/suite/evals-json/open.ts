// Tells a file of evals from other data, and opens it, whether it is JSON, YAML or a table.
import { basename } from 'node:path'
import { json } from '../../checks/fields.js'
import { readTableFile } from '../dataset/table.js'
import { Diagnostics } from '../diagnostics.js'
import { evalsFolderOf } from '../paths.js'
import { isNamedLikeEvals, isOwnEvalFile } from '../select/names.js'
import { documentOf, Placed, placed } from '../yaml/build.js'
import { openYaml, readYamlText, startOfFile, type YamlDocument } from '../yaml/document.js'
import { openJson } from '../yaml/json.js'
import { readYaml } from '../yaml/reader.js'
import { type Data, fieldsOf, isScalar, itemsOf, NAMES, named, textOf } from './fields.js'
import { type EntryList, holdsTests, isEntry, listsOf } from './lists.js'
import { NearbySkills, skillsNamed } from './skills.js'

const isYaml = (file: string): boolean => /\.ya?ml$/.test(file)
const isTable = (file: string): boolean => file.endsWith('.csv')

const MAY_HAVE_REQUESTS = /(prompt|quer|question|input|user|task|turns|messages|request|should|positive)/i

const LOOKS_LIKE_ENTRIES = /^(?=.*\b(prompt|query)"?:).*\b(expect\w*|assertions|rubric|should_trigger)"?:/s

function dataOf(document: YamlDocument | undefined, diagnostics: Diagnostics): Data | undefined {
  return document && readYaml(json, { document }, diagnostics)
}

function openData(file: string, diagnostics: Diagnostics): Data | undefined {
  return dataOf((isYaml(file) ? openYaml : openJson)(file, diagnostics), diagnostics)
}

/** A table is opened as a list with an entry for each row. */
export async function openEvals(file: string, diagnostics: Diagnostics): Promise<Data | undefined> {
  if (!isTable(file)) return openData(file, diagnostics)
  const table = await readTableFile(file, ['should_trigger'], diagnostics)
  const entries = table?.rows.map(({ cells, at, fault }) => {
    if (fault) diagnostics.error(at, fault)
    return new Placed(Object.fromEntries([...cells].map(([name, cell]) => [name, placed(cell)])), at)
  })
  return dataOf(entries && documentOf(entries, startOfFile(file)), diagnostics)
}

const isOwnCase = (data: Data): boolean => named(data, ['input']).some((each) => fieldsOf(each).length > 0)

/** A suite may leave its engine to the options, and may have only triggers. */
function isOwnSuite(top: Data, lists: EntryList[], file: string): boolean {
  const caseFiles = named(top, ['cases']).flatMap((each) => named(each, ['files']))
  const hasOnlyTriggers = isOwnEvalFile(file) && lists.every(({ keys }) => keys[0] === 'triggers')
  return named(top, ['engine']).length > 0 || caseFiles.length > 0 || hasOnlyTriggers
}

/** Our own files are YAML too, and one with a mistake must get its error, and not be read as something else. */
function isOthersYaml(top: Data, lists: EntryList[], file: string): boolean {
  const entries = lists.flatMap((list) => list.entries)
  const hasRequests = entries.some(isEntry) || lists.some(({ shouldTrigger }) => shouldTrigger !== undefined)
  return hasRequests && !entries.includes(top) && !entries.some(isOwnCase) && !isOwnSuite(top, lists, file)
}

/** Some keep only settings in evals.json, with the names of the files that hold the entries. */
function isIndex(file: string, text: string): boolean {
  const top =
    /"[^\s"]+\.(jsonl?|ya?ml)"/.test(text) &&
    !/"(prompt|query)"/.test(text) &&
    openData(file, new Diagnostics())
  if (!top) return false
  const isName = (entry: Data): boolean => typeof entry.value === 'string' && /^\S+\.\w+$/.test(entry.value)
  return listsOf(top, basename(file), new Diagnostics()).every(({ entries }) => entries.every(isName))
}

/** Outside of evals/, a list of inputs and results is most often the data of a unit test. */
function isAboutSkills(file: string, top: Data, lists: EntryList[]): boolean {
  const nearby = new NearbySkills(file)
  const entries = lists.flatMap((list) => list.entries)
  const answers = entries.flatMap((entry) =>
    named(entry, [...NAMES.skill, ...NAMES.subject, ...NAMES.triggerAnswer]),
  )
  if (
    lists.some((list) => list.isAboutTriggers) &&
    answers.flatMap(itemsOf).some((name) => nearby.named(textOf(name)))
  )
    return true
  if (evalsFolderOf(file))
    return named(top, ['evals']).length > 0 || nearby.testedBy(top) !== undefined || nearby.isPlugin()
  const hasPrompts = entries.some(
    (entry) => isScalar(entry) || named(entry, ['prompt', 'query', 'user_prompt']).length > 0,
  )
  return hasPrompts && (nearby.isInSkill() || skillsNamed(top).some((name) => nearby.named(textOf(name))))
}

/** A file that cannot be read is judged by its name or its words, so that its fault is reported. */
function isBrokenEvals(file: string, text: string, wasFound: boolean): boolean {
  if (isOwnEvalFile(file)) return false
  const isInEvals = wasFound && evalsFolderOf(file) !== undefined
  // Pipelines and home automation keep a triggers.yaml too, in YAML that a suite cannot use.
  if (isNamedLikeEvals(file)) return isInEvals || !isYaml(file)
  const nearby = new NearbySkills(file)
  return isInEvals && LOOKS_LIKE_ENTRIES.test(text) && (nearby.isInSkill() || nearby.isPlugin())
}

/**
 * Whether a file holds entries.
 * One that only `wasFound`, with no such name and no skill in sight, is some other program's data.
 */
export function holdsEvals(file: string, wasFound: boolean): boolean {
  const unheard = new Diagnostics()
  const text = readYamlText(file, unheard)
  if (basename(file) === 'evals.json') return !wasFound || !isIndex(file, text ?? '')
  if (isTable(file)) return /\bshould[_ ]?trigger\b/i.test(text?.trimStart().split('\n', 1)[0] ?? '')
  // This spares a suite with thousands of case files from having each parsed twice.
  if (isYaml(file) && /^(input|engine):/m.test(text ?? '')) return false
  const isNamed = isNamedLikeEvals(file)
  if (!isNamed && !MAY_HAVE_REQUESTS.test(text ?? '')) return false
  const top = openData(file, unheard)
  if (!top) return isBrokenEvals(file, text ?? '', wasFound)
  const lists = listsOf(top, basename(file), unheard)
  if (isOwnCase(top) || !lists.some(holdsTests) || (isYaml(file) && !isOthersYaml(top, lists, file)))
    return false
  return !wasFound || isNamed || isAboutSkills(file, top, lists)
}
