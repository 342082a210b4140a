import type { Stream } from '../clis/types.js'
import { unwrapped } from '../entries.js'
import { readStreamJson, type StreamJsonEvent } from './stream-json.js'

const MOST_CONTINUATIONS = 3

/** It asks the model to go on with an answer that was cut off, and reports a success when it gives that up. */
function whyCutOff(events: StreamJsonEvent[]): string | undefined {
  const own = events.filter(({ parent_tool_use_id }) => !parent_tool_use_id)
  const lastAnswer = own.slice(own.findLastIndex(({ type }) => type === 'user') + 1)
  const continued = lastAnswer.filter(({ subtype, data }) => subtype === 'retry' && data?.preserveText)
  if (continued.length < MOST_CONTINUATIONS) return undefined
  return `the answer was cut off ${continued.length} times, as at a limit of tokens, and may still not be whole`
}

export function readQwenCode(events: StreamJsonEvent[]): Stream {
  const { entries, usage, ...stream } = readStreamJson(events, { inputHasCache: true })
  const tools = events.find(({ subtype }) => subtype === 'init')?.tools
  // 0.15 reports an API error as a success, at the end of whatever the model had said by then.
  const reported = /\[API Error: .*\](\n.*)?$/s.exec(stream.reply?.trim() ?? '')
  const ends = reported && (reported.index === 0 || !reported[1])
  return {
    ...stream,
    entries: entries.map((entry) => unwrapped(entry, tools)),
    error: stream.error ?? (ends ? reported[0] : whyCutOff(events)),
    // Its result counts the whole session.
    ...(stream.reply === undefined ? { usage } : { totals: usage }),
  }
}
