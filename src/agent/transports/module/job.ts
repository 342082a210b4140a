// Runs in the suite's worker: calls the user's function, and makes plain data of what it returns.

import { mkdirSync } from 'node:fs'
import { callFunction, isPythonFile, type JobTools, noFunction } from '../../../system/jobs.js'
import { describeThrown, type Thrown } from '../../../system/stack.js'
import { type Returned, readReturned } from '../../decoders/returned.js'
import { SoFar } from '../../decoders/so-far.js'
import type { AgentInput } from './agent.js'
import { NO_EXPORT, refuseAsText, withAdvice } from './misfits.js'

interface TurnRequest {
  path: string
  export: string
  /** `engine.custom.env`. */
  ownEnv: Record<string, string>
  input: Omit<AgentInput, 'state' | 'signal'>
}

/** `interrupted` asks for what the last turn had brought. */
type AgentRequest = TurnRequest | { interrupted: true }

export type AgentOutcome = Returned | { thrown: Thrown }

interface Conversation {
  seenIds: Set<string>
  soFar: SoFar
  workspaceWasAsked: boolean
}

const CONVERSATION = 'conversation'

function argumentOf(
  { input }: TurnRequest,
  conversation: Conversation,
  { memory, signal }: JobTools,
): AgentInput {
  let { workspace } = input
  const argument = {
    ...input,
    state: memory.state,
    signal,
    get workspace() {
      if (!conversation.workspaceWasAsked) {
        // It is not there yet if nothing else in the case needs it.
        mkdirSync(input.workspace, { recursive: true, mode: 0o700 })
        conversation.workspaceWasAsked = true
      }
      return workspace
    },
    set workspace(other) {
      workspace = other
    },
  }
  return Object.defineProperty(argument, Symbol.toPrimitive, { value: refuseAsText })
}

async function takeTurn(
  request: TurnRequest,
  conversation: Conversation,
  tools: JobTools,
): Promise<AgentOutcome> {
  const { path, export: name, ownEnv, input } = request
  try {
    const exports = await tools.load(path, ownEnv)
    const agent = exports[name]
    if (typeof agent !== 'function')
      return { misfit: noFunction(exports, name, 'module.export', isPythonFile(path) ? '' : NO_EXPORT) }
    tools.signal.throwIfAborted()
    const returned: unknown = await callFunction(path, agent, argumentOf(request, conversation, tools), input)
    return await readReturned(returned, { ...conversation, asked: request.input })
  } catch (error) {
    return { thrown: withAdvice(describeThrown(error)) }
  }
}

export async function runAgent(
  request: AgentRequest,
  tools: JobTools,
): Promise<(AgentOutcome & { workspaceWasAsked?: boolean }) | undefined> {
  const earlier = tools.memory.kept.get(CONVERSATION) as Conversation | undefined
  if ('interrupted' in request) {
    const events = earlier?.soFar.events
    return events?.length ? { eventsJson: JSON.stringify(events) } : undefined
  }
  const soFar = new SoFar()
  const conversation = { ...(earlier ?? { seenIds: new Set<string>(), workspaceWasAsked: false }), soFar }
  tools.memory.kept.set(CONVERSATION, conversation)
  const outcome = await takeTurn(request, conversation, tools)
  return { ...outcome, workspaceWasAsked: conversation.workspaceWasAsked }
}
