// What a run has spent, against --max-total-tokens and --max-cost.
import { tokensOf, totalUsage, type Usage } from '../model/recording.js'
import type { Options } from '../options/options.js'
import { dollars } from '../report/wording.js'
import { count } from '../system/text.js'

export type Caps = Pick<Options, 'maxTotalTokens' | 'maxCost'>

/** An attempt was not started, for lack of money or of room for its result. It has no record, which leaves its run incomplete. */
export class NotStarted extends Error {}

export class Budget {
  spent: Usage = totalUsage([])
  /** Attempts that called an agent and reported neither tokens nor a cost, which no cap can count. */
  #unmetered = 0
  #isCapped = false

  add(usage: Usage, replayed: boolean): void {
    this.spent = totalUsage([this.spent, usage])
    if (!replayed && tokensOf(usage) === 0 && usage.cost_usd === undefined) this.#unmetered++
  }

  warnings(): string[] {
    if (!this.#isCapped || this.#unmetered === 0) return []
    return [
      `warning: ${count(this.#unmetered, 'attempt')} reported neither tokens nor a cost, which no cap can count`,
    ]
  }

  /** Throws once a cap is passed, or cannot be held. */
  check({ maxTotalTokens = Infinity, maxCost }: Caps): void {
    this.#isCapped ||= Number.isFinite(maxTotalTokens) || maxCost !== undefined
    const [tokens, cost] = [tokensOf(this.spent), this.spent.cost_usd]
    if (tokens > maxTotalTokens)
      throw new NotStarted(
        `the run has used ${count(tokens, 'token')}, over --max-total-tokens ${maxTotalTokens}`,
      )
    if (maxCost === undefined) return
    if (cost === undefined && tokens > 0)
      throw new NotStarted('the cost so far is unknown, so --max-cost cannot be held: set engine.model.price')
    if (Number(cost) > maxCost)
      throw new NotStarted(`the run has cost ${dollars(Number(cost))}, over --max-cost ${maxCost}`)
  }
}
