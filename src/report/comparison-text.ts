// A comparison in sentences and tables, for a terminal and for a pull request comment. The page lays out the same.
import { suiteName } from '../results/compare/sample.js'
import {
  CHANGE_KINDS,
  type Comparison,
  type Contrast,
  type GateResult,
  type Overall,
} from '../results/compare/types.js'
import type { ExactTest } from '../results/exact/exact-test.js'
import { count, indent, nameSome, oneLine, printable } from '../system/text.js'
import { type Answer, answerOf, statisticsMarkdown } from './change.js'
import {
  byCheckTable,
  changeTables,
  differencesTable,
  figuresTable,
  movesTable,
  runsTable,
  suiteTables,
} from './comparison-tables.js'
import { COMMENT_BUDGET, fitting, inline, prose } from './markdown-text.js'
import { ownFigures } from './scores.js'
import type { Table } from './tables.js'
import { alignedTable, markdownTable } from './tables.js'

export interface Section extends Answer {
  /** Its name and eval file. Absent in the section over all suites. */
  suite?: string
  candidate: string
  reference: string
  notes: string[]
  gates: GateResult[]
  tables: Table[]
}

interface Outline {
  runs: Table
  /** Over all suites. Empty in a comparison of one suite. */
  overall: Section[]
  /** Of several suites, only those in which something changed, the largest fall first. */
  sections: Section[]
}

const MOST_CHECKS = 10

function differsFromRates({ exact_test, figures: { pass_rate: rate } }: Contrast): boolean {
  return Boolean(exact_test && rate && Math.abs(rate.after - rate.before - exact_test.difference) >= 0.005)
}

function notRun(ids: string[], run: string): string | false {
  return (
    ids.length > 0 &&
    `${count(ids.length, 'case')} did not run in ${run}, and cannot be compared: ${nameSome(ids)}.`
  )
}

function notesOf(contrast: Contrast): string[] {
  const { left_out, skill_compared, differences } = contrast
  const edited = new Set(differences.flatMap(({ case_id }) => case_id ?? [])).size
  const notes = [
    differences.some(({ what }) => what === 'eval file') &&
      'These are runs of two different eval files, so cases with one id may not be the same.',
    notRun(contrast.not_run.before, contrast.reference),
    notRun(contrast.not_run.after, contrast.candidate),
    differsFromRates(contrast) &&
      'The test weighs a case by its usable trials and counts known failures, while the pass rate weighs all cases equally and leaves those out, so the two changes differ.',
    edited > 0 &&
      `The task or the checks of ${count(edited, 'case')} differ, so a change there may not be the agent's doing.`,
    left_out.no_verdict > 0 &&
      `The test leaves out ${count(left_out.no_verdict, 'case')} with an error or a skip.`,
    left_out.replayed > 0 &&
      `The test leaves out ${count(left_out.replayed, 'replayed case')}: a replay is no new sample.`,
    CHANGE_KINDS.every((kind) => contrast[kind].length === 0) && 'No case changed its status.',
    !skill_compared && "The skill's files are not compared, since a run does not record them.",
    skill_compared &&
      differences.every(({ case_id }) => case_id !== undefined) &&
      "The engine, the model and the skill's files are the same.",
  ]
  return notes.filter((note) => note !== false)
}

function verdictOf(subject: string, test: ExactTest | null, paired?: Contrast['paired_test']): Answer {
  const said = 'There is nothing to test: no case has a verdict of its own in both runs.'
  return test ? answerOf(subject, test, paired) : { said, test, statistics: [] }
}

const hasRows = ({ rows }: Table): boolean => rows.length > 0

export function sectionOf(contrast: Contrast): Section {
  const { suite, candidate, reference, exact_test, moved, gates, differences } = contrast
  const tables = [
    figuresTable(contrast),
    movesTable(moved),
    ...changeTables(contrast),
    byCheckTable(contrast, MOST_CHECKS),
    differencesTable(differences),
  ]
  return {
    suite: suiteName(suite),
    candidate,
    reference,
    ...verdictOf('The pass rate', exact_test, contrast.paired_test),
    notes: notesOf(contrast),
    gates,
    tables: tables.filter(hasRows),
  }
}

function worstFirst(contrasts: Contrast[]): Contrast[] {
  const change = ({ exact_test }: Contrast): number => exact_test?.difference ?? 0
  return contrasts.toSorted((a, b) => change(a) - change(b) || b.regressed.length - a.regressed.length)
}

export function overallSectionOf(overall: Overall, { comparisons }: Comparison): Section {
  const { candidate, reference, exact_test, gates } = overall
  const contrasts = worstFirst(comparisons.filter((each) => each.candidate === candidate))
  const alone = "Each suite's own test takes no account of how many suites there are; the gates do."
  return {
    candidate,
    reference,
    ...verdictOf(`The pass rate of ${count(contrasts.length, 'suite')}`, exact_test),
    notes: contrasts.length > 1 ? [alone] : [],
    gates,
    tables: suiteTables(overall, contrasts).filter(hasRows),
  }
}

function hasChanged(contrast: Contrast): boolean {
  return (
    [contrast.moved, contrast.differences, ...Object.values(contrast.not_run)].some(
      ({ length }) => length > 0,
    ) ||
    ownFigures(contrast.figures, contrast.gate).some((name) => contrast.figures[name]?.moved) ||
    CHANGE_KINDS.some((kind) => contrast[kind].length > 0)
  )
}

function outlineOf(comparison: Comparison): Outline {
  const { runs, comparisons, overall } = comparison
  return {
    runs: runsTable(runs),
    overall: (overall ?? []).map((each) => overallSectionOf(each, comparison)),
    sections: (overall ? worstFirst(comparisons.filter(hasChanged)) : comparisons).map(sectionOf),
  }
}

/** In bytes: what a section's sentences take at most, and the least that is worth giving to a table. */
const SENTENCES = 1500
const SMALLEST_TABLE = 600

function sectionText({
  suite,
  candidate,
  reference,
  said,
  statistics,
  notes,
  tables,
  gates,
}: Section): string[] {
  const heading = oneLine(`${suite ? `${suite}: ` : ''}${candidate} against ${reference}`)
  return [
    [heading, ...[said, ...statistics, ...notes].map((line) => `  ${line}`)].join('\n'),
    ...tables.map((table) => `${table.title}\n${indent(alignedTable(table), '  ')}`),
    gates.map(({ gate, passed, detail }) => oneLine(`${passed ? '✓' : '✗'} ${gate}: ${detail}`)).join('\n'),
  ]
}

/** What concerns all suites comes last, where a terminal's reader is. */
export function comparisonText(comparison: Comparison): string {
  const { runs, overall, sections } = outlineOf(comparison)
  const blocks = [alignedTable(runs), ...[...sections, ...overall].flatMap(sectionText)]
  return printable(`${blocks.filter(Boolean).join('\n\n')}\n`)
}

function sectionsMarkdown(sections: Section[], room: number): string[] {
  const tableCount = sections.flatMap(({ tables }) => tables).length
  const share = Math.max(SMALLEST_TABLE, (room - SENTENCES * sections.length) / (1 + tableCount))
  return sections.map(({ suite, candidate, reference, said, statistics, notes, tables, gates }) =>
    [
      `### ${suite ? `${inline(suite)}: ` : ''}${inline(candidate)} against ${inline(reference)}`,
      gates
        .map(({ gate, passed, detail }) => `- ${passed ? '✅' : '❌'} \`${gate}\`: ${prose(detail, 500)}`)
        .join('\n'),
      [`**${said}**`, ...notes.map((note) => prose(note, 500))].join(' '),
      ...tables.map((table) => `#### ${table.title}\n\n${markdownTable(table, share)}`),
      statisticsMarkdown({ statistics }),
    ]
      .filter(Boolean)
      .join('\n\n'),
  )
}

export function comparisonMarkdown(comparison: Comparison): string {
  const { runs, overall, sections } = outlineOf(comparison)
  const opening = [
    `## ${comparison.passed ? '' : '❌ '}Comparison of runs`,
    markdownTable(runs, COMMENT_BUDGET / 10),
    ...sectionsMarkdown(overall, COMMENT_BUDGET * 0.7),
  ]
  const all = [
    ...opening,
    ...sectionsMarkdown(sections, COMMENT_BUDGET - Buffer.byteLength(opening.join(''))),
  ]
  const kept = fitting(all, COMMENT_BUDGET)
  if (kept.length < all.length)
    kept.push(
      `… and ${count(all.length - kept.length, 'more section')}, left out to fit a comment. The HTML page has all.`,
    )
  return `${kept.join('\n\n')}\n`
}
