// Figures, their changes and the table by check, as lines and tables that every format lays out.

import { armLabels, BASELINE, isOwn, OWN } from '../model/arm.js'
import { BUILT_IN_MEASURES } from '../model/measure.js'
import { baselinePairs } from '../results/benchmark.js'
import { type CheckFinding, findingsByCheck } from '../results/by-check.js'
import { outcomeOf, withTrialDetails } from '../results/case-result.js'
import { type FigureChange, type FigureChanges, figureChanges } from '../results/figure-changes.js'
import { isRank, RANKS } from '../results/figures.js'
import type { Confusion } from '../results/labels.js'
import { limitedFigure } from '../results/limits.js'
import { isScreened } from '../results/samples.js'
import type { Figure, Figures, ResultHeader } from '../results/store/schema/result.js'
import type { RunResults } from '../results/store/stored-run.js'
import { capitalized, count, nameSome } from '../system/text.js'
import { expectationOf } from './causes.js'
import { brief } from './conversation.js'
import { type Cell, cellText, type Table } from './tables.js'
import { hundredths, percent, showMeasure, whole } from './wording.js'

const MOST_IN_A_LINE = 8
const MOST_NAMED_CASES = 3

/** What every run has, as reports call it. */
export const USUAL_FIGURES = new Map([
  ['pass_rate', 'pass rate'],
  ['seconds', 'time per attempt'],
  ['tokens', 'tokens per attempt'],
  ['cost', 'cost per attempt'],
])

type Named = Record<string, Pick<Figure, 'measure'>>
type Gate = ResultHeader['gate']

export function showFigure({ measure }: Pick<Figure, 'measure'>, value: number): string {
  return measure === undefined ? percent(value) : showMeasure(measure, value)
}

export function showValue(figure: Figure | undefined): string {
  return figure ? showFigure(figure, figure.value) : 'unknown'
}

/** The figures that a suite asked for: those with a limit, the mean of each score, accuracy and F1. */
export function ownFigures(figures: Named, gate?: Gate): string[] {
  const limited = Object.keys(gate?.limits ?? {}).flatMap((name) => limitedFigure(name, figures) ?? [])
  const means = Object.entries(figures).flatMap(([name, figure]) => {
    const isScore = figure.measure !== undefined && !BUILT_IN_MEASURES.includes(figure.measure)
    return (isScore && !isRank(name, figure)) || name === 'accuracy' || name === 'f1' ? name : []
  })
  return [...new Set([...limited, ...means])]
}

/** Gives, for example, `quality 0.85, recall.fraud 96%`. It is empty for a suite with no scores, labels or limits. */
export function describeFigures({ figures, header }: RunResults): string {
  const shown = ownFigures(figures, header.gate).map((name) => `${name} ${showValue(figures[name])}`)
  return nameSome(shown, MOST_IN_A_LINE)
}

function showDifference({ measure }: FigureChange, difference: number): string {
  if (measure === undefined) return hundredths(difference)
  if (Math.abs(difference) < 1e-12) return '0'
  return `${difference < 0 ? '-' : '+'}${showMeasure(measure, Math.abs(difference))}`
}

function describeDifference(change: FigureChange): string {
  return `${showDifference(change, change.after - change.before)}${change.measure === undefined ? ' points' : ''}`
}

function describeInterval(change: FigureChange): string {
  return change.interval?.map((end) => showDifference(change, end)).join(' to ') ?? ''
}

/** Gives, for example, `+0.1 (-0.02 to +0.22)`. */
export function describeChange(change: FigureChange): string {
  if (change.interval?.every((end) => Math.abs(end) < 1e-12)) return 'no change'
  return `${describeDifference(change)}${change.interval ? ` (${describeInterval(change)})` : ''}`
}

/** The pass rate is left to its exact test. A percentile is news only when its mean did not move. */
function movedFigures(changes: FigureChanges): string[] {
  return Object.entries(changes).flatMap(([name, change]) => {
    const isKnown = name === 'pass_rate' || (isRank(name, change) && changes[String(change.measure)]?.moved)
    return change.moved && !isKnown ? name : []
  })
}

export function describeMoved(changes: FigureChanges): string {
  const names = new Set([
    ...ownFigures(changes).filter((name) => changes[name]?.moved),
    ...movedFigures(changes),
  ])
  const moved = Array.from(names, (name) => {
    const change = changes[name] as FigureChange
    return `${name} ${showFigure(change, change.before)} → ${showFigure(change, change.after)}`
  })
  return nameSome(moved, MOST_IN_A_LINE)
}

/** There are none without figures of the suite's own, or under `--trials auto`, whose baseline has chosen cases. */
export function baselineChanges({ header, figures, outcomes }: RunResults): FigureChanges | undefined {
  const pairs =
    ownFigures(figures, header.gate).length > 0 && !isScreened(outcomes) ? baselinePairs(outcomes) : []
  return pairs.length > 0 ? figureChanges(pairs) : undefined
}

/** `isWhole` adds the percentiles, labels and tags that did not move. */
export function changesTable(changes: FigureChanges, sides: Cell[], gate?: Gate, isWhole = false): Table {
  const own = ownFigures(changes, gate)
  const further = own.length === 0 ? [] : [...movedFigures(changes), ...(isWhole ? Object.keys(changes) : [])]
  const rows = [...new Set(['pass_rate', ...own, ...USUAL_FIGURES.keys(), ...further])].flatMap((name) => {
    const change = changes[name]
    if (!change) return []
    const doubt = name === 'pass_rate' ? '' : describeInterval(change) + (change.moved ? ', stands out' : '')
    const values = [change.before, change.after].map((value) => showFigure(change, value))
    return [[USUAL_FIGURES.get(name) ?? { raw: name }, ...values, describeDifference(change), doubt]]
  })
  return {
    title: 'Figures, over the cases that both sides have',
    columns: ['Figure', ...sides, 'Change', '95% interval'],
    rows,
  }
}

function withInterval(figure: Figure | undefined): Cell {
  // Time, tokens and cost cannot be below zero, though the interval of their mean can reach there.
  const least = BUILT_IN_MEASURES.includes(figure?.measure ?? '') ? 0 : Number.NEGATIVE_INFINITY
  const ends = figure?.interval?.map((end) => showFigure(figure, Math.max(least, end)))
  const text = showValue(figure)
  return ends && ends[0] !== ends[1] ? { text, aside: ends.join(' to ') } : text
}

/** What follows `prefix` in the names of rates, such as the labels after `recall.`. */
function endings(figures: Figures, prefix: string): string[] {
  return Object.entries(figures).flatMap(([name, { measure }]) =>
    measure === undefined && name.startsWith(prefix) ? name.slice(prefix.length) : [],
  )
}

/** There are none for a suite with no scores, labels or limits. */
export function figureTables({ figures, header }: RunResults): Table[] {
  if (ownFigures(figures, header.gate).length === 0) return []
  const cases = (name: string): string => whole(figures[name]?.n ?? 0)
  const measures = Object.entries(figures).flatMap(([name, figure]) =>
    figure.measure === undefined || isRank(name, figure) ? [] : name,
  )
  const labels = endings(figures, 'recall.')
  const tables: Table[] = [
    {
      title: `Labels: accuracy ${cellText(withInterval(figures.accuracy))}, F1 ${showValue(figures.f1)}`,
      columns: ['Label', 'Cases', 'Precision', 'Recall', 'F1'],
      rows: labels.map((label) => [
        { raw: label },
        cases(`recall.${label}`),
        ...['precision', 'recall', 'f1'].map((kind) => withInterval(figures[`${kind}.${label}`])),
      ]),
    },
    {
      title: 'Scores, time and cost',
      columns: ['Name', 'Cases', 'Mean', ...Object.keys(RANKS)],
      rows: measures.map((name) => [
        { raw: name },
        cases(name),
        withInterval(figures[name]),
        ...Object.keys(RANKS).map((ending) => showValue(figures[`${name}.${ending}`])),
      ]),
    },
    {
      title: 'Tags',
      columns: ['Tag', 'Cases', 'Pass rate'],
      rows: endings(figures, 'pass_rate.').map((tag) => [
        { raw: tag },
        cases(`pass_rate.${tag}`),
        withInterval(figures[`pass_rate.${tag}`]),
      ]),
    },
  ]
  return tables.filter(({ rows }) => rows.length > 0)
}

/** How the results name a rule: by its place in the YAML, or by its matcher and its arguments as JSON. */
const RULE_NAME = /^(?:expect\.(?:rules: )?(?=\w)|(?=(?:failure: )?[a-z_]+ [{["]))/

/** A rule is called by what it asked for, or by its name in words when it never failed. */
function checkName({ text, failures }: CheckFinding): string {
  if (!RULE_NAME.test(text)) return text
  const [first, ...others] = new Set(failures.map((message) => expectationOf(message, text)))
  if (first) return others.length > 0 ? `${first}, and ${whole(others.length)} more like it` : first
  const [matcher = '', ...given] = text.replace(RULE_NAME, '').split(/ (?=[{["])/)
  const values = given
    .join(' ')
    .replace(/"([\w$.]+)":/g, '$1 ')
    .replace(/[{}[\]]/g, '')
    .replaceAll('",', '", ')
  return [matcher.replaceAll('_', ' '), values].filter(Boolean).join(': ')
}

function describeDiffering([before, after, third]: CheckFinding['sides']): string {
  if (!before || !after || third) return 'tells the sides apart'
  return after.passes / after.trials < before.passes / before.trials ? 'holds less often' : 'holds more often'
}

/** Only the first `most` rows are given. */
export function checksTable(findings: CheckFinding[], sides: Cell[], most: number): Table {
  const [all, none] = sides.length > 2 ? ['every side', 'no side'] : ['both sides', 'neither side']
  const said: Record<Exclude<CheckFinding['finding'], 'differs'>, string> = {
    varies: `varies alike on ${all}`,
    always_holds: `holds on ${all}, so its verdict measures nothing`,
    never_holds: `holds on ${none}, so its verdict measures nothing`,
  }
  const rows = findings
    .slice(0, most)
    .map((each): Cell[] => [
      { sentence: brief(checkName(each), 240) },
      { raw: nameSome(each.case_ids, MOST_NAMED_CASES) },
      ...each.sides.map(({ passes, trials }) => `${passes}/${trials}`),
      each.finding === 'differs' ? describeDiffering(each.sides) : said[each.finding],
    ])
  const idle = findings.slice(most).filter(({ finding }) => finding.endsWith('_holds')).length
  const rest = `… and ${count(findings.length - most, 'more check')}, of which ${whole(idle)} measure nothing`
  return {
    title: 'By check',
    columns: ['Check', 'Cases', ...sides, 'Finding'],
    rows: findings.length > most ? [...rows, [rest]] : rows,
  }
}

/** The changes of the figures and the table by check, for a run with a baseline. */
export function baselineTables(results: RunResults, mostChecks: number, isWhole = false): Table[] {
  const { header, outcomes } = results
  if (outcomes.every(isOwn)) return []
  const labels = armLabels(header)
  const sides = ([BASELINE, OWN] as const).map((arm): Cell => {
    const label = capitalized(labels[arm])
    return header.against !== undefined && arm === BASELINE ? { sentence: label } : label
  })
  // An early release stored a row's checks only in its attempts.
  const hasChecks = outcomes.some(({ checks }) => checks)
  const rows = hasChecks
    ? outcomes
    : Array.from(results.cases(), ({ row, trials }) => outcomeOf(withTrialDetails(row, trials)))
  // The trials of a screening chose the case, and so say nothing about the two sides.
  const own = rows.filter(isOwn).map((row) => ({
    ...row,
    checks: row.checks?.map((check) => ({ ...check, trials: check.trials.slice(row.screening) })),
  }))
  const changes = baselineChanges(results)
  return [
    ...(changes ? [changesTable(changes, sides, header.gate, isWhole)] : []),
    checksTable(findingsByCheck([rows.filter((row) => !isOwn(row)), own]), sides, mostChecks),
  ].filter((table) => table.rows.length > 0)
}

/** The counts of cases by the label that they expected and the answer that they got. */
export function confusionTable({ labels, columns, cases }: Confusion): Table {
  return {
    title: 'Confusion matrix',
    columns: ['Expected ↓, answered →', ...columns.map((raw) => ({ raw }))],
    rows: labels.map((raw, row) => [{ raw }, ...(cases[row] ?? []).map(showCases)]),
  }
}

/** A case whose trials disagree is shared between cells. */
export function showCases(cases: number): string {
  return String(Number(cases.toFixed(2)))
}

/** The cells off the diagonal, the fullest first, for a matrix that is too wide to read. */
export function mistakesOf({
  labels,
  columns,
  cases,
}: Confusion): { expected: string; given: string; cases: number }[] {
  return labels
    .flatMap((expected, row) =>
      columns.map((given, column) => ({ expected, given, cases: Number(cases[row]?.[column]) })),
    )
    .filter(({ expected, given, cases }) => cases > 0 && expected !== given)
    .sort((a, b) => b.cases - a.cases)
}
