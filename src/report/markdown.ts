// report.md, which fits a pull request comment: what needs attention comes first, and the rest is counted.
import type { CaseResult } from '../results/case-result.js'
import { measure, type Trial, trialsOf } from '../results/samples.js'
import type { RunResults } from '../results/stored-run.js'
import { formatProblem } from '../system/place.js'
import { count, shorten } from '../system/text.js'
import { describeConversation, excerpt } from './conversation.js'
import { testName } from './failure.js'
import {
  describeBaseline,
  describeCounts,
  describeState,
  describeTrialStats,
  duration,
  percent,
  whole,
} from './figures.js'
import { COMMENT_BUDGET, fenced, fitting, inline, tableHead, tableRow } from './markdown-text.js'
import { type Pair, pairs, tellingTrial } from './pairs.js'

const MARKS = { PASS: '✅', FAIL: '❌', ERROR: '⚠️', SKIP: '⏭️' }
const MOST_CHECKS = 20
const MOST_WARNINGS = 10

function stateCell(result?: CaseResult): string {
  return result ? `${MARKS[result.row.status]} ${describeState(result.row)}` : '-'
}

function caseCells({ id, title, own, baseline }: Pair): string[] {
  const measures = own && measure([trialsOf(own.row)])
  return [
    inline(testName(id, title), 100),
    stateCell(own),
    stateCell(baseline),
    own?.row.trial_stats ? describeTrialStats(own.row.trial_stats) : '',
    measures ? duration(measures.seconds) : '-',
    measures ? whole(measures.tokens) : '-',
  ]
}

/** The failed checks alone, and the same with the conversation. */
function explain(result: CaseResult): [short: string, long: string] {
  const { row } = result
  const { error, assertions, turns } = tellingTrial(result)
  const failures = assertions.flatMap((each) => each.failures)
  const checks = failures
    .slice(0, MOST_CHECKS)
    .map((failure) => `- ${inline(formatProblem('', failure), 400)}`)
  if (failures.length > MOST_CHECKS) checks.push(`- … and ${whole(failures.length - MOST_CHECKS)} more`)
  const heading = `#### ${MARKS[row.status]} ${inline(testName(row.case_id, row.title), 100)} ${describeState(row)}`
  const short = [heading, error && fenced(excerpt(formatProblem('', error))), checks.join('\n')]
    .filter(Boolean)
    .join('\n\n')
  if (turns.length === 0) return [short, short]
  const talk = fenced(shorten(describeConversation(turns), 4000, 'end'))
  return [short, `${short}\n\n<details><summary>Conversation</summary>\n\n${talk}\n\n</details>`]
}

function opening(results: RunResults, samples: Trial[][], flaky: number): string[] {
  const { header, counts } = results
  const measures = measure(samples)
  const replayed = samples.filter((trials) => trials.some((trial) => trial.replayed)).length
  const facts = [
    header.engine_name && `engine ${inline(header.engine_name)}`,
    header.model_name && `model ${inline(header.model_name)}`,
    measures && `pass rate ${percent(measures.pass_rate)}`,
    count(header.total_tokens, 'token'),
    header.judge_tokens > 0 && count(header.judge_tokens, 'judge token'),
    flaky > 0 && `${whole(flaky)} flaky`,
    replayed > 0 && `${whole(replayed)} replayed`,
  ]
  const warnings = header.warnings
    .slice(0, MOST_WARNINGS)
    .map((warning) => `- ${inline(formatProblem('', warning), 300)}`)
  const isGreen = header.complete && counts.FAIL + counts.ERROR === 0
  return [
    `## ${isGreen ? MARKS.PASS : MARKS.FAIL} ${inline(header.skill_name)}: ${describeCounts(counts)}`,
    header.complete ? '' : '**This run is incomplete: some of its cases have no result.**',
    facts.filter(Boolean).join(' · '),
    describeBaseline(results) ?? '',
    warnings.length > 0
      ? `<details><summary>${count(header.warnings.length, 'warning')}</summary>\n\n${warnings.join('\n')}\n\n</details>`
      : '',
  ]
}

function leftOut(total: number, kept: string[], noun: string): string {
  return total > kept.length
    ? `… and ${count(total - kept.length, noun)}, left out to fit a comment. The HTML report has all.`
    : ''
}

export function renderMarkdown(results: RunResults): string[] {
  const [urgent, calm]: [string[][], string[][]] = [[], []]
  const explanations: [string, string][] = []
  const samples: Trial[][] = []
  let flaky = 0
  for (const pair of pairs(results)) {
    const { own } = pair
    const isFlaky = Boolean(own?.row.trial_stats?.flaky)
    const needsAttention = own && (isFlaky || ['FAIL', 'ERROR'].includes(own.row.status))
    if (own) samples.push(trialsOf(own.row))
    if (needsAttention) explanations.push(explain(own))
    const group = needsAttention ? urgent : calm
    group.push(caseCells(pair))
    flaky += Number(isFlaky)
  }
  const titles = ['Case', 'Result', 'Without the skill', 'Trials', 'Time', 'Tokens']
  const all = [...urgent, ...calm]
  const used = titles.map((_, column) => all.some((cells) => !['', '-'].includes(cells[column] ?? '')))
  const inUse = (cells: string[]): string[] => cells.filter((_, column) => used[column])

  const head = opening(results, samples, flaky)
  const room = COMMENT_BUDGET - Buffer.byteLength(head.join(''))
  const rows = fitting(
    all.map((cells) => tableRow(inUse(cells))),
    explanations.length > 0 ? room / 2 : room,
  )
  const table = rows.length > 0 ? [tableHead(inUse(titles)), ...rows].join('\n') : ''
  const left = room - Buffer.byteLength(table)
  const long = fitting(
    explanations.map(([, text]) => text),
    left,
  )
  const details =
    long.length === explanations.length
      ? long
      : fitting(
          explanations.map(([text]) => text),
          left,
        )
  const blocks = [
    ...head,
    table,
    leftOut(all.length, rows, 'more case'),
    details.length > 0 ? '### What went wrong' : '',
    ...details,
    leftOut(explanations.length, details, 'more failure'),
  ]
  return [`${blocks.filter(Boolean).join('\n\n')}\n`]
}
