// All the cases of a suite: those of cases.files, a dataset's rows among them, and those of `triggers`.
import { setOfFile } from '../../system/globs.js'
import { LIMITS } from '../../system/limits.js'
import type { LoadContext } from '../context.js'
import { datasetOf, loadDataset } from '../dataset/load.js'
import { Diagnostics } from '../diagnostics.js'
import { isEvalsJson } from '../evals-json/entries.js'
import type { SuiteYaml } from '../schema/suite.js'
import type { Suite } from '../types.js'
import { openYaml } from '../yaml/document.js'
import { Unread } from '../yaml/reader.js'
import type { Value } from '../yaml/value.js'
import { checkUniqueIds, listCases, refuseTooMany } from './list.js'
import { type CaseDefaults, type CaseSource, loadCase } from './load.js'
import { listTriggers } from './triggers.js'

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
