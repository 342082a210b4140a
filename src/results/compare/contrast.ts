// One suite in a later run against the same suite in the reference.

import { dirname } from 'node:path'
import { findingsByCheck } from '../by-check.js'
import { type CaseRow, checksOfRow, withTrialDetails } from '../case-result.js'
import { exactTest } from '../exact/exact-test.js'
import { changeOf as changeOfRate } from '../exact/interval.js'
import { figureChanges } from '../figure-changes.js'
import { averagesOf } from '../figures.js'
import { rowsById, trialsOf } from '../samples.js'
import { pairedTest } from '../statistics.js'
import { isGraded, type Status } from '../store/attempt-record.js'
import { caseOf, type ResultFile } from '../store/result-file.js'
import type { SuiteKey } from '../store/run-folder.js'
import { type Decline, movesOf } from './decline.js'
import { checkChanges, differencesOf, editsOf, textsOfCase, textsOfFile } from './evidence.js'
import { type Sample, sampleOf, strataOf } from './sample.js'
import type { CaseChange, CaseState, ChangeKind, Contrast } from './types.js'

export interface LabelledRun extends ResultFile {
  label: string
}

type Pair = [before: CaseRow, after: CaseRow]

/** The rows of two runs, matched by id. */
export interface Pairing {
  runs: Record<'before' | 'after', LabelledRun>
  rows: Record<'before' | 'after', Map<string, CaseRow>>
  pairs: Pair[]
  sample: Sample
}

/** A row with one graded trial has its checks in its grading. Other rows that lack them have them in their attempts. */
function detailed(row: CaseRow, run: ResultFile): CaseRow {
  if (row.checks || row.crashed) return row
  if (row.trials || !row.grading) return row.evidence ? withTrialDetails(row, caseOf(row, run).trials) : row
  return { ...row, checks: checksOfRow([{ status: row.status, assertions: row.grading.assertion_results }]) }
}

export function pairRuns(suite: SuiteKey, before: LabelledRun, after: LabelledRun): Pairing {
  const rows = { before: rowsById(before.rows), after: rowsById(after.rows) }
  const pairs = [...rows.before].flatMap(([id, row]): Pair[] => {
    const later = rows.after.get(id)
    return later ? [[detailed(row, before), detailed(later, after)]] : []
  })
  // A replay in the newer run may be the older run's own recording, so only the newer run's live trials count.
  const newer =
    Date.parse(before.header.start_time) > Date.parse(after.header.start_time) ? 'before' : 'after'
  return { runs: { before, after }, rows, pairs, sample: sampleOf(suite, pairs, newer) }
}

function kindOf(before?: Status, after?: Status): ChangeKind | undefined {
  if (!before) return 'added'
  if (!after) return 'removed'
  if (before === after) return undefined
  if (before === 'SKIP' || after === 'SKIP') return 'changed'
  if (before === 'PASS') return 'regressed'
  return after === 'PASS' ? 'fixed' : 'changed'
}

function changeOf(before?: CaseRow, after?: CaseRow): CaseChange {
  const { case_id, title } = (after ?? before) as CaseRow
  const state = (row?: CaseRow): CaseState | null =>
    row
      ? {
          status: row.status,
          trial_stats: row.trial_stats,
          replayed: row.replayed,
          known_failure: row.known_failure,
        }
      : null
  const checks = after?.status === 'FAIL' ? (after.grading?.assertion_results ?? []) : []
  const failures = checks.flatMap((check) => check.failures.map(({ message }) => message))
  return {
    case_id,
    title,
    before: state(before),
    after: state(after),
    reason: after?.error ?? failures[0],
    failures,
  }
}

/** A run of a part lacks cases that its suite still has. */
function isPartial({ header, rows }: ResultFile): boolean {
  return !header.complete || rowsById(rows).size < (header.suite_cases ?? 0)
}

function changesOf({ runs, rows }: Pairing): Pick<Contrast, ChangeKind | 'not_run'> {
  const partial = { before: isPartial(runs.before), after: isPartial(runs.after) }
  const changes: Pick<Contrast, ChangeKind | 'not_run'> = {
    not_run: { before: [], after: [] },
    regressed: [],
    fixed: [],
    changed: [],
    added: [],
    removed: [],
  }
  for (const id of new Set([...rows.before.keys(), ...rows.after.keys()])) {
    const [before, after] = [rows.before.get(id), rows.after.get(id)]
    const kind = kindOf(before?.status, after?.status)
    const lacking = before ? !after && 'after' : 'before'
    if (lacking && partial[lacking]) changes.not_run[lacking].push(id)
    else if (kind) changes[kind].push(changeOf(before, after))
  }
  return changes
}

function foldersOf({ before, after }: Pairing['runs']): Contrast['folders'] {
  return { before: dirname(before.file), after: dirname(after.file) }
}

function readers({ runs, rows, pairs }: Pairing): Pick<Contrast, 'evidenceOf' | 'textsOf' | 'failingInBoth'> {
  const rowsOf = (id = '') => ({ before: rows.before.get(id), after: rows.after.get(id) })
  const wentWrong = (row: CaseRow): boolean =>
    trialsOf(row).some(({ status }) => ['FAIL', 'ERROR'].includes(status))
  return {
    evidenceOf(id) {
      const [before, after] = (['before', 'after'] as const).map((side) => {
        const row = rows[side].get(id)
        return row && caseOf(row, runs[side])
      })
      return { before, after, checks: before && after ? checkChanges(before, after) : [] }
    },
    textsOf: (difference) =>
      textsOfFile(difference, foldersOf(runs)) ?? textsOfCase(difference, rowsOf(difference.case_id)),
    failingInBoth: () => pairs.filter((pair) => pair.every(wentWrong)).map(([{ case_id }]) => case_id),
  }
}

/** Its gates are left to the caller, since they may be over several suites. */
export function contrastOf(pairing: Pairing, decline: Decline): Contrast {
  const { runs, pairs, sample } = pairing
  const graded = pairs.filter((pair) => pair.every(isGraded))
  const [before, after] = [averagesOf(graded.map(([row]) => row)), averagesOf(graded.map(([, row]) => row))]
  const tested = strataOf([sample])
  return {
    reference: runs.before.label,
    candidate: runs.after.label,
    suite: sample.suite,
    folders: foldersOf(runs),
    shared: graded.length > 0 ? { cases: graded.length, before, after } : null,
    figures: figureChanges(pairs),
    gate: runs.after.header.gate,
    by_check: findingsByCheck([pairs.map(([row]) => row), pairs.map(([, row]) => row)]),
    exact_test: exactTest(tested),
    paired_test: pairedTest(tested.map(changeOfRate)),
    left_out: {
      no_verdict: pairs.length - sample.cases.length,
      replayed: sample.cases.length - tested.length,
    },
    moved: movesOf(sample, decline),
    ...changesOf(pairing),
    differences: [...differencesOf(runs.before.header, runs.after.header), ...pairs.flatMap(editsOf)],
    skill_compared: Boolean(runs.before.header.skill_files && runs.after.header.skill_files),
    gates: [],
    ...readers(pairing),
  }
}
