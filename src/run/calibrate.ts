// Puts a given reply before a case's model judges, with no agent.

import { Engines } from '../agent/engines.js'
import { readyJudges } from '../grade/grade.js'
import { modelJudge } from '../grade/judge/judge.js'
import { fileKeeper } from '../grade/show-file.js'
import type { Grading, Judgement } from '../grade/types.js'
import { OWN } from '../model/arm.js'
import { type Turn, totalUsage, type Usage } from '../model/recording.js'
import type { Case } from '../suite/case/types.js'
import type { LoadRequest } from '../suite/context.js'
import { mapsRetrieved } from '../suite/engine/reach.js'
import { showsChanges } from '../suite/grading/needs.js'
import { type ModelJudge, modelJudgesOf } from '../suite/grading/types.js'
import type { Label } from '../suite/labels.js'
import type { Suite } from '../suite/types.js'
import { startDeadline, within } from '../system/deadline.js'
import { asExecutionError } from '../system/errors.js'
import { Evidence } from '../system/evidence.js'
import type { InWorker } from '../system/jobs.js'
import type { Problem } from '../system/place.js'
import { Semaphore } from '../system/semaphore.js'
import type { Attempt } from '../workspace/attempt.js'
import { prepareWorkspace } from '../workspace/prepare.js'
import { AttemptFunctions } from './functions.js'
import { outputLocation, type RunPlan } from './plan.js'
import { Redactor } from './redact.js'
import { withRetries } from './retry.js'
import type { Run } from './run.js'
import { Workspaces } from './workspaces.js'

export const IDLE_REPLY = 'Thank you for your message.'

export interface Sample {
  evalCase: Case
  /** It is absent for an agent that does nothing: it gives `IDLE_REPLY`, calls no tool and changes no file. */
  labelled?: Pick<Label, 'reply' | 'transcript' | 'retrieved'>
  /** Where the prompts and answers are kept. */
  folder: string
}

/** It has one judgement for each of the case's model judges, with secrets masked. */
export type SampleResult = { judgements: Judgement[] } | { error: Problem }

function turnOf({ evalCase: { turns }, labelled }: Sample, suite: Suite): Turn {
  const variables = turns.flatMap(({ captures }) => captures.map(({ variable }) => variable))
  return {
    turn_number: 1,
    status: 'completed',
    messages: turns.map(({ text, simulated }) => (simulated ? `(The user was told: ${text})` : text)),
    response: labelled?.reply ?? IDLE_REPLY,
    transcript: labelled?.transcript ?? [],
    retrieved: !labelled && mapsRetrieved(suite.engine) ? [] : labelled?.retrieved,
    tools_reported: !labelled || labelled.transcript !== undefined,
    captures: labelled ? {} : Object.fromEntries(variables.map((name) => [name, '(nothing)'])),
    duration_ms: 0,
    input_tokens: 0,
    output_tokens: 0,
  }
}

/** Judges the samples of one suite. */
export class Calibrator {
  readonly #plan: RunPlan
  readonly #engines: Engines
  readonly #workspaces: Workspaces
  readonly #redactor: Redactor
  readonly #slots: Semaphore

  constructor(
    private readonly suite: Suite,
    request: LoadRequest,
    private readonly run: Run,
    private readonly cancel: AbortSignal,
    private readonly inWorker: InWorker,
  ) {
    const { options } = request
    this.#plan = {
      suite,
      project: '',
      options,
      request,
      output: outputLocation(request),
      scratch: run.scratchFor(suite),
    }
    this.#engines = new Engines(suite)
    this.#workspaces = new Workspaces(suite, OWN)
    this.#redactor = new Redactor(suite)
    this.#slots = new Semaphore(suite.parallelism)
  }

  /** A label holds no files, so the judge is told that it lacks them, and not that the agent made none. */
  #withoutFiles(judge: ModelJudge, { evalCase, labelled }: Sample): ModelJudge {
    const hadFiles =
      (showsChanges(judge) && this.#engines.get(this.suite.engine).seesWorkspace) ||
      judge.context.files?.length
    const hadTurns = (evalCase.turns.length > 1 || evalCase.scenario) && !labelled?.transcript
    return {
      ...judge,
      context: { ...judge.context, workspace_diff: 'omit', generated_files: 'omit', files: [] },
      withheld: [
        ...(hadFiles ? ['the files that the agent made or changed'] : []),
        ...(hadTurns ? ["the agent's earlier replies"] : []),
      ],
    }
  }

  async #ask(sample: Sample, attempt: Attempt, spend: Grading['spend']): Promise<Judgement[]> {
    const { suite, cancel } = this
    const { evalCase, labelled, folder } = sample
    const judges = modelJudgesOf(evalCase.judges)
    const looksAtFiles = judges.some(
      (judge) => judge.context.files || this.#engines.get(judge.engine).seesWorkspace,
    )
    if (!labelled && looksAtFiles)
      await within(startDeadline(evalCase.timeLimit), cancel, (signal) =>
        prepareWorkspace(attempt, evalCase, this.#engines.get(suite.engine), signal),
      )
    const evidence = new Evidence(folder, attempt.masker)
    let calls = 0
    const grading: Grading = {
      attempt,
      evalCase,
      recording: { turns: [turnOf(sample, suite)] },
      declared: { root: folder, paths: [] },
      changes: async () => ({ files: [], diff: '' }),
      keepFile: fileKeeper(evidence, []),
      engines: this.#engines,
      cancel,
      evidence,
      startedAt: new Date(),
      nextCall: () => ++calls,
      spend,
    }
    const judgements: Judgement[] = []
    for (const judge of judges) {
      const ask = async (): Promise<Judgement> =>
        modelJudge.run(labelled ? this.#withoutFiles(judge, sample) : judge, grading)
      const { passed, assertions } = await withRetries(suite.retry, cancel, ask, () => {})
      judgements.push({ passed, assertions: assertions.map((each) => this.#redactor.assertion(each)) })
    }
    return judgements
  }

  async #judge(sample: Sample): Promise<SampleResult> {
    const { suite, run, cancel, inWorker } = this
    const { evalCase } = sample
    const spent: Usage[] = []
    let judgements: Judgement[] = []
    try {
      cancel.throwIfAborted()
      await readyJudges({ ...evalCase, judges: modelJudgesOf(evalCase.judges) }, suite, this.#engines)
      const { masker } = this.#redactor
      const functions = new AttemptFunctions(suite, { evalCase, cancel, inWorker }, false)
      const order = { evalCase, skills: [], masker, functions, warn: () => {}, isNeeded: true }
      await this.#workspaces.use(this.#plan, order, async (attempt) => {
        judgements = await this.#ask(sample, attempt, (usage) => spent.push(usage))
      })
      return { judgements }
    } catch (error) {
      cancel.throwIfAborted()
      return { error: this.#redactor.error(asExecutionError(error, { at: evalCase.at })) }
    } finally {
      run.budget.add(totalUsage(spent), false)
    }
  }

  /** Rejects when the run is cancelled, or has spent its budget. */
  judge(sample: Sample): Promise<SampleResult> {
    const { options, output } = this.#plan
    return this.#slots.run(() => this.run.admit(options, output.folder, () => this.#judge(sample)))
  }

  async close(): Promise<void> {
    await Promise.all([this.#engines.close(), this.#workspaces.close()])
  }
}
