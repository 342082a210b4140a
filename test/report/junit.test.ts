import fc from 'fast-check'
import { expect, test } from 'vitest'
import { renderJunit } from '../../src/report/junit.js'
import { oneLine, printable } from '../../src/system/text.js'
import { parseXml } from '../support/xml.js'

const SEEDED = { seed: 20_260_101, numRuns: 300 }
const anyCodeUnit = fc.integer({ min: 0, max: 0xffff }).map((code) => String.fromCharCode(code))
const awkward = fc.constantFrom(
  ...'<>&"\'\0\r\n \x1b\x85\x9b\ufffe\uffff#[:',
  '\ud800',
  '\udc00',
  ']]>',
  '&#0;',
  '\x1b[31m',
  '::',
  '##[',
)
const text = fc.string({ unit: fc.oneof(anyCodeUnit, awkward), maxLength: 30 })

const caseResult = fc
  .record({
    status: fc.constantFrom('PASS', 'FAIL', 'ERROR', 'SKIP'),
    id: text,
    title: text,
    said: text,
    why: text,
    repeat: fc.constantFrom(1, 101),
  })
  .map(({ status, id, title, said, why, repeat }) => {
    const at = { file: title, line: 1, column: 1 }
    const transcript = [{ role: 'tool_call', tool_call: { name: said, arguments: { [why]: said } } }]
    const shown = {
      status,
      skip_reason: why,
      error: status === 'ERROR' ? { message: why.repeat(repeat), at } : undefined,
      assertions: [{ text: why, passed: false, evidence: said, failures: [{ message: why, at }] }],
      turns: [
        {
          turn_number: 1,
          messages: [title],
          response: said.repeat(repeat),
          captures: { it: said },
          transcript,
        },
      ],
    }
    const row = {
      case_id: id,
      title,
      status,
      configuration: 'with_skill',
      duration_ms: 1,
      evidence: id,
      replayed: repeat > 1,
    }
    return { row, shown, trials: [shown] }
  })

test('any text gives well-formed XML, with one element for each case and outcome', () => {
  fc.assert(
    fc.property(text, fc.array(caseResult, { maxLength: 4 }), (skill_name, results) => {
      const having = (status) => results.filter(({ row }) => row.status === status).length
      const counts = Object.fromEntries(
        ['PASS', 'FAIL', 'ERROR', 'SKIP'].map((status) => [status, having(status)]),
      )
      const header = { skill_name, start_time: '2026-01-01T00:00:00Z', end_time: null, complete: true }
      const xml = [
        ...renderJunit({
          header,
          counts,
          decision: { passed: true, reasons: [] },
          outcomes: results.map(({ row }) => row),
          cases: () => results,
        }),
      ].join('')
      const { named } = parseXml(xml)

      expect(named('property').map(({ attributes }) => attributes)).toEqual(
        results.filter(({ row }) => row.replayed).map(() => ({ name: 'replayed', value: 'true' })),
      )
      expect(xml.isWellFormed()).toBe(true)
      expect(named('testsuite')[0].attributes.name).toBe(oneLine(skill_name))
      expect(['testcase', 'failure', 'error', 'skipped'].map((name) => named(name).length)).toEqual([
        results.length,
        counts.FAIL,
        counts.ERROR,
        counts.SKIP,
      ])
    }),
    SEEDED,
  )
})

test('printable text has no control character and no CI command, and cleaning it again changes nothing', () => {
  fc.assert(
    fc.property(text, (given) => {
      const cleaned = printable(given)
      expect(cleaned).not.toMatch(/^\s*::|##\[|[^\P{Cc}\t\n]/mu)
      expect(printable(cleaned)).toBe(cleaned)
    }),
    { ...SEEDED, numRuns: 2000 },
  )
})
