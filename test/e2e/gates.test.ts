import { readdirSync } from 'node:fs'
import { expect, test } from 'vitest'
import { createProject, vitestConfig } from '../support/project.js'
import { contains, suiteFiles } from '../support/suite.js'
import { parseXml } from '../support/xml.js'

const [GOOD, BAD] = [contains('hi'), contains('bye')]
const GATED = {
  suite: { gate: { min_pass_rate: 0.75 }, cases: { parallelism: 4 } },
  cases: { a: BAD, b: GOOD, c: GOOD, d: GOOD },
}
const unitTest = (body) => `import { test, expect } from 'vitest'\ntest('unit', () => { ${body} })\n`

test('a gate decides the exit code, and failed cases stay failed', async () => {
  const project = createProject(suiteFiles(GATED))
  const met = await project.run([], { inOrder: true })
  expect([met.code, met.statuses.a]).toEqual([0, 'FAIL'])
  expect(met.out).toMatch(/Tests +1 failed \| 3 passed.*pass rate 75% meets the gate of 75%/s)

  const missed = await project.run(['--min-pass-rate', '0.8'])
  expect([missed.code, missed.out]).toEqual([1, expect.stringContaining('is below the gate of 80%')])
})

test.each([
  ['a required case', { 'evals/cases/a.yaml': { input: { prompt: 'hi' }, ...BAD, required: true } }],
  ['a case that cannot load', { 'evals/cases/a.yaml': 'input: 3' }],
  ['a failed unit test', { 'sum.test.js': unitTest('expect(1).toBe(2)') }],
  ['an unhandled error', { 'sum.test.js': unitTest("Promise.reject(new Error('lost'))") }],
  ['a suite that cannot load', { 'other/eval.yaml': 'engine: 3' }],
  ['a failed case of another suite', suiteFiles({ folder: 'other', name: 'other', cases: { a: BAD } })],
  [
    'a failed hook',
    {
      'setup.js':
        "import { afterEach } from 'vitest'\nafterEach(({ task }) => { if (task.name === 'b') throw new Error('hook') })",
      'vitest.config.mjs': vitestConfig({}, { setupFiles: ['setup.js'] }),
    },
  ],
])('a gate that is met does not hide %s', async (_, files) => {
  const project = createProject({ ...suiteFiles(GATED), ...files })
  const { code, out } = await project.vitest(['run'])
  const folder = readdirSync(project.path('.evalcase')).find((name) => name.startsWith('demo'))
  const rate = project
    .results(`.evalcase/${folder}`)
    .result.decision.reasons.find(({ rule }) => rule === 'min_pass_rate')
  expect([code, rate.passed]).toEqual([1, true])
  expect(out).toMatch(/evalcase: (failed: |the exit code is 1 all the same)/)
})

test("Vitest's own JUnit has a test case for the gate", async () => {
  const project = createProject(suiteFiles({ ...GATED, cases: { a: BAD, b: GOOD } }))
  await project.vitest(['run', '--reporter=junit', '--outputFile.junit=junit.xml'])
  const { named } = parseXml(project.read('junit.xml'))
  expect(named('testsuites')[0].attributes).toMatchObject({ tests: '3', failures: '2' })
  expect(named('testcase').at(-1).attributes.name).toBe('the gate')
  expect(named('failure').at(-1).attributes.message).toBe('pass rate 50% is below the gate of 75%')
})

test('with shards, the merge decides the gate', async () => {
  const project = createProject(suiteFiles(GATED))
  const codes = []
  for (const shard of ['1/2', '2/2'])
    codes.push((await project.vitest(['run', '--reporter=blob', `--shard=${shard}`])).code)
  const merged = await project.vitest(['run', '--merge-reports'])

  expect([...codes, merged.code], merged.out).toEqual([0, 0, 0])
  expect(merged.out).toContain('pass rate 75% meets the gate')

  const stricter = await project.vitest(['run', '--merge-reports'], {
    env: { EVALCASE_MIN_PASS_RATE: '0.8' },
  })
  expect([stricter.code, stricter.out]).toEqual([1, expect.stringContaining('is below the gate of 80%')])
  const reported = await project.evalcase(['report', '.evalcase', '--format', 'markdown'])
  expect(reported.code, reported.out).toBe(0)
})

test("--resume is held to today's gate and cases, and a gate excuses no outdated verdict", async () => {
  const project = createProject(suiteFiles(GATED))
  const resume = async (files, ...flags) => {
    const before = Object.keys(files).map((name) => [name, project.read(name)])
    project.write(files)
    const { code, out } = await project.run(['--resume', ...flags])
    project.write(Object.fromEntries(before))
    return [code, out]
  }
  const red = (text) => [1, expect.stringContaining(text)]
  await project.run()

  expect.soft((await resume({}))[0]).toBe(0)
  expect.soft(await resume({}, '--min-pass-rate', '0.8')).toEqual(red('is below the gate of 80%'))
  const required = { 'evals/cases/a.yaml': `${project.read('evals/cases/a.yaml')}required: true\n` }
  expect.soft(await resume(required)).toEqual(red('1 required case did not pass'))
  expect.soft(await resume({ 'evals/cases/b.yaml': 'input: 3' })).toEqual(red('b.yaml:1'))
  expect.soft(await resume({ 'SKILL.md': '---\nname: demo\n---\nBe rude.\n' })).toEqual(red('has changed'))
  expect(project.calls()).toHaveLength(4)
})

test('a known failure fails nothing, and is named when it passes; its ERROR is still red', async () => {
  const known = { known_failure: 'not taught yet' }
  const project = createProject(
    suiteFiles({
      agent: "return id === 'crashes' ? { exit_code: 3 } : said",
      cases: { fails: { ...BAD, ...known }, mended: { ...GOOD, ...known }, crashes: { ...GOOD, ...known } },
    }),
  )
  const { code, statuses, out } = await project.run(['--exclude-case-name', 'crashes'])
  expect([code, statuses]).toEqual([0, { fails: 'FAIL', mended: 'PASS' }])
  expect(out).toContain('known failures: fails (not taught yet)\n  passed, so known_failure can go: mended')
  expect((await project.run(['-t', 'crashes'])).code).toBe(1)
})
