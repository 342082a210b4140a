// Charts as inline SVG, each of which also says its values in words.

import { armLabels, OWN, VARIANTS, type Variant } from '../../model/arm.js'
import type { ExactTest } from '../../results/exact/exact-test.js'
import type { MatrixColumn } from '../../results/repository/types.js'
import type { ResultHeader } from '../../results/store/schema/result.js'
import type { Trend } from '../../results/trend.js'
import { capitalized } from '../../system/text.js'
import type { Answer } from '../change.js'
import { brief } from '../conversation.js'
import { describeChange, ownFigures, showFigure, showValue, USUAL_FIGURES } from '../scores.js'
import { hundredths, percent } from '../wording.js'
import { type Content, html, type Markup } from './markup.js'
import type { Mark } from './side-view.js'

const PLOT = { left: 58, right: 326, top: 12, bottom: 122 }
const MOST_LABELS = 8
const MOST_CHARTS = 12
const LINE_HEIGHT = 12

type Series = [variant: Variant, name: string][]

/** The least round number that is at least `value`, and whose half is round too. */
function roundUp(value: number): number {
  if (value <= 0) return 0
  const unit = 10 ** Math.floor(Math.log10(value))
  return unit * ([1, 2, 4, 6, 8].find((step) => step * unit >= value) ?? 10)
}

/** An upright axis from `floor` to `ceiling`: where a value lies on it, and its lines. */
function axis(
  floor: number,
  ceiling: number,
  format: (value: number) => string,
): [(value: number) => number, Markup[]] {
  const y = (value: number): number =>
    Number((PLOT.bottom - ((value - floor) / (ceiling - floor)) * (PLOT.bottom - PLOT.top)).toFixed(1))
  const lines = [floor, (floor + ceiling) / 2, ceiling].map(
    (value) =>
      html`<line x1="${PLOT.left}" x2="${PLOT.right}" y1="${y(value)}" y2="${y(value)}"/><text x="${PLOT.left - 8}" y="${y(value)}" dy="4" text-anchor="end">${format(value)}</text>`,
  )
  return [y, lines]
}

function lineChart({ points, changes }: Trend, names: Series, key: string, isDetailed: boolean): Content {
  const title = USUAL_FIGURES.has(key) ? capitalized(String(USUAL_FIGURES.get(key))) : key
  const figures = points.flatMap((point) => names.flatMap(([variant]) => point[variant][key] ?? []))
  const [first] = figures
  if (!first) return undefined
  const format = (value: number): string => showFigure(first, value)
  const values = figures.map(({ value }) => value)
  const floor = -roundUp(-Math.min(...values)) || 0
  const ceiling = first.measure === undefined ? 1 : roundUp(Math.max(...values)) || Number(floor === 0)
  const [y, grid] = axis(floor, ceiling, format)
  const x = (index: number): string =>
    (PLOT.left + ((index + 0.5) / points.length) * (PLOT.right - PLOT.left)).toFixed(1)
  const every = Math.ceil(points.length / MOST_LABELS)
  const labels = points.map(
    ({ iteration }, index) =>
      (points.length - 1 - index) % every === 0 &&
      html`<text x="${x(index)}" y="${PLOT.bottom + 18}" text-anchor="middle">${iteration}</text>`,
  )
  const series = names.map(([variant, name]) => ({
    variant,
    dots: points.flatMap((point, index) => {
      const value = point[variant][key]?.value
      if (value === undefined) return []
      const says = `iteration ${point.iteration}, ${name}: ${format(value)}${point.share ? ` (${point.share})` : ''}`
      return { x: x(index), y: y(value), says, isPartial: Boolean(point.share) }
    }),
  }))
  const lines = series.map(
    ({ variant, dots }) =>
      html`<g class="series ${variant}"><polyline points="${dots
        .filter((dot) => !dot.isPartial)
        .map((dot) => `${dot.x},${dot.y}`)
        .join(' ')}"/>${dots.map(
        (dot) =>
          html`<circle${dot.isPartial && html` class="partial"`} cx="${dot.x}" cy="${dot.y}" r="4"><title>${dot.says}</title></circle>`,
      )}</g>`,
  )
  const spoken = series.flatMap(({ dots }) => dots.map(({ says }) => says)).join('; ')
  const change = isDetailed ? changes[key] : undefined
  const since =
    change &&
    html`<p class="muted small">Since iteration ${points.at(-2)?.iteration}: ${describeChange(change)}</p>`
  return html`<figure class="card"><figcaption>${title}</figcaption><svg viewBox="0 0 332 146" role="img" aria-label="${title}. ${spoken}">${grid}${labels}${lines}</svg>${since}</figure>`
}

export function trendCharts(trend: Trend, header: ResultHeader): Markup {
  const { points } = trend
  const labels = armLabels(header)
  const own = ownFigures(points.at(-1)?.[OWN] ?? {}, header.gate)
  const keys = [...new Set(['pass_rate', ...own.slice(0, MOST_CHARTS), 'seconds', 'tokens'])]
  const names: Series = VARIANTS.toReversed().map((variant) => [variant, labels[variant]])
  const legend = names
    .filter(([variant]) => points.some((point) => Object.keys(point[variant]).length > 0))
    .reverse()
    .map(([variant, name]) => html`<span class="key ${variant}">${name}</span>`)
  return html`<div class="heading"><h2>Over the iterations</h2><p class="muted">${legend.length > 1 && legend}</p></div>
<div class="charts">${keys.map((key) => lineChart(trend, names, key, own.length > 0))}</div>`
}

/** Each label of a matrix by its pass rate and what an attempt costs, in tokens where a price is missing. */
export function costChart(columns: MatrixColumn[]): Markup | undefined {
  const rated = columns.filter(({ figures }) => figures.pass_rate)
  const key = ['cost', 'tokens', 'seconds'].find((name) => rated.every(({ figures }) => figures[name]))
  if (key === undefined || rated.length < 2) return undefined
  const title = `Pass rate against ${USUAL_FIGURES.get(key)}`
  const most = roundUp(Math.max(...rated.map(({ figures }) => Number(figures[key]?.value)))) || 1
  const x = (value: number): number =>
    Number((PLOT.left + (value / most) * (PLOT.right - PLOT.left - 16)).toFixed(1))
  const [y, grid] = axis(0, 1, percent)
  const ticks = [0, most / 2, most].map(
    (value) =>
      html`<text x="${x(value)}" y="${PLOT.bottom + 18}" text-anchor="middle">${showFigure({ measure: key }, value)}</text>`,
  )
  const dots = rated.map(({ label, figures }) => ({
    label,
    x: x(Number(figures[key]?.value)),
    y: y(Number(figures.pass_rate?.value)),
    says: `${label}: ${showValue(figures.pass_rate)}, ${showValue(figures[key])}`,
  }))
  // Each name is put below the one before it, so that no two overlap.
  let line = Number.NEGATIVE_INFINITY
  const marks = dots
    .sort((a, b) => a.y - b.y)
    .map((dot) => {
      line = Math.max(dot.y, line + LINE_HEIGHT)
      const isOnLeft = dot.x > (PLOT.left + PLOT.right) / 2
      return html`<circle cx="${dot.x}" cy="${dot.y}" r="4"><title>${dot.says}</title></circle><text class="name" x="${dot.x + (isOnLeft ? -8 : 8)}" y="${line}" dy="4" text-anchor="${isOnLeft ? 'end' : 'start'}">${brief(dot.label, 22)}</text>`
    })
  return html`<figure class="card with_skill"><figcaption>${title}</figcaption><svg class="plot" viewBox="0 0 332 ${Math.max(146, line + LINE_HEIGHT)}" role="img" aria-label="${title}. ${dots.map(({ says }) => says).join('; ')}">${grid}${ticks}${marks}</svg></figure>`
}

/** A test's answer in a few words. A gain on results that are not whole is not green. */
export function changeLabel({ stands_out, difference }: ExactTest, isWhole: boolean): Mark {
  if (stands_out && difference < 0) return { text: 'Worse', tone: 'worse' }
  const unsure = difference === 0 ? 'No change' : `${difference > 0 ? 'Up' : 'Down'}, but not sure`
  const [text, tone] = stands_out ? ['Better', 'better'] : [unsure, 'noise']
  return isWhole ? { text, tone } : { text: `${text}, as far as the results go`, tone: 'ERROR' }
}

/** The answer in plain words. The statistics, and the test's interval against zero, are folded away under it. */
export function verdictCard({ said, test, statistics }: Answer, isWhole: boolean): Markup {
  if (!test) return html`<div class="card verdict"><p>${said}</p></div>`
  const [low, high] = test.interval
  const reach = Math.min(1, roundUp(Math.max(-low, high, 0.01)))
  const x = (share: number): string => (140 + (share / reach) * 120).toFixed(1)
  const ticks = [-reach, 0, reach].map(
    (share) => html`<text x="${x(share)}" y="46" text-anchor="middle">${hundredths(share)}</text>`,
  )
  const { text, tone } = changeLabel(test, isWhole)
  return html`<div class="card verdict ${tone}"><p><strong class="toned">${text}</strong>${said}</p><details><summary>Statistics</summary><div>${statistics.join(' ')}</div><svg viewBox="0 0 280 50" aria-hidden="true">
<line x1="20" x2="260" y1="18" y2="18"/><line class="zero" x1="140" x2="140" y1="3" y2="33"/>
<line class="range" x1="${x(low)}" x2="${x(high)}" y1="18" y2="18"/><circle cx="${x(test.difference)}" cy="18" r="6"/>${ticks}</svg></details></div>`
}
