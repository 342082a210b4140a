// Charts as inline SVG, each of which also says its values in words.

import { VARIANTS, type Variant } from '../../model/arm.js'
import type { ExactTest } from '../../results/exact/exact-test.js'
import type { Measures } from '../../results/samples.js'
import type { TrendPoint } from '../../results/trend.js'
import type { Answer } from '../change.js'
import { duration, hundredths, percent, whole } from '../figures.js'
import { html, type Markup } from './markup.js'
import type { Mark } from './side-view.js'

const PLOT = { left: 58, right: 326, top: 12, bottom: 122 }
const MOST_LABELS = 8
const CHARTS: [keyof Measures, string, (value: number) => string][] = [
  ['pass_rate', 'Pass rate', percent],
  ['seconds', 'Time per attempt', duration],
  ['tokens', 'Tokens per attempt', whole],
]

type Series = [variant: Variant, name: string][]

/** The least round number that is at least `value`, and whose half is round too. */
function roundUp(value: number): number {
  const unit = 10 ** Math.floor(Math.log10(value))
  return unit * ([1, 2, 4, 6, 8].find((step) => step * unit >= value) ?? 10)
}

function lineChart(
  points: TrendPoint[],
  names: Series,
  [key, title, format]: (typeof CHARTS)[number],
): Markup {
  const most = Math.max(...points.flatMap((point) => names.map(([variant]) => point[variant]?.[key] ?? 0)))
  if (most === 0 && key !== 'pass_rate')
    return html`<figure class="card"><figcaption>${title}</figcaption><p class="muted">None reported.</p></figure>`
  const ceiling = key === 'pass_rate' ? 1 : roundUp(most)
  const x = (index: number): string =>
    (PLOT.left + ((index + 0.5) / points.length) * (PLOT.right - PLOT.left)).toFixed(1)
  const y = (value: number): string => (PLOT.bottom - (value / ceiling) * (PLOT.bottom - PLOT.top)).toFixed(1)
  const grid = [0, ceiling / 2, ceiling].map(
    (value) =>
      html`<line x1="${PLOT.left}" x2="${PLOT.right}" y1="${y(value)}" y2="${y(value)}"/><text x="${PLOT.left - 8}" y="${y(value)}" dy="4" text-anchor="end">${format(value)}</text>`,
  )
  const every = Math.ceil(points.length / MOST_LABELS)
  const labels = points.map(
    ({ iteration }, index) =>
      (points.length - 1 - index) % every === 0 &&
      html`<text x="${x(index)}" y="${PLOT.bottom + 18}" text-anchor="middle">${iteration}</text>`,
  )
  const series = names.map(([variant, name]) => ({
    variant,
    dots: points.flatMap((point, index) => {
      const value = point[variant]?.[key]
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
  return html`<figure class="card"><figcaption>${title}</figcaption><svg viewBox="0 0 332 146" role="img" aria-label="${title}. ${spoken}">${grid}${labels}${lines}</svg></figure>`
}

export function trendCharts(points: TrendPoint[], labels: Record<Variant, string>): Markup {
  const names: Series = VARIANTS.toReversed().map((variant) => [variant, labels[variant]])
  const legend = names
    .filter(([variant]) => points.some((point) => point[variant]))
    .reverse()
    .map(([variant, name]) => html`<span class="key ${variant}">${name}</span>`)
  return html`<div class="heading"><h2>Over the iterations</h2><p class="muted">${legend}</p></div>
<div class="charts">${CHARTS.map((chart) => lineChart(points, names, chart))}</div>`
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
