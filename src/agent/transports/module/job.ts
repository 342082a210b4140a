// Runs in the suite's worker: calls the user's function, and makes plain data of what it returns.

import { mkdirSync } from 'node:fs'
import { messageOf } from '../../../system/errors.js'
import { callFunction, isPythonFile, type JobTools, noFunction } from '../../../system/jobs.js'
import { describeThrown, type Thrown } from '../../../system/stack.js'
import { SoFar } from '../../decoders/events.js'
import { type Returned, readReturned } from '../../decoders/returned.js'
import type { Span } from '../../decoders/spans.js'
import type { AgentInput } from './agent.js'

interface TurnRequest {
  path: string
  export: string
  traces?: boolean
  /** `engine.custom.env`. */
  ownEnv: Record<string, string>
  input: Omit<AgentInput, 'state' | 'signal'>
}

/** `interrupted` asks for what the last turn had brought. */
type AgentRequest = TurnRequest | { interrupted: true }

export type AgentOutcome = (Returned | { thrown: Thrown }) & { spans?: Span[] }

interface Conversation {
  seenIds: Set<string>
  soFar: SoFar
  /** With `module.traces`, it gives the spans of the last turn so far. */
  spans?(): Span[]
  workspaceWasAsked: boolean
}

const CONVERSATION = 'conversation'

const WRAPPER = 'export default ({ prompt }) => yourAgent(prompt)'
const NOT_TEXT = `An agent is given an object. For one that takes text: ${WRAPPER}`

const NO_EXPORT = `. Add one: ${WRAPPER}`

/** A function that expects text would otherwise ask its model about "[object Object]", and be graded on that. */
function refuseAsText(): never {
  throw new TypeError(`its argument was used as text. ${NOT_TEXT}`)
}

function withAdvice(thrown: Thrown): Thrown {
  const [, method = ''] = /^TypeError: \w+\.(\w+) is not a function$/.exec(thrown.message) ?? []
  const advice = Object.hasOwn(String.prototype, method)
    ? NOT_TEXT
    : /Cannot find (package|module) '[@~]\//.test(thrown.message) &&
      "Aliases come from Vitest's config: set resolve.alias there"
  return advice ? { ...thrown, message: `${thrown.message}. ${advice}` } : thrown
}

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

const NO_OPENTELEMETRY =
  'has module.traces, which needs a package beside evalcase: npm install --save-dev @opentelemetry/api@1'

function loadTracing(): Promise<typeof import('./tracing.js') | undefined> {
  return import('./tracing.js').catch((error: unknown) => {
    if (/Cannot find (package|module) '@opentelemetry\/api'/.test(messageOf(error))) return undefined
    throw error
  })
}

async function takeTurn(
  request: TurnRequest,
  conversation: Conversation,
  tools: JobTools,
): Promise<AgentOutcome> {
  const { path, export: name, traces, ownEnv, input } = request
  try {
    const exports = await tools.load(path, ownEnv)
    const agent = exports[name]
    if (typeof agent !== 'function')
      return { misfit: noFunction(exports, name, 'module.export', isPythonFile(path) ? '' : NO_EXPORT) }
    tools.signal.throwIfAborted()
    const keepSpans = (spans: Span[]): void => {
      conversation.spans = () => spans
    }
    const turn = async (): Promise<Returned> => {
      const argument = argumentOf(request, conversation, tools)
      const returned: unknown = await callFunction(
        path,
        agent,
        argument,
        input,
        traces ? keepSpans : undefined,
      )
      return readReturned(returned, { ...conversation, asked: input, isPython: isPythonFile(path) })
    }
    if (!traces || isPythonFile(path)) return await turn()
    const tracing = await loadTracing()
    if (!tracing) return { misfit: NO_OPENTELEMETRY }
    const trace = new tracing.TurnTrace()
    conversation.spans = () => trace.spans()
    return await trace.run(turn)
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
    const [events = [], spans] = [earlier?.soFar.events, earlier?.spans?.()]
    return events.length > 0 || spans?.length ? { eventsJson: JSON.stringify(events), spans } : undefined
  }
  const soFar = new SoFar()
  const conversation: Conversation = {
    ...(earlier ?? { seenIds: new Set<string>(), workspaceWasAsked: false }),
    soFar,
    spans: undefined,
  }
  tools.memory.kept.set(CONVERSATION, conversation)
  const outcome = await takeTurn(request, conversation, tools)
  return { ...outcome, spans: conversation.spans?.(), workspaceWasAsked: conversation.workspaceWasAsked }
}
