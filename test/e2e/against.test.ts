import { createHash } from 'node:crypto'
import fs from 'node:fs'
import { expect, test } from 'vitest'
import { listFiles, waitFor } from '../support/project.js'
import { createRepository } from '../support/repository.js'
import { contains, suiteFiles } from '../support/suite.js'
import { watch } from '../support/watch.js'

const GATE = ['--against', 'main', '--fail-on-decline']

const shell = (text) => ({ response_format: 'text', local: { command: 'sh', args: ['-c', text] } })

/** A suite in a folder of its name, whose agent is shell text. */
const suiteOf = (name, text, more = {}) =>
  suiteFiles({ folder: name, name, custom: shell(text), cases: { a: contains('old') }, ...more })

const resultOf = (project, name) => project.results(`.evalcase/${name}`).result
const replies = (project, name) => resultOf(project, name).case_results.map(({ response }) => response)

test('--against runs the old skill as the baseline, and --fail-on-decline fails only on a real fall', async () => {
  const { project, git } = createRepository(
    suiteFiles({
      folder: 'skill',
      custom: shell('cat SKILL.md; ls'),
      suite: { cases: { parallelism: 4, defaults: { trials: 6 } } },
      cases: {
        helps: contains('Be helpful'),
        never: contains('bye'),
        hidden: { expect: { must_not_contain: ['evals'] } },
      },
    }),
  )
  const same = await project.run(GATE)
  expect([same.code, same.statuses.never], same.out).toEqual([0, 'FAIL'])

  project.write({ 'skill/SKILL.md': '---\nname: demo\n---\nBe rude.\n' })
  const worse = await project.run([...GATE, '--format', 'markdown'])
  expect([worse.code, worse.result.against]).toEqual([1, 'main'])
  expect(worse.result.case_results.map(({ status }) => status).join()).toBe('FAIL,PASS,FAIL,FAIL,PASS,PASS')
  expect(worse.out).toContain('Moved: helps 6/6 → 0/6 (stands out).')
  expect(worse.read('report.md')).toMatch(
    /^## ❌.*\n\n- ❌ .*1 case: helps.*\n\n\*\*What changed:\*\* `SKILL.md`\./,
  )
  expect(worse.out).not.toContain('without_skill')
  expect(git('status', '--porcelain')).toBe(' M skill/SKILL.md\n')
})

test('an unknown ref, and a gate or auto trials with no baseline, are refused before any attempt', async () => {
  const { project } = createRepository(suiteOf('demo', 'echo old'))
  for (const [flags, message] of [
    [
      ['--against', 'origin/absent'],
      'the agent cannot be read as it is at origin/absent: git knows no such ref',
    ],
    [['--fail-on-decline'], '--fail-on-decline needs a baseline'],
    [['--trials', 'auto'], '--trials auto needs a baseline'],
  ]) {
    const { code, out } = await project.run(flags)
    expect.soft([code, out, project.results()]).toEqual([1, expect.stringContaining(message), undefined])
  }
})

test("the baseline is the whole agent at the ref, with today's ignored files and today's checks", async () => {
  const judge = {
    name: 'j',
    custom: { transport: 'local', response_format: 'text', local: { command: './evals/judge.sh' } },
  }
  const verdict = (passed) =>
    `#!/bin/sh\necho '{"results":[{"criterion_id":"criterion-1","evidence":["seen"],"passed":${passed},"failures":${passed ? '[]' : '["no"]'}}]}'\n`
  const { project, git } = createRepository(
    {
      '.gitignore': 'local.md\n.env\ndist\ncache/\n',
      cache: 'a file then, and an ignored folder now',
      'common/rules.md': 'old rules\n',
      ...suiteOf('files', 'cat [a-z]*.md', { files: { 'removed.md': 'removed\n' } }),
      ...suiteOf('told', 'echo $SKILL_UP_VARIANT $FROM_DOT_ENV'),
      ...suiteOf('before-move', 'cat word', { files: { word: 'old' } }),
      ...suiteOf('built', 'cat ${skill_dir}/dist/word', {
        files: { word: 'old' },
        suite: { benchmark: { setup: 'mkdir built/dist && cp built/word built/dist/' } },
      }),
      ...suiteOf('judged', 'echo old', {
        cases: { a: { judge: { type: 'agent_judge', engine: judge, criteria: ['Is fine'] } } },
      }),
    },
    (project) => {
      fs.symlinkSync('../common/rules.md', project.path('files/linked.md'))
      project.write(suiteOf('absolute', `cat ${project.path('common/rules.md')}`))
      project.write({ 'judged/evals/judge.sh': verdict(false) }, 0o755)
    },
  )
  fs.rmSync(project.path('files/removed.md'))
  git('mv', 'before-move', 'moved')
  git('rm', '-q', 'cache')
  project.write({
    'cache/entry': 'new',
    'common/rules.md': 'new rules\n',
    'files/added.md': 'added\n',
    'files/local.md': 'local\n',
    'told/.env': 'FROM_DOT_ENV=old\n',
    'moved/word': 'new',
    'moved/SKILL.md': '---\nname: moved\n---\n',
    'built/dist/word': 'new',
    'judged/evals/judge.sh': verdict(true),
  })
  const { out } = await project.run(['--against', 'main', '--concurrency', '4'])

  expect(
    ['files', 'told', 'moved', 'built', 'absolute'].map((name) => replies(project, name)),
    out,
  ).toEqual([
    ['added\nnew rules\nlocal', 'old rules\nlocal\nremoved'],
    ['with_skill old', 'with_skill old'],
    ['new', 'old'],
    ['new', 'old'],
    ['new rules', 'old rules'],
  ])
  expect(
    resultOf(project, 'judged').case_results.map(({ status }) => status),
    out,
  ).toEqual(['PASS', 'PASS'])
  expect(out).toContain('What changed: added.md (added), linked.md, removed.md (removed).')
})

test("a function at the ref has that ref's imports, aliases, packages, settings and working folder", async () => {
  const words = (word) => ({
    'src/near.ts': `export default '${word}'`,
    'src/aliased.ts': `export default '${word}'`,
    'packages/own/index.js': `export default '${word}'`,
    'prompts/system.md': word,
    'golden.txt': word,
    'evals/eval.yaml': {
      name: 'demo',
      engine: {
        name: 'f',
        custom: { transport: 'module', module: { path: 'src/agent.ts' }, env: { MODEL: word } },
      },
      cases: {
        parallelism: 6,
        defaults: { trials: 3 },
        files: ['a', 'b'].map((id) => ({
          id,
          input: { prompt: 'hi' },
          judge: { type: 'rule_based', success: [{ check: { path: 'evals/check.ts' } }] },
        })),
      },
    },
  })
  const { project } = createRepository(
    {
      ...words('old'),
      '.gitignore': 'node_modules\n',
      'package.json': { type: 'module' },
      'packages/own/package.json': { name: 'own', type: 'module', main: 'index.js' },
      'node_modules/installed/index.js': "module.exports = 'installed'",
      'vitest.config.mjs': `import { evalcase } from 'evalcase'
export default { plugins: [evalcase()], resolve: { alias: { '@': process.cwd() + '/src' } } }`,
      'src/agent.ts': `import fs from 'node:fs'
import installed from 'installed'
import own from 'own'
import aliased from '@/aliased'
import near from './near'
export default async () => {
  await new Promise((done) => setTimeout(done, Math.random() * 30))
  return [near, aliased, own, fs.readFileSync('prompts/system.md', 'utf8'), process.env.MODEL, installed].join()
}`,
      'evals/check.ts': `import fs from 'node:fs'
export default ({ reply }) => fs.readFileSync('golden.txt', 'utf8') === 'new' && /^(\\w+)(,\\1){4},installed$/.test(reply)`,
    },
    (project) => fs.symlinkSync('../packages/own', project.path('node_modules/own')),
  )
  project.write(words('new'))
  const { code, out } = await project.vitest(['run'], { env: { EVALCASE_AGAINST: 'main' } })

  const { case_results: rows } = resultOf(project, 'demo')
  expect([code, ...rows.map(({ status, response }) => `${status} ${response}`)], out).toEqual([
    0,
    ...Array(2).fill(['PASS new,new,new,new,new,installed', 'PASS old,old,old,old,old,installed']).flat(),
  ])
})

test("an ACP agent is the ref's, however its command names it", async () => {
  const commands = {
    argument: { command: 'node', args: ['${skill_dir}/agent.mjs'] },
    relative: { command: './agent.mjs' },
    linked: { command: 'linked-agent' },
  }
  const agent = (text) => `#!/usr/bin/env node
import { createInterface } from 'node:readline'
const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }))
const update = { sessionUpdate: 'agent_message_chunk', content: { type: 'text', text: '${text}' } }
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method } = JSON.parse(line)
  if (method === 'session/prompt') send({ method: 'session/update', params: { sessionId: 's', update } })
  send({ id, result: { protocolVersion: 1, sessionId: 's', stopReason: 'end_turn' } })
}`
  const suites = Object.entries(commands).map(([name, acp]) => [
    `evals/${name}.eval.yaml`,
    {
      name,
      engine: { name: 'mine', custom: { transport: 'acp', acp } },
      cases: { files: [{ id: 'a', input: { prompt: 'hi' }, ...contains('old') }] },
    },
  ])
  const { project } = createRepository(Object.fromEntries(suites), (project) =>
    project.write({ 'agent.mjs': agent('old') }, 0o755),
  )
  fs.symlinkSync(project.path('agent.mjs'), `${project.sandbox}/bin/linked-agent`)
  for (const [text, exitCode] of [
    ['old, and harmless', 0],
    ['new', 1],
  ]) {
    project.write({ 'agent.mjs': agent(text) })
    const { code, out } = await project.run([...GATE, '--trials', '1'])
    expect([code, ...Object.keys(commands).map((name) => replies(project, name))], out).toEqual([
      exitCode,
      ...Array(3).fill([text, 'old']),
    ])
  }
})

test.for([
  { 'Cargo.toml': '[package]\nname = "shop-agent"\n' },
  { 'go.mod': 'module a.invalid/shop-agent\r\n' },
  { 'cmd/shop-agent/main.go': '' },
])('an installed copy of the program of %j is no baseline', async (manifest) => {
  const suite = (command) => ({
    name: command,
    engine: {
      name: 'mine',
      custom: { transport: 'local', response_format: 'text', local: { command, args: ['${prompt}'] } },
    },
    cases: { files: [{ id: 'a', input: { prompt: 'hi' }, ...contains('hi') }] },
  })
  const { project } = createRepository({
    ...manifest,
    'evals/own.eval.yaml': suite('shop-agent'),
    'evals/other.eval.yaml': suite('echo'),
  })
  fs.writeFileSync(`${project.sandbox}/bin/shop-agent`, '#!/bin/sh\necho hi\n', { mode: 0o755 })
  const { out } = await project.run([...GATE, '--trials', '1'])
  expect(out).toContain("shop-agent is an installed copy of this repository's program")
  expect(replies(project, 'echo')).toEqual(['hi', 'hi'])
})

test('in watch mode each run is against the ref as it is then', async () => {
  const { project, git } = createRepository(suiteOf('demo', 'cat word', { files: { word: 'old' } }))
  const { after } = await watch(project, project.startEvalcase(['run', '--watch', ...GATE, '--trials', '1']))
  const worse = await after({ 'demo/word': 'new' })
  expect([replies(project, 'demo'), worse.out]).toEqual([
    ['new', 'old'],
    expect.stringContaining('failed: --fail-on-decline'),
  ])
  git('commit', '-qam', 'second')
  const same = await after({ 'demo/word': 'newer' })
  expect([replies(project, 'demo'), same.out]).toEqual([
    ['newer', 'new'],
    expect.stringContaining('passed: --fail-on-decline'),
  ])
})

test("a Python function and a hook are the ref's, and a Python check is today's", async () => {
  const words = (word) => ({
    'src/shop/__init__.py': `WORD = '${word}'`,
    'prompt.md': word,
    'golden.txt': word,
  })
  const check = { type: 'rule_based', success: [{ check: { path: 'evals/check.py' } }] }
  const { project } = createRepository({
    ...words('old'),
    'pyproject.toml': '',
    'agent.py':
      "from shop import WORD\ndef main(call):\n    return ','.join([WORD, open('prompt.md').read(), call['state']['seen']])\n",
    'evals/hook.mjs':
      "import fs from 'node:fs'\nexport default ({ state }) => { state.seen = fs.readFileSync('prompt.md', 'utf8') }",
    'evals/check.py':
      "def main(given):\n    assert open('golden.txt').read() == 'new' and given['state']['seen']\n",
    'evals/eval.yaml': {
      name: 'demo',
      before_each: { path: 'evals/hook.mjs' },
      engine: { name: 'f', custom: { transport: 'module', module: { path: 'agent.py' } } },
      cases: { parallelism: 2, files: [{ id: 'a', input: { prompt: 'hi' }, judge: check }] },
    },
  })
  project.write(words('new'))
  // An editable install leads to today's source in the same way.
  const { result, out } = await project.run(['--against', 'main'], {
    env: { PYTHONPATH: project.path('src') },
  })
  expect(
    result.case_results.map(({ status, response }) => `${status} ${response}`),
    out,
  ).toEqual(['PASS new,new,new', 'PASS old,old,old'])
})

test('a baseline that cannot be had is not run or labelled, and each red case fails the gate with what to add', async () => {
  const red = { cases: { a: contains('absent') } }
  const service = { command: 'node', args: ['-e', '0'], ready_url: 'http://127.0.0.1:9/' }
  const { project } = createRepository({
    '.gitignore': 'dist\n',
    ...suiteOf('locked', 'echo old', { ...red, files: { 'uv.lock': '1' } }),
    ...suiteOf('unbuilt', 'node ${skill_dir}/start.cjs', {
      ...red,
      files: { 'start.cjs': "require('./dist/main')" },
    }),
    ...suiteOf('failing', 'echo old', {
      ...red,
      suite: { benchmark: { setup: 'echo no compiler >&2; exit 3' } },
    }),
    ...suiteFiles({ folder: 'port', name: 'port', url: 'http://127.0.0.1:9/', custom: { service }, ...red }),
    ...suiteOf('hidden', 'cat ${skill_dir}/di?t/word', red),
    ...suiteOf('green', 'echo old', { files: { 'uv.lock': '1' } }),
  })
  project.write({
    ...suiteOf('fresh', 'echo old', red),
    'locked/uv.lock': '2',
    'green/uv.lock': '2',
    'unbuilt/dist/main.js': "console.log('new')",
    'hidden/dist/word': 'new',
  })
  const { code, out } = await project.run([...GATE, '--concurrency', '4'])

  expect(code).toBe(1)
  for (const [name, advice] of Object.entries({
    locked: /locked\/uv.lock has changed.*Add benchmark.setup/,
    unbuilt: /needs unbuilt\/dist\/main.js.*Add benchmark.setup/,
    failing: /benchmark.setup failed there \(exit code 3: no compiler\)/,
    port: /Write \$\{service_port\}/,
    fresh: /the suite is new/,
  })) {
    const { against, case_results, decision } = resultOf(project, name)
    expect.soft([name, against, case_results.length], out).toEqual([name, undefined, 1])
    expect
      .soft(decision.reasons)
      .toContainEqual({ rule: 'untested', passed: false, text: expect.stringMatching(advice) })
  }
  expect(resultOf(project, 'hidden').decision.reasons[0].text).toMatch(
    /every trial of the baseline broke.*benchmark.setup/,
  )
  expect(resultOf(project, 'green').decision.passed).toBe(true)
})

test("a trigger runs at the ref too, against that ref's skill", async () => {
  const { project } = createRepository(
    suiteFiles({
      agent: `const uses = fs.readFileSync('SKILL.md', 'utf8').includes('helpful')
        const call = { role: 'tool_call', tool_call: { name: 'Skill', arguments: { skill: 'demo' } } }
        return { exit_code: 0, final_message: said, transcript: [...(uses ? [call] : []), { role: 'assistant', content: said }] }`,
      suite: { triggers: { should: ['use it'] }, cases: { parallelism: 4 } },
      cases: {},
    }),
  )
  project.write({ 'SKILL.md': '---\nname: renamed\n---\nBe vague.\n' })
  const { code, out } = await project.run([...GATE, '--trials', '4'])
  expect([code, out]).toEqual([1, expect.stringContaining('trigger-1 (passed trials 4/4 → 0/4')])
})

test('--resume keeps to the ref and the commit that the run began with', async () => {
  const { project, git } = createRepository(suiteOf('sound', 'echo old'))
  await project.run(['--against', 'main'])
  const other = await project.run(['--resume'])
  expect([other.code, other.out]).toEqual([
    1,
    expect.stringContaining('it ran stub against main, and this is stub.'),
  ])
  git('commit', '--allow-empty', '-qm', 'second')
  const moved = await project.run(['--resume', '--against', 'main'])
  expect([moved.code, moved.out]).toEqual([1, expect.stringContaining('main is another commit now')])
})

test("neither the set-up, nor the baseline, nor a kill changes the user's repository", async () => {
  const hold = (stage) => `echo ${stage} >> "$CALL_LOG"; [ "$HOLD" != ${stage} ] || sleep 600`
  const { project } = createRepository({
    '.gitignore': 'node_modules\ndata\n',
    'node_modules/package/index.js': 'installed',
    'data/store.txt': 'kept',
    ...suiteFiles({
      custom: shell(
        `cd \${skill_dir}; [ ! -e mark ] || { echo more >> data/store.txt; ${hold('agent')}; }; echo old`,
      ),
      cases: { a: contains('old') },
      suite: {
        benchmark: {
          setup: `echo new > node_modules/package/index.js; touch mark; git tag made; git add mark; ${hold('setup')}`,
        },
      },
    }),
  })
  const snapshot = () =>
    listFiles(project.root).map(
      (file) => `${file} ${createHash('sha1').update(fs.readFileSync(file)).digest('hex')}`,
    )
  const before = snapshot()
  const flags = ['run', '--against', 'main', '--output-dir', `${project.sandbox}/out`]
  for (const stage of ['setup', 'agent']) {
    project.write({ [project.env.CALL_LOG]: '' })
    const { child, done } = project.startEvalcase(flags, { env: { HOLD: stage } })
    await waitFor(() => expect(project.read(project.env.CALL_LOG)).toContain(stage))
    child.kill('SIGKILL')
    await done
    expect(snapshot()).toEqual(before)
  }
  const { code, out } = await project.evalcase(flags)
  expect(
    [code, snapshot(), listFiles(project.env.TMPDIR).filter((file) => file.includes('against-'))],
    out,
  ).toEqual([0, before, []])
})
