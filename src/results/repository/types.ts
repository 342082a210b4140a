// The suites of an output folder, as one report.

import type { CheckFinding } from '../by-check.js'
import type { CaseOutcome } from '../case-result.js'
import type { ExactTest } from '../exact/exact-test.js'
import type { FigureChanges } from '../figure-changes.js'
import type { Counts } from '../samples.js'
import type { SuiteKey } from '../store/run-folder.js'
import type { Decision, Figures, ResultHeader } from '../store/schema/result.js'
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
  figures: Figures
  /** Against the first column, which has none. */
  changes(): FigureChanges
  /** How many attempts broke. */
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
  gate?: ResultHeader['gate']
  columns: MatrixColumn[]
  /** It reads the attempts of every column. */
  byCheck(): CheckFinding[]
  /** `cells` has an entry for each column. */
  rows: { case_id: string; title: string; cells: (CaseOutcome | null)[] }[]
}

export interface Repository {
  /** By eval file, and a matrix's cells in its order. */
  suites: (SuiteEntry & { decision: Decision })[]
  matrices: MatrixTable[]
  /** Of the `with_skill` rows of all suites. */
  counts: Counts
  decision: Decision
}
