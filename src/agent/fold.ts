// Makes one turn of the events that a decoder read, whatever the format was.
import type { Details, Event } from '../model/event.js'
import type { Message } from '../model/message.js'
import type { TranscriptEntry } from '../model/recording.js'
import { type Excerpt, ExecutionError } from '../system/errors.js'
import { whyAgentUnfinished } from './decoders/finish.js'
import { joinMessages } from './reasoning.js'
import { SessionSpend, spendOf } from './spend.js'
import type { DeclaredFile, SessionResult } from './types.js'

/** How a turn's events say that it ended. */
export interface Ending extends Details {
  error?: string
  end?: Event & { type: 'end' }
}

export interface FoldOptions {
  /** This turn's messages, for a transcript that may lack them and the reply. Without them it stays as reported. */
  messages?: Message[]
  warn(message: string): void
  excerpts?: Excerpt[]
  /** It remembers the totals of the turns before, for an agent that counts over its whole session. */
  session?: SessionSpend
  /** A transport that knows more about why a turn failed says so here. */
  faultOf?(ending: Ending): ExecutionError | undefined
}

export function entriesOf(events: Event[]): TranscriptEntry[] {
  const entries: TranscriptEntry[] = []
  const texts = new Map<string | undefined, TranscriptEntry>()
  for (const event of events) {
    const turn = 'turn' in event && { turn: event.turn }
    if (event.type === 'tool_call') entries.push({ role: 'tool_call', tool_call: event.call, ...turn })
    if (event.type === 'tool_result')
      entries.push({ role: 'tool_result', tool_result: event.result, ...turn })
    if (event.type !== 'text') continue
    const begun = texts.get(event.id)
    const entry = { role: event.role ?? 'assistant', content: event.text, ...turn }
    if (begun) begun.content += event.text
    else entries.push(entry)
    if (!begun && event.id !== undefined) texts.set(event.id, entry)
  }
  return entries
}

function endingOf(events: Event[]): Ending {
  const ending: Ending = {}
  for (const event of events) {
    if (event.type === 'error') ending.error ??= event.message
    if (event.type === 'end') ending.end = event
    if (event.type === 'details')
      Object.assign(
        ending,
        Object.fromEntries(Object.entries(event.details).filter(([, value]) => value !== undefined)),
      )
  }
  return ending
}

/** Gives the files of the last reply, since a transcript may hold earlier turns too. */
function filesOf(events: Event[]): DeclaredFile[] {
  const start = events.findLastIndex((event) => event.type === 'text' && event.role === 'user') + 1
  const files = new Map(
    events.slice(start).flatMap((event) => (event.type === 'file' ? [[event.url, event] as const] : [])),
  )
  return [...files.values()].map(({ url, media_type }, index) => {
    const [header, declared, base64] = /^data:([^;,]*)[^,]*?(;base64)?,/.exec(url) ?? []
    const content_type = declared || media_type
    const extension = content_type
      ? /\/(\w+)/.exec(content_type.replace('/plain', '/txt'))?.[1]
      : /\.(\w{2,4})(\?|$)/.exec(url)?.[1]
    const named = { name: `reply-${index + 1}.${extension ?? 'bin'}`, content_type }
    if (!header) return { ...named, url }
    return { ...named, [base64 ? 'content_base64' : 'content']: url.slice(header.length) }
  })
}

function completed(entries: TranscriptEntry[], reply: string, messages: Message[]): TranscriptEntry[] {
  const asked = entries.some(({ role }) => role === 'user')
    ? []
    : messages.map(({ role, content }) => ({ role, content }))
  const hasReply =
    entries.at(-1)?.role === 'assistant' ||
    entries.some(({ role, content }) => role === 'assistant' && content === reply)
  return [...asked, ...entries, ...(hasReply ? [] : [{ role: 'assistant' as const, content: reply }])]
}

function gapsOf(events: Event[], entries: TranscriptEntry[]): { why: string; lacks: string[] }[] {
  const roles = new Set(entries.map(({ role }) => role))
  const lacksCall = !roles.has('tool_call') && (roles.has('tool_result') || roles.has('tool'))
  const why = 'the result has the output of a tool but no tool_call, so rules see no call'
  return [
    ...events.filter((event) => event.type === 'gap'),
    ...(lacksCall ? [{ why, lacks: ['calls'] }] : []),
  ]
}

export function fold(events: Event[], options: FoldOptions): SessionResult {
  const { messages, warn, excerpts = [], session = new SessionSpend() } = options
  function defaultFault({ error, end }: Ending): ExecutionError | undefined {
    const why = error ?? (end ? whyAgentUnfinished(end.reason) : 'the answer broke off before its end')
    return why ? new ExecutionError(why, { excerpts }) : undefined
  }
  const entries = entriesOf(events)
  const ending = endingOf(events)
  const { end, listsCalls, session_id, model, steps, retrieved } = ending
  const fault = (options.faultOf ?? defaultFault)(ending)
  const gaps = gapsOf(events, entries)
  const warnings = events.flatMap((event) => (event.type === 'warning' ? [event.message] : []))
  if (!fault) for (const message of new Set([...gaps.map(({ why }) => why), ...warnings])) warn(message)

  const said =
    end?.reply ??
    joinMessages(entries.flatMap(({ role, content }) => (role === 'assistant' && content) || []))
  const files = filesOf(events)
  const reply =
    files.length > 0 ? [said, ...files.map(({ name }) => `[${name}]`)].filter(Boolean).join('\n\n') : said
  // An empty transcript says that the format cannot show a tool call.
  const transcript =
    messages && (listsCalls || entries.length > 0) ? completed(entries, said || reply, messages) : entries
  const calls = entries.filter(({ tool_call }) => tool_call).length
  const { requests, ...spend } = spendOf(events, session, steps || calls + 1)
  const facts = { exit_code: 0, session_id, model, turns: steps, ...spend, retrieved }
  return {
    ...facts,
    reply,
    transcript,
    requests,
    omitsCalls: gaps.some(({ lacks }) => lacks.includes('calls')),
    omitsTokens: gaps.some(({ lacks }) => lacks.includes('tokens')),
    artifacts: files.length > 0 ? { files } : undefined,
    fault,
    archive: { final_message: reply, ...facts, ...(transcript.length > 0 && { transcript }) },
    excerpts,
  }
}

/** Gives what had come when `cause` broke a call off, and throws `cause` if that cannot be read. */
export function interruptedBy(cause: ExecutionError, read: () => SessionResult): SessionResult {
  try {
    return { ...read(), fault: cause, interrupted: true }
  } catch {
    throw cause
  }
}
