// What Vitest's worker does for a module agent and a check.
import { expect, test } from 'vitest'
import { createProject, vitestConfig } from '../support/project.js'
import { contains, suiteFiles } from '../support/suite.js'

const moduleSuite = (source, cases, more) => ({
  ...suiteFiles({ custom: { transport: 'module', module: { path: 'src/agent.ts' } }, cases, ...more }),
  'src/agent.ts': source,
})

test.each(['forks', 'threads'])(
  'in the %s pool, what a module prints belongs to its test, masked',
  async (pool) => {
    const source = `import { setTimeout as sleep } from 'node:timers/promises'
export default async ({ case_id }) => {
  await sleep(case_id === 'a' ? 200 : 20)
  console.log('from', case_id, process.env.SHOP_API_KEY)
  process.stderr.write('raw ' + process.env.SHOP_API_KEY + '\\n')
  return 'hi'
}`
    const project = createProject(
      moduleSuite(source, { a: contains('hi'), b: contains('hi') }, { suite: { cases: { parallelism: 2 } } }),
    )
    const { code, out } = await project.vitest(['run', `--pool=${pool}`], {
      env: { SHOP_API_KEY: 'made-up-value-1' },
    })

    expect(code, out).toBe(0)
    for (const id of ['a', 'b']) {
      expect(out).toContain(`stdout | evals/eval.yaml > demo > ${id}\nfrom ${id} ***REDACTED***`)
      expect(out).toContain(`stderr | evals/eval.yaml > demo > ${id}\nraw ***REDACTED***`)
    }
    expect(out).not.toContain('made-up-value-1')
  },
)

test("the project's aliases, setup files and coverage apply to a module", async () => {
  const coverage = { enabled: true, reporter: ['json-summary'], include: ['src/**'] }
  const project = createProject({
    ...moduleSuite("import { greet } from '@/greet'\nexport default () => greet(globalThis.word)\n", {
      a: contains('hi'),
    }),
    'src/greet.ts': 'export const greet = (word: string) => word\nexport const unused = () => 0\n',
    'setup.js': "globalThis.word = 'hi'",
  })
  project.write({
    'vitest.config.mjs': vitestConfig(
      {},
      { setupFiles: ['setup.js'], alias: { '@': project.path('src') }, coverage },
    ),
  })
  const { code, out } = await project.vitest(['run'])

  expect(code, out).toBe(0)
  const summary = JSON.parse(project.read('coverage/coverage-summary.json'))
  expect(summary[project.path('src/greet.ts')].functions).toMatchObject({ total: 2, covered: 1 })
})

test('evalcase run reads the config that has the plugin, and only for functions', async () => {
  const project = createProject({
    ...moduleSuite("export { default } from '@/greet'\n", { a: contains('hi') }),
    ...suiteFiles({ name: 'plain', folder: 'plain', cases: { b: contains('hi') } }),
    'src/greet.ts': "export default () => 'hi'\n",
  })
  const config = vitestConfig({}, { alias: { '@': project.path('src') }, coverage: { reporter: ['json'] } })
  project.write({ 'vitest.config.mjs': `console.log('config was read')\n${config}` })
  project.linkPackages()
  const covered = await project.evalcase(['run', 'evals/eval.yaml', '--coverage'])
  expect(covered.code, covered.out).toBe(0)
  expect(Object.keys(JSON.parse(project.read('coverage/coverage-final.json')))).toEqual(
    ['src/agent.ts', 'src/greet.ts'].map((file) => project.path(file)),
  )
  for (const args of [['plain'], ['--environment', 'sandbox', '--dry-run']])
    expect((await project.evalcase(['run', ...args])).out).not.toContain('config was read')

  project.write({ 'vitest.config.mjs': 'export default {}' })
  expect((await project.evalcase(['run'])).out).toContain('vitest.config.mjs is not read')
})

test('a module that never yields is an ERROR, and the run ends', async () => {
  const cases = { spins: { ...contains('hi'), constraints: { timeout_seconds: 2 } } }
  const { code, out, rows } = await createProject(
    moduleSuite('export default () => { for (;;); }', cases),
  ).run()

  expect([code, rows.spins.status]).toEqual([1, 'ERROR'])
  expect(out).toContain('a function never yields, so its worker is ended')
})

test("the worker lets go of an attempt's state when the attempt is over", async () => {
  const source = `import { setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'
setFlagsFromString('--expose-gc')
const states = []
export default ({ state }) => {
  runInNewContext('gc')()
  const held = states.filter((each) => each.deref()).length
  states.push(new WeakRef(state))
  return held + ' held'
}`
  const cases = { a: contains('0 held'), b: contains('0 held'), c: contains('0 held') }
  const project = createProject(moduleSuite(source, cases, { suite: { cases: { parallelism: 1 } } }))
  const { code, out } = await project.vitest(['run'])

  expect(code, out).toBe(0)
  expect(out).toContain('3 passed, 0 failed')
})
