import type { Usage } from '../../../model/recording.js'
import { dollars } from '../../../report/figures.js'
import { tokensOf } from '../../../results/summary.js'
import { count } from '../../../system/text.js'

/** Empty when nothing was reported. */
export function describeSpending(usage: Usage | undefined): string {
  if (!usage || (tokensOf(usage) === 0 && usage.cost_usd === undefined)) return ''
  return `${count(tokensOf(usage), 'token')}, ${usage.cost_usd === undefined ? 'cost unknown' : dollars(usage.cost_usd)}`
}
