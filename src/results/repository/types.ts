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
  /** Gives the changes from the first column, which itself has none. */
  changes(): FigureChanges
  /** How many attempts broke. */
  errors: number
  /** The test is against the first column, corrected for the number of columns. It is null with nothing to test. */
  exact_test: ExactTest | null
  /** Why the cell does not stand for the whole suite, such as "incomplete". */
  problem?: string
}

export interface MatrixTable {
  /** This is the suite's name without a label. */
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
  /** They are sorted by eval file, and a matrix's cells keep their order. */
  suites: (SuiteEntry & { decision: Decision })[]
  matrices: MatrixTable[]
  /** These count the own arms of all the suites. */
  counts: Counts
  decision: Decision
}
