import { join } from 'node:path'
import { expect, test } from 'vitest'
import { pairs } from '../../src/report/pairs.js'
import { readResultFile, resultsOf } from '../../src/results/store/result-file.js'
import { readTrend } from '../../src/results/trend.js'
import { createProject, REPOSITORY } from '../support/project.js'
import { resultFile, row } from '../support/results.js'

test("opens skill-up's result.json, and puts each baseline with its case", () => {
  const results = resultsOf(readResultFile(join(REPOSITORY, 'fixtures/skill-up-result')))
  expect(results.counts).toEqual({ PASS: 1, FAIL: 1, ERROR: 1, SKIP: 0 })
  expect(results.summary.paired_test).toMatchObject({ cases: 2, difference: 0.5 })
  expect(
    [...pairs(results)].map(({ id, own, baseline }) => [id, own.row.status, baseline?.row.status]),
  ).toEqual([
    ['metric', 'PASS', 'FAIL'],
    ['rounding', 'FAIL', 'FAIL'],
    ['offline', 'ERROR', undefined],
  ])
})

test('a byte order mark and CRLF change nothing', () => {
  const text = JSON.stringify(resultFile({ a: 'PF' }), null, 2)
  const project = createProject({ 'a.json': text, 'b.json': `\ufeff${text.replaceAll('\n', '\r\n')}` })
  expect(readResultFile(project.path('b.json')).rows).toEqual(readResultFile(project.path('a.json')).rows)
})

test.each([
  ['cut short', '{"case_results": [', /x\.json is damaged.* not .*JSON/],
  ['empty', '', /x\.json is damaged/],
  ['newer', { format_version: 99, rows: [] }, /x\.json has format_version 99/],
  ['of another kind', { runs: [] }, /is not a result\.json: case_results is missing/],
  ['null', 'null', /is not a result\.json/],
  [
    'edited',
    resultFile([row('a', 'P', { status: 'OK' })]),
    /case_results\.0\.status should be .*"PASS".* but is "OK"/,
  ],
  ['doubled', resultFile([row('a', 'P'), row('a', 'F')]), /two with_skill rows for "a"/],
])('a file that is %s gets a message', (_, content, message) => {
  expect(() => readResultFile(createProject({ 'x.json': content }).path('x.json'))).toThrow(message)
})

test('a row cannot point at an attempt outside its iteration', () => {
  const project = createProject({
    'run/result.json': resultFile([row('a', 'P', { evidence: '../other' })]),
    'other/attempt.json': 'not read',
  })
  const [{ shown }] = resultsOf(readResultFile(project.path('run'))).cases()
  expect(shown.turns[0].response).toBe('reply to a')
})

test('a trend has the live, whole iterations of its own suite, and names the others', () => {
  const project = createProject({
    'iteration-1/result.json': resultFile({ a: 'F', b: 'PF' }),
    'iteration-2/result.json': resultFile([row('a', 'P', { replayed: true })]),
    'iteration-3/result.json': '{',
    'iteration-4/result.json': resultFile({ a: 'P' }, { complete: false }),
    'iteration-5/result.json': resultFile({ a: 'P' }, { skill_name: 'other' }),
    'iteration-6/result.json': resultFile({ a: 'P' }, { suite_cases: 2 }),
    'iteration-7/result.json': resultFile({ a: 'F' }),
  })
  const { header, rows } = readResultFile(project.path('iteration-6'))
  const { points, notes } = readTrend(project.path('iteration-6'), header, rows)
  expect(points.map(({ iteration, with_skill }) => [iteration, with_skill.pass_rate.value])).toEqual([
    [1, 0.25],
    [6, 1],
  ])
  expect(notes).toEqual([
    'Iterations left out of the charts: 2 (replayed), 3 (unreadable), 4 (incomplete), 5 (of another suite).',
    expect.stringContaining('ran only some cases live: 6 (1 of 2 cases)'),
  ])
})
