// The last screen of a run.

import type { TestModule, Vitest } from 'vitest/node'
import { isOwn } from '../../../model/arm.js'
import { describeCounts, describeSpent, notableReasons } from '../../../report/figures.js'
import { reportsIn } from '../../../report/formats.js'
import { baselineChanges, describeFigures, describeMoved } from '../../../report/scores.js'
import { type CaseOutcome, countStatus, isKnownFailure, isRed } from '../../../results/case-result.js'
import { describeDecision, isGated } from '../../../results/decision.js'
import type { SuiteEntry } from '../../../results/repository/types.js'
import { countCases, trialsOf } from '../../../results/samples.js'
import type { Decision } from '../../../results/store/schema/result.js'
import type { RunResults } from '../../../results/store/stored-run.js'
import { triggerSummary } from '../../../results/triggers.js'
import { displayPath, formatProblem } from '../../../system/place.js'
import { count, launcher, nameSome, oneLine, shellWord } from '../../../system/text.js'
import type { SuiteMeta } from '../../meta.js'
import type { EvalProject } from '../eval-project.js'
import { commandLine } from '../standalone/command-line.js'

/** A suite at the end of a run: its stored results, or why it has none. */
export interface FinishedSuite extends SuiteEntry {
  evals: EvalProject
  /** There are several when its shards were merged. */
  modules: TestModule[]
}

interface Ending {
  decision: Decision
  /** A test that is no eval has failed, which no decision of ours excuses. */
  othersFailed: boolean
  /** The files of the reports over all suites. */
  reports: string[]
  tables: string[]
}

/** With more, the suites that have nothing to say are only counted. */
const MOST_LISTED = 8

const ownRows = ({ outcomes }: RunResults): CaseOutcome[] => outcomes.filter(isOwn)

function describeTotals(runs: RunResults[]): string {
  return `${describeCounts(countCases(runs.flatMap(ownRows)))}; ${describeSpent(runs.map(({ header }) => header))}`
}

function listed(
  heading: string,
  rows: CaseOutcome[],
  name: (row: CaseOutcome) => string | false,
): string | false {
  const names = rows.flatMap((row) => name(row) || [])
  return names.length > 0 && oneLine(`${heading}: ${nameSome(names)}`)
}

function flakiness(row: CaseOutcome): string | false {
  const trials = trialsOf(row)
  const passed = countStatus(trials, 'PASS')
  return passed > 0 && countStatus(trials, 'FAIL') > 0 && `${row.case_id} ${passed}/${trials.length}`
}

function replays(row: CaseOutcome): string | false {
  const trials = trialsOf(row)
  const replayed = trials.filter((trial) => trial.replayed).length
  return (
    replayed > 0 &&
    (replayed < trials.length ? `${row.case_id} (${replayed} of ${trials.length} trials)` : row.case_id)
  )
}

function remarksOn(results: RunResults, { delta, baseline }: SuiteMeta): string[] {
  const rows = ownRows(results)
  const [figures, moved] = [describeFigures(results), describeMoved(baselineChanges(results) ?? {})]
  const hasTokens = results.figures.tokens !== undefined
  return [
    figures !== '' && oneLine(`figures: ${figures}`),
    moved !== '' && oneLine(`moved from the baseline: ${moved}`),
    listed('flaky', rows, flakiness),
    listed('replayed from recordings, with no agent call', rows, replays),
    listed('known failures', rows, (row) => isKnownFailure(row) && `${row.case_id} (${row.known_failure})`),
    listed(
      'passed, so known_failure can go',
      rows,
      (row) => row.status === 'PASS' && row.known_failure !== undefined && row.case_id,
    ),
    triggerSummary(results)?.line,
    delta &&
      `against the baseline: share of checks passed ${delta.pass_rate}, time ${delta.time_seconds} s${hasTokens ? `, tokens ${delta.tokens}` : ''}`,
    baseline,
  ].filter((line) => typeof line === 'string')
}

function describeVerdict(decision: Decision): string {
  const isPlain = decision.passed && notableReasons(decision).length === 0
  return `${decision.passed ? 'passed' : 'failed'}${isPlain ? '' : `: ${oneLine(describeDecision(decision))}`}`
}

function suiteLines({ run, modules }: FinishedSuite, suites: number): string[] {
  const meta = modules[0]?.meta().evalcaseSuite
  if (!run || !meta) return []
  const { decision } = run.results
  const warnings = meta.warnings.map((warning) => `warning: ${formatProblem('', warning)}`)
  const remarks = remarksOn(run.results, meta)
  const isQuiet = remarks.length === 0 && decision.passed && !ownRows(run.results).some(isRed)
  if (suites > MOST_LISTED && isQuiet) return warnings
  if (suites > 1 && (isGated(decision) || notableReasons(decision).some(({ passed }) => !passed)))
    remarks.push(describeVerdict(decision))
  const headline = `${meta.name}: ${describeTotals([run.results])}; ${meta.seconds.toFixed(1)} s`
  return [...warnings, [headline, ...remarks, `results: ${meta.results}`].join('\n  ')]
}

/** How to give an option to the next run, whichever way this one was started. */
function withOption(name: string): string {
  return commandLine() ? `add --${name}` : `use EVALCASE_${name.toUpperCase()}=1 ${launcher()}vitest run`
}

const toResume = (): string => `to finish the run without repeating what has ended, ${withOption('resume')}`

/** For a run that a signal ends, which gets no last screen. */
export function interruptedLine(spent: string): string {
  return `interrupted${spent && ` after spending ${spent}`}; ${toResume()}`
}

function nextSteps(vitest: Vitest, suites: FinishedSuite[], hasRed: boolean, hasPage: boolean): string {
  const outputDir = suites[0]?.evals.options.outputDir
  const folder = outputDir ? ` ${shellWord(displayPath(process.cwd(), outputDir))}` : ''
  const isCutShort = suites.some(({ run }) => run?.results.header.complete === false)
  const rerun = isCutShort ? toResume() : hasRed && `to run only the red cases again, ${withOption('failed')}`
  const steps = [
    !vitest.config.watch && rerun,
    hasRed && !hasPage && `${launcher()}evalcase report${folder} writes a page with the conversations`,
  ]
  return steps.filter(Boolean).join('; ')
}

export function closingLines(
  vitest: Vitest,
  suites: FinishedSuite[],
  { decision, othersFailed, reports, tables }: Ending,
): string[] {
  const runs = suites.flatMap(({ run }) => run ?? [])
  const refused = suites.filter(({ run }) => !run).map(({ eval_file }) => eval_file)
  const red = suites.flatMap(({ run, skill_name }) =>
    (run ? ownRows(run.results).filter(isRed) : []).map(
      ({ case_id, status }) =>
        `${suites.length > 1 ? `${skill_name} > ` : ''}${case_id}${status === 'ERROR' ? ' (ERROR)' : ''}`,
    ),
  )
  const pages = runs.length === 1 ? runs.flatMap(({ folder }) => reportsIn(folder)) : []
  const files = [...reports, ...pages].map((file) => displayPath(process.cwd(), file))
  const hasPage = files.some((file) => file.endsWith('.html'))
  const next = nextSteps(vitest, suites, red.length > 0, hasPage)
  return [
    ...suites.flatMap((suite) => suiteLines(suite, suites.length)),
    runs.length > 1 && `in all: ${describeTotals(runs.map(({ results }) => results))}`,
    ...tables,
    refused.length > 0 && `${count(refused.length, 'suite')} could not run: ${nameSome(refused)}`,
    // Vitest has just shown why a single suite could not run.
    (runs.length > 0 || suites.length !== 1) && describeVerdict(decision),
    decision.passed &&
      othersFailed &&
      'the exit code is 1 all the same, since something else failed in Vitest',
    red.length > 0 && oneLine(`${decision.passed ? 'red, but allowed' : 'red'}: ${nameSome(red)}`),
    files.length > 0 && `report: ${files.join(', ')}`,
    next && `next: ${next}`,
  ].filter((line): line is string => Boolean(line))
}
