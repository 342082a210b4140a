// report.md, which fits a pull request comment: what needs attention comes first, and the rest is counted.

import { armLabels, BASELINE, isOwn } from '../model/arm.js'
import { BUILT_IN_MEASURES } from '../model/measure.js'
import type { CaseResult } from '../results/case-result.js'
import { confusionOf } from '../results/labels.js'
import { meanMeasures, trialsOf } from '../results/samples.js'
import type { RunResults } from '../results/store/stored-run.js'
import { triggerSummary } from '../results/triggers.js'
import { formatProblem } from '../system/place.js'
import { capitalized, count } from '../system/text.js'
import { baselineAnswer, describeChanges, statisticsMarkdown } from './change.js'
import { testName } from './failure.js'
import {
  describeCounts,
  describeScores,
  describeSpent,
  describeState,
  describeTrialStats,
  percent,
  showMeasure,
  whole,
} from './figures.js'
import {
  type Explanation,
  explain,
  leftOut,
  MARKS,
  markOf,
  needsAttention,
  reasonList,
  whatWentWrong,
} from './markdown-failures.js'
import { COMMENT_BUDGET, fitting, inline, tableHead, tableRow } from './markdown-text.js'
import { type Pair, pairs } from './pairs.js'
import { baselineTables, confusionTable, figureTables, mistakesOf, showCases } from './scores.js'
import { markdownTables, type Table } from './tables.js'

const MOST_WARNINGS = 10
const MOST_CHECKS = 15
const WIDEST_MATRIX = 10

function stateCell(result?: CaseResult): string {
  return result ? `${MARKS[result.row.status]} ${describeState(result.row)}` : '-'
}

function caseCells({ id, title, own, baseline }: Pair): string[] {
  const measures = meanMeasures(own ? trialsOf(own.row) : [])
  return [
    inline(testName(id, title), 100),
    stateCell(own),
    stateCell(baseline),
    // Under `--trials auto` a case's trials stop by how they went, so they give no fair interval.
    own?.row.trial_stats && own.row.screening === undefined ? describeTrialStats(own.row.trial_stats) : '',
    own?.row.scores ? inline(describeScores(own.row.scores).join(', ')) : '',
    ...BUILT_IN_MEASURES.map((name) => (measures.size > 0 ? showMeasure(name, measures.get(name)) : '-')),
  ]
}

function confusionTables({ outcomes }: RunResults): Table[] {
  const confusion = confusionOf(outcomes.filter(isOwn))
  if (!confusion || confusion.labels.length <= WIDEST_MATRIX)
    return confusion ? [confusionTable(confusion)] : []
  const rows = mistakesOf(confusion).map(({ expected, given, cases }) => [
    { raw: expected },
    { raw: given },
    showCases(cases),
  ])
  return [{ title: 'Confusions', columns: ['Expected', 'Answered', 'Cases'], rows }]
}

function opening(results: RunResults): string[] {
  const { header, counts, outcomes, decision } = results
  const own = outcomes.filter(isOwn)
  const rate = results.figures.pass_rate?.value
  const flaky = own.filter(({ trial_stats }) => trial_stats?.flaky).length
  const replayed = own.filter((row) => row.replayed).length
  const facts = [
    header.engine_name && `engine ${inline(header.engine_name)}`,
    header.model_name && `model ${inline(header.model_name)}`,
    rate !== undefined && `pass rate ${percent(rate)}`,
    describeSpent([header]),
    flaky > 0 && `${whole(flaky)} flaky`,
    replayed > 0 && `${whole(replayed)} replayed`,
  ]
  const [answer, changes] = [baselineAnswer(results, inline), describeChanges(header, inline)]
  const warnings = header.warnings
    .slice(0, MOST_WARNINGS)
    .map((warning) => `- ${inline(formatProblem('', warning), 300)}`)
  return [
    `## ${markOf(decision)} ${inline(header.skill_name)}: ${describeCounts(counts)}`,
    reasonList(decision),
    changes ? `**What changed:** ${changes}.` : '',
    answer?.said ?? '',
    header.mixed ? '**Some of its verdicts are from before an edit.**' : '',
    facts.filter(Boolean).join(' · '),
    triggerSummary(results)?.line ?? '',
    answer ? statisticsMarkdown(answer) : '',
    warnings.length > 0
      ? `<details><summary>${count(header.warnings.length, 'warning')}</summary>\n\n${warnings.join('\n')}\n\n</details>`
      : '',
  ]
}

export function renderMarkdown(results: RunResults): string[] {
  const [urgent, calm]: [string[][], string[][]] = [[], []]
  const explanations: Explanation[] = []
  for (const pair of pairs(results)) {
    const wrong = pair.own && needsAttention(pair.own.row) ? pair.own : undefined
    if (wrong) explanations.push(explain(wrong))
    const group = wrong ? urgent : calm
    group.push(caseCells(pair))
  }
  const { against } = results.header
  const baseline = capitalized(armLabels({ against: against && inline(against) })[BASELINE])
  const titles = ['Case', 'Result', baseline, 'Trials', 'Scores', 'Time', 'Tokens', 'Cost']
  const all = [...urgent, ...calm]
  const used = titles.map((_, column) =>
    all.some((cells) => !['', '-', 'unknown'].includes(cells[column] ?? '')),
  )
  const inUse = (cells: string[]): string[] => cells.filter((_, column) => used[column])

  const figures = [
    ...figureTables(results),
    ...confusionTables(results),
    ...baselineTables(results, MOST_CHECKS),
  ]
  const head = [
    ...opening(results),
    ...markdownTables(figures, COMMENT_BUDGET / 3),
    figures.length > 0 ? '### Cases' : '',
  ]
  const room = COMMENT_BUDGET - Buffer.byteLength(head.join(''))
  const rows = fitting(
    all.map((cells) => tableRow(inUse(cells))),
    explanations.length > 0 ? room / 2 : room,
  )
  const table = rows.length > 0 ? [tableHead(inUse(titles)), ...rows].join('\n') : ''
  const blocks = [
    ...head,
    table,
    leftOut(all.length, rows, 'more case'),
    ...whatWentWrong(explanations, room - Buffer.byteLength(table)),
  ]
  return [`${blocks.filter(Boolean).join('\n\n')}\n`]
}
