// Loads all the cases of a suite: those that it lists, with the rows of datasets, and those of `triggers`.
import { setOfFile } from '../../system/globs.js'
import { LIMITS } from '../../system/limits.js'
import { formatPlace, relativePlace } from '../../system/place.js'
import { quote } from '../../system/text.js'
import type { LoadContext } from '../context.js'
import { datasetOf, loadDataset } from '../dataset/load.js'
import { Diagnostics } from '../diagnostics.js'
import { holdsImportedCases, labelOf } from '../imported.js'
import { findPath } from '../paths.js'
import type { SkillYaml } from '../schema/skill.js'
import type { SuiteYaml } from '../schema/suite.js'
import { isBroken, type Suite } from '../types.js'
import { openYaml, readYamlText } from '../yaml/document.js'
import { Unread } from '../yaml/reader.js'
import type { Value } from '../yaml/value.js'
import { CaseList, type ListedCase, refuseTooMany } from './list.js'
import { type CaseDefaults, type CaseSource, loadCase } from './load.js'
import { listTriggers } from './triggers.js'
import type { CaseIdentity } from './types.js'

type Cases = Suite['cases']

function checkUniqueIds({ diagnostics, projectRoot }: LoadContext, cases: CaseIdentity[]): void {
  const firstWithId = new Map<string, CaseIdentity>()
  for (const each of cases) {
    const first = firstWithId.get(each.id)
    const where = (which: CaseIdentity): string =>
      formatPlace(relativePlace(projectRoot, which.row?.at ?? which.at))
    if (first)
      diagnostics.error(
        each.listedAt,
        `two cases have the id ${quote(each.id)}: ${where(first)} and ${where(each)}`,
      )
    else firstWithId.set(each.id, each)
  }
}

function open(origin: CaseSource['origin'], diagnostics: Diagnostics): Unread | undefined {
  if (typeof origin !== 'string') return origin
  const document = openYaml(origin, diagnostics)
  return document && new Unread(document)
}

/** Triggers take no check from the suite. An imported case may be judged by the agent's engine, as its own tool does. */
function defaultsFor({ trigger, isImported }: ListedCase, defaults: CaseDefaults): CaseDefaults {
  if (trigger) return { ...defaults, expect: [], judges: { judges: [], incomplete: false } }
  return isImported
    ? { ...defaults, judgeEngines: { ...defaults.judgeEngines, needsNoModel: true } }
    : defaults
}

/** A case's errors stay with the case. Its warnings are the suite's. */
async function loadSource(context: LoadContext, source: ListedCase, defaults: CaseDefaults): Promise<Cases> {
  const own = { ...context, diagnostics: new Diagnostics(context.options.strict) }
  const origin = open(source.origin, own.diagnostics)
  const each = origin && datasetOf(origin)
  const shared = defaultsFor(source, defaults)
  const cases = each
    ? await loadDataset(own, { ...source, origin }, each, shared)
    : [loadCase(own, { ...source, origin: origin ?? source.origin }, shared)]
  // What was left out of a faulty imported case would be reported a second time, as missing.
  const errors = Diagnostics.ordered(source.errors ?? [])
  if (source.unread && errors.length + shared.expect.length + shared.judges.judges.length === 0)
    errors.push(source.unread)
  if (errors.length > 0)
    return cases.map(({ id, title, tags, at, listedAt }) => ({ id, title, tags, at, listedAt, errors }))
  context.diagnostics.warnings.push(...own.diagnostics.warnings)
  return cases
}

function requireCases({ diagnostics, isImported }: LoadContext, suite: Value<SuiteYaml>): void {
  const block = suite.get('cases')
  const entries = block?.get('files')
  const isMissing = !entries?.value.length && (block ? !block.isFaulty('files') : suite.lacks('cases'))
  if (isMissing && suite.lacks('triggers') && !isImported) {
    const message = 'the suite needs cases.files: a list of case files, globs or cases'
    diagnostics.error((entries ?? block ?? suite).keyAt, message)
  }
}

/** A file of triggers that is no plain list of rows is read as an evals.json is. */
async function addTriggers(context: LoadContext, suite: Value<SuiteYaml>, list: CaseList): Promise<void> {
  const triggers = suite.get('triggers')
  if (!triggers) return
  const file = typeof triggers.value === 'string' ? findPath(context, triggers.value) : undefined
  const isMapping =
    file &&
    /\.(json|ya?ml)$/.test(file) &&
    /^(\s*#.*\n|---\n)*\s*[^\s#[-]/.test(readYamlText(file, new Diagnostics()) ?? '')
  if (isMapping && holdsImportedCases(file)) await list.addImported(file, triggers.keyAt)
  else for (const source of await listTriggers(context, triggers)) list.sources.push(source)
}

/** Each case of the suite stands for one entry with the same messages, as it does after `import`. */
function notAmong(cases: Cases, entries: Cases): Cases {
  const messagesOf = (each: Cases[number]): string =>
    isBroken(each) ? each.id : JSON.stringify(each.turns.map(({ text }) => text.trim()))
  const unmatched = entries.length > 0 ? cases.map(messagesOf) : []
  return entries.filter((entry) => {
    const index = unmatched.indexOf(messagesOf(entry))
    if (index !== -1) unmatched.splice(index, 1)
    return index === -1
  })
}

/** Every evals.json has a `case-1`, so an imported id that another file has too starts with the name of its own. */
function renameClashes(cases: Cases, imported: Set<CaseIdentity>): void {
  const filesOfId = new Map<string, Set<string>>()
  for (const { id, at } of imported.size > 0 ? cases : [])
    filesOfId.set(id, (filesOfId.get(id) ?? new Set<string>()).add(at.file))
  for (const each of imported) {
    if (Number(filesOfId.get(each.id)?.size) > 1) each.id = `${labelOf(each.at.file)}-${each.id}`
  }
}

export async function loadCases(
  context: LoadContext,
  suite: Value<SuiteYaml>,
  defaults: CaseDefaults,
): Promise<Pick<Suite, 'cases' | 'caseSources'> & { importedSkills: SkillYaml[] }> {
  requireCases(context, suite)
  const list = new CaseList(context, suite)
  await list.addListed()
  await addTriggers(context, suite, list)
  const imported = new Set<CaseIdentity>()
  async function loadAll(sources: ListedCase[]): Promise<Cases> {
    const loaded: Cases = []
    for (const source of sources) {
      for (const each of await loadSource(context, source, defaults)) {
        loaded.push(each)
        if (source.files) each.files = [...source.files, ...(each.files ?? [])]
        if (source.isImported) imported.add(each)
      }
      if (loaded.length <= LIMITS.cases) continue
      refuseTooMany(context, source.listedAt)
      return []
    }
    return loaded
  }
  // A glob of case files may also match a dataset that lies among them.
  const own = (await loadAll(list.sources)).filter(
    (each) => !(isBroken(each) && !each.row && context.dataFiles.has(each.at.file)),
  )
  const cases = own.concat(notAmong(own, await loadAll(await list.unlistedEntries())))
  renameClashes(cases, imported)
  checkUniqueIds(context, cases)
  const caseSources = [...list.sets, ...[...context.dataFiles].map(setOfFile)]
  return { cases, caseSources, importedSkills: list.skills }
}
