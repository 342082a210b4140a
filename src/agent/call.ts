// One call to any engine: held to its deadline, with the evidence archived however it ends.
import { type Deadline, secondsLeft, tighten, within } from '../system/deadline.js'
import { asExecutionError, ExecutionError } from '../system/errors.js'
import type { Evidence } from '../system/evidence.js'
import type { Attempt } from '../workspace/attempt.js'
import { archiveArtifacts } from './artifacts.js'
import { costOf } from './cost.js'
import { withoutReasoning } from './reasoning.js'
import type { Call, Engine, Session, SessionResult } from './types.js'

const RESULT_FILE = 'session-result.json'
const STDERR_FILE = 'stderr.txt'
const TIMEOUT_EXIT_CODE = 124

/** The names that a call's evidence folder must reserve. */
export const CALL_FILES = [RESULT_FILE, STDERR_FILE]

export interface EngineCall
  extends Pick<Call, 'messages' | 'history' | 'vars' | 'answerSchema' | 'stopWhen'> {
  attempt: Attempt
  engine: Engine
  session: Session
  /** What the call may take, before the engine's own limit. */
  deadline: Deadline
  /** What archiving its artifacts may take. */
  outerDeadline: Deadline
  cancel: AbortSignal
  evidence: Evidence
}

export interface Answer extends SessionResult {
  duration_ms: number
  /** The stored artifacts, as paths from the attempt's folder. */
  stored: string[]
}

function archiveFailure(error: ExecutionError, evidence: Evidence, duration_ms: number, soFar = {}): void {
  for (const { label, text } of error.excerpts) {
    if (text && label === 'stderr') evidence.write(STDERR_FILE, text)
    else if (text) evidence.add(`${label.replaceAll(' ', '-')}.txt`, text)
  }
  if (error.kind !== 'timeout') return
  const stderr = [error.excerpts.find(({ label }) => label === 'stderr')?.text, error.message]
    .filter(Boolean)
    .join('\n')
  evidence.writeJson(RESULT_FILE, {
    final_message: '',
    ...soFar,
    exit_code: TIMEOUT_EXIT_CODE,
    duration_ms,
    stderr,
  })
}

export async function callEngine(call: EngineCall): Promise<Answer> {
  const { attempt, engine, session, messages, history, vars, answerSchema, stopWhen, cancel, evidence } = call
  let startedAt = performance.now()
  const elapsed = (): number => Math.round(performance.now() - startedAt)
  function send(waitedMs: number): Promise<SessionResult> {
    // Waiting for a rate limit is not the agent's time.
    for (const each of new Set([call.deadline, call.outerDeadline])) each.endsAt += waitedMs
    const deadline = tighten(call.deadline, engine.timeLimit)
    const timeoutSeconds = secondsLeft(deadline)
    startedAt = performance.now()
    return within(deadline, cancel, (signal) =>
      session.send({ messages, history, vars, answerSchema, stopWhen, signal, timeoutSeconds }),
    )
  }
  const result = await (engine.pace?.run(send, cancel) ?? send(0)).catch((thrown: unknown) => {
    const error = asExecutionError(thrown)
    if (!cancel.aborted) archiveFailure(error, evidence, elapsed())
    throw error
  })
  const duration_ms = result.duration_ms || elapsed()
  evidence.writeJson(RESULT_FILE, result.archive)
  if (result.interrupted && result.fault) {
    cancel.throwIfAborted()
    archiveFailure(result.fault, evidence, duration_ms, result.archive)
  }
  if (result.stderr) evidence.write(STDERR_FILE, result.stderr)
  const { artifacts } = result
  const stored = artifacts
    ? await within(call.outerDeadline, cancel, (signal) =>
        archiveArtifacts(attempt, artifacts, evidence, signal),
      )
    : []
  const cost_usd = await costOf(result, engine.connection)
  return { ...withoutReasoning(result), duration_ms, cost_usd, stored }
}

export function exitError(who: string, { exit_code, excerpts }: SessionResult): ExecutionError {
  return new ExecutionError(`${who} failed with exit code ${exit_code}`, { excerpts })
}
