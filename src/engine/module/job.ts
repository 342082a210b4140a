// Runs in the suite's worker: calls the user's function, and makes plain data of what it returns.
import { inspect } from 'node:util'
import type { JobTools } from '../../system/jobs.js'
import { isObject } from '../../system/json.js'
import { describeThrown, type Thrown } from '../../system/stack.js'
import { applyWorkerEnv, type WorkerEnv } from '../../system/worker-env.js'
import type { Report } from '../custom/report.js'
import type { AgentInput } from './agent.js'
import { isGeneration, isStreaming, readGeneration, readStreaming } from './ai-sdk.js'
import { isGraphState, readGraphState } from './langgraph.js'
import { isRunResult, readRunResult } from './openai-agents.js'
import { SoFar } from './so-far.js'

interface TurnRequest {
  path: string
  export: string
  env: WorkerEnv
  /** `engine.custom.env`. */
  ownEnv: Record<string, string>
  input: Omit<AgentInput, 'state' | 'signal'>
}

/** `interrupted` asks for what that conversation's last turn had brought. */
type AgentRequest = TurnRequest | { interrupted: string } | { ended: string }

/** Results cross as JSON, so that checks see a tool's arguments as they are stored. */
export type AgentOutcome =
  { reportJson: string } | { sessionResultJson: string } | { thrown: Thrown } | { misfit: string }

interface Conversation {
  state: AgentInput['state']
  seenMessages: Set<string>
  soFar: SoFar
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
  const found = isObject(value)
    ? `an object with the keys ${Object.keys(value).join(', ') || '(none)'}`
    : Array.isArray(value)
      ? 'a list'
      : inspect(value)
  return {
    misfit: `returned ${found}. Return text, {final_message, transcript}, or the result of the AI SDK, @openai/agents or LangGraph`,
  }
}

export async function runAgent(
  request: AgentRequest,
  { load, signal }: JobTools,
): Promise<AgentOutcome | undefined> {
  if ('ended' in request) return void conversations.delete(request.ended)
  if ('interrupted' in request) {
    const report = conversations.get(request.interrupted)?.soFar.report()
    return report && reported(report)
  }
  const { input } = request
  const { state = {}, seenMessages = new Set<string>() } = conversations.get(input.conversation_id) ?? {}
  const conversation = { state, seenMessages, soFar: new SoFar() }
  conversations.set(input.conversation_id, conversation)
  applyWorkerEnv(request.env, request.ownEnv)
  try {
    const exports = await load(request.path)
    const agent = exports[request.export]
    if (typeof agent !== 'function') {
      const functions = Object.keys(exports).filter((name) => typeof exports[name] === 'function')
      const advice =
        functions.length > 0
          ? `Set module.export to one of: ${functions.join(', ')}`
          : 'It exports no function'
      return { misfit: `has no function as its export ${request.export}. ${advice}` }
    }
    signal.throwIfAborted()
    const returned: unknown = await agent({ ...input, state, signal })
    return await readReturned(returned, input, conversation)
  } catch (error) {
    return { thrown: describeThrown(error) }
  }
}
