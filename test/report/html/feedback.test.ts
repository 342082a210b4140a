import { expect, test } from 'vitest'
import { causeOf } from '../../../src/report/causes.js'
import { renderFeedback } from '../../../src/report/feedback.js'
import { readResultFile, resultsOf } from '../../../src/results/store/result-file.js'
import { createProject } from '../../support/project.js'
import { resultFile, row } from '../../support/results.js'
import { call, check, failing, passing, storeRun } from './stored.js'

const open = (rows) => resultsOf(readResultFile(createProject({ 'result.json': resultFile(rows) }).root))

test('feedback has the failed, flaky and noted cases, and groups their causes', () => {
  const rows = [
    row('a', 'F', { evidence_text: 'the reply should contain "x (y)" (found "X (y)")' }),
    row('b', 'F', { evidence_text: 'the reply should contain "x (y)"' }),
    row('c', 'F', { evidence_text: 'the reply should contain "x (z)"' }),
    row('flaky', 'PF', { status: 'PASS' }),
    ...['noted', 'quiet'].map((id) => row(id, 'P')),
    ...['e1', 'e2'].map((id) => row(id, 'E')),
  ]
  const notes = Object.entries({ noted: 'Too curt.', quiet: ' ', gone: 'Keep this.' }).map(([id, note]) => ({
    case_id: id,
    note,
  }))
  const text = renderFeedback(open(rows), { notes, start_time: 'earlier' }).join('')
  expect([...text.matchAll(/^### `(.*)`/gm)].map(([, id]) => id)).toEqual([
    'a',
    'b',
    'c',
    'flaky',
    'noted',
    'e1',
    'e2',
  ])
  expect(text.match(/^- .* cases: .*/gm)).toEqual([
    '- Failed check `the reply should contain "x (y)"`, in 2 cases: `a`, `b`',
    '- Error `the agent crashed`, in 2 cases: `e1`, `e2`',
  ])
  for (const part of ['task of a', 'reply to a', 'Too curt.', 'Keep this.', 'written on another run'])
    expect(text).toContain(part)
})

test('a criterion or a script is one cause, whatever was said of each reply', () => {
  const failing = (id, text, evidence) =>
    row(id, 'F', { grading: { status: 'FAIL', assertion_results: [{ text, passed: false, evidence }] } })
  const rows = ['a', 'b'].flatMap((id) => [
    failing(
      `judged-${id}`,
      'Is brief (one line)',
      `the judge found this unmet: Is brief (one line) (said ${id}; 0 of 1)`,
    ),
    failing(`scripted-${id}`, 'script', `check.sh should exit with 0, and exited with 1:\nsaw ${id}`),
  ])
  expect(
    renderFeedback(open(rows), { notes: [] })
      .join('')
      .match(/(?<=^- Failed check `).*(?=`, in 2 cases)/gm),
  ).toEqual([
    'the judge found this unmet: Is brief (one line)',
    'check.sh should exit with 0, and exited with 1',
  ])
})

test('feedback has every trial that differs, in both variants', () => {
  const leak = { reply: 'hunter2', checks: [check('secret', 'the reply should not contain "hunter2"')] }
  const folder = storeRun(createProject().path('out'), {
    a: {
      own: [failing(), leak, failing(), { error: 'it exited with 1\nstderr: no database' }],
      baseline: [
        passing('x'.repeat(30_000)),
        ...Array(3).fill(failing('bare', { calls: [call('pay', { id: 1 }, 'boom', 'error')] })),
      ],
    },
  })
  const text = renderFeedback(resultsOf(readResultFile(folder)), { notes: [] }).join('')
  expect(text.match(/(?<=^#### ).*/gm)).toEqual([
    'With the skill, trials 1, 3: FAIL',
    'With the skill, trial 2: FAIL',
    'With the skill, trial 4: ERROR',
    'Without the skill, trials 2, 3, 4: FAIL',
    'Without the skill, trial 1: PASS',
  ])
  expect(text.match(/Refund order 4411/g)).toHaveLength(1)
  expect(text).toMatch(
    /not contain "hunter2"[\s\S]*Cause: `no database`[\s\S]*`pay {"id":1}`\n- a call failed: `boom`/,
  )
  expect(text).toMatch(/less 10,000 characters[\s\S]*`a\/without_skill\/attempt\.json`/)
})

test.each([
  ['it timed out after 5 s', 'it timed out after 5 s'],
  ['exit 1\nstderr: no key\nstdout: hello', 'no key'],
  ['exit 1\nservice stderr:\n  starting\n\n  port in use\nstdout: hello', 'port in use'],
  [
    "exit 1\nstderr:\n  file:///a/agent.mjs:3\n  throw new Error('x: y')\n  ^\n\n  TypeError [ERR_X]: bad input\n      at main (a.mjs:3:7) {\n    errno: 2\n  }\n\n  Node.js v20.19.0",
    'TypeError [ERR_X]: bad input',
  ],
  ['exit 2\nstderr:\n  panic: nil map\n\n  goroutine 1 [running]:\n  main.main()', 'panic: nil map'],
])('the cause of %j', (message, cause) => {
  expect(causeOf(message)).toBe(cause)
})
