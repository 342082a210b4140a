import { execFileSync } from 'node:child_process'
import { rmSync } from 'node:fs'
import { expect, test } from 'vitest'
import { createProject, listFiles, vitestConfig } from '../support/project.js'
import { serve } from '../support/server.js'
import { contains, suiteFiles } from '../support/suite.js'

const ok = contains('hi')
const UNIT_TEST = "import { test, expect } from 'vitest'\ntest('adds', () => expect(1 + 1).toBe(2))\n"

function twoSuites(more = {}) {
  return createProject({
    ...suiteFiles({
      folder: 'shop',
      name: 'shop',
      cases: {
        cart: { ...ok, tags: ['smoke test'] },
        'slow/refund': { ...ok, title: 'Refunds an order', context: { repo_fixture: 'evals/fixtures/repo' } },
        golden: { tag: 'exact', expect: { golden_file: 'evals/golden.txt' } },
      },
      files: { 'evals/golden.txt': 'hi', 'evals/fixtures/repo/a.txt': 'a' },
    }),
    ...suiteFiles({ folder: 'docs', name: 'docs', cases: { intro: ok } }),
    'sum.test.js': UNIT_TEST,
    ...more,
  })
}

/** The cases that one run of Vitest calls the agent for. */
async function called(project, args, options) {
  const before = project.calls().length
  const { code, out } = await project.vitest(args, options)
  expect(code, out).toBe(0)
  return project.calledIds().slice(before).sort()
}

test('a case file, a folder or a part of a path selects cases', async () => {
  const project = twoSuites()
  expect(await called(project, ['run', 'shop/evals/cases/cart.yaml'])).toEqual(['cart'])
  expect(Object.keys(project.results('.evalcase/shop').rows)).toEqual(['cart'])
  expect(await called(project, ['run', 'shop/evals/cases/slow', 'docs'])).toEqual(['intro', 'refund'])
  expect(await called(project, ['run', 'golden'])).toEqual(['golden'])
  expect(await called(project, ['run', 'sum.test.js'])).toEqual([])
})

test('-t and tags select cases, and a case left out is no row', async () => {
  const project = twoSuites()
  const { out } = await project.vitest(['run', '-t', 'Refunds an'])
  expect(out).toContain('1 attempt planned for 1 case in 1 suite')
  expect(project.calledIds()).toEqual(['refund'])
  expect(project.results('.evalcase/shop').result).toMatchObject({
    complete: true,
    case_results: [{ case_id: 'refund' }],
  })
  expect(project.results('.evalcase/docs')).toBeUndefined()
  expect(await called(project, ['run', '--tags-filter', 'smoke-test or exact'])).toEqual(['cart', 'golden'])
})

test('vitest list names every case and starts no agent', async () => {
  const project = twoSuites()
  const { stdout } = await project.vitest(['list', 'shop'])
  expect(stdout.trim().split('\n')).toEqual([
    'shop/evals/eval.yaml > shop > cart',
    'shop/evals/eval.yaml > shop > refund: Refunds an order',
    'shop/evals/eval.yaml > shop > golden',
  ])
  expect(project.calls()).toEqual([])
  expect(listFiles(project.path('.evalcase'))).toEqual([])
})

test('related and --changed run the cases that depend on a file', async () => {
  const project = twoSuites({ '.gitignore': 'node_modules\n' })
  expect(await called(project, ['related', '--run', 'shop/evals/fixtures/repo/a.txt'])).toEqual(['refund'])
  expect(await called(project, ['related', '--run', 'docs/agent.mjs', 'shop/evals/golden.txt'])).toEqual([
    'golden',
    'intro',
  ])

  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=t', '-c', 'user.email=t@localhost', ...args], {
      cwd: project.root,
      env: project.env,
      stdio: 'pipe',
    })
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'start']]) git(...args)
  const saysNone = async (flag, why) => {
    const { code, out } = await project.run([flag])
    expect([code, out]).toEqual([0, expect.stringContaining(`evalcase: no case runs, since ${why}`)])
  }
  await saysNone('--changed', 'no file has an uncommitted change')
  project.write({ 'notes.txt': '' })
  await saysNone('--changed=HEAD', 'none depends on what changed: notes.txt')
  const none = await project.run(['--changed'], { cwd: 'shop/evals/fixtures' })
  expect([none.code, none.out]).toEqual([1, expect.stringContaining('--changed has no suite')])
  project.write({ 'shop/evals/cases/cart.yaml': { input: { prompt: 'hi there' }, ...ok } })
  expect(await called(project, ['run', '--changed'])).toEqual(['cart'])
  const absent = await project.vitest(['run', '--changed=origin/absent'])
  // Vitest 5 refuses it first, in git's words.
  const refusal = /git has no ref origin\/absent|'origin\/absent...HEAD': unknown revision/
  expect([absent.code, absent.out]).toEqual([1, expect.stringMatching(refusal)])
  project.write({ 'docs/说明.md': 'a name that git quotes' })
  expect(await called(project, ['run', '--changed=HEAD'])).toEqual(['cart', 'intro'])
  rmSync(project.path('shop/evals/golden.txt'))
  const { code, out } = await project.vitest(['run', '--changed'])
  expect([code, project.results('.evalcase/shop').statuses], out).toEqual([
    1,
    { cart: 'PASS', golden: 'ERROR' },
  ])
})

test('a command may use the code that it names, and with no skill any code of a monorepo', async () => {
  const suite = (name, more) => suiteFiles({ folder: `apps/${name}`, name, cases: { [name]: ok }, ...more })
  const { 'apps/bare/SKILL.md': _, ...bare } = suite('bare')
  const { 'apps/narrow/SKILL.md': __, ...narrow } = suite('narrow', { suite: { watch: ['src/**'] } })
  const project = createProject({
    ...bare,
    ...narrow,
    ...suite('skilled', { agent: "void '../../common/load.mjs'; return said" }),
    'common/load.mjs': "export default new URL('./prompt.md', import.meta.url)",
    'common/prompt.md': '',
  })
  const related = (...files) => called(project, ['related', '--run', ...files])
  expect(await related('lib/price.go')).toEqual(['bare'])
  expect(await related('pnpm-lock.yaml')).toEqual(['bare'])
  expect(await related('common/prompt.md')).toEqual(['skilled'])
  expect(await related('lib/price_test.go', 'lib/notes.md', 'lib/yarn.lock', 'apps/skilled/run.py')).toEqual([
    'skilled',
  ])
})

test('any file of the project may be part of an endpoint, unless the suite says which are', async () => {
  const { url, requests } = await serve(() => 'hi')
  const project = createProject(
    suiteFiles({
      url,
      suite: { skills: [] },
      cases: { a: ok },
      files: { 'src/app.py': '', 'evals/notes.md': '' },
    }),
  )
  const callsFor = async (file) => {
    requests.length = 0
    await project.vitest(['related', '--run', file])
    return requests.length
  }

  expect([await callsFor('src/app.py'), await callsFor('evals/notes.md')]).toEqual([1, 0])
  project.write({ 'evals/eval.yaml': `${project.read('evals/eval.yaml')}watch: [prompts/**]\n` })
  expect(await callsFor('src/app.py')).toBe(0)
})

test('--sample runs as many cases, the same for the same seed, and is a run of a part', async () => {
  const cases = { ...Object.fromEntries([...'abcdefghij'].map((id) => [id, ok])), off: { ...ok, skip: true } }
  const { url } = await serve(() => 'hi')
  const project = createProject(suiteFiles({ url, cases }))
  const first = await project.run(['--sample', '3', '--seed', '7'])
  project.write({ 'evalcase.yaml': { sample: 3, seed: 7 } })
  const idsOf = async (flags) => Object.keys((await project.run(flags)).statuses)

  expect([first.code, Object.values(first.statuses)]).toEqual([0, ['PASS', 'PASS', 'PASS']])
  expect(first.out).toContain('--sample takes 3 of 10 cases, by --seed 7')
  expect(first.result.decision.reasons.map(({ text }) => text).join()).toContain('only 3 of 11 cases ran')
  expect(await idsOf([])).toEqual(Object.keys(first.statuses))
  expect(await idsOf(['--seed', 'other'])).not.toEqual(Object.keys(first.statuses))
  expect(await idsOf(['--sample', '10'])).toHaveLength(11)
})

test('discovery passes over fixtures, artifacts, dot-folders and the files of other tools', async () => {
  const failing = "import { test } from 'vitest'\ntest('data', () => { throw new Error('ran') })\n"
  const project = twoSuites({
    ...suiteFiles({ folder: '.claude/skills/theirs', name: 'theirs', cases: { theirs: ok } }),
    ...suiteFiles({ folder: 'shop/evals/fixtures/repo/inner', name: 'inner', cases: { inner: ok } }),
    'shop/evals/fixtures/repo/app.test.js': failing,
    '.evalcase/old/iteration-1/a/with_skill/outputs/workspace/made.test.js': failing,
    'other/eval.yaml': 'prompts: [a]\n',
    'docs/evals/eval-http.yaml': 'cases: broken\n',
  })
  const { code, out } = await project.vitest(['run'])
  expect([code, project.calledIds().sort()], out).toEqual([0, ['cart', 'golden', 'intro', 'refund']])
  expect(out).toContain(
    '1 eval file under dot-folders left out, such as .claude/skills/theirs/evals/eval.yaml',
  )
  expect(out).toContain('other/eval.yaml is skipped')
  expect(await called(project, ['run', '.claude/skills/theirs/evals/eval.yaml'])).toEqual(['theirs'])
})

test('a flag beats a variable, which beats the config', async () => {
  const project = twoSuites({
    'vitest.config.mjs': vitestConfig({ includeCaseName: ['cart'], exclude: ['docs/**'] }),
  })
  expect(await called(project, ['run'])).toEqual(['cart'])
  const env = { EVALCASE_INCLUDE_CASE_NAME: '{golden,intro},ref*', EVALCASE_TRIALS: '2' }
  expect(await called(project, ['run'], { env })).toEqual(['golden', 'golden', 'refund', 'refund'])
  const { out } = await project.evalcase(
    ['run', '--config', 'vitest.config.mjs', '--include-case-name', 'golden', '--trials', '1'],
    { env },
  )
  expect(project.calledIds().slice(5)).toEqual(['golden'])
  expect(out).not.toContain('sum.test.js')
})

test('name filters that select nothing fail the run, though the unit tests pass', async () => {
  const { code, out } = await twoSuites().vitest(['run'], { env: { EVALCASE_INCLUDE_CASE_NAME: 'nothing' } })
  expect(code).toBe(1)
  expect(out).toContain('the case name filters select no case')
})

test('--bail stops before the next case, and leaves the run incomplete', async () => {
  const project = createProject(suiteFiles({ cases: { a: ok, b: contains('bye'), c: ok, d: ok } }))
  const { code } = await project.vitest(['run', '--bail', '1'])
  expect([code, project.calledIds()]).toEqual([1, ['a', 'b']])
  expect(project.results()).toMatchObject({ statuses: { a: 'PASS', b: 'FAIL' }, result: { complete: false } })
})

test('--auto runs an evals.json, and it is left alone otherwise', async () => {
  const project = createProject({
    ...suiteFiles({ cases: {} }),
    'evals/evals.json': { skill_name: 'demo', evals: [{ id: 1, prompt: 'hi' }] },
    'mine.yaml': { engine: suiteFiles({ cases: {} })['evals/eval.yaml'].engine },
  })
  rmSync(project.path('evals/eval.yaml'))
  expect((await project.run(['--engine-config', 'mine.yaml'])).out).toContain('no eval file found')
  const { out, statuses } = await project.run(['--auto', '--engine-config', 'mine.yaml'])
  expect(statuses, out).toEqual({ 'case-1': 'PASS' })
})

test('--changed follows the imports of a module agent, also to a file that was deleted', async () => {
  const suite = (name) => ({
    name,
    engine: { name: 'stub', custom: { transport: 'module', module: { path: `src/${name}.ts` } } },
    cases: { files: [{ id: name, input: { prompt: 'hi' }, ...ok }] },
  })
  const project = createProject({
    'evals/first.eval.yaml': suite('first'),
    'evals/second.eval.yaml': suite('second'),
    'src/first.ts': "import { word } from './word'\nexport default () => word\n",
    'src/word.ts': "export const word = 'hi'\n",
    'src/second.ts': "export default () => 'hi'\n",
  })
  const git = ['-c', 'user.name=t', '-c', 'user.email=t@localhost']
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'start']])
    execFileSync('git', [...git, ...args], { cwd: project.root, env: project.env, stdio: 'pipe' })
  rmSync(project.path('src/word.ts'))
  const { code, out } = await project.run(['--changed'])

  expect([code, project.results('.evalcase/first')?.statuses], out).toEqual([1, { first: 'ERROR' }])
  expect(project.results('.evalcase/second')).toBeUndefined()
})
