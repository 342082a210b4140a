import { expect, test } from 'vitest'
import { renderJunit } from '../../src/report/junit.js'
import { renderMarkdown } from '../../src/report/markdown.js'
import { describeUntested } from '../../src/results/compare/baseline.js'
import { describeDecision } from '../../src/results/decision.js'
import { readResultFile, resultsOf } from '../../src/results/store/result-file.js'
import { triggerSummary } from '../../src/results/triggers.js'
import { createProject } from '../support/project.js'
import { many, resultFile, row } from '../support/results.js'
import { parseXml } from '../support/xml.js'

const open = (rows, header) =>
  resultsOf(readResultFile(createProject({ 'result.json': resultFile(rows, header) }).root))
const gate = (min_pass_rate) => ({ gate: { min_pass_rate } })
const known = (outcomes) => row('known', outcomes, { known_failure: 'no refunds yet' })
const three = many(3, (index) => row(`ok${index}`, 'P'))

test.each([
  [
    'the rate equals the gate',
    [...three, row('a', 'F')],
    gate(0.75),
    true,
    'pass rate 75% meets the gate of 75%',
  ],
  ['a sum of tenths equals it', many(3, (n) => row(`c${n}`, 'PPPPPPPFFF')), gate(0.7), true, '70% meets'],
  ['the rate is just below', { a: 'PPF' }, gate(0.6667), false, '66.66% is below the gate of 66.67%'],
  ['an error counts against it', { a: 'PE', skipped: 'S' }, gate(0.6), false, 'pass rate 50%'],
  ['a known failure does not', [...three, known('F')], gate(1), true, '1 known failure left out'],
  ['a known failure breaks', [...three, known('E')], gate(1), false, 'pass rate 75%'],
  [
    'a required case fails',
    [...three, row('a', 'F', { required: true })],
    gate(0.5),
    false,
    'required case did not pass (a)',
  ],
  ['a required case is skipped', [...three, row('a', 'S', { required: true })], gate(0.5), false, 'required'],
  [
    'a case could not load',
    [...three, row('a', 'E', { broken: true })],
    gate(0.5),
    false,
    'could not load (a)',
  ],
  ['the run is incomplete', three, { ...gate(0.5), complete: false }, false, 'incomplete'],
  ['every case is skipped', { a: 'S' }, gate(0), false, 'no case counts'],
  [
    'the baseline fails',
    [row('a', 'P'), row('a', 'F', { configuration: 'without_skill' })],
    gate(1),
    true,
    '100%',
  ],
])('a gate when %s', (_, rows, header, passed, words) => {
  const { decision } = open(rows, header)
  expect([decision.passed, describeDecision(decision)]).toEqual([passed, expect.stringContaining(words)])
})

test('without a gate, only a known failure may fail', () => {
  const passes = (rows) => open(rows).decision.passed
  expect([[known('F')], [known('E')], { a: 'F' }, { a: 'P', b: 'S' }].map(passes)).toEqual([
    true,
    false,
    false,
    true,
  ])
})

test('a trigger that broke counts neither as used nor as not used', () => {
  const rows = [row('t', 'PPFE', { trigger: 'should' }), row('n', 'PPF', { trigger: 'should_not' }), ...three]
  expect(triggerSummary(open(rows)).line).toBe(
    'triggers: the skill was used 2/3 when it should be (1 error left out), and 1/3 when it should not',
  )
  expect(triggerSummary(open(three))).toBeUndefined()
})

test('Markdown and JUnit show the gate, known failures, triggers, scores, cost and the ref', () => {
  const grading = { status: 'PASS', assertion_results: [{ text: 'check', passed: true, score: 0.8 }] }
  const rows = [
    row('scored', 'P', { grading, cost_usd: 0.0123 }),
    row('scored', 'F', { configuration: 'without_skill' }),
    known('F'),
    row('trigger-1', 'F', { trigger: 'should' }),
  ]
  const results = (least) => open(rows, { ...gate(least), against: '<b>@main', total_tokens: 400 })
  const [markdown] = renderMarkdown(results(0.5))
  const junit = (least) => parseXml([...renderJunit(results(least))].join(''))
  const { named } = junit(0.5)

  for (const part of [
    '## ✅',
    '400 tokens, cost unknown',
    '✅ pass rate 50% meets the gate',
    'used 0/1 when it should be',
    'Against `<b>@main`, the pass rate rose by 100 points',
    '| At `<b>@main` | Scores |',
    '| `check 0.8` | 1.0 s | 100 | $0.012 |',
    'Known failure: `no refunds yet`',
  ])
    expect(markdown).toContain(part)
  expect(named('testsuite')[0].attributes).toMatchObject({ tests: '4', failures: '1', skipped: '1' })
  expect(named('skipped')[0].attributes.message).toBe('known failure: no refunds yet')
  expect(
    Object.fromEntries(named('property').map(({ attributes }) => [attributes.name, attributes.value])),
  ).toMatchObject({
    gate: expect.stringContaining('gate passed'),
    'at <b>@main': 'FAIL',
    'score.check': '0.8',
    cost_usd: '0.0123',
    trigger: 'should',
  })
  expect(junit(0.9).named('failure').at(-1).attributes.message).toContain('is below the gate of 90%')
})

test.each([
  ['CC', /broke\. If the agent at main needs a build/],
  ['EE', /broke, and evalcase report shows how\. Today's checks must also work/],
])('a red case whose baseline ended in %s is told what may have broken there', (letters, advice) => {
  const baseline = { configuration: 'without_skill' }
  const outcomes = [row('a', 'FF'), row('a', letters, baseline)]
  const others = [row('b', 'PP'), row('b', 'PP', baseline)]
  const header = { against: 'main' }

  expect(describeUntested({ header, outcomes })).toMatch(advice)
  if (letters === 'EE')
    expect(describeUntested({ header, outcomes: [...outcomes, ...others] })).toMatch(advice)
})
