// What a function returns. It is read in the worker, where a library's objects and streams are.
import { inspect } from 'node:util'
import type { Event } from '../../model/event.js'
import { isObject } from '../../system/json.js'
import { aiSdkGeneration, aiSdkStream } from './ai-sdk.js'
import { errorText, type Fields, type SoFar } from './events.js'
import { langgraph } from './langgraph.js'
import { mastra } from './mastra.js'
import type { Asked } from './messages.js'
import { openaiAgents } from './openai-agents.js'
import { claudeAgentSdk } from './stream-json.js'

interface Turn {
  asked: Asked
  /** The ids of the messages that earlier turns returned. */
  seenIds: Set<string>
  soFar: SoFar
  isPython?: boolean
}

interface Library {
  fits(value: Fields): boolean
  /** Gives undefined when the value turns out not to be the library's after all. */
  decode(value: never, turn: Turn): Event[] | Promise<Event[] | undefined>
}

/** The first that fits reads the value. Mastra's results also have the AI SDK's keys, and any stream fits the last. */
const LIBRARIES: Library[] = [mastra, aiSdkStream, openaiAgents, aiSdkGeneration, langgraph, claudeAgentSdk]

/** Results cross as JSON, so that checks see a tool's arguments as they are stored. */
export type Returned = { eventsJson: string } | { sessionResultJson: string } | { misfit: string }

const IN_JAVASCRIPT =
  "Return text, which for data is JSON.stringify(value), or {final_message, transcript}, or the whole result of generateText or streamText (AI SDK), run (@openai/agents), a graph's invoke (LangGraph), generate or stream (Mastra) or query (Claude Agent SDK)"
const IN_PYTHON =
  'Return text, which for data is json.dumps(value), or a dict with final_message and transcript'

function describe(value: unknown): string {
  if (Array.isArray(value)) return 'a list'
  if (!isObject(value)) return inspect(value)
  if (Symbol.asyncIterator in value) return 'a stream'
  const kind = value.constructor?.name
  if (kind && kind !== 'Object') return `an object of the class ${kind}`
  return `an object with the keys ${Object.keys(value).join(', ') || '(none)'}`
}

function asSessionResult(value: Fields): Returned {
  // An Error would become {} in JSON.
  const error = value.error instanceof Error ? errorText(value.error) : value.error
  return { sessionResultJson: JSON.stringify({ ...value, error, exit_code: value.exit_code ?? 0 }) }
}

export async function readReturned(value: unknown, turn: Turn): Promise<Returned> {
  if (typeof value === 'string') return { eventsJson: JSON.stringify([{ type: 'end', reply: value }]) }
  if (typeof value === 'object' && value !== null) {
    const fields = value as Fields
    if ('final_message' in fields || 'exit_code' in fields || Array.isArray(fields.transcript))
      return asSessionResult(fields)
    const events = await LIBRARIES.find(({ fits }) => fits(fields))?.decode(value as never, turn)
    if (events) return { eventsJson: JSON.stringify(events) }
    if (errorText(fields.error)) return asSessionResult(fields)
  }
  return { misfit: `returned ${describe(value)}. ${turn.isPython ? IN_PYTHON : IN_JAVASCRIPT}` }
}
