// report.md, which fits a pull request comment: what needs attention comes first, and the rest is counted.

import { armLabels, BASELINE, isOwn } from '../model/arm.js'
import { BUILT_IN_MEASURES } from '../model/measure.js'
import type { CaseResult } from '../results/case-result.js'
import { baselineSamples } from '../results/compare/baseline.js'
import { declineIn } from '../results/compare/decline.js'
import { confusionOf } from '../results/labels.js'
import { meanMeasures, trialsOf } from '../results/samples.js'
import type { RunResults } from '../results/store/stored-run.js'
import { triggerSummary } from '../results/triggers.js'
import { formatProblem } from '../system/place.js'
import { capitalized, count } from '../system/text.js'
import { answerBelowDecision, describeChanges, statisticsMarkdown } from './change.js'
import { testName } from './failure.js'
import {
  caseMark,
  decisionHeading,
  type Explanation,
  explain,
  leftOut,
  reasonList,
  whatWentWrong,
} from './markdown-failures.js'
import { COMMENT_BUDGET, fitting, foldedAway, inline, tableHead, tableRow } from './markdown-text.js'
import { type Pair, pairs } from './pairs.js'
import { baselineTables, confusionTable, figureTables, mistakesOf, showCases } from './scores.js'
import { markdownTables, type Table } from './tables.js'
import {
  describeCounts,
  describeScores,
  describeSpent,
  describeState,
  describeTrialStats,
  percent,
  showMeasure,
  whole,
} from './wording.js'

const MOST_WARNINGS = 10
const MOST_CHECKS = 15
const WIDEST_MATRIX = 10

function stateCell(result?: CaseResult): string {
  return result ? `${caseMark(result.row)} ${describeState(result.row)}` : '-'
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

/** What goes above the failures, and what goes at the very end. */
function summary(results: RunResults): [opening: string[], closing: string[]] {
  const { header, counts, outcomes, decision } = results
  const own = outcomes.filter(isOwn)
  const rate = results.figures.pass_rate?.value
  const flaky = own.filter(({ trial_stats }) => trial_stats?.flaky).length
  const replayed = own.filter((row) => row.replayed).length
  const facts = [
    describeCounts(counts),
    header.engine_name && `engine ${inline(header.engine_name)}`,
    header.model_name && `model ${inline(header.model_name)}`,
    rate !== undefined && `pass rate ${percent(rate)}`,
    describeSpent([header]),
    flaky > 0 && `${whole(flaky)} flaky`,
    replayed > 0 && `${whole(replayed)} replayed`,
  ]
  const [answer, changes] = [answerBelowDecision(results, inline), describeChanges(header, inline)]
  const { found } = declineIn(baselineSamples([{ ...header, project: '', run: { results } }]))
  const warnings = header.warnings
    .slice(0, MOST_WARNINGS)
    .map((warning) => `- ${inline(formatProblem('', warning), 300)}`)
  const opening = [
    decisionHeading(inline(header.skill_name), decision, counts, {
      decline:
        found &&
        `it does worse than ${armLabels({ against: header.against && inline(header.against) })[BASELINE]}`,
    }),
    reasonList(decision),
    changes ? `**What changed:** ${changes}.` : '',
    answer?.said ?? '',
    header.mixed ? '**Some of its verdicts are from before an edit.**' : '',
    facts.filter(Boolean).join(' · '),
    triggerSummary(results)?.line ?? '',
    foldedAway(count(header.warnings.length, 'warning'), [warnings.join('\n')]),
  ]
  return [opening, answer ? [statisticsMarkdown(answer)] : []]
}

export function renderMarkdown(results: RunResults): string[] {
  const [urgent, calm]: [string[][], string[][]] = [[], []]
  const explanations: Explanation[] = []
  const { against } = results.header
  for (const pair of pairs(results)) {
    const wrong = explain(pair, against)
    if (wrong) explanations.push(wrong)
    const group = wrong ? urgent : calm
    group.push(caseCells(pair))
  }
  const baseline = capitalized(armLabels({ against: against && inline(against) })[BASELINE])
  const titles = ['Case', 'Result', baseline, 'Trials', 'Scores', 'Time', 'Tokens', 'Cost']
  const all = [...urgent, ...calm]
  const used = titles.map((_, column) =>
    all.some((cells) => !['', '-', 'unknown'].includes(cells[column] ?? '')),
  )
  const inUse = (cells: string[]): string[] => cells.filter((_, column) => used[column])

  const [opening, closing] = summary(results)
  const figures = [...figureTables(results), ...confusionTables(results)]
  const details = [
    foldedAway('Figures', markdownTables(figures, COMMENT_BUDGET / 6)),
    foldedAway(
      'Against the baseline',
      markdownTables(baselineTables(results, MOST_CHECKS), COMMENT_BUDGET / 6),
    ),
    ...closing,
  ]
  const room = COMMENT_BUDGET - Buffer.byteLength([...opening, ...details].join(''))
  const rows = fitting(
    all.map((cells) => tableRow(inUse(cells))),
    explanations.length > 0 ? room / 2 : room,
  )
  const table = rows.length > 0 ? [tableHead(inUse(titles)), ...rows].join('\n') : ''
  const blocks = [
    ...opening,
    ...whatWentWrong(explanations, room - Buffer.byteLength(table)),
    foldedAway(`All cases (${whole(all.length)})`, [table, leftOut(all.length, rows, 'more case')]),
    ...details,
  ]
  return [`${blocks.filter(Boolean).join('\n\n')}\n`]
}
