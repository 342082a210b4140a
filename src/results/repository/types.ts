// The suites of an output folder, as one report.

import type { CaseOutcome } from '../case-result.js'
import type { ExactTest } from '../exact/exact-test.js'
import type { Measures } from '../samples.js'
import type { Status } from '../store/attempt-record.js'
import type { SuiteKey } from '../store/run-folder.js'
import type { Decision } from '../store/schema/result.js'
import type { RunResults } from '../store/stored-run.js'

/** At least one of `run` and `problem` is there. */
export interface SuiteEntry extends SuiteKey {
  /** `folder` is the iteration. */
  run?: { folder: string; results: RunResults }
  /** Why its results are missing or cannot all be read. */
  problem?: string
}

export interface MatrixColumn {
  label: string
  /** Null when no case of the cell has a verdict. */
  measures: Measures | null
  /** Attempts that broke, which `measures` leave out. */
  errors: number
  /** Against the first column, and corrected for the number of columns. Null for that one, and when there is nothing to test. */
  exact_test: ExactTest | null
  /** Why the cell does not stand for the whole suite, such as "incomplete". */
  problem?: string
}

export interface MatrixTable {
  /** The suite's, without a label. */
  name: string
  eval_file: string
  columns: MatrixColumn[]
  /** `cells` has an entry for each column. */
  rows: { case_id: string; title: string; cells: (CaseOutcome | null)[] }[]
}

export interface Repository {
  /** By eval file, and a matrix's cells in its order. */
  suites: (SuiteEntry & { decision: Decision })[]
  matrices: MatrixTable[]
  /** Of the `with_skill` rows of all suites. */
  counts: Record<Status, number>
  total_tokens: number
  judge_tokens: number
  /** Absent when it is not known for every suite. */
  cost_usd?: number
  decision: Decision
}
