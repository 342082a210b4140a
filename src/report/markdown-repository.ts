// report.md of several suites, as one pull request comment.

import { isOwn } from '../model/arm.js'
import { tokensOf } from '../model/recording.js'
import { baselineSamples, baselineTest } from '../results/compare/baseline.js'
import { declineIn, movesOf } from '../results/compare/decline.js'
import { differencesAtRef } from '../results/compare/evidence.js'
import { suiteName } from '../results/compare/sample.js'
import { changeOf } from '../results/exact/interval.js'
import type { Repository } from '../results/repository/types.js'
import { isScreened } from '../results/samples.js'
import { spentIn } from '../results/spending.js'
import { triggerSummary } from '../results/triggers.js'
import { capitalized, count } from '../system/text.js'
import { answerOf, describeChanges, describeScreening, statisticsMarkdown } from './change.js'
import { describeMove, summarizeTest } from './comparison-tables.js'
import {
  decisionHeading,
  type Explanation,
  explain,
  leftOut,
  markOf,
  needsAttention,
  reasonList,
  whatWentWrong,
} from './markdown-failures.js'
import { COMMENT_BUDGET, fitting, foldedAway, inline, prose } from './markdown-text.js'
import { matrixMarkdown } from './matrix.js'
import { pairs } from './pairs.js'
import { rankingOf } from './ranking.js'
import { baselineChanges, baselineTables, describeFigures, describeMoved } from './scores.js'
import { markdownTable, markdownTables } from './tables.js'
import {
  describeCost,
  describeCounts,
  describeSpent,
  notableReasons,
  percent,
  showMeasure,
  whole,
} from './wording.js'

type Suite = Repository['suites'][number]

const SMALLEST_MATRIX = 1000
const MOST_CHECKS = 10

function suiteCells({ run, problem, decision, ...key }: Suite): string[] {
  const name = `${markOf(decision)} ${inline(suiteName(key))}`
  if (!run) return [name, '-', '-', '', '-', '-', inline(String(problem), 300)]
  const { header, counts, outcomes, summary } = run.results
  const spent = spentIn(header)
  const [figures, moved] = [describeFigures(run.results), describeMoved(baselineChanges(run.results) ?? {})]
  const notes = [
    figures && inline(figures, 300),
    moved && `moved: ${inline(moved, 300)}`,
    ...notableReasons(decision).map(({ text }) => prose(text, 300)),
    header.mixed && '**verdicts from before an edit**',
    triggerSummary(run.results)?.line,
    outcomes.some(({ replayed }) => replayed) && 'replayed',
    header.warnings.length > 0 && count(header.warnings.length, 'warning'),
  ]
  return [
    name,
    describeCounts(counts),
    percent(run.results.figures.pass_rate?.value),
    summary.exact_test === undefined ? '' : summarizeTest(summary.exact_test),
    showMeasure('tokens', tokensOf(spent.total) || undefined),
    describeCost(spent),
    notes.filter(Boolean).join('; '),
  ]
}

/** "the baseline" when the suites differ in theirs. */
function baselineOf(suites: Suite[]): string {
  const tested = suites
    .flatMap(({ run }) => run?.results ?? [])
    .filter(({ header, summary }) => header.against !== undefined || summary.exact_test !== undefined)
  const [ref, ...others] = new Set(tested.map(({ header }) => header.against))
  return ref === undefined || others.length > 0 ? 'the baseline' : inline(ref)
}

function suitesTable(suites: Suite[], room: number): string {
  const titles = ['Suite', 'Cases', 'Pass rate', `Against ${baselineOf(suites)}`, 'Tokens', 'Cost', 'Notes']
  const rows = suites.map(suiteCells)
  const inUse = (cells: string[]): string[] => cells.filter((_, column) => rows.some((row) => row[column]))
  return markdownTable({ columns: inUse(titles), rows: rows.map(inUse) }, room)
}

/** Only the suites whose agent differs from the ref's, or has no baseline there. */
function whatChanged(suites: Suite[], room: number): string {
  const rows = suites.flatMap(({ run, ...suite }) => {
    const header = run?.results.header
    const missing = header?.no_baseline && `no baseline: ${inline(header.no_baseline.reason, 300)}`
    const changes = header && differencesAtRef(header)?.[0] ? describeChanges(header, inline) : missing
    return changes ? [[inline(suiteName(suite)), changes]] : []
  })
  return rows.length > 0
    ? `### What changed\n\n${markdownTable({ columns: ['Suite', 'In its agent'], rows }, room)}`
    : ''
}

function againstBaseline(
  suites: Suite[],
  room: number,
): { sentences: string; changed: string; moved: string; hasFallen: boolean } {
  const test = baselineTest(suites)
  const samples = baselineSamples(suites)
  const decline = declineIn(samples)
  const isDecided = suites.some(({ run }) => run?.results.header.fail_on_decline)
  const answer = test && answerOf(`Against ${baselineOf(suites)}, the pass rate`, test)
  const outcomes = suites.map(({ run }) => run?.results.outcomes ?? [])
  const sentences = [
    answer && `**${answer.said}**`,
    outcomes.some(isScreened) && describeScreening(outcomes, `on ${baselineOf(suites)}`),
    decline.found && !isDecided && `${prose(capitalized(decline.found))}.`,
  ]
  const rows = samples
    .flatMap((sample) =>
      movesOf(sample, decline).map((move) => ({ ...move, suite: suiteName(sample.suite) })),
    )
    .sort((a, b) => changeOf(a) - changeOf(b))
    .map((move) => [inline(move.suite), inline(move.case_id, 100), describeMove(move, inline)])
  const table = markdownTable({ columns: ['Suite', 'Case', 'Passed trials'], rows }, room)
  const blocks = [
    rows.length > 0 && foldedAway(`Cases that moved (${whole(rows.length)})`, [table]),
    answer && statisticsMarkdown(answer),
  ]
  return {
    sentences: sentences.filter(Boolean).join(' '),
    changed: whatChanged(suites, room / 2),
    moved: blocks.filter(Boolean).join('\n\n'),
    hasFallen: decline.found !== undefined,
  }
}

/** Each suite's tables against its baseline, for as many suites as fit in `room` bytes. */
function baselineDetails(suites: Suite[], room: number): string[] {
  const blocks = suites.flatMap(({ run, ...key }) => {
    const tables = run ? markdownTables(baselineTables(run.results, MOST_CHECKS), room / 2) : []
    return tables.length > 0 ? [`## ${inline(suiteName(key))}`, ...tables].join('\n\n') : []
  })
  const kept = fitting(blocks, room)
  return [...kept, leftOut(blocks.length, kept, 'more table')]
}

function explanationsOf({ run, ...key }: Suite): Explanation[] {
  if (!run?.results.outcomes.some((row) => isOwn(row) && needsAttention(row))) return []
  const { against } = run.results.header
  return Array.from(pairs(run.results), (pair) => explain(pair, against, suiteName(key))).filter(
    (each) => each !== undefined,
  )
}

export function renderRepositoryMarkdown(repository: Repository): string[] {
  const { counts, matrices, decision } = repository
  const urgency = (suite: Suite): number => (suite.problem === undefined ? Number(suite.decision.passed) : -1)
  const suites = repository.suites.toSorted((a, b) => urgency(a) - urgency(b))
  const unsound = suites.filter(
    ({ problem, run }) => problem !== undefined || !run?.results.header.complete,
  ).length
  const green = suites.filter((suite) => suite.decision.passed).length
  const facts = [
    `${whole(green)} of ${count(suites.length, 'suite')} passed`,
    `cases: ${describeCounts(counts)}`,
    describeSpent(suites.flatMap(({ run }) => run?.results.header ?? [])),
  ]
  const { sentences, changed, moved, hasFallen } = againstBaseline(suites, COMMENT_BUDGET * 0.15)
  const ranking = rankingOf(suites)
  const matrixRoom = COMMENT_BUDGET * 0.2
  const tables = fitting(
    matrices.map((table) =>
      matrixMarkdown(table, Math.max(SMALLEST_MATRIX, matrixRoom / matrices.length - 1000)),
    ),
    matrixRoom,
  )
  const opening = [
    decisionHeading('The run', decision, counts, {
      suites: `${count(suites.length - green, 'suite')} did not pass`,
      decline: hasFallen ? `it does worse than ${baselineOf(suites)}` : undefined,
    }),
    unsound > 0 ? `**The results of ${count(unsound, 'suite')} are incomplete, damaged or missing.**` : '',
    reasonList(decision),
    facts.join(' · '),
    sentences,
    suitesTable(suites, COMMENT_BUDGET * 0.55),
    ranking && `### ${ranking.title}\n\n${markdownTable(ranking, COMMENT_BUDGET * 0.1)}`,
    changed,
    ...tables,
    leftOut(matrices.length, tables, 'more matrix table'),
  ]
  const details = [
    moved,
    foldedAway('Each suite against its baseline', baselineDetails(suites, COMMENT_BUDGET * 0.08)),
  ]
  const room = COMMENT_BUDGET - Buffer.byteLength([...opening, ...details].join(''))
  const blocks = [...opening, ...whatWentWrong(suites.flatMap(explanationsOf), room), ...details]
  return [`${blocks.filter(Boolean).join('\n\n')}\n`]
}
