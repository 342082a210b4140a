// The module transport: one call of the user's function a turn, made in the suite's worker.

import type { Event } from '../../../model/event.js'
import type { Message } from '../../../model/message.js'
import type { ModuleTransport } from '../../../suite/engine/custom/types.js'
import type { CustomEngineConfig } from '../../../suite/engine/types.js'
import { asExecutionError, ExecutionError, startOf } from '../../../system/errors.js'
import type { JsonObject } from '../../../system/json.js'
import { LIMITS, overLimit } from '../../../system/limits.js'
import { displayPath } from '../../../system/place.js'
import type { Attempt } from '../../../workspace/attempt.js'
import { withSpans } from '../../decoders/spans.js'
import { type FoldOptions, fold, interruptedBy } from '../../fold.js'
import { readSessionResult } from '../../session-result.js'
import { SessionSpend } from '../../spend.js'
import type { Role, Session, SessionResult } from '../../types.js'
import { callValues, Renderer, sessionValues, type Values } from '../templates.js'
import type { AgentInput } from './agent.js'
import type { AgentOutcome, runAgent } from './job.js'

/** A function that never yields keeps its worker from saying what had come. */
const RECALL_MS = 2000

function resultFrom(
  outcome: AgentOutcome,
  { path, at }: ModuleTransport,
  attempt: Attempt,
  { messages, session }: Pick<FoldOptions, 'messages' | 'session'>,
): SessionResult {
  if ('thrown' in outcome) {
    const { message, stack } = outcome.thrown
    throw new ExecutionError(`the agent threw ${message}`, {
      at: outcome.thrown.at ?? at,
      excerpts: [startOf('stack', stack)],
    })
  }
  if ('misfit' in outcome)
    throw new ExecutionError(`${displayPath(attempt.suite.projectRoot, path)} ${outcome.misfit}`, { at })
  const text = 'eventsJson' in outcome ? outcome.eventsJson : outcome.sessionResultJson
  if (Buffer.byteLength(text) > LIMITS.resultBytes)
    throw new ExecutionError(overLimit('the result', LIMITS.resultBytes), { at })
  const warn = (message: string): void => attempt.warn({ message })
  const amend = (events: Event[]): Event[] => (outcome.spans ? withSpans(events, outcome.spans) : events)
  if ('eventsJson' in outcome) return fold(amend(JSON.parse(text)), { messages, warn, session })
  const excerpts = [startOf('result', text)]
  try {
    return readSessionResult(
      { text, source: 'result', processExitCode: 0 },
      { messages, warn, excerpts },
      amend,
    )
  } catch (error) {
    throw asExecutionError(error, { excerpts })
  }
}

export async function openModuleSession(
  config: CustomEngineConfig,
  module: ModuleTransport,
  attempt: Attempt,
  suiteValues: Values,
  role: Role = 'agent',
): Promise<Session> {
  const base = sessionValues(suiteValues, attempt.workspace)
  const conversation_id = String(base.conversation_id)
  const ownEnv = new Renderer(config, suiteValues).entries(config.env)
  const session = new SessionSpend()
  const inWorker = role === 'agent' ? attempt.functions.inWorker : attempt.functions.apart()
  let sessionId: string | undefined
  await attempt.functions.importFile(module.path, ownEnv)

  async function keepWhatHadCome(error: unknown, messages: Message[]): Promise<SessionResult> {
    const soFar = await inWorker<typeof runAgent>(
      'agent',
      { interrupted: true },
      AbortSignal.timeout(RECALL_MS),
    ).catch(() => undefined)
    if (!soFar) throw error
    return interruptedBy(asExecutionError(error), () => resultFrom(soFar, module, attempt, { messages }))
  }

  return {
    async send(call) {
      const values = callValues(base, attempt, call, { sessionId })
      const input = {
        attachments: [],
        ...(values.session_input as JsonObject),
        prompt: values.prompt,
        messages: values.history,
        vars: values.vars,
        kwargs: new Renderer(config, values).entries(config.kwargs),
        conversation_id,
      } as unknown as Omit<AgentInput, 'state' | 'signal'>
      const request = {
        path: module.path,
        export: module.export,
        traces: module.traces,
        ownEnv,
        input,
      }
      const result = await inWorker<typeof runAgent>('agent', request, call.signal)
        .then((outcome) => {
          if (outcome?.workspaceWasAsked && role === 'agent')
            Object.assign(attempt, { hasWorkspace: true, workspaceWasAsked: true })
          return resultFrom(outcome as AgentOutcome, module, attempt, { messages: call.messages, session })
        })
        .catch((error: unknown) => keepWhatHadCome(error, call.messages))
      sessionId = result.session_id
      return result
    },
    close: async () => {},
  }
}
