// What one turn used, from the usage of its requests and the totals that its agent keeps.
import type { Event, ModelRequest, Spend } from '../model/event.js'
import { sum } from '../system/collections.js'

const TOKENS = ['input_tokens', 'output_tokens', 'cache_read_tokens', 'cache_write_tokens'] as const
const FIGURES = [...TOKENS, 'cost_usd'] as const

/** Takes one turn's part out of totals that cover a whole session. */
export class SessionSpend {
  #before: Spend = {}

  /** `totals` fill in and add to `usage`, which may leave out cost and subagents. */
  ofTurn(usage: Spend = {}, totals: Spend = {}): Spend {
    const before = this.#before
    const figures = FIGURES.filter((figure) => totals[figure] !== undefined)
    const growth = (figure: keyof Spend): number => Number(totals[figure]) - (before[figure] ?? 0)
    // Totals that grew by less than the turn used are from a version that counts each turn by itself.
    const accumulates = figures.every((figure) => growth(figure) >= (usage[figure] ?? 0))
    const turn = { ...usage }
    this.#before = { ...before }
    for (const figure of figures) {
      turn[figure] = accumulates ? growth(figure) : Math.max(Number(totals[figure]), usage[figure] ?? 0)
      this.#before[figure] = totals[figure]
    }
    return turn
  }
}

function sumOf(requests: Spend[]): Spend {
  const total: Spend = {}
  for (const figure of FIGURES)
    if (requests.some((used) => used[figure] !== undefined))
      total[figure] = sum(requests.map((used) => used[figure]))
  // A sum of only some costs would understate the turn.
  if (requests.some(({ cost_usd }) => cost_usd === undefined)) delete total.cost_usd
  return total
}

/**
 * Gives the turn's figures, and the requests by which it is priced. What a total has beyond the known requests is
 * taken to be spread evenly over the rest of the turn's `steps`.
 */
export function spendOf(
  events: Event[],
  session: SessionSpend,
  steps: number,
): Spend & { requests: ModelRequest[] } {
  const usages = (of: string): ModelRequest[] =>
    events.flatMap((event) => (event.type === 'usage' && event.of === of ? [event.used] : []))
  const known = usages('request')
  const listed = sumOf(known)
  const stated = Object.entries(usages('turn').at(-1) ?? {}).filter(
    ([, figure]) => typeof figure === 'number',
  )
  const turn: Spend = { ...listed, ...Object.fromEntries(stated) }
  const total = session.ofTurn(turn, usages('session').at(-1))
  const rest = TOKENS.map((figure) => [figure, (total[figure] ?? 0) - (listed[figure] ?? 0)] as const)
  if (known.length === 0 || rest.some(([, tokens]) => tokens < 0))
    return { ...total, requests: [{ ...total, count: steps }] }
  if (rest.every(([, tokens]) => tokens === 0)) return { ...total, requests: known }
  // The requests' own costs do not cover the rest.
  if (total.cost_usd === listed.cost_usd) delete total.cost_usd
  return {
    ...total,
    requests: [...known, { ...Object.fromEntries(rest), count: Math.max(1, steps - known.length) }],
  }
}
