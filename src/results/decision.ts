// Whether a run passed, and why. It is worked out here alone: the exit code and every report only show it.

import { isOwn } from '../model/arm.js'
import { LIMITS } from '../system/limits.js'
import { count, nameSome, withCommas } from '../system/text.js'
import { type CaseOutcome, isKnownFailure, isRed, type Verdicts } from './case-result.js'
import { declineReason, describeUntested } from './compare/baseline.js'
import { scoreNames } from './figures.js'
import { limitReasons } from './limits.js'
import { passRate } from './samples.js'
import { ROUNDING } from './statistics.js'
import type { SuiteKey } from './store/run-folder.js'
import type { Decision, Figures, Reason, ResultHeader } from './store/schema/result.js'

const MOST_NAMED = 5

/** The rules that hold for every run. Any other is that of a gate, which the user asked for. */
const PLAIN_RULES = ['results', 'cases', 'part', 'suites', 'run', 'scores']

/** A suite of a run: its results, or the `problem` that keeps them from being whole. */
export interface Decidable extends SuiteKey {
  run?: { results: Verdicts & { decision: Decision } }
  problem?: string
}

function decisionOf(reasons: (Reason | false | undefined)[]): Decision {
  const given = reasons.filter((reason) => typeof reason === 'object')
  return { passed: given.every(({ passed }) => passed), reasons: given }
}

const failed = (rule: string, text: string): Reason => ({ rule, passed: false, text })

export function isGated({ reasons }: Decision): boolean {
  return reasons.some(({ rule }) => !PLAIN_RULES.includes(rule))
}

/** The reasons that made the decision what it is. */
export function describeDecision({ passed, reasons }: Decision): string {
  return reasons.flatMap((reason) => (reason.passed === passed ? reason.text : [])).join('; ')
}

function named(rows: CaseOutcome[]): string {
  const ids = rows.map(({ case_id }) => case_id)
  return nameSome(ids, MOST_NAMED)
}

/** It rounds down, so that a rate that misses the gate never reads as the gate itself. */
function percentage(rate: number): string {
  return `${Math.floor((rate + ROUNDING) * 10_000) / 100}%`
}

function everyCase(own: CaseOutcome[]): Reason {
  const red = own.filter(isRed).length
  if (red === 0) return { rule: 'cases', passed: true, text: 'no case is red' }
  return failed('cases', `${withCommas(red)} of ${count(own.length, 'case')} did not pass`)
}

function minPassRate(own: CaseOutcome[], least: number): Reason {
  const [rate, known] = [passRate(own), own.filter(isKnownFailure).length]
  const passed = rate === undefined ? known > 0 : rate + ROUNDING >= least
  const standing =
    rate === undefined
      ? 'no case counts towards'
      : `pass rate ${percentage(rate)} ${passed ? 'meets' : 'is below'}`
  const leftOut = known > 0 ? `, with ${count(known, 'known failure')} left out` : ''
  return { rule: 'min_pass_rate', passed, text: `${standing} the gate of ${percentage(least)}${leftOut}` }
}

/** The red cases that a gate does not excuse, however well the others do. */
function neverExcused({ header, outcomes }: Verdicts): (Reason | false)[] {
  const own = outcomes.filter(isOwn)
  const required = own.filter((row) => row.required && row.status !== 'PASS' && !isKnownFailure(row))
  const broken = own.filter((row) => row.broken)
  const untested =
    header.gate?.min_pass_rate === undefined ? describeUntested({ header, outcomes }) : undefined
  return [
    required.length > 0 &&
      failed('required', `${count(required.length, 'required case')} did not pass (${named(required)})`),
    broken.length > 0 && failed('loads', `${count(broken.length, 'case')} could not load (${named(broken)})`),
    untested !== undefined && failed('untested', untested),
  ]
}

function tooManyScores(own: CaseOutcome[]): Reason | false {
  const names = scoreNames(own)
  const text = `the checks gave scores of ${withCommas(names.length)} names, and a suite can have ${LIMITS.scoreNames} (${nameSome(names.slice(LIMITS.scoreNames), MOST_NAMED)} have no figures): give a score the same name in every case`
  return names.length > LIMITS.scoreNames && failed('scores', text)
}

const testsDecline = (header: ResultHeader): boolean =>
  Boolean(header.fail_on_decline && !header.awaits_merge)

/** One test is made over all the suites, so that false alarms do not grow with their number. */
function declineOver(suites: Parameters<typeof declineReason>[0]): Reason | undefined {
  const tested = suites.filter(({ run }) => run && testsDecline(run.results.header))
  const reason = declineReason(tested)
  return reason && { rule: 'decline', ...reason }
}

/** Whether the run has only a selection of its suite's cases. */
export function isPart({ header, outcomes }: Verdicts): boolean {
  return header.complete && outcomes.filter(isOwn).length < (header.suite_cases ?? 0)
}

/** The gates are in the header. Without one, every case must pass, be skipped or be a known failure. */
export function decideSuite(results: Verdicts, figures: Figures): Decision {
  const { header } = results
  const own = results.outcomes.filter(isOwn)
  const least = header.gate?.min_pass_rate
  const excusesRed = least !== undefined || header.fail_on_decline
  // A shard has only some of the cases, and so no rate of its own.
  const isDeferred = header.awaits_merge && (header.gate !== undefined || header.fail_on_decline)
  return decisionOf([
    !header.complete && failed('results', 'the run is incomplete: some of its cases have no result'),
    ...(excusesRed ? neverExcused(results) : [everyCase(own)]),
    isDeferred && { rule: 'shard', passed: true, text: 'the gates are decided when the shards are merged' },
    !isDeferred && least !== undefined && minPassRate(own, least),
    ...(isDeferred || !header.complete
      ? []
      : limitReasons(header.gate?.limits ?? {}, figures, own, isPart(results))),
    tooManyScores(own),
    declineOver([{ ...header, project: '', run: { results } }]),
    isPart(results) && {
      rule: 'part',
      passed: true,
      text: `only ${withCommas(own.length)} of ${count(Number(header.suite_cases), 'case')} ran, so this is not the state of the suite`,
    },
  ])
}

/** The suite's own decision, failed if its results are not all there. */
export function decisionOfSuite({ run, problem }: Decidable): Decision {
  return decisionOf([
    problem !== undefined && failed('results', problem),
    ...(run?.results.decision.reasons ?? []),
  ])
}

/** `faults` are what went wrong outside the results, such as a hook that failed or a shard that is missing. */
export function withFaults({ reasons }: Decision, faults: string[]): Decision {
  const fresh = faults.filter((fault) => !reasons.some(({ text }) => text === fault))
  return decisionOf([...reasons, ...fresh.map((fault) => failed('run', fault))])
}

/**
 * Each suite's decision once the whole run is known. A suite is first tested for a decline by itself, and what fails
 * there is no failure if it is noise among all the suites.
 */
export function decideTogether(suites: Decidable[]): (Decision | undefined)[] {
  const pooled = suites.length > 1 ? declineOver(suites) : undefined
  const settle = (reason: Reason): Reason =>
    reason.rule === 'decline' && !reason.passed && pooled?.passed ? pooled : reason
  return suites.map(({ run }) => run && decisionOf(run.results.decision.reasons.map(settle)))
}

/** The decision for the whole, which for one suite is that suite's. */
export function decideRun(suites: Decidable[]): Decision {
  const [first] = suites
  if (first && suites.length === 1) return decisionOfSuite(first)
  const red = suites.filter((suite) => !decisionOfSuite(suite).passed).map(({ skill_name }) => skill_name)
  const parts = suites.filter(({ run }) => run && isPart(run.results)).length
  const all = count(suites.length, 'suite')
  return decisionOf([
    red.length > 0
      ? failed('suites', `${withCommas(red.length)} of ${all} did not pass (${nameSome(red, MOST_NAMED)})`)
      : { rule: 'suites', passed: suites.length > 0, text: `${all} passed` },
    declineOver(suites),
    parts > 0 && {
      rule: 'part',
      passed: true,
      text: `only some of the cases ran in ${count(parts, 'suite')}`,
    },
  ])
}
