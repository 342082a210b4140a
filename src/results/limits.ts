// `gate.limits`: bounds on a run's figures, each of which is a reason in its decision.
import { BUILT_IN_MEASURES, type Limit, labelKey } from '../model/measure.js'
import { nameSome } from '../system/text.js'
import type { Row } from './case-result.js'
import { isRank } from './figures.js'
import { ROUNDING } from './statistics.js'
import type { Figure, Figures, Reason } from './store/schema/result.js'

const MOST_LOST = 0.1
const MOST_LISTED = 40

/** The figure that a limit names. A label may be written in any case, as in a `label` rule. */
export function limitedFigure(name: string, figures: Record<string, unknown>): string | undefined {
  const isOfLabel = /^(precision|recall|f1)\./.test(name)
  return [name, ...(isOfLabel ? [labelKey(name)] : [])].find((each) => Object.hasOwn(figures, each))
}

function listFigures(figures: Figures): string {
  const names = Object.entries(figures).flatMap(([name, figure]) => (isRank(name, figure) ? [] : name))
  if (names.length === 0) return 'the run has no figures'
  return `the figures are ${nameSome(names, MOST_LISTED)}; a score, seconds, tokens and cost also have .min, .p50, .p95 and .max`
}

/** Whether the cases that ran should have given the figure, as far as can be told of one that is not there. */
function wasDue(name: string, rows: Row[]): boolean {
  if (BUILT_IN_MEASURES.includes(name.split('.', 1).join()))
    return rows.some(({ status }) => status !== 'SKIP')
  if (/^(pass_rate$|(pass_rate|precision|recall|f1)\.)/.test(name)) return false
  return rows.some(({ status, scorers, scores }) => status === 'ERROR' && scorers && !scores)
}

function checkBounds(name: string, { value, measure }: Figure, { min, max }: Limit): Omit<Reason, 'rule'> {
  const slack = ROUNDING * Math.abs(value)
  const isLow = min !== undefined && value + slack < min
  const isHigh = max !== undefined && value - slack > max
  // A figure with no measure is a rate, which every report shows as a percentage.
  const show = (amount: number, digits = 12): string =>
    measure === undefined
      ? `${Number((amount * 100).toPrecision(digits))}%`
      : String(Number(amount.toPrecision(digits)))
  const rounded = show(value, 4)
  if (isLow || isHigh) {
    const bound = show(Number(isLow ? min : max))
    const side = isLow ? 'below its minimum' : 'above its maximum'
    return {
      passed: false,
      text: `${name} ${rounded === bound ? show(value) : rounded} is ${side} of ${bound}`,
    }
  }
  const bounds = [
    min !== undefined && `minimum of ${show(min)}`,
    max !== undefined && `maximum of ${show(max)}`,
  ]
  return { passed: true, text: `${name} ${rounded} meets its ${bounds.filter(Boolean).join(' and its ')}` }
}

/** In a run of only some cases, which `isPart` says, a limit may have nothing to check. */
export function limitReasons(
  limits: Record<string, Limit>,
  figures: Figures,
  rows: Row[],
  isPart: boolean,
): Reason[] {
  const ran = rows.filter(({ status }) => status !== 'SKIP')
  const allBroke = ran.length > 0 && ran.every(({ status }) => status === 'ERROR')
  // Several reasons are read together, and the list is long.
  let lists = 0
  const listOnce = (): string => (lists++ === 0 ? `: ${listFigures(figures)}` : '')
  const check = (name: string, limit: Limit): Omit<Reason, 'rule'> => {
    const found = limitedFigure(name, figures)
    const figure = found === undefined ? undefined : figures[found]
    if (!figure && isPart && !wasDue(name, rows))
      return { passed: true, text: `${name} is not checked, since none of the selected cases has it` }
    if (!figure && allBroke)
      return { passed: false, text: `${name} cannot be held to its limit, since every case is an ERROR` }
    if (!figure)
      return {
        passed: false,
        text: `${name} has a limit, and is no figure of this run${listOnce()}`,
      }
    const { lost = 0 } = figure
    if (lost <= MOST_LOST + ROUNDING) return checkBounds(name, figure, limit)
    const share = `${Math.ceil(lost * 100 - ROUNDING)}%`
    return {
      passed: false,
      text: `${name} cannot be held to its limit, since ${share} of its attempts broke or did not report it${listOnce()}`,
    }
  }
  return Object.entries(limits).map(([name, limit]) => ({ rule: 'limit', ...check(name, limit) }))
}
