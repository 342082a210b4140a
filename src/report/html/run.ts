// report.html. The summary is markup; the cases are data, which the page's script shows as the reader asks for them.
import { existsSync } from 'node:fs'
import { basename, join, resolve } from 'node:path'
import { FORMAT_VERSION } from '../../results/attempt-record.js'
import type { CaseResult } from '../../results/case-result.js'
import { measure, type Trial, trialsOf } from '../../results/samples.js'
import type { RunResults } from '../../results/stored-run.js'
import { sum } from '../../results/summary.js'
import { iterationOf, readTrend, type Trend } from '../../results/trend.js'
import { formatProblem } from '../../system/place.js'
import { count } from '../../system/text.js'
import { describeBaseline, describeCounts, duration, percent, whole } from '../figures.js'
import type { ReportFolders } from '../formats.js'
import { pairs } from '../pairs.js'
import { clip, type VariantView, variantView } from './case-view.js'
import styles from './cases.css?raw'
import { trendCharts, verdictCard } from './charts.js'
import { dataBlock, html, type Markup, page } from './markup.js'
import script from './page.js?raw'

/** Characters of conversation, shared equally among the cases and variants. */
const PAGE_ROOM = 6_000_000
const VARIANT_ROOM = { least: 1500, most: 200_000 }
const MOST_WARNINGS = 100

interface CaseView {
  id: string
  title: string
  own?: VariantView
  baseline?: VariantView
}

function heading({ header }: RunResults, source: string): Markup {
  const started = new Date(header.start_time)
  const facts = [
    iterationOf(source) !== undefined && basename(resolve(source)),
    header.eval_file,
    header.engine_name && `engine ${header.engine_name}`,
    header.model_name && `model ${header.model_name}`,
    !Number.isNaN(started.getTime()) && `${started.toISOString().slice(0, 16).replace('T', ' ')} UTC`,
  ]
  return html`<header><p class="eyebrow">evalcase report</p><h1>${header.skill_name}</h1>
<p class="muted">${facts.filter(Boolean).join(' · ')}</p></header>
${!header.complete && html`<p class="card notice">This run is incomplete: some of its cases have no result.</p>`}`
}

function tiles({ header, counts }: RunResults, samples: Trial[][], views: CaseView[]): Markup {
  const measures = measure(samples)
  const marked = (['flaky', 'replayed'] as const).flatMap((mark) => {
    const { length } = views.filter(({ own }) => own?.[mark])
    return length > 0 ? `${whole(length)} ${mark}` : []
  })
  const bar = Object.entries(counts).map(
    ([status, cases]) => cases > 0 && html`<span class="${status}" style="flex-grow:${cases}"></span>`,
  )
  const tile = (name: string, value: string, detail: string, extra?: Markup): Markup =>
    html`<div class="card"><dt>${name}</dt><dd><strong>${value}</strong>${extra}<span class="muted">${detail}</span></dd></div>`
  const baseline = views.some((view) => view.baseline) ? ' with the baseline' : ''
  const judged = header.judge_tokens > 0 ? `, and ${whole(header.judge_tokens)} for judges` : ''
  return html`<dl class="tiles">${[
    tile(
      'Cases passed',
      `${whole(counts.PASS)} of ${whole(counts.PASS + counts.FAIL + counts.ERROR)}`,
      [describeCounts(counts), ...marked].join(', '),
      html`<div class="bar">${bar}</div>`,
    ),
    tile(
      'Pass rate',
      measures ? percent(measures.pass_rate) : '-',
      'of the attempts with a verdict, each case weighing the same',
    ),
    tile(
      'Time per attempt',
      measures ? duration(measures.seconds) : '-',
      `${count(samples.flat().filter(({ status }) => status !== 'SKIP').length, 'attempt')} with the skill`,
    ),
    tile(
      'Tokens per attempt',
      measures ? whole(measures.tokens) : '-',
      `${whole(header.total_tokens)} in all${baseline}${judged}`,
    ),
  ]}</dl>`
}

function trendSection({ points, notes }: Trend): Markup {
  return html`<section>${points.length > 1 && trendCharts(points)}${notes.map((note) => html`<p class="muted small">${note}</p>`)}</section>`
}

function warningList({ header: { warnings } }: RunResults): Markup | false {
  const items = warnings
    .slice(0, MOST_WARNINGS)
    .map((warning) => html`<li>${clip(formatProblem('', warning), 1000)}</li>`)
  if (warnings.length > MOST_WARNINGS) items.push(html`<li>The rest are in result.json.</li>`)
  return (
    warnings.length > 0 &&
    html`<details class="card notice"><summary>${count(warnings.length, 'warning')}</summary><ul>${items}</ul></details>`
  )
}

const CASE_LIST = html`<section>
<div class="heading"><h2>Cases</h2><p id="shown" class="muted" role="status"></p></div>
<div class="toolbar"><div id="filters" role="group" aria-label="Filter the cases"></div>
<input id="search" type="search" placeholder="Search ( / )" aria-label="Search the cases">
<button id="save" type="button" class="primary">Save feedback.json</button></div>
<div id="cases"></div><button id="more" type="button" hidden>Show more</button>
<noscript><p class="card notice">The list of cases needs JavaScript.</p></noscript>
<p class="muted small">Keys: <kbd>/</kbd> search, <kbd>j</kbd> and <kbd>k</kbd> next and previous case, <kbd>Enter</kbd> open. Give saved notes to <code>evalcase report result.json --feedback feedback.json</code>.</p>
</section>`

export function renderHtml(results: RunResults, folders: ReportFolders): string[] {
  const { header, counts, summary } = results
  const variants = sum(Object.values(counts)) * (summary.paired_test === undefined ? 1 : 2)
  const room = Math.min(VARIANT_ROOM.most, Math.max(VARIANT_ROOM.least, PAGE_ROOM / variants))
  const view = (result: CaseResult): VariantView => {
    const { evidence } = result.row
    return variantView(
      result,
      room,
      evidence && existsSync(join(folders.source, evidence)) ? folders : undefined,
    )
  }
  const views: CaseView[] = []
  const samples = { with_skill: [] as Trial[][], without_skill: [] as Trial[][] }
  for (const { id, title, own, baseline } of pairs(results)) {
    views.push({
      id,
      title: title === id ? '' : clip(title, 500),
      own: own && view(own),
      baseline: baseline && view(baseline),
    })
    if (own) samples.with_skill.push(trialsOf(own.row))
    if (baseline) samples.without_skill.push(trialsOf(baseline.row))
  }
  const sentence = describeBaseline(results)
  const run = { format_version: FORMAT_VERSION, skill_name: header.skill_name, start_time: header.start_time }
  const body = html`${heading(results, folders.source)}${tiles(results, samples.with_skill, views)}
${sentence && verdictCard(sentence, summary.paired_test)}${warningList(results)}
${trendSection(readTrend(folders.source, header, samples))}${CASE_LIST}${dataBlock('data', { run, cases: views })}`
  return [page(`${header.skill_name}: ${describeCounts(counts)}`, body, { script, styles })]
}
