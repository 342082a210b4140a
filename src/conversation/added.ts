// What one turn added. Some agents report only that, and others the whole conversation so far.

import type { Message } from '../model/message.js'
import type { TranscriptEntry } from '../model/recording.js'

interface Before {
  /** The case's history, and the entries that earlier turns added. */
  reported: TranscriptEntry[]
  /** The messages and replies before this turn. */
  said: Message[]
  /** This turn's messages. */
  messages: Message[]
}

/** Leaves out ids and turn numbers, which some agents make anew each time. */
function gistOf({ role, content, tool_call, tool_result }: TranscriptEntry): string {
  return JSON.stringify([role, content, tool_call?.name, tool_call?.arguments, tool_result?.content])
}

const isUser = ({ role }: TranscriptEntry): boolean => role === 'user'

/** The end of an exact repeat of the conversation so far, with which the transcript starts. */
function endOfRepeat(entries: TranscriptEntry[], { reported, said, messages }: Before): number | undefined {
  const earlier = reported.filter(({ role }) => role !== 'system')
  const spoken = [...entries.entries()].filter(([, { role }]) => role !== 'system').slice(0, earlier.length)
  const repeats =
    spoken.length === earlier.length &&
    spoken.every(([, entry], index) => gistOf(entry) === gistOf(earlier[index] as TranscriptEntry))
  if (!repeats || earlier.length === 0) return undefined
  const end = Number(spoken.at(-1)?.[0]) + 1
  const rest = entries.slice(end)
  // A reply may enter the agent's list only after its turn has been reported.
  const [next, afterNext] = rest
  if (next && afterNext && isUser(afterNext) && gistOf(next) === gistOf(said.at(-1) as Message))
    return end + 1
  // The same exchange may simply have happened again. Then no new message of the user's follows it.
  const asked = earlier.findLast(isUser)?.content
  if (asked === undefined) return rest.length > 0 ? end : undefined
  const answersEarlierMessage = !asked.includes(messages[0]?.content ?? '')
  return rest.some(isUser) || answersEarlierMessage ? end : undefined
}

/** Where this turn's message follows an earlier turn's, in a conversation that the agent has trimmed or rewritten. */
function startOfTurn(entries: TranscriptEntry[], { said, messages }: Before): number | undefined {
  const earlier = new Set(said.map(gistOf))
  const first = entries.findIndex((entry) => earlier.has(gistOf(entry)))
  const asked = messages[0]?.content ?? ''
  const exact = entries.findLastIndex((entry) => isUser(entry) && entry.content === asked)
  const start =
    exact >= 0 ? exact : entries.findLastIndex((entry) => isUser(entry) && entry.content?.includes(asked))
  return first >= 0 && first < start ? start : undefined
}

/** The calls among `entries` that no earlier turn reported, so that none is ever lost. */
function unreportedCalls(entries: TranscriptEntry[], reported: TranscriptEntry[]): TranscriptEntry[] {
  const unmatched = reported.filter(({ tool_call }) => tool_call).map(gistOf)
  return entries.filter((entry) => {
    if (!entry.tool_call) return false
    const index = unmatched.indexOf(gistOf(entry))
    if (index >= 0) unmatched.splice(index, 1)
    return index < 0
  })
}

export function addedBy(entries: TranscriptEntry[], before: Before): TranscriptEntry[] {
  if (before.said.length === 0) return entries
  const start = endOfRepeat(entries, before) ?? startOfTurn(entries, before) ?? 0
  return [...unreportedCalls(entries.slice(0, start), before.reported), ...entries.slice(start)]
}
