// A comparison as sentences and tables, which the text, Markdown and HTML forms then only lay out.
import {
  CHANGE_KINDS,
  type Comparison,
  type Contrast,
  type Difference,
  type RunOverview,
} from '../results/comparison.js'
import type { PairedTest } from '../results/statistics.js'
import { count } from '../system/text.js'
import { brief } from './conversation.js'
import {
  describeCounts,
  describeState,
  describeTest,
  duration,
  hundredths,
  percent,
  whole,
} from './figures.js'

/** `raw` is the user's or the agent's text, which a format must keep from being read as markup. */
export type Cell = string | { raw: string }

export interface Table {
  title: string
  columns: string[]
  rows: Cell[][]
}

export interface Section {
  candidate: string
  reference: string
  verdict: string
  test: PairedTest | null
  notes: string[]
  gates: Contrast['gates']
  tables: Table[]
}

export interface Outline {
  runs: Table
  sections: Section[]
}

function runRow({ label, counts, complete, mixed, replayed, measures }: RunOverview): Cell[] {
  const marks = [
    replayed && `${whole(replayed)} replayed`,
    !complete && 'incomplete',
    mixed && 'resumed after an edit',
  ]
  const figures = measures
    ? [percent(measures.pass_rate), duration(measures.seconds), whole(measures.tokens)]
    : ['-', '-', '-']
  return [{ raw: label }, [describeCounts(counts), ...marks].filter(Boolean).join(', '), ...figures]
}

function measuresTable({ cases, before, after }: NonNullable<Contrast['shared']>): Table {
  const growth = (from: number, to: number): string => (from > 0 ? `${hundredths(to / from - 1)}%` : '-')
  return {
    title: `Over the ${count(cases, 'case')} with a verdict in both`,
    columns: ['Measure', 'Before', 'After', 'Change'],
    rows: [
      [
        'pass rate',
        percent(before.pass_rate),
        percent(after.pass_rate),
        `${hundredths(after.pass_rate - before.pass_rate)} points`,
      ],
      [
        'time per attempt',
        duration(before.seconds),
        duration(after.seconds),
        growth(before.seconds, after.seconds),
      ],
      ['tokens per attempt', whole(before.tokens), whole(after.tokens), growth(before.tokens, after.tokens)],
    ],
  }
}

function differenceRow({ what, case_id, path = case_id, before, after }: Difference): Cell[] {
  if (what === 'engine settings') return [what, 'changed']
  if (path === undefined) return [what, { raw: `${before || '(none)'} → ${after || '(none)'}` }]
  if (before === null) return [`${what} added`, { raw: path }]
  return [`${what} ${after === null ? 'removed' : 'changed'}`, { raw: path }]
}

function changeTables(contrast: Contrast): Table[] {
  return CHANGE_KINDS.map((kind) => {
    const hasReasons = contrast[kind].some(({ reason }) => reason)
    return {
      title: `${kind.charAt(0).toUpperCase()}${kind.slice(1)} (${whole(contrast[kind].length)})`,
      columns: ['Case', 'Before', 'After', ...(hasReasons ? ['Why'] : [])],
      rows: contrast[kind].map(({ case_id, before, after, reason }): Cell[] => [
        { raw: case_id },
        ...[before, after].map((state) => (state ? describeState(state) : '-')),
        ...(hasReasons ? [reason ? { raw: brief(reason, 160) } : ''] : []),
      ]),
    }
  })
}

function notesOf(contrast: Contrast): string[] {
  const { left_out, skill_compared, differences, paired_test } = contrast
  const edited = new Set(differences.flatMap(({ case_id }) => case_id ?? [])).size
  const notes = [
    edited > 0 &&
      `The task or the checks of ${count(edited, 'case')} differ, so a change there may not be the agent's doing.`,
    paired_test?.verdict === 'noise' &&
      paired_test.difference !== 0 &&
      'The change may still be real: more cases narrow the interval.',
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

function sectionOf(contrast: Contrast): Section {
  const { candidate, reference, paired_test: test, shared, gates, differences } = contrast
  const tables = [
    ...(shared ? [measuresTable(shared)] : []),
    ...changeTables(contrast),
    { title: 'What differed', columns: ['Part', 'Difference'], rows: differences.map(differenceRow) },
  ]
  return {
    candidate,
    reference,
    verdict: test
      ? `The pass rate changed by ${describeTest(test)}.`
      : 'There is nothing to test: no case has a verdict of its own in both runs.',
    test,
    notes: notesOf(contrast),
    gates,
    tables: tables.filter(({ rows }) => rows.length > 0),
  }
}

export function outlineOf({ runs, comparisons }: Comparison): Outline {
  return {
    runs: {
      title: 'Runs',
      columns: ['Run', 'Cases', 'Pass rate', 'Time per attempt', 'Tokens per attempt'],
      rows: runs.map(runRow),
    },
    sections: comparisons.map(sectionOf),
  }
}

export function cellText(cell: Cell): string {
  return typeof cell === 'string' ? cell : cell.raw
}
