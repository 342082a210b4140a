// report.xml
import type { CaseResult } from '../results/case-result.js'
import type { RunResults } from '../results/stored-run.js'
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

function outcome(result: CaseResult): string {
  const { row, shown } = result
  if (row.status === 'PASS') return ''
  if (row.status === 'SKIP') return `<skipped${attributes({ message: shown.skip_reason ?? '' })}/>`
  const { name, headline, message } = describeFailure(result, row.evidence ?? '')
  const tag = row.status === 'ERROR' ? 'error' : 'failure'
  return `<${tag}${attributes({ type: name, message: headline })}>${escapeMarkup(message)}</${tag}>`
}

/** The baseline never fails a test, so it is a property of its case and no test case of its own. */
function testCase(suite: string, result: CaseResult, baseline?: CaseResult): string {
  const { case_id, title, duration_ms, replayed } = result.row
  const properties = Object.entries({ without_skill: baseline?.row.status, replayed })
    .flatMap(([name, value]) => (value ? `<property${attributes({ name, value: String(value) })}/>` : []))
    .join('')
  const children = [properties && `<properties>${properties}</properties>`, outcome(result)].filter(Boolean)
  const open = `    <testcase${attributes({ classname: suite, name: testName(case_id, title), time: duration_ms / 1000 })}`
  return children.length > 0
    ? `${open}>\n      ${children.join('\n      ')}\n    </testcase>\n`
    : `${open}/>\n`
}

/** JUnit has no mark for a run that was cut short, and the cases that did end may all have passed. */
function incompleteCase(suite: string): string {
  const message = 'some cases have no verdict. evalcase run --resume finishes the run'
  const error = `<error${attributes({ type: ERROR_NAMES.ERROR, message })}/>`
  return `    <testcase${attributes({ classname: suite, name: 'the run is incomplete', time: 0 })}>\n      ${error}\n    </testcase>\n`
}

export function* renderJunit({ header, counts, cases }: RunResults): Generator<string> {
  const errors = counts.ERROR + Number(!header.complete)
  const totals = attributes({
    name: header.skill_name,
    tests: counts.PASS + counts.FAIL + errors + counts.SKIP,
    failures: counts.FAIL,
    errors,
    skipped: counts.SKIP,
    time: (Date.parse(header.end_time ?? header.start_time) - Date.parse(header.start_time)) / 1000,
  })
  yield '<?xml version="1.0" encoding="UTF-8"?>\n'
  yield `<testsuites${totals}>\n  <testsuite${totals}${attributes({ timestamp: header.start_time })}>\n`
  let waiting: CaseResult | undefined
  for (const result of cases()) {
    const isBaseline = result.row.configuration === 'without_skill'
    const isItsBaseline = isBaseline && result.row.case_id === waiting?.row.case_id
    if (waiting) yield testCase(header.skill_name, waiting, isItsBaseline ? result : undefined)
    waiting = isBaseline ? undefined : result
  }
  if (waiting) yield testCase(header.skill_name, waiting)
  if (!header.complete) yield incompleteCase(header.skill_name)
  yield '  </testsuite>\n</testsuites>\n'
}
