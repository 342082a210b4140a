// A conversation as a terminal shows it.
import { type Turn, toolCalls } from '../checks/recording.js'
import { count, oneLine, plain, printable, shorten } from '../system/text.js'

const LONGEST_MESSAGE = 1500
const MOST_LINES = 24
const MOST_CALLS = 12

/** The start and the end of a long text, which is where an agent states and concludes. */
export function excerpt(text: string): string {
  const half = LONGEST_MESSAGE / 2
  const cut = text.length > LONGEST_MESSAGE ? `${shorten(text, half)}\n${shorten(text, half, 'end')}` : text
  const lines = plain(cut).trim().split('\n')
  if (lines.length > MOST_LINES) lines.splice(MOST_LINES / 2, lines.length - MOST_LINES, '…')
  return lines.join('\n')
}

export function brief(text: string, length: number): string {
  return shorten(oneLine(text.slice(0, length * 4)), length)
}

export function describeCaptures({ captures }: Turn): string {
  return Object.entries(captures)
    .map(([name, value]) => `${name}=${brief(value, 120)}`)
    .join(', ')
}

function speeches(turn: Turn): [speaker: string, text: string][] {
  const made = toolCalls([turn])
  const calls = made
    .slice(0, MOST_CALLS)
    .map(({ name, arguments: args }) => brief(`${name} ${JSON.stringify(args)}`, 200))
  if (made.length > MOST_CALLS) calls.push(`… and ${count(made.length - MOST_CALLS, 'more call')}`)
  const said: [string, string][] = [
    ...turn.messages.map((message): [string, string] => ['user', excerpt(message)]),
    ...calls.map((call): [string, string] => ['tool', call]),
  ]
  if (turn.response !== undefined) said.push(['agent', excerpt(turn.response) || '(empty)'])
  if (describeCaptures(turn)) said.push(['', `captured ${describeCaptures(turn)}`])
  if (turn.status === 'skipped') said.push(['', `not sent: ${turn.reason}`])
  return said
}

export function describeConversation(turns: Turn[]): string {
  const width = `turn ${turns.length}`.length + 2
  const lines = turns.flatMap((turn) =>
    speeches(turn).map(([speaker, text], index) => {
      const label = (index === 0 ? `turn ${turn.turn_number}` : '').padEnd(width) + speaker.padEnd(7)
      return label + text.replace(/\n(?=.)/g, `\n${' '.repeat(label.length)}`)
    }),
  )
  return lines.join('\n')
}

/** A whole turn that still reads where line breaks are shown as spaces, as in Vitest's UI. */
export function describeTurn(turn: Turn): string {
  return speeches(turn)
    .map(([speaker, text]) => (speaker ? `${speaker}: ${text}` : text))
    .join('\n→ ')
}

/** A turn in one line. */
export function describeStep(turn: Turn): string {
  const asked = brief(turn.messages.join(' / '), 60)
  if (turn.status === 'skipped') return printable(`${asked} → not sent`)
  const tools = [...new Set(toolCalls([turn]).map(({ name }) => name))]
  const notes = [
    tools.length > 0 && `called ${brief(tools.join(', '), 80)}`,
    describeCaptures(turn) && `captured ${describeCaptures(turn)}`,
    turn.status === 'failed' && 'post_condition failed',
    turn.status === 'error' && 'error',
  ].filter(Boolean)
  const answer = turn.response === undefined ? 'no reply' : brief(turn.response, 80)
  return printable(`${asked} → ${answer}${notes.length > 0 ? ` (${notes.join('; ')})` : ''}`)
}
