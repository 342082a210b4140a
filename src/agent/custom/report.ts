// An answer in another's format, once it has been read.
import type { TranscriptEntry } from '../../model/recording.js'
import { type Excerpt, ExecutionError } from '../../system/errors.js'
import type { Problem } from '../../system/place.js'
import { awaitsTool, whyUnfinished } from '../finish.js'
import { hasOutputButNoCall } from '../transcript.js'
import type { Message, SessionResult } from '../types.js'

type Figures = 'input_tokens' | 'output_tokens' | 'cache_read_tokens' | 'cache_write_tokens' | 'turns'

export interface Report extends Pick<SessionResult, Figures | 'omitsTokens' | 'session_id' | 'model'> {
  reply: string
  /** What the agent did in this turn. Absent when the format cannot show a tool call. */
  entries?: TranscriptEntry[]
  /** Why the answer is not whole. What had come is kept with it. */
  fault?: string
  /** Why `entries` may lack calls. A rule that forbids one is then ERROR. */
  gap?: string
  warning?: string
}

/** An agent may end its turn with a tool call, which rules can then check. A bare model may not. */
export function whyAgentUnfinished(reason: unknown): string | undefined {
  return typeof reason !== 'string' || awaitsTool(reason) ? undefined : whyUnfinished(reason)
}

export const AWAITS_APPROVAL = 'the run stopped for the approval of a tool call'

function transcriptOf(entries: TranscriptEntry[], reply: string, messages: Message[]): TranscriptEntry[] {
  const asked = entries.some(({ role }) => role === 'user') ? [] : messages
  const endsWithReply =
    entries.at(-1)?.role === 'assistant' ||
    entries.some(({ role, content }) => role === 'assistant' && content === reply)
  return [...asked, ...entries, ...(endsWithReply ? [] : [{ role: 'assistant' as const, content: reply }])]
}

const NO_CALL = 'the result has the output of a tool, but no call'

export function resultOf(
  report: Report,
  messages: Message[],
  warn: (problem: Problem) => void,
  excerpts: Excerpt[] = [],
): SessionResult {
  const { reply, entries, fault, gap: known, warning, omitsTokens, ...rest } = report
  const gap = known ?? (hasOutputButNoCall(entries ?? []) && NO_CALL)
  for (const message of fault ? [] : [gap, warning]) if (message) warn({ message })
  const transcript = entries ? transcriptOf(entries, reply, messages) : []
  return {
    ...rest,
    exit_code: 0,
    reply,
    transcript,
    omitsCalls: Boolean(gap),
    omitsTokens,
    fault: fault ? new ExecutionError(fault, { excerpts }) : undefined,
    archive: { exit_code: 0, final_message: reply, ...rest, ...(entries && { transcript }) },
    excerpts,
  }
}

/** What had come when `cause` broke a call off. Throws `cause` if that cannot be read. */
export function interruptedBy(cause: ExecutionError, read: () => SessionResult): SessionResult {
  try {
    return { ...read(), fault: cause, interrupted: true }
  } catch {
    throw cause
  }
}
