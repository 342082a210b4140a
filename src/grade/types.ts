import type { Engines } from '../agent/engines.js'
import type { Assertion } from '../checks/assertion.js'
import type { LoadedCheck } from '../checks/matcher.js'
import type { CheckName } from '../checks/tables.js'
import type { Recording, Usage } from '../model/recording.js'
import type { Case } from '../suite/case/types.js'
import type { Judge } from '../suite/grading/types.js'
import type { Suite } from '../suite/types.js'
import type { Evidence } from '../system/evidence.js'
import type { Attempt } from '../workspace/attempt.js'
import type { AgentChanges } from '../workspace/changes/watch.js'

/** What a judge is given: a recording and the workspace that it left, and no way to reach the agent. */
export interface Grading {
  attempt: Attempt
  evalCase: Case
  recording: Recording
  /** When the agent was called. In a replay, that is when the recording was made. */
  startedAt: Date
  /** The artifacts that the agent declared, as paths from the folder `root`. */
  declared: { root: string; paths: string[] }
  /** As they were when the agent ended. Rejects when they could not be found. */
  changes(): Promise<AgentChanges>
  /** Stores a workspace file with the evidence, and returns its path from the attempt's folder. */
  keepFile(path: string, content: Buffer): string
  engines: Engines
  cancel: AbortSignal
  /** The attempt's `outputs/judge`. */
  evidence: Evidence
  /** Numbers the calls of one judge from 1, so that one that is run again keeps its earlier answers. */
  nextCall(judge: Judge): number
  /** Counts a judge's tokens, which are spent whether or not it reaches a verdict. */
  spend(usage: Usage): void
  /** Stands between a check and its running, so that a replay can answer with what was recorded. */
  consult?(check: Step, run: () => Promise<Judgement>): Promise<Judgement>
}

/** One check or one judge of a case. */
export type Step = LoadedCheck<CheckName> | Judge

export interface Judgement {
  passed: boolean
  assertions: Assertion[]
}

export interface JudgeKind<J extends Judge> {
  /** Throws if the judge could not run, so that no agent is paid for an answer that cannot be graded. */
  ready?(judge: J, suite: Suite, engines: Engines): void | Promise<void>
  /** The texts of its assertions, for listing them as skipped. */
  assertionTexts(judge: J): string[]
  /** Throws when there can be no verdict. */
  run(judge: J, grading: Grading): Judgement | Promise<Judgement>
}
