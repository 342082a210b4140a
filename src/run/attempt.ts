// One attempt, from an empty workspace to a verdict.
import { join } from 'node:path'
import type { Engine } from '../agent/types.js'
import type { FileChange } from '../checks/subject.js'
import { converse } from '../conversation/converse.js'
import { readySimulator } from '../conversation/simulated-user.js'
import type { Conversation } from '../conversation/types.js'
import { grade, gradeStopped, readyJudges, type Verdict } from '../grade/grade.js'
import { fileKeeper } from '../grade/show-file.js'
import type { Grading, Judgement, Step } from '../grade/types.js'
import { finalReply, type Turn, type Usage } from '../model/recording.js'
import type { RecordedFiles } from '../results/store/attempt-record.js'
import type { Judge } from '../suite/grading/types.js'
import { type Deadline, startDeadline, within } from '../system/deadline.js'
import { asExecutionError, ExecutionError } from '../system/errors.js'
import { Evidence } from '../system/evidence.js'
import type { Problem } from '../system/place.js'
import type { Attempt } from '../workspace/attempt.js'
import { type AgentChanges, settled, WorkspaceWatch } from '../workspace/changes/watch.js'
import { collectArtifacts } from '../workspace/collect.js'
import { needsWorkspace } from '../workspace/plan.js'
import { prepareWorkspace } from '../workspace/prepare.js'
import type { SuiteContext, Trial } from './context.js'
import type { CaseKey } from './fingerprint.js'
import { AttemptFunctions } from './functions.js'
import { isUsersCode, NO_VERDICT } from './replay/checks.js'
import { recordFiles } from './replay/record.js'
import { withRetries } from './retry.js'

export const OUTPUTS_FOLDER = 'outputs'
export const AGENT_EVIDENCE = `${OUTPUTS_FOLDER}/agent`

/** All that an attempt learned, not yet masked. It is filled in stage by stage, so an error loses none of it. */
export interface Findings {
  startedAt: Date
  conversation: Conversation
  verdict?: Verdict
  /** What broke before grading, which is what a new attempt could mend. */
  error?: ExecutionError
  judgeUsage: Usage[]
  judgements?: Record<string, Judgement>
  warnings: Problem[]
  key?: CaseKey
  recordedFiles?: RecordedFiles
  replayOf?: string
  keptWorkspace?: string
}

export function noFindings(): Findings {
  return { startedAt: new Date(), conversation: { turns: [], artifacts: [] }, judgeUsage: [], warnings: [] }
}

/** The stages that a live attempt and a replay share. */
export abstract class AttemptRun {
  readonly findings = noFindings()
  protected readonly outputs: Evidence
  protected readonly functions: AttemptFunctions
  /** In a replay, this is when the agent was called. */
  protected recordedAt?: Date

  constructor(
    protected readonly context: SuiteContext,
    protected readonly trial: Trial,
  ) {
    this.outputs = new Evidence(join(trial.folder, OUTPUTS_FOLDER), context.redactor.masker, OUTPUTS_FOLDER)
    this.functions = new AttemptFunctions(context.suite, trial, !(this instanceof LiveAttempt))
  }

  protected abstract run(): Promise<void>

  /** Throws only when the run is cancelled. One that is cancelled with an `ExecutionError` has that as its error. */
  async settle(): Promise<Findings> {
    const { cancel, evalCase } = this.trial
    try {
      cancel.throwIfAborted()
      await this.run()
    } catch (thrown) {
      const error = cancel.aborted ? cancel.reason : thrown
      if (cancel.aborted && !(error instanceof ExecutionError)) throw error
      // An error after the conversation, such as a full disk, casts doubt on the files too.
      this.findings.recordedFiles = undefined
      this.findings.error = asExecutionError(error, { at: evalCase.at })
    }
    return this.findings
  }

  protected async noteKey(): Promise<void> {
    const { evalCase, variant } = this.trial
    this.findings.key = await this.context.fingerprints.keyOf(evalCase, variant)
  }

  protected inWorkspace(work: (attempt: Attempt) => Promise<void>, isNeeded = true): Promise<void> {
    const { findings, context, trial } = this
    const warn = (problem: Problem): void =>
      void findings.warnings.push({ at: trial.evalCase.at, ...problem })
    const order = {
      evalCase: trial.evalCase,
      functions: this.functions,
      skills: context.skills,
      masker: context.redactor.masker,
      warn,
      isNeeded,
    }
    return context.workspaces.use(context, order, (attempt) => {
      if (context.options.noDelete) findings.keptWorkspace = attempt.workspace
      return work(attempt)
    })
  }

  protected async prepare(attempt: Attempt, engine: Engine, deadline: Deadline): Promise<WorkspaceWatch> {
    const { evalCase, cancel } = this.trial
    await within(deadline, cancel, (signal) => prepareWorkspace(attempt, evalCase, engine, signal))
    // What the hook writes in the workspace is no change of the agent's.
    await this.functions.runHook(attempt, engine.servicePort?.())
    const watch = new WorkspaceWatch(attempt, evalCase)
    await watch.start()
    return watch
  }

  protected announce(turn: Turn): void {
    this.trial.emit({ type: 'turn', number: turn.turn_number })
  }

  protected async archive(
    attempt: Attempt,
    conversation: Conversation,
    changed: FileChange[],
  ): Promise<void> {
    const { evalCase, cancel } = this.trial
    this.findings.conversation = conversation
    this.outputs.write('response.md', finalReply(conversation))
    const into = this.outputs.subfolder('workspace')
    conversation.artifacts = conversation.artifacts.concat(
      await collectArtifacts(
        attempt,
        evalCase.artifactGlobs,
        evalCase.collectsChanges ? changed : [],
        into,
        cancel,
      ),
    )
  }

  /** `ask` runs the check or the judge. `key` is there for those whose results are recorded. */
  protected consult(_step: Step, ask: () => Promise<Judgement>, _key?: string): Promise<Judgement> {
    return ask()
  }

  async #consultAndRecord(step: Step, ask: () => Promise<Judgement>): Promise<Judgement> {
    const key = (await this.context.fingerprints.stepKeys(this.trial.evalCase)).get(step)
    if (!key) return this.consult(step, ask)
    const record = (judgement: Judgement): Judgement => {
      this.findings.judgements = { ...this.findings.judgements, [key]: judgement }
      return judgement
    }
    if (isUsersCode(step)) record(NO_VERDICT)
    return record(await this.consult(step, ask, key))
  }

  #grading(attempt: Attempt, recording: Conversation, changes: () => Promise<AgentChanges>): Grading {
    const { findings } = this
    const { evalCase, cancel, folder } = this.trial
    const calls = new Map<Judge['id'], number>()
    return {
      attempt,
      evalCase,
      recording,
      startedAt: this.recordedAt ?? findings.startedAt,
      declared: {
        root: folder,
        paths: recording.artifacts.filter((path) => path.startsWith(`${AGENT_EVIDENCE}/`)),
      },
      changes,
      keepFile: fileKeeper(this.outputs, findings.conversation.artifacts),
      engines: this.context.engines,
      cancel,
      evidence: this.outputs.subfolder('judge'),
      nextCall({ id }) {
        const number = (calls.get(id) ?? 0) + 1
        calls.set(id, number)
        return number
      },
      spend: (usage) => void findings.judgeUsage.push(usage),
      consult: (check, run) => this.#consultAndRecord(check, run),
    }
  }

  protected async judge(
    attempt: Attempt,
    recording: Conversation,
    changes: () => Promise<AgentChanges>,
  ): Promise<void> {
    const { findings } = this
    const { suite } = this.context
    const { cancel } = this.trial
    await this.trial.beforeGrading?.()
    const noteRetry = ({ message, at }: ExecutionError): void =>
      attempt.warn({ message: `a judge was run again: ${message}`, at })
    const judgeOnce = (run: () => Promise<Judgement>, judge: Judge): Promise<Judgement> =>
      this.#consultAndRecord(judge, () => withRetries(suite.retry, cancel, run, noteRetry))
    const grading = this.#grading(attempt, recording, changes)
    findings.verdict = await (recording.failedGate
      ? gradeStopped(grading, recording.failedGate)
      : grade(grading, judgeOnce))
  }
}

export class LiveAttempt extends AttemptRun {
  /** Whatever would keep the case from a verdict is found here, before the agent costs anything. */
  async #ready(): Promise<Engine> {
    const { suite, engines } = this.context
    const { evalCase } = this.trial
    await readySimulator(evalCase, suite, engines)
    const engine = engines.get(suite.engine)
    await readyJudges(evalCase, suite, engines)
    // Read first, so that an edit made while a service starts is not taken for part of it.
    await this.context.fingerprints.agent()
    await engine.ready()
    await this.noteKey()
    return engine
  }

  async #callAndGrade(attempt: Attempt, engine: Engine): Promise<void> {
    const { findings, context, trial } = this
    const { evalCase, cancel } = trial
    const deadline = startDeadline(evalCase.timeLimit)
    this.functions.deadline = deadline
    const watch = await this.prepare(attempt, engine, deadline)
    const conversation = await converse({
      attempt,
      evalCase,
      engine,
      engines: context.engines,
      deadline,
      cancel,
      evidence: this.outputs.subfolder('agent'),
      outputs: this.outputs,
      onTurn: (turn) => this.announce(turn),
    })
    const changes = await settled(watch.findChanges())
    // Changes that cannot be found are reported by whatever grades them.
    const { files: changed } = await changes().catch(() => ({ files: [] }))
    await this.archive(attempt, conversation, changed)
    if (conversation.error) throw conversation.error
    findings.recordedFiles = context.suite.beforeEach
      ? { not_kept: 'the suite has before_each' }
      : await recordFiles(context, trial, attempt, changes)
    await this.judge(
      attempt,
      conversation,
      await settled(changes().then(({ files }) => watch.describe(files))),
    )
  }

  /** A clean-up that fails may spoil later attempts, so it takes a PASS away. It hides no other result. */
  async #cleanUp(attempt: Attempt): Promise<void> {
    await this.functions.cleanUp().catch((thrown: unknown) => {
      const { verdict } = this.findings
      const error = asExecutionError(thrown)
      if (verdict?.status === 'PASS') Object.assign(verdict, { status: 'ERROR', error })
      else attempt.warn({ message: error.message, at: error.at })
    })
  }

  protected async run(): Promise<void> {
    const { suite, skills } = this.context
    const engine = await this.#ready()
    this.findings.startedAt = new Date()
    await this.inWorkspace(
      (attempt) => this.#callAndGrade(attempt, engine).finally(() => this.#cleanUp(attempt)),
      needsWorkspace(suite, this.trial.evalCase, skills),
    )
  }
}
