// The top of the report of one suite's run.
import { basename, resolve } from 'node:path'
import type { ExactTest } from '../../results/exact/exact-test.js'
import { decideGate } from '../../results/gate.js'
import type { RunResults } from '../../results/store/stored-run.js'
import { iterationOf } from '../../results/trend.js'
import { triggerSummary } from '../../results/triggers.js'
import { formatProblem } from '../../system/place.js'
import { count } from '../../system/text.js'
import { describeBaseline, describeSelection } from '../figures.js'
import { changeLabel, verdictCard } from './charts.js'
import { type Content, html, type Markup } from './markup.js'
import { alarms, badge, heading, overview, sentence, verdictBadge } from './parts.js'
import { clip } from './room.js'
import { passedOfAll, tiles } from './tiles.js'

const MOST_WARNINGS = 100

export interface RunSummaryParts {
  above: Content
  /** Why some of its results cannot be read. */
  problem?: string
  charts?: Content
}

/** What keeps a run from standing for its suite. */
export function flawsOf({ header }: RunResults, problem?: string): string[] {
  if (problem) return [problem]
  const flaws = [
    !header.complete && 'This run is incomplete: some of its cases have no result.',
    header.mixed && 'This run was resumed after an edit, so some of its verdicts are out of date.',
  ]
  return flaws.flatMap((flaw) => flaw || [])
}

export function describeStart(start_time: string): string | undefined {
  const started = new Date(start_time)
  return Number.isNaN(started.getTime())
    ? undefined
    : `${started.toISOString().slice(0, 16).replace('T', ' ')} UTC`
}

function factsOf({ header, counts }: RunResults, folder: string): (string | false | undefined)[] {
  return [
    iterationOf(folder) !== undefined && basename(resolve(folder)),
    header.eval_file,
    describeSelection({ header, counts }),
    header.engine_name && `engine ${header.engine_name}`,
    header.model_name && `model ${header.model_name}`,
    header.against !== undefined && `against ${header.against}`,
    describeStart(header.start_time),
  ]
}

/** All that a narrow screen shows of the figures until they are unfolded. */
export function headline(
  counts: RunResults['counts'],
  test: ExactTest | null | undefined,
  isWhole: boolean,
): Content {
  return [`${passedOfAll(counts)} cases passed `, test ? badge(changeLabel(test, isWhole)) : '']
}

function warningList({ header: { warnings } }: RunResults): Content {
  const items = warnings
    .slice(0, MOST_WARNINGS)
    .map((warning) => html`<li>${clip(formatProblem('', warning), 1000)}</li>`)
  if (warnings.length > MOST_WARNINGS) items.push(html`<li>The rest are in result.json.</li>`)
  return (
    warnings.length > 0 &&
    html`<details class="card notice"><summary>${count(warnings.length, 'warning')}</summary><ul>${items}</ul></details>`
  )
}

export function runSummary(
  results: RunResults,
  folder: string,
  { above, problem, charts }: RunSummaryParts,
): Markup {
  const { header, counts, outcomes, summary } = results
  const gate = decideGate(results)
  const triggers = triggerSummary(results)
  const baseline = describeBaseline(results)
  const flaws = flawsOf(results, problem)
  const lines = [
    gate.line && html`<p>${verdictBadge(gate.passed)} ${sentence(gate.line)}</p>`,
    triggers && html`<p>${sentence(triggers.line)}</p>`,
  ].filter(Boolean)
  return html`${heading(above, [header.skill_name, ' ', verdictBadge(gate.passed && !problem)], factsOf(results, folder))}
${alarms(flaws)}
${overview(headline(counts, summary.exact_test, flaws.length === 0), [
  tiles(counts, outcomes, header, !problem && header.complete),
  baseline && verdictCard(baseline, summary.exact_test, flaws.length === 0),
  lines.length > 0 && html`<div class="card lines">${lines}</div>`,
  warningList(results),
  charts,
])}`
}
