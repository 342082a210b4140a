// A model's reasoning, where it arrives as part of the text.
import { ExecutionError } from '../system/errors.js'
import type { SessionResult } from './types.js'

/** The marks with which models open their reasoning, each with the mark that closes it. */
const REASONING_MARKS = [
  ...['think', 'thinking', 'thought', 'reasoning', 'seed:think'].map((tag) => [`<${tag}>`, `</${tag}>`]),
  ['[THINK]', '[/THINK]'],
  ['◁think▷', '◁/think▷'],
  ['<|channel|>analysis<|message|>', '<|channel|>final<|message|>'],
] as [string, string][]

/** Gives the end of the reasoning that starts a text, or 0 when there is none. */
function endOfReasoning(text: string): number {
  const start = text.trimStart()
  const close = REASONING_MARKS.find(([open]) => start.startsWith(open))?.[1]
  if (close) return text.includes(close) ? text.indexOf(close) + close.length : text.length
  // Some chat templates put the opening mark in the prompt, so that only the closing one arrives.
  // Prose that only mentions the mark has a space or a quote before it.
  const lone = /(?<![ `"'(])<\/think>/.exec(text)
  return lone && !/<think>|```/.test(text.slice(0, lone.index)) ? lone.index + lone[0].length : 0
}

export function afterReasoning(text: string): string {
  let rest = text
  for (let end = endOfReasoning(rest); end > 0; end = endOfReasoning(rest)) rest = rest.slice(end).trimStart()
  return rest
}

/** Makes one reply of a turn's messages, each of which may start with reasoning. Reasoning alone stays, to be refused. */
export function joinMessages(texts: string[]): string {
  return texts.map(afterReasoning).filter(Boolean).join('\n\n') || texts.join('')
}

/** A check may forbid such a mark, and must know that the agent did write one. */
function marksTakenFrom({ reply = '', transcript }: SessionResult): string[] | undefined {
  const texts = [
    reply,
    transcript.findLast(({ role, content }) => role === 'assistant' && content)?.content ?? '',
  ]
  const taken = texts.map((text) => text.slice(0, text.length - afterReasoning(text).length)).join('')
  return taken ? REASONING_MARKS.flat().filter((mark) => taken.includes(mark)) : undefined
}

/** A model's reasoning is neither its reply nor its verdict. It stays only in the result's archive. */
export function withoutReasoning(result: SessionResult): SessionResult {
  const reply = result.reply && afterReasoning(result.reply)
  const transcript = result.transcript.map((entry) =>
    entry.role === 'assistant' && entry.content
      ? { ...entry, content: afterReasoning(entry.content) }
      : entry,
  )
  const { excerpts } = result
  const unanswered =
    result.reply && !reply && result.exit_code === 0
      ? new ExecutionError('the reply is all reasoning, and no answer follows it', { excerpts })
      : undefined
  const reasoningMarks = result.reasoningMarks ?? marksTakenFrom(result)
  return { ...result, reply, transcript, reasoningMarks, fault: result.fault ?? unanswered }
}
