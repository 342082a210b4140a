// report.html for one suite's run.

import { FORMAT_VERSION } from '../../results/store/attempt-record.js'
import type { RunResults } from '../../results/store/stored-run.js'
import { readTrend } from '../../results/trend.js'
import { describeCounts } from '../wording.js'
import { caseList } from './case-list.js'
import { trendCharts } from './charts.js'
import { html, type Markup, page } from './markup.js'
import { RUN_FILTERS, runCases } from './run-cases.js'
import { runSummary } from './run-summary.js'
import type { ReportFolders } from './side-view.js'

function trendSection({ header, outcomes }: RunResults, folder: string): Markup {
  const trend = readTrend(folder, header, outcomes)
  const { points, notes } = trend
  return html`<section>${points.length > 1 && trendCharts(trend, header)}${notes.map((note) => html`<p class="muted small">${note}</p>`)}</section>`
}

export function renderHtml(results: RunResults, folders: ReportFolders): string[] {
  const { skill_name, eval_file, start_time, complete } = results.header
  const summary = runSummary(results, folders.source, {
    above: 'evalcase report',
    suite: eval_file,
    charts: trendSection(results, folders.source),
  })
  const cases = caseList({
    title: 'Cases',
    suites: [{ id: eval_file, title: skill_name, name: skill_name, path: eval_file, start_time }],
    filters: RUN_FILTERS,
    cases: () => runCases(results, eval_file, folders),
    feedback: { format_version: FORMAT_VERSION, skill_name, start_time },
  })
  const title = `${skill_name}: ${complete ? '' : 'incomplete, '}${describeCounts(results.counts)}`
  return [page(title, html`${summary}${cases}`)]
}
