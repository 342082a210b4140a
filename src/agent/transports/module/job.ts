// Runs in the suite's worker: calls the user's function, and makes plain data of what it returns.

import { mkdirSync } from 'node:fs'
import type { JobTools } from '../../../system/jobs.js'
import { describeThrown, type Thrown } from '../../../system/stack.js'
import { applyWorkerEnv, type WorkerEnv } from '../../../system/worker-env.js'
import { type Returned, readReturned } from '../../decoders/returned.js'
import { SoFar } from '../../decoders/so-far.js'
import type { AgentInput } from './agent.js'
import { noFunction, refuseAsText, withAdvice } from './misfits.js'

interface TurnRequest {
  path: string
  export: string
  env: WorkerEnv
  /** `engine.custom.env`. */
  ownEnv: Record<string, string>
  input: Omit<AgentInput, 'state' | 'signal'>
  /** The ids of other conversations, which are over. */
  ended: string[]
}

/** `interrupted` asks for what that conversation's last turn had brought. */
type AgentRequest = TurnRequest | { interrupted: string }

export type AgentOutcome = Returned | { thrown: Thrown }

interface Conversation {
  state: AgentInput['state']
  seenIds: Set<string>
  soFar: SoFar
  workspaceWasAsked: boolean
}

/** By conversation id. It holds the user's own objects, so it cannot travel with each request. */
const conversations = new Map<string, Conversation>()

function argumentOf({ input }: TurnRequest, conversation: Conversation, signal: AbortSignal): AgentInput {
  let { workspace } = input
  const argument = {
    ...input,
    state: conversation.state,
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
  { load, signal }: JobTools,
): Promise<AgentOutcome> {
  applyWorkerEnv(request.env, request.ownEnv)
  try {
    const exports = await load(request.path)
    const agent = exports[request.export]
    if (typeof agent !== 'function') return { misfit: noFunction(exports, request.export) }
    signal.throwIfAborted()
    const returned: unknown = await agent(argumentOf(request, conversation, signal))
    return await readReturned(returned, { ...conversation, asked: request.input })
  } catch (error) {
    return { thrown: withAdvice(describeThrown(error)) }
  }
}

export async function runAgent(
  request: AgentRequest,
  tools: JobTools,
): Promise<(AgentOutcome & { workspaceWasAsked?: boolean }) | undefined> {
  if ('interrupted' in request) {
    const events = conversations.get(request.interrupted)?.soFar.events
    return events?.length ? { eventsJson: JSON.stringify(events) } : undefined
  }
  for (const ended of request.ended) conversations.delete(ended)
  const id = request.input.conversation_id
  const soFar = new SoFar()
  const conversation = conversations.get(id) ?? {
    state: {},
    seenIds: new Set(),
    workspaceWasAsked: false,
    soFar,
  }
  conversations.set(id, Object.assign(conversation, { soFar }))
  const outcome = await takeTurn(request, conversation, tools)
  return { ...outcome, workspaceWasAsked: conversation.workspaceWasAsked }
}
