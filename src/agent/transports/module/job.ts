// Runs in the suite's worker: calls the user's function, and makes plain data of what it returns.
import { mkdirSync } from 'node:fs'
import type { JobTools } from '../../../system/jobs.js'
import { isObject } from '../../../system/json.js'
import { describeThrown, type Thrown } from '../../../system/stack.js'
import { applyWorkerEnv, type WorkerEnv } from '../../../system/worker-env.js'
import type { Report } from '../../custom/report.js'
import { isGeneration, isStreaming, readGeneration, readStreaming } from '../../decoders/ai-sdk.js'
import { isGraphState, readGraphState } from '../../decoders/langgraph.js'
import { isRunResult, readRunResult } from '../../decoders/openai-agents.js'
import type { AgentInput } from './agent.js'
import { noFunction, refuseAsText, unreadable, withAdvice } from './misfits.js'
import { SoFar } from './so-far.js'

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

/** Results cross as JSON, so that checks see a tool's arguments as they are stored. */
export type AgentOutcome =
  { reportJson: string } | { sessionResultJson: string } | { thrown: Thrown } | { misfit: string }

interface Conversation {
  state: AgentInput['state']
  seenMessages: Set<string>
  soFar: SoFar
  workspaceWasAsked: boolean
}

/** By conversation id. It holds the user's own objects, so it cannot travel with each request. */
const conversations = new Map<string, Conversation>()

const reported = (report: Report): AgentOutcome => ({ reportJson: JSON.stringify(report) })

async function readReturned(
  value: unknown,
  input: TurnRequest['input'],
  { seenMessages, soFar }: Conversation,
): Promise<AgentOutcome> {
  if (typeof value === 'string') return reported({ reply: value })
  if (isStreaming(value)) return reported(await readStreaming(value, soFar))
  if (isRunResult(value)) return reported(await readRunResult(value, soFar))
  if (
    isObject(value) &&
    ('final_message' in value || 'exit_code' in value || Array.isArray(value.transcript))
  )
    return { sessionResultJson: JSON.stringify({ ...value, exit_code: value.exit_code ?? 0 }) }
  if (isGeneration(value)) return reported(readGeneration(value))
  if (isGraphState(value)) return reported(readGraphState(value, input, seenMessages))
  return { misfit: unreadable(value) }
}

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
    return await readReturned(returned, request.input, conversation)
  } catch (error) {
    return { thrown: withAdvice(describeThrown(error)) }
  }
}

export async function runAgent(
  request: AgentRequest,
  tools: JobTools,
): Promise<(AgentOutcome & { workspaceWasAsked?: boolean }) | undefined> {
  if ('interrupted' in request) {
    const report = conversations.get(request.interrupted)?.soFar.report()
    return report && reported(report)
  }
  for (const ended of request.ended) conversations.delete(ended)
  const id = request.input.conversation_id
  const soFar = new SoFar()
  const conversation = conversations.get(id) ?? {
    state: {},
    seenMessages: new Set(),
    workspaceWasAsked: false,
    soFar,
  }
  conversations.set(id, Object.assign(conversation, { soFar }))
  const outcome = await takeTurn(request, conversation, tools)
  return { ...outcome, workspaceWasAsked: conversation.workspaceWasAsked }
}
