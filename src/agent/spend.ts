// What one turn used, from an agent that may count over its whole session.
import type { SessionResult } from './types.js'

const FIGURES = [
  'input_tokens',
  'output_tokens',
  'cache_read_tokens',
  'cache_write_tokens',
  'cost_usd',
] as const

/** Input includes the cached tokens. A figure that is not reported is absent. */
export type Spend = Pick<SessionResult, (typeof FIGURES)[number]>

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
