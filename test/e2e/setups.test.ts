import { readdirSync } from 'node:fs'
import { expect, test } from 'vitest'
import { createProject, vitestConfig } from '../support/project.js'
import { contains, suiteFiles } from '../support/suite.js'

const UNIT_TEST = "import { test, expect } from 'vitest'\ntest('adds', () => expect(1 + 1).toBe(2))\n"
const config = (body) => `import { evalcase } from 'evalcase'\nexport default ${body}\n`

function projectWith(vitest, cases = { a: contains('hi') }) {
  return createProject({ ...suiteFiles({ cases }), 'sum.test.js': UNIT_TEST, 'vitest.config.mjs': vitest })
}

test.each([
  ['forks', {}],
  ['threads', {}],
  ['threads', { isolate: false, maxWorkers: 1 }],
])('runs in the %s pool with %j', async (pool, more) => {
  const project = projectWith(vitestConfig({}, { pool, ...more }), { a: contains('hi'), b: contains('bye') })
  const { code, out } = await project.vitest(['run'])
  expect([code, project.results().statuses], out).toEqual([1, { a: 'PASS', b: 'FAIL' }])
  expect(out).toMatch(/Tests +1 failed \| 2 passed/)
  expect(readdirSync(project.env.TMPDIR).filter((name) => name.startsWith('evalcase'))).toEqual([])
})

test("Vitest's retries, timeout, shuffling and required assertions do not apply to cases", async () => {
  const settings = {
    retry: 3,
    testTimeout: 1,
    hookTimeout: 1,
    sequence: { shuffle: { tests: true } },
    expect: { requireAssertions: true },
    include: [],
  }
  const project = projectWith(vitestConfig({}, settings), {
    a: contains('hi'),
    b: contains('bye'),
    c: contains('hi'),
  })
  const { out } = await project.vitest(['run'])
  expect(project.calledIds()).toEqual(['a', 'b', 'c'])
  expect(out).toMatch(/Tests +1 failed \| 2 passed/)
})

test("an agent gets the user's environment and test.env, and nothing of Vitest's", async () => {
  const project = projectWith(vitestConfig({}, { env: { FROM_CONFIG: 'yes' } }))
  await project.vitest(['run'], { env: { NODE_ENV: 'test', TEST: 'mine' } })
  const { env } = project.calls()[0]
  const added = Object.keys(env).filter((name) => !(name in project.env))
  expect(added.sort()).toEqual([
    'EVALCASE_PROCESS_TREE',
    'FROM_CONFIG',
    'GIT_CEILING_DIRECTORIES',
    'NODE_ENV',
    'PWD',
    'SKILL_UP_VARIANT',
    'TEST',
  ])
  expect(env.TEST).toBe('mine')
})

test('an edited case is never taken from a cache', async () => {
  const project = projectWith(
    vitestConfig({}, { fsModuleCache: true, experimental: { fsModuleCache: true } }),
  )
  await project.vitest(['run'])
  project.write({ 'evals/cases/a.yaml': { id: 'renamed', input: { prompt: 'hi' }, ...contains('bye') } })
  const { out } = await project.vitest(['run'])
  expect(out).toContain('FAIL  evals/eval.yaml > demo > renamed')
})

test('each project with a plugin of its own runs the suite, into its own folder', async () => {
  const entry = (name) =>
    `{ plugins: [evalcase({ model: '${name}' })], test: { name: '${name}', include: [] } }`
  const project = projectWith(
    config(`{ test: { projects: [${entry('small')}, ${entry('large')}, { test: { name: 'unit' } }] } }`),
  )
  const { code, out } = await project.vitest(['run'])
  expect(
    [
      code,
      project
        .calls()
        .map(({ input }) => input.model)
        .sort(),
    ],
    out,
  ).toEqual([0, ['large', 'small']])
  expect(readdirSync(project.path('.evalcase')).filter((name) => name.startsWith('demo'))).toHaveLength(2)
})

test('projects that inherit the plugin run the suite once', async () => {
  const projects = "[{ extends: true, test: { name: 'one' } }, { extends: true, test: { name: 'two' } }]"
  const project = projectWith(config(`{ plugins: [evalcase()], test: { projects: ${projects} } }`))
  const { code, out } = await project.vitest(['run'])
  expect([code, project.calledIds()], out).toEqual([0, ['a']])
})

test('a plugin that no project has says so, and fails the run', async () => {
  const project = projectWith(
    config("{ plugins: [evalcase()], test: { projects: [{ extends: false, test: { name: 'unit' } }] } }"),
  )
  const { code, out } = await project.vitest(['run'])
  expect([code, project.calls()], out).toEqual([1, []])
  expect(out).toContain('no eval ran, because the plugin is only in the root config')
})

test('a project with no suite says so, and its unit tests run', async () => {
  const { code, out } = await createProject({ 'sum.test.js': UNIT_TEST }).vitest(['run'])
  expect(code).toBe(0)
  expect(out).toContain('evalcase: no eval file found')
})

test('a mistake in an option is one line, with no stack of ours', async () => {
  const { code, out } = await projectWith(vitestConfig({ trails: 3 })).vitest(['run'])
  expect(code).toBe(1)
  expect(out).toContain('the evalcase option "trails" is not known. Did you mean "trials"?')
  expect(out).not.toMatch(/dist\//)
})

test('a case that is listed through a YAML alias gets its own verdict', async () => {
  const project = projectWith(vitestConfig(), { a: contains('hi'), b: contains('bye') })
  const listed = project.read('evals/eval.yaml').replace('- evals/cases/b.yaml', '- *second')
  project.write({ 'evals/eval.yaml': `x-second: &second evals/cases/b.yaml\n${listed}` })
  const { out } = await project.vitest(['run', '--reporter=verbose'])
  expect(out).toMatch(/✓ .* > a\b/)
  expect(out).toMatch(/× .* > b\b/)
})

test.each([undefined, '.', 'out [1]', '../out'])(
  'the stored attempts in the output folder %j are not searched for tests or suites',
  async (outputDir) => {
    const logsReadFolders = `import fs from 'node:fs'
import { syncBuiltinESMExports } from 'node:module'
const { readdir } = fs
fs.readdir = (folder, ...rest) => (console.log('read ' + folder), readdir(folder, ...rest))
syncBuiltinESMExports()\n`
    const project = projectWith(logsReadFolders + vitestConfig({ outputDir }))
    project.write({ [`${outputDir ?? '.evalcase'}/old/iteration-1/attempt/made.test.js`]: UNIT_TEST })
    const { out } = await project.vitest(['run'])
    expect(out).toMatch(/Tests +2 passed/)
    expect(out).toMatch(/^read .*evals\/cases/m)
    expect(out).not.toMatch(/^read .*iteration-1\/attempt/m)
  },
)

test('a sibling project whose config is slow is not taken for a missing plugin', async () => {
  const project = projectWith(
    config("{ plugins: [evalcase()], test: { projects: ['vitest.slow.config.mjs', { extends: true }] } }"),
  )
  project.write({
    'vitest.slow.config.mjs':
      "await new Promise((done) => setTimeout(done, 6000))\nexport default { test: { name: 'slow' } }",
  })
  const { code, out } = await project.vitest(['run'])
  expect([code, project.calledIds()], out).toEqual([0, ['a']])
})
