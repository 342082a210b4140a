// The tables of a comparison.

import { describeFall } from '../results/compare/decline.js'
import { suiteName } from '../results/compare/sample.js'
import {
  type CaseChange,
  CHANGE_KINDS,
  type Contrast,
  type Difference,
  type Move,
  type Overall,
  type RunOverview,
} from '../results/compare/types.js'
import type { ExactTest } from '../results/exact/exact-test.js'
import { capitalized } from '../system/text.js'
import { describeError } from './causes.js'
import { brief } from './conversation.js'
import { changesTable, checksTable } from './scores.js'
import type { Cell, Table } from './tables.js'
import { describeCounts, describeState, hundredths, percent, showMeasure, whole } from './wording.js'

const MOST_REASONS = 3

function runRow({ label, counts, complete, mixed, replayed, measures }: RunOverview): Cell[] {
  const marks = [
    replayed && `${whole(replayed)} replayed`,
    !complete && 'incomplete',
    mixed && 'resumed after an edit',
  ]
  const { pass_rate, seconds, tokens, cost_usd: cost } = measures
  const figures = [
    percent(pass_rate),
    ...Object.entries({ seconds, tokens, cost }).map((each) => showMeasure(...each)),
  ]
  return [{ raw: label }, [describeCounts(counts), ...marks].filter(Boolean).join(', '), ...figures]
}

export function runsTable(runs: RunOverview[]): Table {
  return {
    title: 'Runs',
    columns: ['Run', 'Cases', 'Pass rate', 'Time per attempt', 'Tokens per attempt', 'Cost per attempt'],
    rows: runs.map(runRow),
  }
}

const SIDES = ['Before', 'After']

export function figuresTable({ figures, gate }: Contrast, isWhole = false): Table {
  return changesTable(figures, SIDES, gate, isWhole)
}

export function byCheckTable({ by_check }: Contrast, most: number): Table {
  return checksTable(by_check, SIDES, most)
}

export function describePassRates({ figures: { pass_rate: rate } }: Contrast): string {
  return rate ? `${percent(rate.before)} → ${percent(rate.after)}` : '-'
}

/** `show` makes the message of a check, which is the user's text, safe for a format. */
export function describeMove(move: Move, show = (text: string): string => text): string {
  const { crashes, declined, checks } = move
  const notes = [
    crashes.before !== crashes.after && `crashes or timeouts ${crashes.before} → ${crashes.after}`,
    declined && 'stands out',
    ...checks.map((check) => `one check fell ${describeFall(check)}: ${show(brief(check.text, 100))}`),
  ].filter(Boolean)
  return describeFall(move) + (notes.length > 0 ? ` (${notes.join('; ')})` : '')
}

export function movesTable(moved: Move[]): Table {
  return {
    title: `Moved (${whole(moved.length)})`,
    columns: ['Case', 'Passed trials'],
    rows: moved.map((move) => [
      { raw: move.case_id },
      move.checks.length > 0 ? { raw: describeMove(move) } : describeMove(move),
    ]),
  }
}

export function differenceRow({ what, case_id, path = case_id, before, after }: Difference): Cell[] {
  if (what === 'engine settings') return [what, 'changed']
  if (what === 'version of evalcase')
    return [
      what,
      'changed, so edits to settings, checks and fixtures, and added or removed files, cannot be seen',
    ]
  if (path === undefined) return [what, { raw: `${before || '(none)'} → ${after || '(none)'}` }]
  // The file may be the agent's code or its prompt as well as part of a skill.
  const name = what === 'skill file' ? 'file' : what
  if (before === null) return [`${name} added`, { raw: path }]
  return [`${name} ${after === null ? 'removed' : 'changed'}`, { raw: path }]
}

export function describeDifference({ what, path, before, after }: Difference): string {
  if (path !== undefined) return path + (before === null ? ' (added)' : after === null ? ' (removed)' : '')
  return what === 'engine settings' ? what : `${what} ${before || '(none)'} → ${after || '(none)'}`
}

export function differencesTable(differences: Difference[]): Table {
  return { title: 'What differed', columns: ['Part', 'Difference'], rows: differences.map(differenceRow) }
}

function reasonCell({ reason, failures }: CaseChange): Cell {
  if (failures.length === 0) return reason ? { raw: brief(describeError(reason), 300) } : ''
  const more = failures.length > MOST_REASONS ? [`and ${whole(failures.length - MOST_REASONS)} more`] : []
  return {
    raw: [...failures.slice(0, MOST_REASONS).map((message) => brief(message, 160)), ...more].join('; '),
  }
}

export function changeTables(contrast: Contrast): Table[] {
  return CHANGE_KINDS.map((kind) => {
    const hasReasons = contrast[kind].some(({ reason }) => reason)
    return {
      title: `${capitalized(kind)} (${whole(contrast[kind].length)})`,
      columns: ['Case', 'Before', 'After', ...(hasReasons ? ['Why'] : [])],
      rows: contrast[kind].map((change): Cell[] => [
        { raw: change.case_id },
        ...[change.before, change.after].map((state) => (state ? describeState(state) : '-')),
        ...(hasReasons ? [reasonCell(change)] : []),
      ]),
    }
  })
}

function suiteRow(contrast: Contrast): Cell[] {
  const { suite, exact_test } = contrast
  const changes = CHANGE_KINDS.flatMap((kind) =>
    contrast[kind].length > 0 ? `${whole(contrast[kind].length)} ${kind}` : [],
  )
  return [
    { raw: suiteName(suite) },
    describePassRates(contrast),
    summarizeTest(exact_test),
    changes.join(', '),
  ]
}

/** For a table's cell. */
export function summarizeTest(test: ExactTest | null): string {
  if (!test) return '-'
  if (test.difference === 0) return 'no change'
  return `${hundredths(test.difference)} points, ${test.stands_out ? 'stands out' : 'could be chance'}`
}

export function suiteTables(
  { problems, added, removed, reference, candidate }: Overall,
  contrasts: Contrast[],
): Table[] {
  const onlyIn = (suites: Overall['added'], run: string): Cell[][] =>
    suites.map((suite) => [{ raw: suiteName(suite) }, { raw: run }])
  return [
    {
      title: `Damaged or missing (${whole(problems.length)})`,
      columns: ['Suite', 'Run', 'Why'],
      rows: problems.map(({ suite, run, problem }) =>
        [suiteName(suite), run, brief(problem, 400)].map((raw) => ({ raw })),
      ),
    },
    {
      title: `Suites (${whole(contrasts.length)})`,
      columns: ['Suite', 'Pass rate', 'Test', 'Cases'],
      rows: contrasts.map(suiteRow),
    },
    {
      title: `Only in one run (${whole(added.length + removed.length)})`,
      columns: ['Suite', 'Run'],
      rows: [...onlyIn(added, candidate), ...onlyIn(removed, reference)],
    },
  ]
}
