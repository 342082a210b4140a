import { mkdirSync, renameSync, rmSync, symlinkSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { createProject, waitFor } from '../support/project.js'
import { agentSource, contains, suiteFiles } from '../support/suite.js'
import { watch } from '../support/watch.js'

const ok = contains('hi')
const say = (prompt, rest = ok) => ({ input: { prompt }, ...rest })
const GLOBBED = { cases: { files: ['evals/cases/*.yaml'] } }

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
  expect(edited.out).toMatch(/should contain "bye".*Tests +1 failed \| 4 passed \(5\)/s)
  expect(project.results().statuses).toEqual({ plain: 'PASS' })
  expect((await after({ 'skill/evals/fixtures/repo/b.txt': 'b' })).called).toEqual(['fixture'])

  const golden = await after({ 'skill/evals/golden.txt': 'bye' })
  expect([golden.called, project.results().statuses]).toEqual([[], { golden: 'FAIL' }])
  expect(golden.out).toContain('replayed from recordings, with no agent call: golden')
  expect((await after({ 'skill/evals/judge.sh': 'exit 1\n' })).called).toEqual(['script'])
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
  expect(deleted.out).toMatch(/Tests +2 passed \(2\)/)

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

test('an agent that writes beside its own code is stopped from rerunning itself, and the run is not green', async () => {
  const agent = `for (let file = 0; file < 60; file++) fs.writeFileSync(new URL(\`note-\${nth}-\${file}\`, import.meta.url), '')
    return said`
  const project = createProject(suiteFiles({ agent, cases: { a: ok } }))
  const running = project.startEvalcase(['run', '--watch'], { inOrder: true })
  await waitFor(() => expect(running.output()).toContain('Waiting for file changes'))
  project.write({ 'SKILL.md': '---\nname: demo\n---\nChanged.\n' })
  const gaveUp =
    /changes during every run.*stale, and not run since the last change: a\s+FAIL[^\n]*\n[^\n]*\s*$/s
  await waitFor(() => expect(running.output()).toMatch(gaveUp))
  const calls = project.calls().length
  await sleep(3000)
  expect(project.calls()).toHaveLength(calls)
  expect(calls).toBeLessThanOrEqual(8)
})

test('a save during each of three slow runs gets its run', async () => {
  const project = createProject(
    suiteFiles({
      agent: `const text = fs.readFileSync(new URL('SKILL.md', import.meta.url), 'utf8')
        fs.writeFileSync(log + '.read-' + nth, '')
        while (nth > 1 && nth < 5 && !fs.existsSync(log + '.go-' + nth)) await sleep(20)
        return text`,
      cases: { a: contains('good') },
      files: { 'SKILL.md': '---\nname: demo\n---\ngood' },
    }),
  )
  const { output } = await watch(project)
  const save = (text) => project.write({ 'SKILL.md': `---\nname: demo\n---\n${text}` })
  save('good too')
  for (const [nth, text] of Object.entries({ 2: 'good 2', 3: 'good 3', 4: 'bad' })) {
    await waitFor(() => project.read(`${project.env.CALL_LOG}.read-${nth}`))
    save(text)
    project.write({ [`${project.env.CALL_LOG}.go-${nth}`]: '' })
  }
  await waitFor(() => expect(output()).toMatch(/should contain "good".*Tests failed/s))
  expect(project.results().statuses).toEqual({ a: 'FAIL' })
})

test('an edit to an import, a row, an inline case or a cell reruns only what it concerns', async () => {
  const agent = (answer) => `import fs from 'node:fs'
    ${answer}
    export default async ({ case_id, kwargs }) => {
      fs.appendFileSync(process.env.CALL_LOG, JSON.stringify({ id: case_id + (kwargs.cell ?? '') }) + '\\n')
      return answer()
    }`
  const engine = (path) => ({ name: 'stub', custom: { transport: 'module', module: { path } } })
  const cell = (cell) => ({ custom: { kwargs: { cell } } })
  const first = (prompt) => ({
    name: 'first',
    engine: engine('src/first.ts'),
    cases: {
      files: [
        { id: 'one', ...say(prompt) },
        { id: 'two', input: { prompt: 'hi' }, expect: { rules: [{ check: { path: 'src/check.ts' } }] } },
        { id: 'row-{{id}}', each: 'evals/rows.csv', ...say('{{text}}') },
      ],
    },
  })
  const second = (large) => ({
    name: 'second',
    engine: engine('src/second.ts'),
    matrix: { small: cell('-s'), large: cell(large) },
    cases: { files: [{ id: 'other', ...say('hi') }] },
  })
  const project = createProject({
    'vitest.config.mjs': `import { evalcase } from 'evalcase'
      export default { plugins: [evalcase()], resolve: { alias: { '@lib': import.meta.dirname + '/src/lib' } } }`,
    'evals/first.eval.yaml': first('hi'),
    'evals/second.eval.yaml': second('-l'),
    'evals/rows.csv': 'id,text\nx,hi\ny,hi\n',
    'src/first.ts': agent("import { answer } from '@lib/answer'"),
    'src/second.ts': agent("const answer = async () => (await import('linked')).word"),
    'src/lib/answer.ts': "export const answer = (): string => 'hi'\n",
    'src/check.ts': "import { wanted } from './wanted.js'\nexport default ({ reply }) => reply === wanted\n",
    'src/wanted.ts': "export const wanted = 'hi'\n",
    '../linked/package.json': { name: 'linked', type: 'module', main: 'index.js' },
    '../linked/index.js': "export const word = 'hi'\n",
  })
  mkdirSync(project.path('node_modules'))
  symlinkSync(project.path('../linked'), project.path('node_modules/linked'))
  const { after, output } = await watch(project)
  const statuses = () => project.results('.evalcase/first').statuses
  expect(output()).toMatch(/Tests +6 passed/)

  expect((await after({ 'evals/rows.csv': 'id,text\nw,new\nx,hi\ny,hello\n' })).called).toEqual([
    'row-w',
    'row-y',
  ])
  expect(Object.keys(statuses())).toEqual(['row-w', 'row-y'])
  expect((await after({ 'evals/first.eval.yaml': first('hi\nthere') })).called).toEqual(['one'])
  expect(statuses()).toEqual({ one: 'PASS' })
  expect((await after({ 'src/wanted.ts': "export const wanted = 'ho'\n" })).called).toEqual(['two'])
  expect(statuses()).toEqual({ two: 'FAIL' })
  const imported = await after({ 'src/lib/answer.ts': "export const answer = (): string => 'ho'\n" })
  expect(imported.called).toEqual(['one', 'row-w', 'row-x', 'row-y', 'two'])
  expect(statuses()).toMatchObject({ one: 'FAIL', two: 'PASS' })

  expect((await after({ 'evals/second.eval.yaml': second('-xl') })).called).toEqual(['other-xl'])
  const linked = await after({ '../linked/index.js': "export const word = 'no'\n" })
  expect(linked.called).toEqual(['other-s', 'other-xl'])
  expect(linked.out).toContain('in all: 0 passed, 2 failed')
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

test('under a name filter the other cases keep their verdicts, and a stale one is no pass', async () => {
  const project = createProject({
    ...suiteFiles({ folder: 'skill', cases: { chosen: ok, green: ok, red: contains('bye') } }),
    // What the keys t and a do, for a process with no terminal.
    'drive.mjs': `import { startVitest } from 'vitest/node'
      const vitest = await startVitest('test', [], { watch: true })
      process.on('SIGUSR2', () => vitest.changeNamePattern(vitest.getGlobalTestNamePattern() ? '' : 'chosen'))`,
  })
  await project.vitest(['--version'])
  const running = project.start(process.execPath, ['drive.mjs'])
  const { after } = await watch(project, running)
  const toggleFilter = () => running.child.kill('SIGUSR2')

  const filtered = await after(toggleFilter)
  expect([filtered.called, project.results().statuses]).toEqual([['chosen'], { chosen: 'PASS' }])
  expect(filtered.out).toMatch(/Tests +1 failed \| 2 passed \(3\)/)

  const saved = await after({ 'skill/SKILL.md': '---\nname: demo\n---\nBe brief.\n' })
  expect(saved.called).toEqual(['chosen'])
  expect(saved.out).toMatch(/Tests +1 failed \| 1 passed \| 1 skipped \(3\)/)
  expect(saved.out).toContain('stale, and not run since the last change: green, red')

  const all = await after(toggleFilter)
  expect(all.called).toEqual(['chosen', 'green', 'red'])
  expect(all.out).not.toContain('stale')
})

test('a save during a run is not lost to a rerun of another case', async () => {
  const project = createProject({
    ...suiteFiles({
      folder: 'skill',
      agent: `while (said === 'hi, slowly' && !fs.existsSync(log + '.go')) await sleep(20)
        return said`,
      cases: { slow: ok, saved: ok, other: ok },
    }),
    // What a click on one test does in the UI.
    'drive.mjs': `import { startVitest } from 'vitest/node'
      const vitest = await startVitest('test', [], { watch: true })
      process.on('SIGUSR2', () => {
        const other = [...vitest.state.getTestModules()[0].children.allTests()].at(-1)
        vitest.rerunTestSpecifications([other.toTestSpecification()])
      })`,
  })
  await project.vitest(['--version'])
  const running = project.start(process.execPath, ['drive.mjs'])
  await watch(project, running)

  project.write({ 'skill/evals/cases/slow.yaml': say('hi, slowly') })
  await waitFor(() => expect(project.calls()).toHaveLength(4))
  project.write({ 'skill/evals/cases/saved.yaml': say('bye') })
  running.child.kill('SIGUSR2')
  await waitFor(() => expect(running.output()).toContain('rerun test'))
  project.write({ [`${project.env.CALL_LOG}.go`]: '' })

  await waitFor(() => expect(project.results().statuses).toEqual({ saved: 'FAIL' }))
  expect(project.calledIds().slice(3).sort()).toEqual(['other', 'saved', 'slow'])
})
