import { execFileSync } from 'node:child_process'
import { expect, test } from 'vitest'
import { createProject, vitestConfig } from '../support/project.js'
import { contains, suiteFiles } from '../support/suite.js'

const [GOOD, BAD] = [contains('hi'), contains('bye')]
const GATED = {
  suite: { gate: { min_pass_rate: 0.75 }, cases: { parallelism: 4 } },
  cases: { a: BAD, b: GOOD, c: GOOD, d: GOOD },
}
const unitTest = (body) => `import { test, expect } from 'vitest'\ntest('unit', () => { ${body} })\n`

test('a gate decides the exit code, and failed cases stay failed', async () => {
  const project = createProject(suiteFiles(GATED))
  const met = await project.run()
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
  const { code, out } = await createProject({ ...suiteFiles(GATED), ...files }).vitest(['run'])
  expect([code, out]).toEqual([1, expect.stringContaining('meets the gate')])
})

test('with shards, the merge decides the gate', async () => {
  const project = createProject(suiteFiles(GATED))
  const codes = []
  for (const shard of ['1/2', '2/2'])
    codes.push((await project.vitest(['run', '--reporter=blob', `--shard=${shard}`])).code)
  const merged = await project.vitest(['run', '--merge-reports'])

  expect([...codes, merged.code], merged.out).toEqual([0, 0, 0])
  expect(merged.out).toContain('pass rate 75% meets the gate')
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

function skillWithHistory(files = {}) {
  const project = createProject({
    ...suiteFiles({
      folder: 'skill',
      custom: { response_format: 'text', local: { command: 'sh', args: ['-c', 'cat SKILL.md; ls'] } },
      suite: { cases: { parallelism: 4, defaults: { trials: 6 } } },
      cases: {
        helps: contains('Be helpful'),
        never: BAD,
        hidden: { expect: { must_not_contain: ['evals'] } },
      },
    }),
    ...files,
  })
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.invalid', ...args], {
      cwd: project.root,
      encoding: 'utf8',
    })
  for (const args of [
    ['init', '-qb', 'main'],
    ['add', '.'],
    ['commit', '-qm', 'first'],
  ])
    git(...args)
  return { project, git }
}

test('--against runs the old skill as the baseline, and --fail-on-decline fails only on a real fall', async () => {
  const { project, git } = skillWithHistory()
  const flags = ['--against', 'main', '--fail-on-decline']
  const same = await project.run(flags)
  expect([same.code, same.statuses.never], same.out).toEqual([0, 'FAIL'])

  project.write({ 'skill/SKILL.md': '---\nname: demo\n---\nBe rude.\n' })
  const worse = await project.run(flags)
  expect([worse.code, worse.result.against]).toEqual([1, 'main'])
  expect(worse.result.case_results.map(({ status }) => status)).toEqual([
    'FAIL',
    'PASS',
    'FAIL',
    'FAIL',
    'PASS',
    'PASS',
  ])
  expect(git('status', '--porcelain')).toBe(' M skill/SKILL.md\n')
})

test('an unknown ref, and a decline with no baseline, are refused before any attempt', async () => {
  const { project } = skillWithHistory()
  const unknown = await project.run(['--against', 'origin/absent'])
  const alone = await project.run(['--fail-on-decline'])

  expect([unknown.code, alone.code, project.results()]).toEqual([1, 1, undefined])
  expect(unknown.out).toContain('the skill cannot be read as it is at origin/absent: git knows no such ref')
  expect(alone.out).toContain('--fail-on-decline needs a baseline')
})
