// The last screen of a run.

import type { TestModule, Vitest } from 'vitest/node'
import { isOwn } from '../../../model/arm.js'
import { baselineAnswer, describeChanges } from '../../../report/change.js'
import { summarizeTest } from '../../../report/comparison-tables.js'
import { reportsIn } from '../../../report/formats.js'
import { baselineChanges, describeFigures, describeMoved } from '../../../report/scores.js'
import { describeCounts, describeSpent, notableReasons, whole } from '../../../report/wording.js'
import { type CaseOutcome, countStatus, isKnownFailure, isRed } from '../../../results/case-result.js'
import { describeDecision, isGated } from '../../../results/decision.js'
import type { SuiteEntry } from '../../../results/repository/types.js'
import { countCases, isScreened, trialsOf } from '../../../results/samples.js'
import type { Decision } from '../../../results/store/schema/result.js'
import type { RunResults } from '../../../results/store/stored-run.js'
import { triggerSummary } from '../../../results/triggers.js'
import { sum } from '../../../system/collections.js'
import { displayPath } from '../../../system/place.js'
import { count, launcher, nameSome, oneLine, shellWord } from '../../../system/text.js'
import type { EvalProject } from '../eval-project.js'
import { commandLine } from '../standalone/command-line.js'
import { warningLines } from './brevity.js'
import { describeRed, describeRefused, type RedCase, redCasesOf } from './red-cases.js'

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

/** With more suites, each gets one line, and those that have nothing to say are only counted. */
const MOST_IN_FULL = 8
const MOST_IN_BRIEF = 30
const MOST_NAMED = 5
/** A rerun of more attempts than this is advised together with a cheaper one. */
const CHEAP_ATTEMPTS = 30

type Line = string | false | undefined

const said = (lines: Line[]): string[] => lines.filter((line): line is string => Boolean(line))

const ownRows = ({ outcomes }: RunResults): CaseOutcome[] => outcomes.filter(isOwn)

function describeTotals(runs: RunResults[]): string {
  return `${describeCounts(countCases(runs.flatMap(ownRows)))}; ${describeSpent(runs.map(({ header }) => header))}`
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

function remarksOnCases(rows: CaseOutcome[]): Line[] {
  const listed = (heading: string, name: (row: CaseOutcome) => string | false): Line => {
    const names = rows.flatMap((row) => name(row) || [])
    return names.length > 0 && oneLine(`${heading}: ${nameSome(names)}`)
  }
  return [
    listed('flaky, with the trials that passed', flakiness),
    listed('replayed from recordings, with no agent call', replays),
    listed('known failures', (row) => isKnownFailure(row) && `${row.case_id} (${row.known_failure})`),
    listed(
      'passed, so known_failure can go',
      (row) => row.status === 'PASS' && row.known_failure !== undefined && row.case_id,
    ),
  ]
}

function remarksOnFigures(results: RunResults): Line[] {
  const [figures, moved] = [describeFigures(results), describeMoved(baselineChanges(results) ?? {})]
  return [
    figures && oneLine(`figures: ${figures}`),
    moved && oneLine(`moved from the baseline: ${moved}`),
    triggerSummary(results)?.line,
  ]
}

function describeVerdict(decision: Decision): string {
  const isPlain = decision.passed && notableReasons(decision).length === 0
  return `${decision.passed ? 'passed' : 'failed'}${isPlain ? '' : `: ${oneLine(describeDecision(decision))}`}`
}

/** One of several suites gives its own decision where its counts do not tell it. */
function ownVerdict({ decision }: RunResults): Line {
  const isNotable = isGated(decision) || notableReasons(decision).some(({ passed }) => !passed)
  return isNotable && describeVerdict(decision)
}

function suiteInFull({ run, modules }: FinishedSuite, isAlone: boolean): Line {
  const meta = modules[0]?.meta().evalcaseSuite
  if (!run || !meta) return undefined
  const { results } = run
  const { delta } = meta
  const changes = describeChanges(results.header)
  const tokens = delta && results.figures.tokens ? `, tokens ${delta.tokens.replace(/\.0$/, '')}` : ''
  return said([
    `${meta.name}: ${describeTotals([results])}; ${meta.seconds.toFixed(1)} s`,
    ...remarksOnFigures(results),
    ...remarksOnCases(ownRows(results)),
    baselineAnswer(results)?.said,
    changes && `What changed: ${changes}.`,
    delta && `mean difference from the baseline: time ${delta.time_seconds} s${tokens}`,
    !isAlone && ownVerdict(results),
    `results: ${meta.results}`,
  ]).join('\n  ')
}

/** The change from a baseline with no skill is left to the table that ranks the skills. */
function changeFromRef({ header, summary, outcomes }: RunResults): Line {
  if (header.no_baseline) return `no baseline at ${header.no_baseline.ref}: ${header.no_baseline.reason}`
  const test = header.against !== undefined && !isScreened(outcomes) && summary.exact_test
  return test && test.difference !== 0 ? `against ${header.against}: ${summarizeTest(test)}` : undefined
}

function suiteInBrief({ run, skill_name }: FinishedSuite): Line {
  if (!run) return undefined
  const { results } = run
  const red = ownRows(results).flatMap((row) => (isRed(row) ? row.case_id : []))
  const remarks = said([
    red.length > 0 && `red: ${nameSome(red, MOST_NAMED)}`,
    ...remarksOnFigures(results),
    changeFromRef(results),
    (red.length > 0 || !results.decision.passed) && ownVerdict(results),
  ])
  return (
    remarks.length > 0 && oneLine([`${skill_name}: ${describeCounts(results.counts)}`, ...remarks].join('; '))
  )
}

function suiteLines(suites: FinishedSuite[]): Line[] {
  if (suites.length <= MOST_IN_FULL) return suites.map((suite) => suiteInFull(suite, suites.length === 1))
  const hasPassed = ({ run }: FinishedSuite): number => Number(run?.results.decision.passed ?? false)
  const ordered = suites.toSorted(
    (a, b) => hasPassed(a) - hasPassed(b) || a.skill_name.localeCompare(b.skill_name),
  )
  const lines = said(ordered.map(suiteInBrief))
  const rows = ordered.flatMap(({ run, skill_name }) =>
    (run ? ownRows(run.results) : []).map((row) => ({ ...row, case_id: `${skill_name} > ${row.case_id}` })),
  )
  return [
    ...lines.slice(0, MOST_IN_BRIEF),
    lines.length > MOST_IN_BRIEF &&
      `… and ${count(lines.length - MOST_IN_BRIEF, 'more suite')}, which the report has`,
    ...remarksOnCases(rows),
  ]
}

/** How to give an option to the next run, whichever way this one was started. */
function withOption(name: string, value?: number): string {
  const variable = `EVALCASE_${name.toUpperCase()}=${value ?? 1}`
  if (value !== undefined) return commandLine() ? `--${name} ${value}` : variable
  return commandLine() ? `add --${name}` : `use ${variable} ${launcher()}vitest run`
}

const toResume = (): string => `to finish the run without repeating what has ended, ${withOption('resume')}`

/** For a run that a signal ends, which gets no last screen. */
export function interruptedLine(spent: string): string {
  return `interrupted${spent && ` after spending ${spent}, and an unknown amount in the attempts that were under way`}; ${toResume()}`
}

function toRerun(red: RedCase[]): string {
  const [attempts, sides] = [sum(red.map((each) => each.attempts)), sum(red.map((each) => each.sides))]
  const advice = `to run only the red cases again, ${withOption('failed')}`
  if (attempts <= CHEAP_ATTEMPTS || attempts === sides) return advice
  return `${advice}. They took ${count(attempts, 'attempt')}, and with ${withOption('trials', 1)} they take ${whole(sides)}`
}

function nextSteps(
  vitest: Vitest,
  suites: FinishedSuite[],
  red: RedCase[],
  { hasPage, passed }: { hasPage: boolean; passed: boolean },
): string[] {
  const outputDir = suites[0]?.evals.options.outputDir
  const folder = outputDir ? ` ${shellWord(displayPath(process.cwd(), outputDir))}` : ''
  const isCutShort = suites.some(({ run }) => run?.results.header.complete === false)
  const steps = said([
    red.length > 0 &&
      !hasPage &&
      `to read each case with its conversation, run ${launcher()}evalcase report${folder}`,
    !vitest.config.watch && (isCutShort ? toResume() : !passed && red.length > 0 && toRerun(red)),
  ])
  return steps.map((step) => `next: ${step}`)
}

export function closingLines(
  vitest: Vitest,
  suites: FinishedSuite[],
  { decision, othersFailed, reports, tables }: Ending,
): string[] {
  const runs = suites.flatMap(({ run }) => run ?? [])
  const refused = suites.filter(({ run }) => !run)
  const red = suites
    .toSorted((a, b) => a.skill_name.localeCompare(b.skill_name))
    .flatMap((suite) => redCasesOf(suite, suite.modules, suites.length === 1))
  const warnings = suites.flatMap(({ modules }) => modules[0]?.meta().evalcaseSuite?.warnings ?? [])
  const pages = runs.length === 1 ? runs.flatMap(({ folder }) => reportsIn(folder)) : []
  const files = [...reports, ...pages].map((file) => displayPath(process.cwd(), file))
  const hasPage = files.some((file) => file.endsWith('.html'))
  // Vitest has just shown why a single suite could not run.
  const isOnlyRefused = suites.length === 1 && runs.length === 0
  return said([
    ...warningLines(
      warnings.map((warning) => ({ root: '', warning })),
      "each suite's result.json has its own",
    ),
    ...suiteLines(suites),
    ...tables,
    runs.length > 1 && `in all: ${describeTotals(runs.map(({ results }) => results))}`,
    isOnlyRefused
      ? `1 suite could not run: ${suites[0]?.eval_file}`
      : refused.length > 0 && describeRefused(refused),
    red.length > 0 && describeRed(red, decision.passed),
    !isOnlyRefused && describeVerdict(decision),
    decision.passed &&
      othersFailed &&
      'the exit code is 1 all the same, since something else failed in Vitest',
    files.length > 0 && `report: ${files.join(', ')}`,
    ...nextSteps(vitest, suites, red, { hasPage, passed: decision.passed }),
  ])
}
