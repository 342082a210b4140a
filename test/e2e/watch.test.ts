import { renameSync, rmSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { createProject, waitFor } from '../support/project.js'
import { agentSource, contains, suiteFiles } from '../support/suite.js'

const ok = contains('hi')
const say = (prompt, rest = ok) => ({ input: { prompt }, ...rest })
const GLOBBED = { cases: { files: ['evals/cases/*.yaml'] } }
const IDLE = /Waiting for file changes|Watching for file changes/g

/** `after(change)` waits for the run that a change causes, and gives its output and the cases that it called. */
async function watch(project, running = project.startVitest(['--watch'])) {
  const runs = () => running.output().match(IDLE)?.length ?? 0
  await waitFor(() => expect(runs(), running.output()).toBe(1))
  // The watcher has no signal for having scanned its folders.
  await sleep(500)
  async function after(change) {
    const before = { runs: runs(), calls: project.calls().length, printed: running.output().length }
    await (typeof change === 'function' ? change() : project.write(change))
    await waitFor(() => expect(runs(), running.output()).toBeGreaterThan(before.runs), 30_000)
    return {
      called: project.calledIds().slice(before.calls).sort(),
      out: running.output().slice(before.printed),
    }
  }
  return { after, runs, output: running.output }
}

test('an edit reruns the cases that it touches, and no others', async () => {
  const project = createProject({
    ...suiteFiles({
      folder: 'skill',
      suite: { watch: ['../../outside/*.txt'] },
      cases: {
        plain: ok,
        red: contains('bye'),
        fixture: { ...ok, context: { repo_fixture: 'evals/fixtures/repo' } },
        golden: { expect: { golden_file: 'evals/golden.txt' } },
        script: { judge: { type: 'script', script_path: 'evals/judge.sh' } },
      },
      files: { 'evals/golden.txt': 'hi', 'evals/judge.sh': 'exit 0\n', 'evals/fixtures/repo/a.txt': 'a' },
    }),
    '../outside/prompt.txt': 'one',
  })
  const all = ['fixture', 'golden', 'plain', 'red', 'script']
  const { after } = await watch(project)

  const edited = await after({ 'skill/evals/cases/plain.yaml': say('hi again') })
  expect(edited.called).toEqual(['plain'])
  expect(edited.out).toContain('not run again, and still red: red (FAIL)')
  expect((await after({ 'skill/evals/fixtures/repo/b.txt': 'b' })).called).toEqual(['fixture'])

  const golden = await after({ 'skill/evals/golden.txt': 'bye' })
  expect([golden.called, project.results().statuses]).toEqual([[], { golden: 'FAIL' }])
  expect(golden.out).toContain('replayed from recordings, with no agent call: golden')
  await after({ 'skill/evals/judge.sh': 'exit 1\n' })
  expect(project.results().statuses).toEqual({ script: 'FAIL' })
  const check = await after({ 'skill/evals/cases/red.yaml': say('hi') })
  expect([check.called, project.results().statuses]).toEqual([[], { red: 'PASS' }])

  expect((await after({ 'skill/SKILL.md': '---\nname: demo\n---\nBe brief.\n' })).called).toEqual(all)
  expect((await after({ '../outside/prompt.txt': 'two' })).called).toEqual(all)
  await after({ 'skill/evals/eval.yaml': `${project.read('skill/evals/eval.yaml')}# a comment\n` })
  expect(Object.keys(project.results().statuses).sort()).toEqual(all)
})

test('new, renamed, deleted and broken files are noticed, and the watcher lives', async () => {
  const project = createProject(suiteFiles({ folder: 'skill', suite: GLOBBED, cases: { a: ok, b: ok } }))
  const cases = (name) => project.path(`skill/evals/cases/${name}.yaml`)
  const evalFile = project.read('skill/evals/eval.yaml')
  const { after } = await watch(project)

  expect((await after({ [cases('c')]: say('hi') })).called).toEqual(['c'])
  expect((await after(() => renameSync(cases('c'), cases('d')))).called).toEqual(['d'])
  const deleted = await after(() => rmSync(cases('b')))
  expect(deleted.called).toEqual([])
  expect(deleted.out).toMatch(/Tests +2 skipped \(2\)/)

  expect((await after({ [cases('a')]: 'input: [unclosed\n' })).out).toMatch(
    /cases\/a\.yaml:\d+:\d+: not valid YAML/,
  )
  expect((await after({ [cases('a')]: say('hi, mended') })).called).toEqual(['a'])
  expect((await after({ 'skill/evals/eval.yaml': 'engine: [unclosed\n' })).out).toContain(
    'the suite cannot be loaded',
  )
  await after({ 'skill/evals/eval.yaml': evalFile })
  expect(project.results().statuses).toEqual({ a: 'PASS', d: 'PASS' })

  project.write({ 'late/agent.mjs': agentSource() })
  const late = {
    ...suiteFiles({ cases: {} })['evals/eval.yaml'],
    cases: { files: [{ id: 'late', ...say('hi') }] },
  }
  expect((await after({ 'late/evals/eval.yaml': late })).called).toEqual(['late'])
})

test('output and __pycache__ cause no loop, and unit tests rerun as before', async () => {
  const project = createProject({
    ...suiteFiles({
      agent: `const cache = new URL('__pycache__/', import.meta.url)
        fs.mkdirSync(cache, { recursive: true })
        fs.writeFileSync(new URL('a.pyc', cache), String(Math.random()))
        return said`,
      cases: { a: ok },
    }),
    'sum.js': 'export const sum = 2\n',
    'sum.test.js':
      "import { test, expect } from 'vitest'\nimport { sum } from './sum.js'\ntest('adds', () => expect(sum).toBe(2))\n",
  })
  const args = ['--watch', '--reporter=default', '--reporter=junit', '--outputFile.junit=junit.xml']
  const { after, runs } = await watch(
    project,
    project.startVitest(args, { env: { EVALCASE_OUTPUT_DIR: 'out' } }),
  )

  const shared = await after({ 'sum.js': 'export const sum = 3\n' })
  expect(shared.out).toContain('expected 3 to be 2')
  await waitFor(() => expect(project.results('out/demo').folder).toMatch(/iteration-2$/))
  await waitFor(() => expect(project.results('out/demo').result.complete).toBe(true))
  await sleep(1500)
  const settled = runs()
  await sleep(1500)
  expect([runs(), project.calledIds()]).toEqual([settled, ['a', 'a']])
})

test('an agent that writes beside its own code is stopped from rerunning itself', async () => {
  const agent = "fs.appendFileSync(new URL('agent.log', import.meta.url), 'x'); await sleep(400); return said"
  const project = createProject(suiteFiles({ agent, cases: { a: ok } }))
  const running = project.startEvalcase(['run', '--watch'])
  await waitFor(() => expect(running.output()).toMatch(IDLE))
  project.write({ 'SKILL.md': '---\nname: demo\n---\nChanged.\n' })
  await waitFor(() => expect(running.output()).toContain('agent.log changes during every run'))
  const calls = project.calls().length
  await sleep(3000)
  expect(project.calls()).toHaveLength(calls)
})

test('a service restarts when its file changes, and an HTTP suite is not replayed', async () => {
  const server = (reply) => `import http from 'node:http'
http.createServer((_, response) => response.end('{"exit_code":0,"final_message":"${reply}"}')).listen(process.env.PORT, '127.0.0.1')\n`
  const address = 'http://127.0.0.1:${service_port}/'
  const project = createProject(
    suiteFiles({
      url: address,
      custom: { service: { command: 'node', args: ['server.mjs'], ready_url: address } },
      suite: { skills: [] },
      files: { 'server.mjs': server('old') },
      cases: { a: contains('new') },
    }),
  )
  const { after } = await watch(project)
  expect(project.results().statuses).toEqual({ a: 'FAIL' })
  await after({ 'server.mjs': server('new') })
  expect(project.results().statuses).toEqual({ a: 'PASS' })
  await after({ 'evals/cases/a.yaml': say('hi', contains('ne')) })
  expect(project.results().folder).toMatch(/iteration-3$/)
  expect(project.results().rows.a.replayed).toBeUndefined()
})
