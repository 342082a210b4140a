// A conversation as a terminal shows it.
import { isToolFailure, type ToolCall, type ToolResult, type Turn } from '../model/recording.js'
import { count, nameSome, oneLine, plain, printable, shorten } from '../system/text.js'

/** How much of a turn is shown. */
interface Room {
  characters: number
  lines: number
  calls: number
  /** The characters of one call, and of its result. */
  call: number
  /** A failed call's result is shown in any case. */
  results: boolean
}

const TERMINAL: Room = { characters: 1500, lines: 24, calls: 12, call: 200, results: false }
const PAGE: Room = { characters: 50_000, lines: 1000, calls: 300, call: 1000, results: true }

/** The start and the end of a long text, which is where an agent states and concludes. */
export function excerpt(text: string, { characters, lines: most }: Room = TERMINAL): string {
  const half = characters / 2
  const cut = text.length > characters ? `${shorten(text, half)}\n${shorten(text, half, 'end')}` : text
  const lines = plain(cut).trim().split('\n')
  if (lines.length > most) lines.splice(most / 2, lines.length - most, '…')
  return lines.join('\n')
}

export function brief(text: string, length: number): string {
  return shorten(oneLine(text.slice(0, length * 4)), length)
}

function describeCaptures({ captures }: Turn): string {
  return Object.entries(captures)
    .map(([name, value]) => `${name}=${brief(value, 120)}`)
    .join(', ')
}

/** A result follows its call. It is matched by id, or else to the earliest call that has none yet. */
function callsWithResults({ transcript }: Turn): { call: ToolCall; result?: ToolResult }[] {
  const calls: ReturnType<typeof callsWithResults> = []
  const byId = new Map<string | undefined, (typeof calls)[number]>()
  let answered = 0
  for (const { tool_call: call, tool_result: result } of transcript) {
    if (call) calls.push({ call })
    if (call?.id) byId.set(call.id, calls.at(-1) as (typeof calls)[number])
    if (!result) continue
    while (calls[answered]?.result) answered++
    const asked = byId.get(result.call_id) ?? calls[answered]
    if (asked) asked.result = result
  }
  return calls
}

function describeCalls(turn: Turn, room: Room): string[] {
  const made = callsWithResults(turn)
  const late = made.slice(room.calls).filter(({ result }) => isToolFailure(result))
  const shown = [...made.slice(0, room.calls), ...late.slice(0, room.calls)].map(({ call, result }) => {
    const asked = brief(`${call.name} ${JSON.stringify(call.arguments)}`, room.call)
    const answer = brief(result?.content ?? '', room.call)
    if (isToolFailure(result)) return `${asked} failed${answer && `: ${answer}`}`
    return room.results && answer ? `${asked} gave: ${answer}` : asked
  })
  const more = made.length - shown.length
  return more > 0 ? [...shown, `… and ${count(more, 'more call')}`] : shown
}

function speeches(turn: Turn, room: Room): [speaker: string, text: string][] {
  const calls = describeCalls(turn, room)
  const said: [string, string][] = [
    ...turn.messages.map((message, index): [string, string] => {
      const names = (turn.attachments ?? []).flatMap((file) => (file.message === index ? file.name : []))
      return [
        'user',
        excerpt(message, room) +
          (names.length > 0 ? `\n(attached: ${brief(nameSome(names), room.call)})` : ''),
      ]
    }),
    ...calls.map((call): [string, string] => ['tool', call]),
  ]
  if (turn.response !== undefined) said.push(['agent', excerpt(turn.response, room) || '(empty)'])
  if (describeCaptures(turn)) said.push(['', `captured ${describeCaptures(turn)}`])
  if (turn.status === 'skipped') said.push(['', `not sent: ${turn.reason}`])
  return said
}

export function describeConversation(turns: Turn[]): string {
  const width = `turn ${turns.length}`.length + 2
  const lines = turns.flatMap((turn) =>
    speeches(turn, TERMINAL).map(([speaker, text], index) => {
      const label = (index === 0 ? `turn ${turn.turn_number}` : '').padEnd(width) + speaker.padEnd(7)
      return label + text.replace(/\n(?=.)/g, `\n${' '.repeat(label.length)}`)
    }),
  )
  return lines.join('\n')
}

/** A whole turn that still reads where line breaks are shown as spaces, as in Vitest's UI. */
export function describeTurn(turn: Turn): string {
  return speeches(turn, PAGE)
    .map(([speaker, text]) => (speaker ? `${speaker}: ${text}` : text))
    .join('\n→ ')
}

/** A turn in one line. */
export function describeStep(turn: Turn): string {
  const asked = brief(turn.messages.join(' / '), 60)
  if (turn.status === 'skipped') return printable(`${asked} → not sent`)
  const tools = [
    ...new Set(
      callsWithResults(turn).map(
        ({ call, result }) => call.name + (isToolFailure(result) ? ' (failed)' : ''),
      ),
    ),
  ]
  const notes = [
    tools.length > 0 && `called ${brief(tools.join(', '), 80)}`,
    describeCaptures(turn) && `captured ${describeCaptures(turn)}`,
    turn.status === 'failed' && 'post_condition failed',
    turn.status === 'error' && 'error',
  ].filter(Boolean)
  const answer = turn.response === undefined ? 'no reply' : brief(turn.response, 80)
  return printable(`${asked} → ${answer}${notes.length > 0 ? ` (${notes.join('; ')})` : ''}`)
}
