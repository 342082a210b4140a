// A comparison as one page: whether the change helped, what it was, and why each case moved.

import type { Comparison, Contrast, Overall } from '../../results/compare/types.js'
import { count } from '../../system/text.js'
import {
  byCheckTable,
  describePassRates,
  differenceRow,
  figuresTable,
  runsTable,
} from '../comparison-tables.js'
import { overallSectionOf, type Section, sectionOf } from '../comparison-text.js'
import { cellText } from '../tables.js'
import { hundredths, whole } from '../wording.js'
import { addressOf, caseList, type ListedCase, suitePath } from './case-list.js'
import { changeLabel, verdictCard } from './charts.js'
import { differenceCard } from './differences.js'
import { type Content, html, type Markup, page } from './markup.js'
import { listedMove, MOVE_FILTERS, type MovedCase, movedCases } from './moved-cases.js'
import {
  ALL_SUITES,
  alarms,
  badge,
  grid,
  heading,
  outlineGrid,
  overview,
  panel,
  verdictBadge,
} from './parts.js'
import { MOST_CHECKS_ON_A_PAGE } from './scores.js'
import { Differ } from './text-diff.js'

const MOST_NAMED = 3

/** A suite is in the page once for each later run. */
function idOf({ suite, candidate }: Contrast, { runs }: Comparison): string {
  return runs.length > 2 ? `${suitePath(suite)} in ${candidate}` : suitePath(suite)
}

function titleOf({ candidate, reference }: Pick<Section, 'candidate' | 'reference'>): Markup {
  return html`${candidate} <span class="muted">against</span> ${reference}`
}

/** `isWhole` is false when results are missing, and a gain on the rest must then not look like a pass. */
function answer(section: Section, isWhole: boolean): Content {
  const { notes, gates } = section
  return [
    gates.map(
      ({ gate, passed, detail }) => html`<p>${verdictBadge(passed)} <code>${gate}</code> ${detail}</p>`,
    ),
    verdictCard(section, isWhole),
    notes.length > 0 && html`<p class="muted small">${notes.join(' ')}</p>`,
  ]
}

function flawsOf({ runs, overall = [] }: Comparison): string[] {
  return [
    ...runs.flatMap(({ label, complete, mixed }) => [
      ...(complete ? [] : [`${label} is incomplete: some of its cases have no result.`]),
      ...(mixed ? [`${label} was resumed after an edit, so some of its verdicts are out of date.`] : []),
    ]),
    ...overall.flatMap(({ problems }) =>
      problems.map(({ suite, run, problem }) => `${suitePath(suite)} in ${run}: ${problem}`),
    ),
  ]
}

function details(contrast: Contrast, differ: Differ): Markup {
  const { differences } = contrast
  const [figures, checks] = [figuresTable(contrast, true), byCheckTable(contrast, MOST_CHECKS_ON_A_PAGE)].map(
    (table) => table.rows.length > 0 && outlineGrid(table),
  )
  return overview(
    `${count(differences.length, 'difference')}, and the figures`,
    html`<div class="columns">${differenceCard(differences, contrast.textsOf, differ)}${figures}</div>${checks}`,
  )
}

function suiteRow(contrast: Contrast, id: string, moved: number, isWhole: boolean): Content[] {
  const { exact_test: test, differences } = contrast
  const edits = differences.slice(0, MOST_NAMED).map((each) => differenceRow(each).map(cellText).join(' '))
  return [
    badge(test ? changeLabel(test, isWhole) : { text: 'No test', tone: 'ERROR' }),
    html`<a href="${addressOf({ suite: id })}">${suitePath(contrast.suite)}</a>`,
    describePassRates(contrast),
    test ? hundredths(test.difference) : '-',
    whole(moved),
    html`<span class="muted small">${edits.join('; ')}${differences.length > MOST_NAMED && '; …'}</span>`,
  ]
}

function suiteTable(overall: Overall, comparison: Comparison, moved: MovedCase[]): Markup {
  const { candidate, added, removed, problems } = overall
  const change = ({ exact_test: test }: Contrast): number => test?.difference ?? -2
  const suites = comparison.comparisons
    .filter((contrast) => contrast.candidate === candidate)
    .sort((a, b) => change(a) - change(b))
    .map((contrast) => {
      const cases = moved.filter((each) => each.contrast === contrast).length
      const isWhole = !problems.some(({ suite }) => suitePath(suite) === suitePath(contrast.suite))
      return {
        isQuiet: isWhole && cases + contrast.differences.length === 0,
        row: suiteRow(contrast, idOf(contrast, comparison), cases, isWhole),
      }
    })
  const rowsOf = (quiet: boolean): Content[][] =>
    suites.filter(({ isQuiet }) => isQuiet === quiet).map(({ row }) => row)
  const alone = (text: string, keys: Overall['added']): Content[][] =>
    keys.map((suite) => [badge({ text, tone: 'ERROR' }), suitePath(suite), '-', '-', '-', ''])
  return grid({
    title: 'Suites',
    noun: 'suite',
    columns: ['Answer', 'Suite', 'Pass rate', 'Points', 'Cases moved', 'What changed'],
    rows: [
      ...rowsOf(false),
      ...alone('Only before', removed),
      ...alone('Only after', added),
      ...rowsOf(true),
    ],
  })
}

/** One case can collapse while the whole shows no change, or a gain. */
function declines(candidate: string, moved: MovedCase[]): Content {
  const { length } = moved.filter(
    ({ contrast, move }) => contrast.candidate === candidate && (move?.declined || move?.checks[0]),
  )
  return (
    length > 0 &&
    html`<p class="worse toned">Taken alone, ${count(length, 'case')} had a fall that stands out from chance.</p>`
  )
}

function top(comparison: Comparison, moved: MovedCase[], differ: Differ): Content {
  const { runs, comparisons, overall } = comparison
  const flaws = flawsOf(comparison)
  const isWhole = flaws.length === 0
  const sections = overall
    ? overall.map((each) => ({
        section: overallSectionOf(each, comparison),
        rest: overview('The suites', suiteTable(each, comparison, moved)),
      }))
    : comparisons.map((each) => ({
        section: sectionOf(each),
        rest: details(each, differ),
      }))
  const only = sections.length === 1 ? sections[0]?.section : undefined
  const paths = [...new Set(comparisons.map(({ suite }) => suitePath(suite)))]
  const names = [...new Set(comparisons.map(({ suite }) => suite.skill_name))]
  const facts = overall ? [count(paths.length, 'suite')] : [...new Set([...names, ...paths])]
  const body = sections.map(({ section, rest }) => [
    !only && html`<h2>${titleOf(section)}</h2>`,
    answer(section, isWhole),
    section.gates.every(({ passed }) => passed) && declines(section.candidate, moved),
    rest,
  ])
  const title = only ? titleOf(only) : `${count(runs.length - 1, 'run')} against ${runs[0]?.label}`
  return [heading('evalcase comparison', title, facts), alarms(flaws), body]
}

/** `target` is the folder that the page goes in, from which its links lead. */
export function comparisonHtml(comparison: Comparison, { target }: { target: string }): string {
  const { runs, comparisons, overall } = comparison
  const differ = new Differ()
  const moved = movedCases(comparisons)
  const isWhole = flawsOf(comparison).length === 0
  const hasPanels = Boolean(overall) || comparisons.length > 1
  const suitePanel = (contrast: Contrast): Markup =>
    panel(idOf(contrast, comparison), [
      heading(ALL_SUITES, titleOf(contrast), [contrast.suite.skill_name, suitePath(contrast.suite)]),
      alarms(flawsOf(comparison)),
      answer(sectionOf(contrast), isWhole),
      details(contrast, differ),
    ])
  const opening = top(comparison, moved, differ)
  const panels = hasPanels ? [panel('', opening), comparisons.map(suitePanel)] : opening
  function* cases(): Generator<ListedCase> {
    for (const each of moved) yield listedMove(each, idOf(each.contrast, comparison), target)
  }
  const list = caseList({
    title: 'Cases that moved',
    suites: comparisons.map((contrast) => {
      const id = idOf(contrast, comparison)
      return { id, title: id, name: contrast.suite.skill_name, path: contrast.suite.eval_file }
    }),
    filters: MOVE_FILTERS,
    cases,
  })
  const [reference, ...later] = runs.map(({ label }) => label)
  return page(
    `${later.join(', ')} against ${reference}`,
    html`${panels}${list}${outlineGrid(runsTable(runs))}`,
  )
}
