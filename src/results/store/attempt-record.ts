// attempt.json: everything about one attempt. All other result files are derived from these.
import { join } from 'node:path'
import type { InferOutput } from 'valibot'
import type { Assertion } from '../../checks/assertion.js'
import { type FileWrite, jsonFile, writeFiles } from '../../system/write-file.js'
import type { attemptSchema } from './schema/attempt.js'

export const FORMAT_VERSION = 1
export const ATTEMPT_FILE = 'attempt.json'
/** How much of a fingerprint result.json keeps. */
export const SHORT_DIGEST = 12

export type AttemptRecord = InferOutput<typeof attemptSchema>
export type Status = AttemptRecord['status']
export type RecordedFiles = NonNullable<AttemptRecord['recorded_files']>

export interface AssertionSummary {
  passed: number
  failed: number
  total: number
  pass_rate: number
}

/** A pass that asserted nothing has the rate 1. */
export function summarizeAssertions({
  assertions,
  status,
}: {
  assertions: Assertion[]
  status: string
}): AssertionSummary {
  const total = assertions.length
  const passed = assertions.filter((each) => each.passed).length
  return {
    passed,
    failed: total - passed,
    total,
    pass_rate: total > 0 ? passed / total : Number(status === 'PASS'),
  }
}

export interface Expectation {
  text: string
  passed: boolean
  evidence: string
  score?: number
}

export function expectationsOf({ assertions }: AttemptRecord): Expectation[] {
  return assertions.map(({ text, passed, evidence, score }: Expectation) => ({
    text,
    passed,
    evidence,
    score,
  }))
}

export function isGraded({ status }: { status: Status }): boolean {
  return status === 'PASS' || status === 'FAIL'
}

/** attempt.json comes last, so that its presence means the attempt is whole. */
export function filesOfAttempt(folder: string, record: AttemptRecord): FileWrite[] {
  const attempt = jsonFile(join(folder, ATTEMPT_FILE), record)
  if (!isGraded(record)) return [attempt]
  const grading = {
    format_version: FORMAT_VERSION,
    expectations: expectationsOf(record),
    summary: summarizeAssertions(record),
  }
  return [jsonFile(join(folder, 'grading.json'), grading), attempt]
}

export function storeAttempt(folder: string, record: AttemptRecord): void {
  writeFiles(filesOfAttempt(folder, record))
}
