// attempt.json: everything about one attempt. All other result files are derived from these.
import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import type { Assertion } from '../checks/assertion.js'
import type { Turn, Usage } from '../checks/recording.js'
import type { MemberResult, VerdictStatus } from '../judge/grade.js'
import type { Judgement } from '../judge/types.js'
import type { Variant } from '../suite/types.js'
import { writeAtomically } from '../system/evidence.js'
import type { Place, Problem } from '../system/place.js'
import { summarizeAssertions } from './summary.js'

export const FORMAT_VERSION = 1
export const ATTEMPT_FILE = 'attempt.json'
/** How much of a fingerprint result.json keeps. */
export const SHORT_DIGEST = 12

export type Status = VerdictStatus | 'SKIP'

/** The cache's copy of what the agent changed and the workspace it was in, or why there is none. */
export type RecordedFiles = { digest: string; workspace: string } | { not_kept: string }

/** Secrets are masked, and the files of places are relative to the project root. */
export interface AttemptRecord {
  format_version: number
  case_id: string
  title: string
  /** The dataset's row that the case was made from. */
  row_at?: Place
  variant: Variant
  /** Counts from 1. */
  trial: number
  /** How many attempts before this one broke and were retried. */
  retries: number
  status: Status
  skip_reason?: string
  error?: Problem
  start_time: string
  /** From the start of the attempt to its verdict. The agent's own time is in the turns. */
  wall_ms: number
  prompt: string
  /** Whether the turns were sent one a call, and so each have a result of their own. */
  turn_by_turn: boolean
  turns: Turn[]
  usage: Usage
  judge_usage: Usage
  simulator_usage?: Usage
  /** Paths from the attempt's folder. */
  artifacts: string[]
  assertions: Assertion[]
  judge_results?: MemberResult[]
  warnings: Problem[]
  /** Equal for two attempts when the agent was the same and was asked the same. */
  fingerprint?: string
  /** Equal for two attempts that were asked the same, whatever the agent. */
  task_fingerprint?: string
  /** Equal for two attempts that had the same checks. */
  checks_fingerprint?: string
  /** Absent when the agent gave nothing to grade, and in a replay. */
  recorded_files?: RecordedFiles
  /** What the model judges found, by the fingerprint of each. */
  judgements?: Record<string, Judgement>
  /** An earlier recording was graded again, so this is no new sample of the agent. */
  replayed?: boolean
  /** The attempt that made the recording, as a path from the suite's folder. */
  replay_of?: string
  /** Where the workspace is, when it was kept. */
  workspace?: string
}

export interface Expectation {
  text: string
  passed: boolean
  evidence: string
}

export function expectationsOf({ assertions }: AttemptRecord): Expectation[] {
  return assertions.map(({ text, passed, evidence }) => ({ text, passed, evidence }))
}

export function isGraded({ status }: { status: Status }): boolean {
  return status === 'PASS' || status === 'FAIL'
}

export function toJsonFile(data: unknown): string {
  return `${JSON.stringify(data, null, 2)}\n`
}

/** attempt.json comes last, so that its presence means the attempt is whole. */
export function storeAttempt(folder: string, record: AttemptRecord): void {
  mkdirSync(folder, { recursive: true })
  if (isGraded(record)) {
    const grading = {
      format_version: FORMAT_VERSION,
      expectations: expectationsOf(record),
      summary: summarizeAssertions(record),
    }
    writeAtomically(join(folder, 'grading.json'), [toJsonFile(grading)])
  }
  writeAtomically(join(folder, ATTEMPT_FILE), [toJsonFile(record)])
}
