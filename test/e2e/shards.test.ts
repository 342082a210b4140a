import { copyFileSync, readdirSync, rmSync } from 'node:fs'
import { expect, test } from 'vitest'
import { mergeShards } from '../../src/run/merge.js'
import { createProject } from '../support/project.js'
import { contains, suiteFiles } from '../support/suite.js'
import { parseXml } from '../support/xml.js'

const ok = contains('hi')

async function runShards(project, count) {
  const shards = []
  for (let index = 1; index <= count; index++) {
    const before = project.calls().length
    const { code } = await project.vitest([
      'run',
      `--shard=${index}/${count}`,
      '--reporter=blob',
      `--outputFile.blob=blobs/${index}.json`,
    ])
    shards.push([code, ...project.calledIds().slice(before).sort()])
  }
  // As on the machine that merges, which has only the blobs.
  rmSync(project.path('.evalcase'), { recursive: true })
  return shards
}

const merge = (project) =>
  project.vitest([
    'run',
    '--merge-reports=blobs',
    '--reporter=default',
    '--reporter=junit',
    '--outputFile.junit=junit.xml',
  ])

test('one suite is split by case, and merged into one whole result', async () => {
  const project = createProject({
    ...suiteFiles({
      agent: "return id === 'c' ? { exit_code: 1 } : said",
      cases: { a: ok, b: contains('bye'), c: ok, d: ok, e: ok },
    }),
    'sum.test.js': "import { test, expect } from 'vitest'\ntest('adds', () => expect(1 + 1).toBe(2))\n",
  })
  expect(await runShards(project, 3)).toEqual([
    [0, 'a', 'd'],
    [1, 'b', 'e'],
    [1, 'c'],
  ])

  const { code, out } = await merge(project)
  const { named } = parseXml(project.read('junit.xml'))
  expect(new Set(named('testcase').map(({ attributes }) => attributes.classname))).toEqual(
    new Set(['evals/eval.yaml', 'sum.test.js']),
  )
  expect([code, named('testcase').length, named('failure').length, named('error').length], out).toEqual([
    1, 6, 1, 1,
  ])
  expect(named('testsuites')[0].attributes).toMatchObject({ failures: '1', errors: '1' })
  expect(out).toContain('demo: 3 passed, 1 failed, 1 error')
  expect(out).toMatch(/❯ evals\/cases\/b\.yaml:\d+/)
  const { result } = project.results()
  expect(result.complete).toBe(true)
  expect(result.case_results.map((row) => `${row.case_id} ${row.status}`)).toEqual([
    'a PASS',
    'b FAIL',
    'c ERROR',
    'd PASS',
    'e PASS',
  ])
  expect(project.calls()).toHaveLength(5)
})

test('suites are dealt whole when there are enough, and an outdated, doubled or missing shard is not green', async () => {
  const project = createProject({
    ...suiteFiles({ folder: 'x', name: 'x', cases: { x1: ok } }),
    ...suiteFiles({ folder: 'y', name: 'y', cases: { y1: ok, y2: ok } }),
    ...suiteFiles({ folder: 'z', name: 'z', cases: { z1: ok } }),
  })
  expect(await runShards(project, 2)).toEqual([
    [0, 'y1', 'y2'],
    [0, 'x1', 'z1'],
  ])
  expect((await merge(project)).code).toBe(0)
  expect(['x', 'y', 'z'].map((name) => project.results(`.evalcase/${name}`).result.complete)).toEqual([
    true,
    true,
    true,
  ])

  project.write({ 'x/agent.mjs': `${project.read('x/agent.mjs')}// edited` })
  const outdated = await merge(project)
  expect(outdated.code).toBe(1)
  expect(outdated.out).toContain('a blob report is from another version of x/agent.mjs')

  copyFileSync(project.path('blobs/1.json'), project.path('blobs/2.json'))
  const twice = await merge(project)
  expect(twice.code).toBe(1)
  expect(twice.out).toContain('there is no blob report of shard 2/2')

  rmSync(project.path('blobs/2.json'))
  const { code, out } = await merge(project)
  expect(code).toBe(1)
  expect(out).toContain('only 1 of 2 shards have a blob report')
})

test('the reports of a merge have every suite, also one that could not load or whose shard is missing', async () => {
  const project = createProject({
    ...suiteFiles({ folder: 'x', name: 'x', cases: { x1: ok } }),
    ...suiteFiles({ folder: 'y', name: 'y', cases: { y1: ok } }),
    'z/evals/eval.yaml': 'engine: 3',
  })
  const headline = () => /\d+ of \d+ suites? passed/.exec(project.read('.evalcase/report.md'))?.[0]
  const reportNewest = async () => [
    (await project.evalcase(['report', '--format', 'markdown'])).code,
    headline(),
  ]
  await runShards(project, 2)
  await merge(project)
  expect.soft(await reportNewest()).toEqual([1, '2 of 3 suites passed'])

  rmSync(project.path('blobs/1.json'))
  await project.vitest(['run', '--merge-reports=blobs'], { env: { EVALCASE_FORMAT: 'markdown' } })
  expect.soft(headline()).toBe('1 of 3 suites passed')
  expect(await reportNewest()).toEqual([1, '1 of 3 suites passed'])
})

test('shards that ran different models do not merge', async () => {
  const project = createProject(suiteFiles({ cases: { a: ok, b: ok } }))
  for (const index of [1, 2]) {
    const args = ['run', `--shard=${index}/2`, '--reporter=blob', `--outputFile.blob=blobs/${index}.json`]
    await project.vitest(args, { env: { EVALCASE_MODEL: `model-${index}` } })
  }
  const { code, out } = await merge(project)
  expect([code, out]).toEqual([1, expect.stringContaining('the blob reports are not of one run')])
})

test('an empty shard passes, by flag and by variable', async () => {
  const project = createProject(suiteFiles({ cases: { a: ok } }))
  const empty = await project.run(['--shard', '2/2'])
  expect([empty.code, empty.calls], empty.out).toEqual([0, []])
  expect((await project.vitest(['run'], { env: { EVALCASE_SHARD: '2/2' } })).code).toBe(0)
  expect(project.calls()).toEqual([])
  expect((await project.run([], { env: { EVALCASE_SHARD: '1/2' } })).statuses).toEqual({ a: 'PASS' })
})

test('the cells of a matrix stay apart in shards, in the merge and for --failed', async () => {
  const cell = (word) => ({ custom: { env: { WORD: word } } })
  const project = createProject(
    suiteFiles({
      agent: 'return process.env.WORD',
      suite: { matrix: { good: cell('hi'), bad: cell('no') } },
      cases: { a: ok, b: ok },
    }),
  )
  project.write({ 'blobs/3.json': 'of an earlier run', 'junit.xml': 'of an earlier merge' })
  await runShards(project, 3)
  const merged = await merge(project)
  expect([merged.code, merged.out]).toEqual([1, expect.not.stringContaining('another version')])
  expect(merged.out).toMatch(/Case +good +bad/)
  const folders = readdirSync(project.path('.evalcase')).filter((name) => name.startsWith('demo'))
  expect(folders.sort().map((name) => project.results(`.evalcase/${name}`).statuses)).toEqual([
    { a: 'FAIL', b: 'FAIL' },
    { a: 'PASS', b: 'PASS' },
  ])
  const { calls } = await project.run(['--failed'])
  expect(calls.slice(4).map(({ env }) => env.WORD)).toEqual(['no', 'no'])
})

test("a merged run's time is the time during which some shard ran", async () => {
  const project = createProject()
  const shard = (start, end) => ({
    manifest: {
      ...{ format_version: 1, skill_name: 'demo', eval_file: 'eval.yaml', project: '', engine_name: 'stub' },
      ...{ model_name: '', formats: [], warnings: [], cases: [], start_time: `2020-01-01T${start}Z` },
    },
    endTime: `2020-01-01T${end}Z`,
    order: [],
    records: [],
  })
  const parts = [shard('12:00:00', '12:00:07'), shard('10:00:00', '10:00:10'), shard('10:00:05', '10:00:20')]
  const { header } = (await mergeShards({ folder: project.root }, parts)).results

  expect(Date.parse(header.end_time) - Date.parse(header.start_time)).toBe(27_000)
  expect(header.end_time).toBe('2020-01-01T12:00:07.000Z')
})
