// The state of a suite whose newest run was of a part: each of its other cases stands as it did when it last ran.
import { basename } from 'node:path'
import { isOwn } from '../../model/arm.js'
import { count } from '../../system/text.js'
import type { CaseResult } from '../case-result.js'
import { isPart } from '../decision.js'
import { readRun, resultsOf } from '../store/result-file.js'
import { orDamage, StoredFileError } from '../store/stored-file.js'
import { type RunResults, readManifest, runResults } from '../store/stored-run.js'
import { runsBefore } from './listing.js'
import type { SuiteEntry } from './types.js'

interface Earlier {
  parts: RunResults[]
  /** A case was due in a run that was cut short, and has not run since. */
  isCutShort: boolean
  oldest?: string
}

function readEarlier(entry: SuiteEntry, folder: string, newest: RunResults): Earlier {
  const earlier: Earlier = { parts: [], isCutShort: false }
  const seen = new Set(newest.outcomes.map(({ case_id }) => case_id))
  // A case that has left the suite is not among the unselected ones. An early release did not list them.
  const listed = readManifest(folder)?.unselected
  const unselected = listed && new Set(listed)
  const isWanted = (id: string): boolean => !seen.has(id) && (unselected?.has(id) ?? true)
  for (const each of runsBefore({ ...entry, folder })) {
    const stored = readRun(each.folder)
    const part = resultsOf({ ...stored, rows: stored.rows.filter(({ case_id }) => isWanted(case_id)) })
    const planned = readManifest(each.folder)?.cases ?? []
    for (const { case_id } of part.outcomes.filter(isOwn)) seen.add(case_id)
    earlier.isCutShort ||= planned.some(({ id }) => isWanted(id))
    earlier.parts.push(part)
    if (part.outcomes.length > 0) earlier.oldest = basename(each.folder)
    if (planned.length >= (stored.header.suite_cases ?? 0)) break
  }
  return earlier
}

export function withEarlierCases(entry: SuiteEntry): SuiteEntry {
  if (!entry.run || !isPart(entry.run.results)) return entry
  const { folder, results: newest } = entry.run
  const earlier = orDamage(() => readEarlier(entry, folder, newest))
  if (earlier instanceof StoredFileError) return { ...entry, problem: earlier.message }
  const { parts, isCutShort, oldest } = earlier
  if (oldest === undefined && !isCutShort) return entry
  const all = [newest, ...parts]
  function* cases(): Generator<CaseResult> {
    for (const part of all) yield* part.cases()
  }
  const header = { ...newest.header, complete: !isCutShort, decision: undefined, figures: undefined }
  const results = runResults(
    header,
    all.flatMap(({ outcomes }) => outcomes),
    cases,
  )
  const ran = count(newest.outcomes.filter(isOwn).length, 'case')
  const text = `the newest run had only ${ran}, so the others count as they did when they last ran${oldest ? `, back to ${oldest}` : ''}`
  const faults = newest.decision.reasons.filter(({ rule }) => rule === 'run')
  const reasons = [...results.decision.reasons, ...faults, { rule: 'part', passed: true, text }]
  const decision = { passed: reasons.every(({ passed }) => passed), reasons }
  return { ...entry, run: { folder, results: { ...results, decision } } }
}
