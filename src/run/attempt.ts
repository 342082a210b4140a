// One attempt, from an empty workspace to a verdict.
import { join } from 'node:path'
import { finalReply, type Usage } from '../checks/recording.js'
import { converse, type Talk } from '../conversation/converse.js'
import { readySimulator } from '../conversation/simulator.js'
import type { Engine } from '../engine/types.js'
import { grade, readyJudges, type Verdict } from '../judge/grade.js'
import { startDeadline, within } from '../system/deadline.js'
import { asExecutionError, type ExecutionError } from '../system/errors.js'
import { Evidence } from '../system/evidence.js'
import type { Problem } from '../system/place.js'
import type { Attempt } from '../workspace/attempt.js'
import { collectArtifacts } from '../workspace/collect.js'
import { prepareWorkspace } from '../workspace/prepare.js'
import type { SuiteContext, Trial } from './context.js'
import { withRetries } from './retry.js'
import { withWorkspace } from './workspace-scope.js'

export const OUTPUTS_FOLDER = 'outputs'

/** All that an attempt learned, not yet masked. It is filled in stage by stage, so an error loses none of it. */
export interface Findings {
  startedAt: Date
  talk: Talk
  verdict?: Verdict
  /** What broke before grading, which is what a new attempt could mend. */
  error?: ExecutionError
  judgeUsage: Usage[]
  warnings: Problem[]
  fingerprint?: string
  keptWorkspace?: string
}

export function noFindings(): Findings {
  return { startedAt: new Date(), talk: { turns: [], artifacts: [] }, judgeUsage: [], warnings: [] }
}

class AttemptRun {
  readonly findings = noFindings()
  readonly #outputs: Evidence

  constructor(
    private readonly context: SuiteContext,
    private readonly trial: Trial,
    private readonly retries: number,
  ) {
    this.#outputs = new Evidence(join(trial.folder, OUTPUTS_FOLDER), context.redactor.masker, OUTPUTS_FOLDER)
  }

  /** Whatever would keep the case from a verdict is found here, before the agent costs anything. */
  async #ready(): Promise<Engine> {
    const { suite, engines, fingerprints } = this.context
    const { evalCase, variant } = this.trial
    await readySimulator(evalCase, suite, engines)
    const engine = engines.get(suite.engine)
    await readyJudges(evalCase, suite, engines)
    const [fingerprint] = await Promise.all([fingerprints.of(evalCase, variant), engine.ready()])
    this.findings.fingerprint = fingerprint
    return engine
  }

  async #record(attempt: Attempt, engine: Engine): Promise<Talk> {
    const { evalCase, cancel, variant, trial, onStep } = this.trial
    const deadline = startDeadline(evalCase.timeLimit)
    await within(deadline, cancel, (signal) =>
      prepareWorkspace(attempt, evalCase.context, engine.skillDir, signal),
    )
    const talk = await converse({
      attempt,
      evalCase,
      engine,
      engines: this.context.engines,
      deadline,
      cancel,
      evidence: this.#outputs.subfolder('agent'),
      onTurn: (turn) =>
        onStep({ variant, trial, retries: this.retries, turn: this.context.redactor.turn(turn) }),
    })
    this.findings.talk = talk
    this.#outputs.write('response.md', finalReply(talk))
    const collected = await collectArtifacts(
      attempt,
      evalCase.artifactGlobs,
      this.#outputs.subfolder('workspace'),
      cancel,
    )
    talk.artifacts = talk.artifacts.concat(collected)
    return talk
  }

  #grade(attempt: Attempt, recording: Talk): Promise<Verdict> {
    const { engines, suite } = this.context
    const { evalCase, cancel } = this.trial
    const spend = (usage: Usage): void => void this.findings.judgeUsage.push(usage)
    const grading = {
      attempt,
      evalCase,
      recording,
      engines,
      cancel,
      evidence: this.#outputs.subfolder('judge'),
      spend,
    }
    const noteRetry = ({ message, at }: ExecutionError): void =>
      attempt.warn({ message: `a judge was run again: ${message}`, at })
    return grade(grading, (judge) => withRetries(suite.retry, cancel, judge, noteRetry))
  }

  async run(): Promise<void> {
    const { findings, context, trial } = this
    const engine = await this.#ready()
    findings.startedAt = new Date()
    const warn = (problem: Problem): void =>
      void findings.warnings.push({ at: trial.evalCase.at, ...problem })
    await withWorkspace(context, trial, warn, async (attempt) => {
      if (context.options.noDelete) findings.keptWorkspace = attempt.workspace
      const talk = await this.#record(attempt, engine)
      if (talk.error) throw talk.error
      findings.verdict = talk.failedGate
        ? { status: 'FAIL', assertions: [talk.failedGate] }
        : await this.#grade(attempt, talk)
    })
  }
}

/** Throws only when the run is cancelled. */
export async function runAttempt(context: SuiteContext, trial: Trial, retries: number): Promise<Findings> {
  const run = new AttemptRun(context, trial, retries)
  try {
    trial.cancel.throwIfAborted()
    await run.run()
  } catch (error) {
    trial.cancel.throwIfAborted()
    run.findings.error = asExecutionError(error, { at: trial.evalCase.at })
  }
  return run.findings
}
