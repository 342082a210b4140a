// The arms of one suite's run. An attempt gets its arm's context, and need not know which arm that is.
import { dirname } from 'node:path'
import { Engines } from '../agent/engines.js'
import { modelLabel } from '../agent/transports/templates.js'
import { BASELINE, OWN, type Variant } from '../model/arm.js'
import type { AttemptRecord } from '../results/store/attempt-record.js'
import { keepSkillTexts } from '../results/store/skill-texts.js'
import { agentModuleOf } from '../suite/depends/dependencies.js'
import type { McpServer } from '../suite/engine/types.js'
import { loadedCases } from '../suite/types.js'
import { uniqueBy } from '../system/collections.js'
import { isWithin } from '../system/confine.js'
import { asExecutionError } from '../system/errors.js'
import { isPythonFile } from '../system/jobs.js'
import type { AgentAtRef } from './against/agent.js'
import { type enterCheckout, WorkingFolder } from './against/working-folder.js'
import type { SuiteContext, Trial } from './context.js'
import { Fingerprints } from './fingerprint.js'
import type { BaselineMarks } from './manifest.js'
import type { RunPlan } from './plan.js'
import { Redactor } from './redact.js'
import { RecordingCache } from './replay/cache.js'
import { Recordings } from './replay/recordings.js'
import { runTrial } from './trial.js'
import { Workspaces } from './workspaces.js'

export interface Baseline {
  atRef?: AgentAtRef
  /** It also knows the secrets of the suite at the ref. */
  redactor: Redactor
  marks: BaselineMarks
}

export async function findBaseline(plan: RunPlan, cancel: AbortSignal): Promise<Baseline> {
  const { suite } = plan
  if (!suite.against) {
    const isBlind = suite.variants.length > 1 && suite.skills.length === 0
    return { redactor: new Redactor(suite), marks: { blind_baseline: isBlind || undefined } }
  }
  const ref = suite.against.value
  const atRef = await (await import('./against/agent.js')).agentAt(suite.against, plan, cancel)
  if (typeof atRef === 'string') {
    const redactor = new Redactor(suite)
    return { redactor, marks: { blind_baseline: true, no_baseline: { ref, reason: redactor.text(atRef) } } }
  }
  const redactor = new Redactor({ ...suite, secrets: [...suite.secrets, ...atRef.suite.secrets] })
  const { name, connection } = atRef.suite.engine
  const at_ref = {
    commit: atRef.checkout.commit,
    engine_name: name,
    model_name: redactor.text(modelLabel(connection)),
    // Its files are read now, before it can write to its checkout.
    ...(await new Fingerprints(atRef.suite, redactor.masker).agent().catch(() => ({}))),
  }
  return { atRef, redactor, marks: { against: ref, at_ref } }
}

const isReal = ({ source }: McpServer): boolean => source.kind === 'stdio' || source.kind === 'http'

/** A mocked server belongs to today's case, and a real one to the agent. */
function serversAt({ suite, checkout }: AgentAtRef): (today: McpServer[]) => McpServer[] {
  const all = loadedCases(suite).flatMap(({ mcpServers }) => mcpServers)
  const then = checkout.redirect(uniqueBy(all, ({ name }) => name))
  return (today) => {
    const mocks = today.filter((server) => !isReal(server))
    const has = (servers: McpServer[], { name }: McpServer): boolean =>
      servers.some((each) => each.name === name)
    return [
      ...mocks,
      ...then.filter((server) => !has(mocks, server) && (isReal(server) || has(today, server))),
    ]
  }
}

/** The agent is the ref's. The cases, their checks and the simulated user stay today's. */
function contextAt(own: SuiteContext, atRef: AgentAtRef): SuiteContext {
  const { engine, skills, env, declaredEnv, hostEnv, isolation, hasOwnHome, setupSteps } = atRef.suite
  // A hook sets up the code that it was written for. Today's serves a suite that had none.
  const { python, beforeEach = own.suite.beforeEach } = atRef.suite
  own.engines.get(engine, atRef.suite)
  return {
    ...own,
    suite: {
      ...own.suite,
      engine,
      skills,
      env,
      declaredEnv,
      hostEnv,
      isolation,
      hasOwnHome,
      setupSteps,
      python,
      beforeEach,
    },
    skills,
    // It has its skill, so an agent that looks at its variant is told so.
    workspaces: new Workspaces(atRef.suite, OWN, serversAt(atRef)),
  }
}

export class Arms {
  readonly own: SuiteContext
  readonly #contexts: Record<Variant, SuiteContext>
  readonly #checkout: AgentAtRef['checkout'] | undefined
  /** It is there when the baseline has a function that the worker must call in the checkout. */
  readonly #workingFolder: WorkingFolder | undefined

  constructor(plan: RunPlan, folder: string, { redactor, atRef, marks }: Baseline) {
    const { suite } = plan
    const baseline = atRef && [atRef.checkout.commit, suite.against?.setup]
    this.own = {
      ...plan,
      redactor,
      skills: suite.skills,
      engines: new Engines(suite),
      fingerprints: new Fingerprints(suite, redactor.masker, baseline),
      cache: new RecordingCache(dirname(folder)),
      recordings: new Recordings(plan, folder),
      workspaces: new Workspaces(suite, OWN),
    }
    const noSkill = { ...this.own, skills: [], workspaces: new Workspaces(suite, BASELINE) }
    this.#contexts = { [OWN]: this.own, [BASELINE]: atRef ? contextAt(this.own, atRef) : noSkill }
    if (!atRef) return
    const functions = [agentModuleOf(atRef.suite), atRef.suite.beforeEach?.path]
    if (functions.some((path) => path && !isPythonFile(path))) this.#workingFolder = new WorkingFolder()
    this.#checkout = atRef.checkout
    const texts = { ...marks.at_ref, start_time: new Date().toISOString() }
    keepSkillTexts(folder, texts, atRef.suite.skillRoot, redactor.masker)
  }

  /** Today's Python checks run in today's process, unless they share a Python hook's objects in the baseline's. */
  #withTodaysChecks(trial: Trial): Trial {
    const { variant, inWorker } = trial
    const [checkout, hook] = [this.#checkout, this.#contexts[variant].suite.beforeEach]
    if (!checkout || variant === OWN || (hook && isPythonFile(hook.path))) return trial
    const python = { ...this.own.suite.python, env: this.own.suite.env }
    return {
      ...trial,
      inWorker(name, input, signal, owner) {
        const isTodays = owner?.python && !isWithin(checkout.folder, (input as { path: string }).path)
        return inWorker(name, input, signal, isTodays ? { ...owner, python } : owner)
      },
    }
  }

  runTrial(given: Trial, admit: Parameters<typeof runTrial>[2]): Promise<AttemptRecord> {
    const trial = this.#withTodaysChecks(given)
    const [context, shared, checkout] = [this.#contexts[trial.variant], this.#workingFolder, this.#checkout]
    if (!shared || !checkout) return runTrial(context, trial, admit)
    let leave = (): void => {}
    const enter = async (variant?: Variant): Promise<void> => {
      leave()
      leave = () => {}
      const place = variant === BASELINE ? { top: checkout.top, folder: checkout.folder } : undefined
      if (variant)
        leave = await shared.enter(place?.folder, () =>
          trial.inWorker<typeof enterCheckout>('enter', place, trial.cancel).catch((error: unknown) => {
            throw asExecutionError(error, { at: context.suite.against?.at })
          }),
        )
    }
    const beforeGrading = trial.variant === BASELINE ? () => enter(OWN) : undefined
    return runTrial(context, { ...trial, beforeGrading }, (attempt) =>
      admit(() =>
        enter(trial.variant)
          .then(attempt)
          .finally(() => enter()),
      ),
    )
  }

  async close(): Promise<void> {
    await Promise.all(Object.values(this.#contexts).map(({ workspaces }) => workspaces.close()))
  }
}
