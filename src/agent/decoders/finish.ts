// Whether an answer is whole, by the reason that its API, SDK or CLI gives for ending it.
import { quote } from '../../system/text.js'

/** Each provider has its own name for why an answer ended. */
export const REASON_KEYS = ['finish_reason', 'stop_reason', 'finishReason', 'stopReason', 'done_reason']

const FINISHED = ['stop', 'end_turn', 'stop_sequence', 'eos', 'eos_token']
const AWAITS_TOOL = ['tool_calls', 'function_call', 'tool_use']
const OUT_OF_TOKENS = ['length', 'max_tokens', 'max_output_tokens']

const OTHER_CAUSES = new Map([
  ['model_context_window_exceeded', "the answer was cut off: the model's context window is full"],
  ['max_turn_requests', 'the agent reached its limit of model requests before its answer was whole'],
  ['pause_turn', 'the model paused before its answer was whole'],
  ['schema_enforcement_failed', 'the answer does not fit the schema that was asked for'],
  ['content_filter', refusedToAnswer('a content filter stopped it')],
  ['refusal', refusedToAnswer()],
  ['cancelled', 'the answer was cancelled before it was whole'],
  ['error', 'the model failed before its answer was whole'],
])

/** Makers write the same reason as `tool_calls`, `tool-calls` or `TOOL_CALLS`. */
function normalised(reason: string): string {
  return reason.toLowerCase().replaceAll('-', '_')
}

export function refusedToAnswer(why?: string | null): string {
  return `the model refused to answer${why ? `: ${why}` : ''}`
}

/** Whether the model stopped so that a tool could be run. */
export function awaitsTool(reason: string | null | undefined): boolean {
  return AWAITS_TOOL.includes(normalised(reason ?? ''))
}

/**
 * Gives undefined for a whole answer, and where no reason is given. A reason that is not known is not trusted.
 * `lengthKey` is the setting that allows a longer answer.
 */
export function whyUnfinished(reason: string | null | undefined, lengthKey?: string): string | undefined {
  if (!reason) return undefined
  const name = normalised(reason)
  if (FINISHED.includes(name)) return undefined
  if (AWAITS_TOOL.includes(name)) return 'the model stopped at a tool call that nothing ran'
  if (OUT_OF_TOKENS.includes(name))
    return `the answer was cut off at its limit of tokens${lengthKey ? `: raise ${lengthKey}` : ''}`
  return OTHER_CAUSES.get(name) ?? `the answer ended with the reason ${quote(reason)}, so it may not be whole`
}

/** An agent may end its turn with a tool call, which rules can then check. A bare model may not. */
export function whyAgentUnfinished(reason: unknown): string | undefined {
  return typeof reason !== 'string' || awaitsTool(reason) ? undefined : whyUnfinished(reason)
}

/** An endpoint may give a reason in its own words, so only a known one counts. */
export function whyStopped(reason: string | undefined): string | undefined {
  const name = normalised(reason ?? '')
  return OUT_OF_TOKENS.includes(name) || OTHER_CAUSES.has(name) ? whyUnfinished(reason) : undefined
}
