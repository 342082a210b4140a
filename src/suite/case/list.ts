// Lists and loads all the cases of a suite: those of `cases.files`, with the rows of datasets, and those of `triggers`.
import { realpathSync } from 'node:fs'
import { basename, extname, join, resolve } from 'node:path'
import { type FileSet, findFiles, isGlob, setAround, setOfFile } from '../../system/globs.js'
import { LIMITS } from '../../system/limits.js'
import { displayPath, formatPlace, type Place, relativePlace } from '../../system/place.js'
import { count, quote } from '../../system/text.js'
import type { LoadContext } from '../context.js'
import { datasetOf, loadDataset } from '../dataset/load.js'
import { Diagnostics } from '../diagnostics.js'
import { isEvalsJson } from '../evals-json/suite.js'
import { basesOf, findPath, requirePath } from '../paths.js'
import type { SuiteYaml } from '../schema/suite.js'
import { isEvalFileName } from '../select/discovery.js'
import { outputGlobs } from '../skills/load.js'
import type { Suite } from '../types.js'
import { openYaml } from '../yaml/document.js'
import { Unread } from '../yaml/reader.js'
import type { Value } from '../yaml/value.js'
import { type CaseDefaults, type CaseSource, loadCase } from './load.js'
import { listTriggers } from './triggers.js'
import type { CaseIdentity } from './types.js'

interface CaseList {
  sources: CaseSource[]
  /** These hold every file that the entries could match, so that a new one is noticed. */
  sets: FileSet[]
}

async function expandGlob(context: LoadContext, entry: Value<string>, sets: FileSet[]): Promise<string[]> {
  for (const set of sets) {
    const files = (await findFiles(set))
      .map((path) => join(set.root, path))
      .filter((file) => /\.(ya?ml|json)$/i.test(file) && !/^\.[#_]/.test(basename(file)))
      .filter((file) => file !== context.evalFile && !isEvalFileName(file))
    if (files.length > 0) return files
  }
  const tried = basesOf(context).join(' and ')
  context.diagnostics.error(
    entry.at,
    `${entry.field}: no case file matches ${entry.value} (tried in ${tried})`,
  )
  return []
}

async function filesOf(context: LoadContext, entry: Value<string>, sets: FileSet[]): Promise<string[]> {
  if (isGlob(entry.value) && !findPath(context, entry.value)) {
    const candidates = basesOf(context)
      .map((base) => setAround(base, entry.value))
      .map((set) => ({ ...set, exclude: ['**/node_modules', ...outputGlobs(set.root, context.outputs)] }))
    sets.push(...candidates)
    return expandGlob(context, entry, candidates)
  }
  const file = context.diagnostics.unlessFaulty(() => requirePath(context, entry, 'file').value)
  if (!file) context.suiteFiles.add(resolve(context.skillRoot, entry.value))
  return file ? [file] : []
}

function refuseTooMany({ diagnostics }: LoadContext, at: Place): void {
  diagnostics.error(at, `the suite is over the limit of ${count(LIMITS.cases, 'case')}`)
}

async function listCases(context: LoadContext, entries: Value<unknown[]>): Promise<CaseList> {
  const { diagnostics } = context
  const list: CaseList = { sources: [], sets: [] }
  const lineOfFile = new Map<string, number>()
  const tooMany = (): CaseList => {
    refuseTooMany(context, entries.keyAt)
    return { ...list, sources: [] }
  }
  if (entries.value.length > LIMITS.cases) return tooMany()
  for (const [index, entry] of entries.items().entries()) {
    const listedAt = entry.at
    if (entry.value instanceof Unread) {
      list.sources.push({ origin: entry.value, defaultId: `case-${index + 1}`, listedAt })
      continue
    }
    for (const file of await filesOf(context, entry as Value<string>, list.sets)) {
      const real = realpathSync.native(file)
      const earlier = lineOfFile.get(real)
      if (earlier)
        diagnostics.error(
          listedAt,
          `${displayPath(context.projectRoot, file)} is listed twice: here and on line ${earlier}`,
        )
      else list.sources.push({ origin: file, defaultId: basename(file, extname(file)), listedAt })
      lineOfFile.set(real, listedAt.line)
      context.suiteFiles.add(file)
    }
  }
  return list.sources.length > LIMITS.cases ? tooMany() : list
}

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
  return document && new Unread(document, document.root)
}

/** A case's errors stay with the case. Its warnings are the suite's. */
async function loadSource(
  context: LoadContext,
  source: CaseSource,
  defaults: CaseDefaults,
): Promise<Suite['cases']> {
  const own = { ...context, diagnostics: new Diagnostics(context.options.strict) }
  const origin = open(source.origin, own.diagnostics)
  const each = origin && datasetOf(origin)
  const shared = source.trigger
    ? { ...defaults, expect: [], judges: { judges: [], incomplete: false } }
    : defaults
  const cases = each
    ? await loadDataset(own, { ...source, origin }, each, shared)
    : [loadCase(own, { ...source, origin: origin ?? source.origin }, shared)]
  context.diagnostics.warnings.push(...own.diagnostics.warnings)
  return cases
}

function requireCases({ diagnostics, evalFile }: LoadContext, suite: Value<SuiteYaml>): void {
  const block = suite.get('cases')
  const entries = block?.get('files')
  const isMissing = !entries?.value.length && (block ? !block.isFaulty('files') : suite.lacks('cases'))
  if (isMissing && suite.lacks('triggers') && !isEvalsJson(evalFile)) {
    const message = 'the suite needs cases.files: a list of case files, globs or cases'
    diagnostics.error((entries ?? block ?? suite).keyAt, message)
  }
}

export async function loadCases(
  context: LoadContext,
  suite: Value<SuiteYaml>,
  defaults: CaseDefaults,
): Promise<Pick<Suite, 'cases' | 'caseSources'>> {
  requireCases(context, suite)
  const entries = suite.get('cases')?.get('files')
  const triggers = suite.get('triggers')
  const { sources, sets } = entries ? await listCases(context, entries) : { sources: [], sets: [] }
  const loaded: Suite['cases'] = []
  for (const source of [...sources, ...(triggers ? await listTriggers(context, triggers) : [])]) {
    for (const each of await loadSource(context, source, defaults)) loaded.push(each)
    if (loaded.length <= LIMITS.cases) continue
    refuseTooMany(context, source.listedAt)
    loaded.length = 0
    break
  }
  // A glob of case files may also match a dataset that lies among them.
  const cases = loaded.filter(
    (each) => !('errors' in each && !each.row && context.dataFiles.has(each.at.file)),
  )
  checkUniqueIds(context, cases)
  return { cases, caseSources: [...sets, ...[...context.dataFiles].map(setOfFile)] }
}
