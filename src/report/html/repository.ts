// report.html for all the suites of an output folder.

import { baselineSamples, baselineTest } from '../../results/compare/baseline.js'
import { declineIn } from '../../results/compare/decline.js'
import type { ExactTest } from '../../results/exact/exact-test.js'
import type { Repository } from '../../results/repository/types.js'
import { spentIn } from '../../results/spending.js'
import { FORMAT_VERSION } from '../../results/store/attempt-record.js'
import { count } from '../../system/text.js'
import { answerOf } from '../change.js'
import { rankingOf } from '../ranking.js'
import { describeFigures, showValue } from '../scores.js'
import { describeCost, describeCounts, notableReasons, percent, whole } from '../wording.js'
import { addressOf, caseList, type ListedCase, type WithPath, withPaths } from './case-list.js'
import { changeLabel, verdictCard } from './charts.js'
import { type Content, html, type Markup, page } from './markup.js'
import { matrixSection } from './matrix.js'
import {
  ALL_SUITES,
  alarms,
  badge,
  grid,
  heading,
  outlineGrid,
  overview,
  panel,
  reasonCard,
  sentence,
  verdictBadge,
} from './parts.js'
import { RUN_FILTERS, runCases } from './run-cases.js'
import { describeStart, flawsOf, headline, runSummary } from './run-summary.js'
import { passedOfAll, statusBar, tiles } from './tiles.js'

type Suite = WithPath<Repository['suites'][number]>

function isWhole({ run, problem }: Suite): boolean {
  return !problem && run !== undefined && flawsOf(run.results).length === 0
}

function stateBadge({ run, problem, decision }: Suite): Markup {
  if (problem) return badge({ text: run ? 'DAMAGED' : 'NO RESULT', tone: 'FAIL' })
  return run?.results.header.complete
    ? verdictBadge(decision.passed)
    : badge({ text: 'INCOMPLETE', tone: 'FAIL' })
}

function suiteLink(suite: Suite): Markup {
  return html`<a href="${addressOf({ suite: suite.path })}">${suite.path}</a>`
}

function suiteRow(suite: Suite, hasBaselines: boolean): Content[] {
  const results = suite.run?.results
  const figures = results && describeFigures(results)
  const test = results?.summary.exact_test
  const notes = notableReasons(suite.decision)
    .filter(({ rule, passed }) => rule === 'part' || (!passed && rule !== 'results'))
    .map(({ text }) => html`<p class="muted small">${text}</p>`)
  return [
    stateBadge(suite),
    html`${suiteLink(suite)} <span class="muted small">${suite.skill_name}</span>${figures && html`<p class="small">${figures}</p>`}${notes}`,
    results ? [passedOfAll(results.counts), isWhole(suite) && statusBar(results.counts)] : '-',
    percent(results?.figures.pass_rate?.value),
    ...(hasBaselines ? [test ? badge(changeLabel(test, isWhole(suite))) : '-'] : []),
    ...['seconds', 'tokens'].map((name) => showValue(results?.figures[name])),
    results ? describeCost(spentIn(results.header)) : 'unknown',
  ]
}

function suiteTable(suites: Suite[]): Markup {
  const hasBaselines = suites.some(({ run }) => run?.results.summary.exact_test)
  const baseline = hasBaselines ? ['Against the baseline'] : []
  return grid({
    title: 'Suites',
    noun: 'suite',
    columns: [
      'Result',
      'Suite',
      'Cases passed',
      'Pass rate',
      ...baseline,
      'Time per attempt',
      'Tokens per attempt',
      'Cost',
    ],
    rows: suites.map((suite) => suiteRow(suite, hasBaselines)),
  })
}

function baselineVerdict(suites: Suite[], test: ExactTest): Content {
  const { found } = declineIn(baselineSamples(suites))
  const isDecided = suites.some(({ run }) => run?.results.header.fail_on_decline)
  return [
    verdictCard(answerOf('Against the baseline, the pass rate', test), suites.every(isWhole)),
    alarms(found && !isDecided ? [sentence(found)] : []),
  ]
}

function repositoryPanel(repository: Repository, suites: Suite[]): Markup {
  const { counts, matrices, decision } = repository
  const runs = suites.flatMap(({ run }) => run?.results ?? [])
  const problems = suites.flatMap((suite) =>
    (suite.run ? flawsOf(suite.run.results, suite.problem) : [suite.problem]).map(
      (problem) => html`${suiteLink(suite)}: ${problem}`,
    ),
  )
  const starts = runs.flatMap(({ header }) => describeStart(header.start_time) ?? []).sort()
  const refs = new Set(runs.flatMap(({ header }) => header.against ?? []))
  const test = baselineTest(suites)
  const ranking = rankingOf(suites)
  const green = suites.filter((suite) => suite.decision.passed).length
  const title = `${whole(green)} of ${count(suites.length, 'suite')} passed`
  return panel('', [
    heading(
      'evalcase report',
      [title, ' ', verdictBadge(decision.passed)],
      [
        refs.size > 0 && `against ${[...refs].join(', ')}`,
        [...new Set([starts[0], starts.at(-1)])].join(' to '),
      ],
    ),
    alarms(problems),
    reasonCard(notableReasons(decision)),
    overview(headline(counts, test, suites.every(isWhole)), [
      tiles(
        counts,
        runs.flatMap(({ outcomes }) => outcomes),
        runs.map(({ header }) => header),
        suites.every(isWhole),
      ),
      test && baselineVerdict(suites, test),
      ranking && outlineGrid(ranking),
      suiteTable(suites),
      matrices.map((matrix) => matrixSection(matrix, suites)),
    ]),
  ])
}

function suitePanel(suite: Suite): Markup {
  const { run, problem, skill_name } = suite
  const content = run
    ? runSummary(run.results, run.folder, {
        above: ALL_SUITES,
        suite: suite.path,
        problem,
        decision: suite.decision,
      })
    : [heading(ALL_SUITES, [skill_name, ' ', stateBadge(suite)], [suite.path]), alarms([problem])]
  return panel(suite.path, content)
}

/** What cannot be read comes first, then what failed. */
function urgencyOf(suite: Suite): number {
  return 2 * Number(!isWhole(suite)) + Number(!suite.decision.passed)
}

export function renderRepositoryHtml(repository: Repository, target: string): string[] {
  const inOrder = withPaths(repository.suites)
  const suites = inOrder.toSorted((a, b) => urgencyOf(b) - urgencyOf(a))
  function* cases(): Generator<ListedCase> {
    for (const { run, ...suite } of suites) {
      if (run) yield* runCases(run.results, suite.path, { source: run.folder, target })
    }
  }
  const list = caseList({
    title: 'Cases',
    suites: inOrder.map((suite) => ({
      id: suite.path,
      title: suite.path,
      name: suite.skill_name,
      path: suite.eval_file,
      start_time: suite.run?.results.header.start_time,
    })),
    filters: RUN_FILTERS,
    cases,
    onTop: ['Failed', 'Errors'],
    feedback: { format_version: FORMAT_VERSION },
  })
  const red = suites.filter(({ decision }) => !decision.passed).length
  const title = `${whole(red)} of ${count(suites.length, 'suite')} failed: ${describeCounts(repository.counts)}`
  return [page(title, html`${repositoryPanel(repository, suites)}${suites.map(suitePanel)}${list}`)]
}
