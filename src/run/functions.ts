// The user's own functions, as one attempt calls them: importing them, the hook and its clean-up.
import type { Case } from '../suite/case/types.js'
import type { EngineConfig } from '../suite/engine/types.js'
import { checkFilesOf } from '../suite/grading/needs.js'
import { type Hook, loadedCases, type Suite } from '../suite/types.js'
import { getOrInsert } from '../system/collections.js'
import { secretsOf } from '../system/credentials.js'
import { type Deadline, startDeadline, type TimeLimit, within } from '../system/deadline.js'
import { ExecutionError, startOf } from '../system/errors.js'
import { type InWorker, isPythonFile } from '../system/jobs.js'
import { isObject, type JsonObject, mapValues } from '../system/json.js'
import { displayPath } from '../system/place.js'
import type { Thrown } from '../system/stack.js'
import { type WorkerEnv, workerEnvOf } from '../system/worker-env.js'
import type { Attempt } from '../workspace/attempt.js'
import type { Trial } from './context.js'
import type { cleanUp, importFile, runHook } from './hook-job.js'

/** An import may take this long, however short the case's own limit is. */
const IMPORT_SECONDS = 60
/** How long the clean-up waits for a hook that has run out of time. */
const LATE_HOOK_LIMIT = { seconds: 5, key: 'the wait for a hook that ran out of time' }

const isModule = (engine: EngineConfig): boolean =>
  engine.kind === 'custom' && engine.transport.kind === 'module'

export function isJudgedByFunction({ judges }: Case): boolean {
  return judges.some((judge) => judge.type === 'agent_judge' && isModule(judge.engine))
}

function isGradedByCode(evalCase: Case): boolean {
  return checkFilesOf(evalCase).some(({ kind }) => kind === 'module') || isJudgedByFunction(evalCase)
}

/** Whether a hook, an agent, a judge or a check of the suite is a function, which only its worker can call. */
export function callsUsersCode(suite: Suite): boolean {
  return Boolean(suite.beforeEach) || isModule(suite.engine) || loadedCases(suite).some(isGradedByCode)
}

function errorOf(who: string, { message, stack, at }: Thrown, hook: Hook): ExecutionError {
  return new ExecutionError(`${who} threw ${message}`, {
    at: at ?? hook.at,
    excerpts: [startOf('stack', stack)],
  })
}

/** What the attempts of one arm share. */
const shared = new WeakMap<Suite, { env: WorkerEnv; imports: Map<string, Promise<void>> }>()
let lastAttempt = 0

export class AttemptFunctions {
  /** What the hook left in the state, as far as it is plain data. */
  state: JsonObject = {}
  /** The agent's time. It is moved by as long as an import or the hook takes. */
  deadline: Deadline | undefined
  readonly #attempt = ++lastAttempt
  #cleanUpLimit: TimeLimit | undefined

  constructor(
    private readonly suite: Suite,
    private readonly trial: Pick<Trial, 'evalCase' | 'cancel' | 'inWorker'>,
    private readonly isReplay: boolean,
  ) {}

  get #shared(): { env: WorkerEnv; imports: Map<string, Promise<void>> } {
    return getOrInsert(shared, this.suite, () => ({ env: workerEnvOf(this.suite), imports: new Map() }))
  }

  apart(): InWorker {
    return new AttemptFunctions(this.suite, this.trial, false).inWorker
  }

  readonly inWorker: InWorker = (name, input, signal) => {
    const { path = '' } = input as { path?: string }
    const { env, imports } = this.#shared
    const python = isPythonFile(path) ? { ...this.suite.python, env: this.suite.env } : undefined
    const job = this.trial.inWorker(name, input, signal, {
      attempt: this.#attempt,
      isReplay: this.isReplay,
      env,
      python,
    })
    // A call that went wrong may have cost Python its process, and the next attempt must not pay for a new one.
    if (python && name !== 'import')
      job.then(
        (outcome) => isObject(outcome) && ('thrown' in outcome || 'error' in outcome) && imports.clear(),
        () => imports.clear(),
      )
    return job
  }

  async #uncounted<T>(work: Promise<T>): Promise<T> {
    const startedAt = performance.now()
    const result = await work
    if (this.deadline) this.deadline.endsAt += performance.now() - startedAt
    return result
  }

  readonly importFile = (path: string, ownEnv?: Record<string, string>): Promise<void> => {
    const { evalCase, cancel } = this.trial
    const { imports } = this.#shared
    if (!imports.has(path)) {
      const seconds = Math.max(IMPORT_SECONDS, evalCase.timeLimit.seconds)
      const limit = { seconds, key: `importing ${displayPath(this.suite.projectRoot, path)}` }
      const ask = (signal: AbortSignal): Promise<void> =>
        this.inWorker<typeof importFile>('import', { path, ownEnv }, signal)
      imports.set(path, within(startDeadline(limit), cancel, ask))
    }
    return this.#uncounted(imports.get(path) as Promise<void>)
  }

  #limitOf(what: string, { at }: Hook): TimeLimit {
    const { seconds, key } = this.trial.evalCase.timeLimit
    return { seconds, key: `${key}, in ${what}`, at }
  }

  async runHook(attempt: Attempt, service_port: number | undefined): Promise<void> {
    const hook = this.suite.beforeEach
    if (!hook) return
    const { evalCase, cancel } = this.trial
    const { id: case_id, vars, row } = evalCase
    const request = {
      ...hook,
      input: { case_id, vars, row: row?.values ?? {}, workspace: attempt.workspace, service_port },
    }
    await this.importFile(hook.path)
    this.#cleanUpLimit = LATE_HOOK_LIMIT
    const outcome = await this.#uncounted(
      within(startDeadline(this.#limitOf('before_each', hook)), cancel, (signal) =>
        this.inWorker<typeof runHook>('hook', request, signal),
      ),
    )
    this.#cleanUpLimit = this.#limitOf('the clean-up of before_each', hook)
    if ('thrown' in outcome) throw errorOf('before_each', outcome.thrown, hook)
    if ('misfit' in outcome)
      throw new ExecutionError(`${displayPath(this.suite.projectRoot, hook.path)} ${outcome.misfit}`, {
        at: hook.at,
        kind: 'permanent',
      })
    this.state = mapValues(outcome.state, (json) => JSON.parse(json))
    attempt.masker.add(secretsOf(mapValues(this.state, (value) => (typeof value === 'string' ? value : ''))))
    // The hook may have told the agent where the workspace is.
    attempt.workspaceWasAsked ||= outcome.workspaceWasAsked
  }

  /** It runs in a cancelled run too. */
  async cleanUp(): Promise<void> {
    const hook = this.suite.beforeEach
    if (!hook || !this.#cleanUpLimit) return
    const thrown = await within(startDeadline(this.#cleanUpLimit), new AbortController().signal, (signal) =>
      this.inWorker<typeof cleanUp>('cleanUp', hook, signal),
    )
    if (thrown) throw errorOf('the clean-up of before_each', thrown, hook)
  }
}
