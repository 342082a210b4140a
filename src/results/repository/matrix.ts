// The cells of a matrix, side by side.
import { type CaseOutcome, countStatus } from '../case-result.js'
import { exactTest } from '../exact/exact-test.js'
import { liveTrialsOf, measure, rowsById, stratumOf, trialsOf } from '../samples.js'
import type { MatrixColumn, MatrixTable, SuiteEntry } from './types.js'

type Rows = Map<string, CaseOutcome>

function rowsOf({ run }: SuiteEntry): Rows {
  return rowsById(run?.results.outcomes ?? [])
}

function columnOf({ label = '', run, problem }: SuiteEntry, rows: Rows, first: Rows): MatrixColumn {
  const strata = [...rows].flatMap(([id, row]) => {
    const reference = rows === first ? undefined : first.get(id)
    return (reference && stratumOf(liveTrialsOf(reference), liveTrialsOf(row))) ?? []
  })
  return {
    label,
    measures: measure([...rows.values()].map(trialsOf)),
    errors: countStatus([...rows.values()].flatMap(trialsOf), 'ERROR'),
    exact_test: exactTest(strata),
    problem: problem ?? (run?.results.header.complete ? undefined : 'incomplete'),
  }
}

function tableOf(cells: SuiteEntry[]): MatrixTable {
  const { skill_name, eval_file, label } = cells[0] as SuiteEntry
  const byCell = cells.map(rowsOf)
  const titles = new Map(byCell.flatMap((rows) => [...rows].map(([id, { title }]) => [id, title])))
  const suffix = ` [${label}]`
  return {
    name: skill_name.endsWith(suffix) ? skill_name.slice(0, -suffix.length) : skill_name,
    eval_file,
    columns: cells.map((cell, index) => columnOf(cell, byCell[index] as Rows, byCell[0] as Rows)),
    rows: [...titles].map(([case_id, title]) => ({
      case_id,
      title,
      cells: byCell.map((rows) => rows.get(case_id) ?? null),
    })),
  }
}

/** `suites` has each matrix's cells in its order. */
export function matricesOf(suites: SuiteEntry[]): MatrixTable[] {
  const byFile = new Map<string, SuiteEntry[]>()
  for (const suite of suites.filter(({ label }) => label !== undefined)) {
    const file = `${suite.project}\0${suite.eval_file}`
    byFile.set(file, [...(byFile.get(file) ?? []), suite])
  }
  return [...byFile.values()].map(tableOf)
}
