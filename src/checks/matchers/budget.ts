import * as v from 'valibot'
import { answeredTurns, type Turn } from '../../model/recording.js'
import { ExecutionError } from '../../system/errors.js'
import { count } from '../../system/text.js'
import { atLeast, checkMapping, needingOneOf } from '../fields.js'
import { defineMatcher, type Observation } from '../matcher.js'
import { allCalls } from '../tool-calls.js'

interface Figure {
  of(turns: Turn[]): number
  show(amount: number): string
}

/** The sum over the turns, each of which must have the figure. */
function total(what: string, ofTurn: (turn: Turn) => number | undefined): Figure['of'] {
  return (turns) =>
    turns.reduce((sum, turn) => {
      const amount = ofTurn(turn)
      if (amount !== undefined) return sum + amount
      const message = `cannot check the budget: the engine reported no ${turn.tokens_partial ? 'whole ' : ''}${what} for turn ${turn.turn_number}`
      throw new ExecutionError(message, { kind: 'permanent' })
    }, 0)
}

/** A figure of only a part of the work would keep to any limit. */
const ifWhole = (turn: Turn, amount?: number): number | undefined =>
  turn.tokens_partial ? undefined : amount

const FIGURES = {
  // A turn whose engine counts no tokens is recorded with 0.
  tokens: {
    of: total('token count', (turn) => ifWhole(turn, turn.input_tokens + turn.output_tokens || undefined)),
    show: (amount) => count(amount, 'token'),
  },
  seconds: { of: total('time', (turn) => turn.duration_ms / 1000), show: (amount) => `${amount} s` },
  tool_calls: {
    of: (turns) => allCalls(turns, 'how many tools were called').length,
    show: (amount) => count(amount, 'tool call'),
  },
  cost: { of: total('cost', (turn) => ifWhole(turn, turn.cost_usd)), show: (amount) => `$${amount}` },
} satisfies Record<string, Figure>

type Limits = Partial<Record<keyof typeof FIGURES, number>>

const whole = v.optional(atLeast(0))
const fraction = v.optional(atLeast(0, v.number()))

export const budget = defineMatcher(
  needingOneOf<Limits>(
    ['tokens', 'seconds', 'tool_calls', 'cost'],
    checkMapping({ tokens: whole, seconds: fraction, tool_calls: whole, cost: fraction }),
  ),
  (limits, { recording }) =>
    Object.entries(limits).map(([key, limit]): Observation => {
      const { of, show }: Figure = FIGURES[key as keyof Limits]
      // Rounded, since 0.1 and 0.2 add up to a little over 0.3.
      const used = Number(of(answeredTurns(recording)).toPrecision(12))
      const claim: Observation['claim'] = ['the agent', `use at most ${show(limit)}`]
      return { holds: used <= limit, path: [key], claim, seen: `it used ${show(used)}` }
    }),
)
