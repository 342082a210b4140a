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

interface TurnRequest {
  path: string
  export: string
  env: WorkerEnv
  /** `engine.custom.env`. */
  ownEnv: Record<string, string>
  input: Omit<AgentInput, 'state' | 'signal'>
}

type AgentRequest = TurnRequest | { ended: string }

/** Results cross as JSON, so that checks see a tool's arguments as they are stored. */
export type AgentOutcome =
  { reportJson: string } | { sessionResultJson: string } | { thrown: Thrown } | { misfit: string }

/** By conversation id. It holds the user's own objects, so it cannot travel with each request. */
const conversations = new Map<string, { state: AgentInput['state']; seenMessages: Set<string> }>()

async function readReturned(
  value: unknown,
  prompt: string,
  seenMessages: Set<string>,
): Promise<AgentOutcome> {
  const reported = (report: Report): AgentOutcome => ({ reportJson: JSON.stringify(report) })
  if (typeof value === 'string') return reported({ reply: value })
  if (isStreaming(value)) return reported(await readStreaming(value))
  if (isRunResult(value)) return reported(await readRunResult(value))
  if (
    isObject(value) &&
    ('final_message' in value || 'exit_code' in value || Array.isArray(value.transcript))
  )
    return { sessionResultJson: JSON.stringify({ ...value, exit_code: value.exit_code ?? 0 }) }
  if (isGeneration(value)) return reported(readGeneration(value))
  if (isGraphState(value)) return reported(readGraphState(value, prompt, seenMessages))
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
  const { input } = request
  const conversation = conversations.get(input.conversation_id) ?? {
    state: {},
    seenMessages: new Set<string>(),
  }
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
    const returned: unknown = await agent({ ...input, state: conversation.state, signal })
    return await readReturned(returned, input.prompt, conversation.seenMessages)
  } catch (error) {
    return { thrown: describeThrown(error) }
  }
}
