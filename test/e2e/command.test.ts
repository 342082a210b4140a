import { readdirSync } from 'node:fs'
import { expect, test } from 'vitest'
import { createProject } from '../support/project.js'
import { contains, suiteFiles } from '../support/suite.js'

const ok = contains('hi')

test('run needs no Node project, reads no config, and leaves only its results', async () => {
  const project = createProject({
    ...suiteFiles({ cases: { a: ok } }),
    'vitest.config.mjs': "throw new Error('read')",
  })
  const before = readdirSync(project.root)
  const { code, statuses, out } = await project.run()
  expect([code, statuses], out).toEqual([0, { a: 'PASS' }])
  expect(readdirSync(project.root).filter((name) => !before.includes(name))).toEqual(['.evalcase'])
  expect(readdirSync(project.env.TMPDIR).filter((name) => name.startsWith('evalcase'))).toEqual([])
})

test('run passes what follows -- to Vitest, and fails when that selects nothing', async () => {
  const project = createProject(suiteFiles({ cases: { apple: ok, pear: ok } }))
  expect((await project.run(['--', '-t', 'pear'])).statuses).toEqual({ pear: 'PASS' })
  const { code, out } = await project.run(['--', '-t', 'plum'])
  expect(code).toBe(1)
  expect(out).toContain('the filters select no case')
})

test('run takes a case file of a suite outside the current folder', async () => {
  const project = createProject({
    ...suiteFiles({ folder: 'skill', cases: { a: ok, b: ok } }),
    'elsewhere/keep': '',
  })
  const { code, out } = await project.evalcase(['run', '../skill/evals/cases/b.yaml'], { cwd: 'elsewhere' })
  expect([code, project.calledIds()], out).toEqual([0, ['b']])
})

test('validate checks every case and starts no agent; list-cases lists them', async () => {
  const project = createProject(
    suiteFiles({ cases: { a: { ...ok, title: 'Greets', tags: ['smoke'] }, later: { skip: true } } }),
  )
  expect(await project.evalcase(['validate'])).toMatchObject({
    code: 0,
    out: '✓ eval.yaml is valid (loaded 2 case(s)): evals/eval.yaml\n  read evals/cases/: a.yaml, later.yaml\n',
  })
  expect((await project.evalcase(['list-cases'])).out).toBe(
    'demo (evals/eval.yaml): 2 cases\n  a      Greets [smoke]\n  later  (skipped)\n',
  )

  project.write({ 'evals/cases/later.yaml': 'input: {prompt: hi}\n' })
  expect((await project.evalcase(['validate'])).code).toBe(0)
  const strict = await project.evalcase(['validate', '--strict', '--include-case-name', 'a'])
  expect(strict.code).toBe(1)
  expect(strict.out).toMatch(/^error: evals\/cases\/later\.yaml:1:1: the case later asserts nothing/)
  expect(project.calls()).toEqual([])
})

test.each([
  [['rnu'], 'unknown command rnu. Did you mean run?'],
  [['run', '--trails', '2'], 'unknown option --trails. Did you mean --trials?'],
  [['run', '--trials', 'many'], '--trials must be a whole number from 1 to 10000, or auto, but is "many"'],
  [
    ['run', '--format', 'pdf'],
    '--format must be json or junit or html or markdown or feedback, but is ["pdf"]',
  ],
  [['run', '--shard', '3/2'], '--shard must be a part and a count, such as 1/3, but is 3/2'],
  [['run', '--api-key'], '--api-key needs a value'],
  [['run', 'nowhere'], 'there is no file or folder nowhere'],
  [['validate'], 'no eval file found: looked for eval.yaml and *.eval.yaml'],
])('%j is refused in one line', async (args, message) => {
  expect(await createProject().evalcase(args)).toMatchObject({ code: 1, out: `evalcase: ${message}\n` })
})

test("skill-up's short flags work, and a part of a path selects as in Vitest", async () => {
  const project = createProject(
    suiteFiles({
      args: ['${kwargs.mood}'],
      suite: { environment: { type: 'docker', image: 'any' } },
      cases: { 'api.spec': contains('hi'), other: contains('hi') },
    }),
  )
  const { code, out, calls } = await project.run([
    'cases/api',
    '--runtime',
    'none',
    '--ek',
    'mood=calm',
    '-v',
  ])

  expect([code, calls.map(({ id, argv }) => [id, argv])], out).toEqual([0, [['api.spec', ['calm']]]])
  expect(out).toContain('↳ hi → hi')
})

test.each(['--workspace'])("skill-up's %s is answered by name", async (flag) => {
  const { code, out } = await createProject().evalcase(['run', flag, 'x'])
  expect([code, out]).toEqual([1, expect.stringContaining(`${flag} is not supported: each attempt`)])
})

test("run's help has each flag once, under a heading that says what it is for", async () => {
  const { out } = await createProject().evalcase(['run', '--help'])
  const flags = out.match(/^ {2}--[\w-]+/gm).map((flag) => flag.trim())
  expect(flags).toEqual([...new Set(flags)])
  expect(out).toMatch(/^Run again:\n {2}--failed /m)
  expect(out.split('Other options:\n')[1].match(/^ {2}--[\w-]+/gm)).toEqual(['  --strict', '  --config'])
  expect((await createProject().evalcase(['run', '--bail', '1'])).out).toContain('goes after --')
})
