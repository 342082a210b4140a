import * as v from 'valibot'
import { isUnknown, Unknown } from '../../model/outcome.js'
import { answeredTurns, type Turn, toolCalls } from '../../model/recording.js'
import { sum } from '../../system/collections.js'
import { count } from '../../system/text.js'
import { atLeast, checkMapping, needingOneOf } from '../fields.js'
import { defineMatcher, type Observation, unreportedCalls } from '../matcher.js'

interface Figure {
  of(turns: Turn[]): number | Unknown
  show(amount: number): string
}

/** A figure of only a part of the work would keep to any limit, so every turn must have the whole of it. */
function total(what: string, ofTurn: (turn: Turn) => number | undefined): Figure['of'] {
  return (turns) => {
    const lacking = turns.find((turn) => turn.tokens_partial || ofTurn(turn) === undefined)
    if (!lacking) return sum(turns.map(ofTurn))
    const whole = lacking.tokens_partial ? 'whole ' : ''
    return new Unknown(`the engine reported no ${whole}${what} for turn ${lacking.turn_number}`)
  }
}

const FIGURES = {
  // A turn whose engine counts no tokens is recorded with 0.
  tokens: {
    of: total('token count', (turn) => turn.input_tokens + turn.output_tokens || undefined),
    show: (amount) => count(amount, 'token'),
  },
  seconds: {
    of: (turns) => sum(turns.map((turn) => turn.duration_ms / 1000)),
    show: (amount) => `${amount} s`,
  },
  tool_calls: {
    of: (turns) => unreportedCalls({ turns }) ?? toolCalls(turns).length,
    show: (amount) => count(amount, 'tool call'),
  },
  cost: { of: total('cost', (turn) => turn.cost_usd), show: (amount) => `$${amount}` },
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
      const claim: Observation['claim'] = ['the agent', `use at most ${show(limit)}`]
      const amount = of(answeredTurns(recording))
      if (isUnknown(amount)) return { holds: amount, path: [key], claim }
      // The sum is rounded, since 0.1 and 0.2 add up to a little over 0.3.
      const used = Number(amount.toPrecision(12))
      return { holds: used <= limit, path: [key], claim, seen: `it used ${show(used)}` }
    }),
)
