// report.xml, in which each case is a JUnit test case.

import { armLabels, BASELINE, isOwn } from '../model/arm.js'
import { type CaseResult, isKnownFailure } from '../results/case-result.js'
import { suiteName } from '../results/compare/sample.js'
import { describeDecision, isGated } from '../results/decision.js'
import type { Repository } from '../results/repository/types.js'
import type { Status } from '../results/store/attempt-record.js'
import type { Decision } from '../results/store/schema/result.js'
import type { RunResults } from '../results/store/stored-run.js'
import { triggerSummary } from '../results/triggers.js'
import { sum } from '../system/collections.js'
import { oneLine, plain } from '../system/text.js'
import { describeFailure, ERROR_NAMES, testName } from './failure.js'

const ENTITIES: Record<string, string> = {
  '&': '&amp;',
  '<': '&lt;',
  '>': '&gt;',
  '"': '&quot;',
  "'": '&#39;',
}

export function escapeMarkup(text: string): string {
  return plain(text).replace(/[&<>"']/g, (char) => ENTITIES[char] as string)
}

function attributes(values: Record<string, string | number>): string {
  return Object.entries(values)
    .map(([name, value]) => ` ${name}="${escapeMarkup(oneLine(String(value)))}"`)
    .join('')
}

function properties(values: Record<string, string | number | boolean | undefined>): string {
  const all = Object.entries(values).flatMap(([name, value]) =>
    value || value === 0 ? [`<property${attributes({ name, value: String(value) })}/>`] : [],
  )
  return all.length > 0 ? `<properties>${all.join('')}</properties>` : ''
}

function outcome(result: CaseResult): string {
  const { row, shown } = result
  if (row.status === 'PASS') return ''
  if (row.status === 'SKIP') return `<skipped${attributes({ message: shown.skip_reason ?? '' })}/>`
  const { name, headline, message } = describeFailure(result, row.evidence ?? '')
  // JUnit has no expected failure, and its readers take any failure for red.
  if (isKnownFailure(row))
    return `<skipped${attributes({ message: `known failure: ${row.known_failure}` })}>${escapeMarkup(message)}</skipped>`
  const tag = row.status === 'ERROR' ? 'error' : 'failure'
  return `<${tag}${attributes({ type: name, message: headline })}>${escapeMarkup(message)}</${tag}>`
}

function testCase(classname: string, name: string, time: number, parts: string[]): string {
  const open = `    <testcase${attributes({ classname, name, time })}`
  const children = parts.filter(Boolean)
  return children.length > 0
    ? `${open}>\n      ${children.join('\n      ')}\n    </testcase>\n`
    : `${open}/>\n`
}

/** The baseline never fails a test, so it is a property of its case and no test case of its own. */
function* testCases(classname: string, { header, cases }: RunResults): Generator<string> {
  const render = (result: CaseResult, baseline?: CaseResult): string => {
    const { case_id, title, duration_ms, replayed, known_failure, required, trigger, cost_usd } = result.row
    const marks = properties({
      [header.against === undefined ? BASELINE : armLabels(header)[BASELINE]]: baseline?.row.status,
      ...{ replayed, known_failure, required, trigger, cost_usd },
      ...Object.fromEntries(
        Object.entries(result.row.scores ?? {}).map(([name, value]) => [`score.${name}`, value]),
      ),
    })
    return testCase(classname, testName(case_id, title), duration_ms / 1000, [marks, outcome(result)])
  }
  let waiting: CaseResult | undefined
  for (const result of cases()) {
    const isBaseline = !isOwn(result.row)
    const isItsBaseline = isBaseline && result.row.case_id === waiting?.row.case_id
    if (waiting) yield render(waiting, isItsBaseline ? result : undefined)
    waiting = isBaseline ? undefined : result
  }
  if (waiting) yield render(waiting)
}

export const GATE_CASE = 'the gate'

interface JunitSuite {
  name: string
  decision: Decision
  /** Whether the decision is a test case. Without a gate, the cases themselves tell it. */
  hasGate: boolean
  results?: RunResults
}

/** What the decision has that no case shows. JUnit can only say it with further test cases. */
function addedCases({ decision, hasGate }: JunitSuite): { name: string; status: Status; message: string }[] {
  const faults = decision.reasons.filter(({ rule }) => rule === 'results' || rule === 'run')
  const status = decision.passed ? 'PASS' : 'FAIL'
  return [
    ...(faults.length > 0
      ? [{ name: 'the run', status: 'ERROR' as const, message: faults.map(({ text }) => text).join('; ') }]
      : []),
    ...(hasGate ? [{ name: GATE_CASE, status, message: describeDecision(decision) } as const] : []),
  ]
}

const TOTALS = ['tests', 'failures', 'errors', 'skipped', 'time'] as const

function totalsOf(suite: JunitSuite): Record<(typeof TOTALS)[number], number> {
  const { header, outcomes = [] } = suite.results ?? {}
  const own = outcomes.filter(isOwn)
  const statuses = [...own, ...addedCases(suite)].map((each) => (isKnownFailure(each) ? 'SKIP' : each.status))
  const having = (status: string): number => statuses.filter((each) => each === status).length
  const time = (Date.parse(header?.end_time ?? '') - Date.parse(header?.start_time ?? '')) / 1000 || 0
  return {
    tests: statuses.length,
    failures: having('FAIL'),
    errors: having('ERROR'),
    skipped: having('SKIP'),
    time,
  }
}

function* testSuite(suite: JunitSuite): Generator<string> {
  const { name, results, decision, hasGate } = suite
  yield `  <testsuite${attributes({ name, ...totalsOf(suite), ...(results && { timestamp: results.header.start_time }) })}>\n`
  if (results) {
    const { against, cost_usd } = results.header
    const marks = properties({
      gate: hasGate && `gate ${decision.passed ? 'passed' : 'failed'}: ${describeDecision(decision)}`,
      triggers: triggerSummary(results)?.line,
      against,
      cost_usd,
    })
    if (marks) yield `    ${marks}\n`
    yield* testCases(name, results)
  }
  for (const { name: title, status, message } of addedCases(suite)) {
    const tag = status === 'ERROR' ? 'error' : 'failure'
    const isRed = status === 'ERROR' || status === 'FAIL'
    yield testCase(
      name,
      title,
      0,
      isRed ? [`<${tag}${attributes({ type: ERROR_NAMES[status], message })}/>`] : [],
    )
  }
  yield '  </testsuite>\n'
}

function* testSuites(name: string, suites: JunitSuite[]): Generator<string> {
  const each = suites.map(totalsOf)
  const totals = TOTALS.map((key) => [key, Number(sum(each.map((one) => one[key])).toFixed(3))])
  yield `<?xml version="1.0" encoding="UTF-8"?>\n<testsuites${attributes({ name, ...Object.fromEntries(totals) })}>\n`
  for (const suite of suites) yield* testSuite(suite)
  yield '</testsuites>\n'
}

export function renderJunit(results: RunResults): Generator<string> {
  const { header, decision } = results
  return testSuites(header.skill_name, [
    { name: header.skill_name, decision, hasGate: isGated(decision), results },
  ])
}

export function renderRepositoryJunit({ suites, decision }: Repository): Generator<string> {
  const each = suites.map((suite) => ({
    name: suiteName(suite),
    decision: suite.decision,
    hasGate: isGated(suite.decision),
    results: suite.run?.results,
  }))
  const hasGate = each.some((suite) => suite.hasGate)
  const whole = { name: 'all suites', decision, hasGate }
  return testSuites('evalcase', each.length > 1 && addedCases(whole).length > 0 ? [...each, whole] : each)
}
