// The cells of a matrix, side by side.
import { isOwn } from '../../model/arm.js'
import { groupBy } from '../../system/collections.js'
import { findingsByCheck } from '../by-check.js'
import { type CaseOutcome, type CaseRow, countStatus } from '../case-result.js'
import { exactTests } from '../exact/exact-test.js'
import { figureChanges } from '../figure-changes.js'
import { figuresOf } from '../figures.js'
import { liveStrataOf, pairedById, rowsById, trialsOf } from '../samples.js'
import type { MatrixColumn, MatrixTable, SuiteEntry } from './types.js'

type Rows = Map<string, CaseOutcome>

/** Every label is measured on the same cases: those that all the labels with any results have run. */
function columnsOf(cells: SuiteEntry[], byCell: Rows[]): MatrixColumn[] {
  const withResults = byCell.filter(({ size }) => size > 0)
  const isShared = ({ case_id }: CaseOutcome): boolean => withResults.every((rows) => rows.has(case_id))
  const shared = byCell.map((rows) => [...rows.values()].filter(isShared))
  const [first = new Map()] = byCell
  const pairs = shared.map((rows, index) => (index > 0 ? pairedById(first, rows) : []))
  const tests = exactTests(pairs.map(liveStrataOf))
  return cells.map(({ label = '', run, problem }, index) => {
    const rows = shared[index] ?? []
    return {
      label,
      figures: figuresOf(rows),
      changes: () => figureChanges(pairs[index] ?? []),
      errors: countStatus(rows.flatMap(trialsOf), 'ERROR'),
      exact_test: tests[index] ?? null,
      problem: problem ?? (run?.results.header.complete ? undefined : 'incomplete'),
    }
  })
}

function* ownRows({ run }: SuiteEntry): Generator<CaseRow> {
  for (const { row } of run?.results.cases() ?? []) if (isOwn(row)) yield row
}

function tableOf(cells: SuiteEntry[]): MatrixTable {
  const { skill_name, eval_file, label, run } = cells[0] as SuiteEntry
  const byCell = cells.map(({ run }) => rowsById(run?.results.outcomes ?? []))
  const titles = new Map(byCell.flatMap((rows) => [...rows].map(([id, { title }]) => [id, title])))
  const suffix = ` [${label}]`
  return {
    name: skill_name.endsWith(suffix) ? skill_name.slice(0, -suffix.length) : skill_name,
    eval_file,
    gate: run?.results.header.gate,
    columns: columnsOf(cells, byCell),
    byCheck: () => findingsByCheck(cells.map(ownRows)),
    rows: [...titles].map(([case_id, title]) => ({
      case_id,
      title,
      cells: byCell.map((rows) => rows.get(case_id) ?? null),
    })),
  }
}

/** `suites` has each matrix's cells in its order. */
export function matricesOf(suites: SuiteEntry[]): MatrixTable[] {
  const cells = suites.filter(({ label }) => label !== undefined)
  const byFile = groupBy(cells, ({ project, eval_file }) => `${project}\0${eval_file}`)
  return [...byFile.values()].map(tableOf)
}
