// The runs of several suites, as one report shows them.

import { dirname } from 'node:path'
import { isOwn } from '../../model/arm.js'
import { decideRun, decisionOfSuite } from '../decision.js'
import { countCases } from '../samples.js'
import { findDamagedAttempt, resultsOf } from '../store/result-file.js'
import type { SuiteKey } from '../store/run-folder.js'
import { matricesOf } from './matrix.js'
import type { StoredSuite } from './source.js'
import type { Repository, SuiteEntry } from './types.js'

export function byEvalFile(a: SuiteKey, b: SuiteKey): number {
  const place = ({ eval_file, project, skill_name }: SuiteKey): string =>
    `${eval_file || skill_name}\0${project}`
  return Number(place(a) > place(b)) - Number(place(a) < place(b))
}

function inOrder(entries: SuiteEntry[]): SuiteEntry[] {
  const labels = new Map(
    entries.flatMap(({ eval_file, run }) => (run ? [[eval_file, run.results.header.labels]] : [])),
  )
  const rank = ({ eval_file, label = '' }: SuiteEntry): number => labels.get(eval_file)?.indexOf(label) ?? 0
  return entries.toSorted((a, b) => byEvalFile(a, b) || rank(a) - rank(b))
}

/** A run that has just ended gives its `decision`, which may be over more than these suites. */
export function repositoryOf(entries: SuiteEntry[], decision = decideRun(entries)): Repository {
  const suites = inOrder(entries).map((entry) => ({ ...entry, decision: decisionOfSuite(entry) }))
  const outcomes = suites.flatMap(({ run }) => run?.results.outcomes ?? [])
  return {
    suites,
    matrices: matricesOf(suites),
    counts: countCases(outcomes.filter(isOwn)),
    decision,
  }
}

/** Reads every attempt once, since one damaged attempt makes the whole suite's results damaged. */
export function entryOf({ stored, problem, ...key }: StoredSuite): SuiteEntry {
  if (!stored) return { ...key, problem }
  const run = { folder: dirname(stored.file), results: resultsOf(stored) }
  return { ...key, run, problem: problem ?? findDamagedAttempt(stored)?.message }
}
