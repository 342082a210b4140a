// What `compare` finds. Without its functions, a `Comparison` is the JSON that it writes.

import type { CheckFinding } from '../by-check.js'
import type { CaseResult, CaseRow } from '../case-result.js'
import type { ExactTest } from '../exact/exact-test.js'
import type { Tally } from '../exact/tails.js'
import type { FigureChanges } from '../figure-changes.js'
import type { Averages } from '../figures.js'
import type { Counts } from '../samples.js'
import type { PairedTest } from '../statistics.js'
import type { SuiteKey } from '../store/run-folder.js'
import type { ResultHeader } from '../store/schema/result.js'

export const CHANGE_KINDS = ['regressed', 'fixed', 'changed', 'added', 'removed'] as const
export type ChangeKind = (typeof CHANGE_KINDS)[number]

export interface Gates {
  failOnRegression?: boolean
  failOnDecline?: boolean
  maxTokenIncreasePercent?: number
}

export interface GateResult {
  gate: string
  passed: boolean
  detail: string
}

export type CaseState = Pick<CaseRow, 'status' | 'trial_stats' | 'replayed' | 'known_failure'>

export interface CaseChange {
  case_id: string
  title: string
  before: CaseState | null
  after: CaseState | null
  /** The later run's error, or its first failed check. */
  reason?: string
  /** All its failed checks. */
  failures: string[]
}

/** A case whose pass rate differs between the runs, whatever its status. */
export interface Move {
  case_id: string
  title: string
  before: Tally
  after: Tally
  /** Its fall stands out by itself, after the correction for the number of cases. */
  declined: boolean
  /** How many trials the agent ended with a crash or a timeout, which count as not passed. */
  crashes: { before: number; after: number }
  /** The checks whose fall stands out although the case's does not. */
  checks: { text: string; before: Tally; after: Tally }[]
}

/** A check that held in another share of the trials, or failed in another way. Null where it was not evaluated. */
export interface CheckChange {
  text: string
  before: Tally | null
  after: Tally | null
  /** The distinct messages of its failures in each run. */
  failures: { before: string[]; after: string[] }
}

/** A side is null where a file of the skill does not exist. */
export interface Difference {
  what:
    | 'suite'
    | 'eval file'
    | 'engine'
    | 'model'
    | 'engine settings'
    | 'version of evalcase'
    | 'skill file'
    | 'task of case'
    | 'checks of case'
  path?: string
  case_id?: string
  before: string | null
  after: string | null
}

/** One argument of `compare`: a suite's run, or all the suites of an output folder. */
export interface RunOverview {
  label: string
  file: string
  start_time: string
  complete: boolean
  /** It was resumed after an edit. */
  mixed: boolean
  counts: Counts
  replayed: number
  measures: Averages
}

/** A case in both runs, with every trial's attempt. */
export interface CaseEvidence {
  before?: CaseResult
  after?: CaseResult
  checks: CheckChange[]
}

/** One suite in a later run against the same suite in the reference. */
export interface Contrast extends Record<ChangeKind, CaseChange[]> {
  reference: string
  candidate: string
  /** The suite is named as the later run has it. */
  suite: SuiteKey
  /** The two iterations, from which a row's `evidence` leads. */
  folders: { before: string; after: string }
  /** The averages are over the cases that have a verdict in both runs. */
  shared: { cases: number; before: Averages; after: Averages } | null
  /** Each figure that both runs have, paired by case. */
  figures: FigureChanges
  /** This is the later run's gate. */
  gate?: ResultHeader['gate']
  by_check: CheckFinding[]
  exact_test: ExactTest | null
  paired_test: PairedTest | null
  /** The largest fall comes first. */
  moved: Move[]
  /** Cases of both runs that the exact test could not use. */
  left_out: { no_verdict: number; replayed: number }
  differences: Difference[]
  /** It is false when a run does not record its skill's files. */
  skill_compared: boolean
  /** The ids of the other run's cases that a filtered or cut-short run lacks. They are neither added nor removed. */
  not_run: { before: string[]; after: string[] }
  /** It is empty in a comparison of several suites, whose gates are in its `Overall`. */
  gates: GateResult[]
  /** Reads the case's attempts from both runs. */
  evidenceOf(caseId: string): CaseEvidence
  /** The cases with a trial that failed or broke in each run. */
  failingInBoth(): string[]
  /**
   * The two texts behind a difference, with '' for a file that is not there. The result is undefined when one was
   * not kept.
   */
  textsOf(difference: Difference): { before: string; after: string } | undefined
}

/** All the suites of a later run against those of the reference. */
export interface Overall {
  reference: string
  candidate: string
  /** The test is over the cases of all suites together. */
  exact_test: ExactTest | null
  added: SuiteKey[]
  removed: SuiteKey[]
  /** Suites whose results are missing or damaged. `run` is the label of the side. */
  problems: { suite: SuiteKey; run: string; problem: string }[]
  gates: GateResult[]
}

export interface Comparison {
  format_version: number
  runs: RunOverview[]
  /** Each later run has one for each suite that it shares with the reference. */
  comparisons: Contrast[]
  /** When output folders are compared, there is one for each later run. */
  overall?: Overall[]
  passed: boolean
}
