// The top of the report of one suite's run.

import { basename, resolve } from 'node:path'
import { differencesAtRef, textsOfFile } from '../../results/compare/evidence.js'
import type { ExactTest } from '../../results/exact/exact-test.js'
import type { Decision } from '../../results/store/schema/result.js'
import type { RunResults } from '../../results/store/stored-run.js'
import { iterationOf } from '../../results/trend.js'
import { triggerSummary } from '../../results/triggers.js'
import { formatProblem } from '../../system/place.js'
import { count } from '../../system/text.js'
import { answerBelowDecision } from '../change.js'
import { notableReasons } from '../wording.js'
import { changeLabel, verdictCard } from './charts.js'
import { differenceCard } from './differences.js'
import { type Content, html, type Markup } from './markup.js'
import { alarms, badge, heading, overview, reasonCard, sentence, verdictBadge } from './parts.js'
import { clip } from './room.js'
import { scoreCards } from './scores.js'
import { Differ } from './text-diff.js'
import { passedOfAll, tiles } from './tiles.js'

const MOST_WARNINGS = 100

export interface RunSummaryParts {
  above: Content
  /** Its name in the page's address. */
  suite: string
  /** Why some of its results cannot be read. */
  problem?: string
  charts?: Content
  /** The suite's decision in a report of several, where it is not the run's own. */
  decision?: Decision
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

function factsOf({ header }: RunResults, folder: string): (string | false | undefined)[] {
  return [
    iterationOf(folder) !== undefined && basename(resolve(folder)),
    header.eval_file,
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
  { above, suite, problem, charts, decision = results.decision }: RunSummaryParts,
): Markup {
  const { header, counts, outcomes, summary } = results
  const triggers = triggerSummary(results)
  const baseline = answerBelowDecision(results)
  const flaws = flawsOf(results, problem)
  // The baseline's answer stands above the counts, and a gain there must not hide why the run failed.
  const reasons = baseline && !decision.passed ? decision.reasons : notableReasons(decision)
  return html`${heading(above, [header.skill_name, ' ', verdictBadge(decision.passed)], factsOf(results, folder))}
${alarms(flaws)}${reasonCard(reasons)}
${overview(headline(counts, summary.exact_test, flaws.length === 0), [
  baseline && verdictCard(baseline, flaws.length === 0),
  differenceCard(
    differencesAtRef(header) ?? [],
    (each) => textsOfFile(each, { before: folder, after: folder }),
    new Differ(),
  ),
  tiles(counts, outcomes, [header], !problem && header.complete),
  scoreCards(results, suite),
  triggers && html`<div class="card lines"><p>${sentence(triggers.line)}</p></div>`,
  warningList(results),
  charts,
])}`
}
