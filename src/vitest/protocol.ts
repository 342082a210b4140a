// What Vitest's main process, which runs the attempts, and a suite's worker, which reports them, say to each other.
import type { JobName, JobOwner } from '../system/jobs.js'
import type { CaseMeta, SuiteMeta } from './meta.js'
import type { ErrorParts } from './test-error.js'

export const ADDRESS_KEY = 'evalcaseRun'

/** How long the clean-ups of `before_each` may take when a run is stopped. */
export const CLEAN_UP_GRACE_MS = 5000

/** Where the run listens on loopback. The token never leaves memory. */
export interface RunAddress {
  port: number
  token: string
}

declare module 'vitest' {
  interface ProvidedContext {
    evalcaseRun: RunAddress
  }
}

export interface Annotation {
  type: string
  message: string
  /** A file to attach. */
  path?: string
}

/** All that a case's test shows, masked. It passes unless it has an `error` or is to `skip`. */
export interface CaseReport {
  meta?: CaseMeta
  annotations: Annotation[]
  skip?: string
  error?: ErrorParts
}

export interface SuiteReport {
  meta?: SuiteMeta
  error?: ErrorParts
}

export interface Opening {
  /** How many of the module's tests should run at once. */
  parallelism: number
  /** The tests that have an earlier report to show, although they were not selected. */
  earlier: number[]
}

/** A test is known by its position in its module. */
export interface MainCalls {
  /** `selected` has the tests that Vitest's own filters have left. */
  open(moduleKey: string, selected: number[], workerPid: number): Opening
  report(position: number): Promise<CaseReport>
  finish(): Promise<SuiteReport>
  cancel(): void
  log(taskId: string, stream: 'stdout' | 'stderr', text: string): void
  /** The function in the file `entry` has opened another file. */
  noteFile(entry: string, file: string, wasWritten: boolean): void
}

export interface WorkerCalls {
  runJob(jobId: number, position: number, name: JobName, input: unknown, owner?: JobOwner): Promise<unknown>
  /** Answers at once, which shows that the worker is not stuck. */
  abortJob(jobId: number, reason: string): void
}
