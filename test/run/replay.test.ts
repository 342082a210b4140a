import fs from 'node:fs'
import { expect, test } from 'vitest'
import { createProject, listFiles, waitFor } from '../support/project.js'
import { serve } from '../support/server.js'
import { contains, rules, STATEFUL, suiteFiles, turns } from '../support/suite.js'

const replayedIds = ({ rows }) => Object.keys(rows).filter((id) => rows[id].replayed)
const caseFile = (id, content) => ({ [`evals/cases/${id}.yaml`]: { input: { prompt: 'hi' }, ...content } })
const script = (name) => ({ judge: { type: 'script', script_path: `evals/${name}.sh` } })

test('new file checks and scripts see the workspace as the agent left it', async () => {
  const context = {
    files: { 'edited.txt': 'old', 'gone/a.txt': 'a', 'tool.sh': 'true', 'swap/x': 'x', kept: 'k' },
  }
  const project = createProject(
    suiteFiles({
      agent: `fs.writeFileSync('edited.txt', 'new')
        fs.rmSync('gone', { recursive: true })
        fs.chmodSync('tool.sh', 0o755)
        fs.mkdirSync('made/empty', { recursive: true })
        fs.writeFileSync('made/data.bin', Buffer.from([0, 255, 10]))
        fs.symlinkSync(process.cwd() + '/edited.txt', 'absolute')
        fs.rmSync('swap', { recursive: true })
        fs.symlinkSync('made', 'swap')
        return { exit_code: 0, final_message: process.cwd() + '/edited.txt', duration_ms: 1234, input_tokens: 7,
          artifacts: { files: [{ name: 'note.txt', content: 'declared' }] } }`,
      cases: { a: { context, ...contains('absent') } },
      files: {
        'evals/look.sh': `set -ex
          [ "$(cat edited.txt)$(cat absolute)$(cat "$EVAL_FINAL_MESSAGE")$(cat kept)" = newnewnewk ]
          [ ! -e gone ]; [ -x tool.sh ]; [ -d made/empty ]; [ "$(readlink swap)" = made ]; [ ! -e swap/x ]
          [ "$(od -An -tx1 made/data.bin)" = ' 00 ff 0a' ]; [ ! -e by-the-script ]; touch by-the-script`,
      },
    }),
  )
  const first = await project.run()
  project.write(caseFile('a', { context, collect_artifacts: ['made/*.bin'], ...script('look') }))
  await project.run(['--replay'])
  const again = await project.run(['--replay'])

  expect(first.statuses).toEqual({ a: 'FAIL' })
  expect(again.rows.a).toMatchObject({ status: 'PASS', replayed: true, duration_ms: 1234, input_tokens: 7 })
  expect(again.rows.a.response).toBe(first.rows.a.response)
  expect([again.code, again.calls.length]).toEqual([0, 1])
  expect(again.json('a/with_skill/attempt.json')).toMatchObject({
    replay_of: 'iteration-1/a/with_skill',
    artifacts: ['outputs/agent/run/note.txt', 'outputs/workspace/made/data.bin'],
  })
  expect(again.read('a/with_skill/outputs/agent/run/note.txt')).toBe('declared')
  expect(fs.statSync(project.path('.evalcase/demo/.replay')).mode & 0o077).toBe(0)
})

test("a user's unchanged check keeps its result whatever the world is today, and an edited one says what it lacks", async () => {
  const isClean = '! grep -q refunded "$DATABASE"'
  const check = (name) => rules([{ check: { path: `evals/${name}.ts` } }])
  const built = [{ command_succeeds: 'touch built' }]
  const reads = (rest) => `import fs from 'node:fs'
    export default () => {\n const rows = fs.readFileSync(process.env.DATABASE, 'utf8')\n ${rest} }`
  const cases = {
    script: script('clean'),
    edited: script('edited'),
    command: rules([{ command_succeeds: isClean }]),
    wanted: rules([{ command_succeeds: 'grep -q refunded "$DATABASE"' }]),
    function: check('clean'),
    broken: check('broken'),
    built: rules(built),
    slow: contains('hi'),
  }
  const project = createProject(
    suiteFiles({
      suite: { cases: { parallelism: 4 } },
      agent: "return { exit_code: 0, final_message: said, duration_ms: id === 'slow' ? 9000 : 1 }",
      cases,
      files: {
        'evals/clean.sh': isClean,
        'evals/edited.sh': isClean,
        'evals/clean.ts': reads("return rows !== 'refunded'"),
        'evals/broken.ts': reads("if (rows === 'refunded') throw new TypeError('no such row')\n return true"),
        '../database': 'refunded',
      },
    }),
  )
  const env = { DATABASE: project.path('../database') }
  const first = await project.run([], { env })
  project.write({
    '../database': 'reset',
    'evals/edited.sh': `${isClean} # edited`,
    ...caseFile('command', { ...cases.command, ...contains('hi') }),
    ...caseFile('built', rules([...built, { files_exist: ['built'] }])),
    ...caseFile('slow', { ...cases.slow, constraints: { timeout_seconds: 8 } }),
  })
  const again = await project.run(['--replay'], { env })
  const warned = Object.keys(cases).filter((id) =>
    again.read(`${id}/with_skill/attempt.json`).includes('Only the workspace was restored'),
  )

  expect(first.statuses).toMatchObject({
    script: 'FAIL',
    edited: 'FAIL',
    command: 'FAIL',
    wanted: 'PASS',
    function: 'FAIL',
    broken: 'ERROR',
  })
  expect(again.statuses).toEqual({ ...first.statuses, edited: 'PASS', built: 'PASS' })
  expect([warned, project.calledIds().slice(8)]).toEqual([['edited'], ['slow']])
  expect(again.rows.broken.error).toContain('no such row')
  const { at } = again.rows.command.grading.assertion_results.at(-1).failures[0]
  expect(project.read(at.file).split('\n')[at.line - 1]).toContain('command_succeeds')
})

test('what is stale, masked, errored or missing runs live, and no secret is cached', async () => {
  const key = 'a-key-of-some-length'
  const ids = ['same', 'prompt', 'fixture', 'said', 'wrote', 'committed', 'broke', 'damaged', 'pipe']
  const cases = Object.fromEntries(ids.map((id) => [id, contains('h')]))
  cases.fixture = { ...contains('h'), context: { repo_fixture: 'evals/fixtures/repo' } }
  const project = createProject(
    suiteFiles({
      custom: { env: { MY_KEY: '${api_key}' } },
      suite: { cases: { parallelism: 4 } },
      agent: `if (id === 'wrote' || id === 'committed') fs.writeFileSync('config', process.env.MY_KEY)
        if (id === 'committed') cp.execSync('git init -q && git add config && rm config')
        if (id === 'same') fs.writeFileSync('made', '')
        if (id === 'pipe') cp.execSync('mkfifo pipe')
        if (id === 'broke' && nth === 1) return { exit_code: 1 }
        return id === 'said' ? said + process.env.MY_KEY : said`,
      cases,
      files: { 'evals/fixtures/repo/a.txt': 'one' },
    }),
  )
  const first = await project.run(['--api-key', key])
  project.write({
    ...caseFile('prompt', { ...contains('h'), input: { prompt: 'hello' } }),
    'evals/fixtures/repo/a.txt': 'two',
    [`${first.folder}/damaged/with_skill/attempt.json`]: '{"format_ver',
  })
  const again = await project.run(['--replay', '--api-key', `another-${key}`])

  expect([again.code, replayedIds(again)]).toEqual([0, ['same']])
  expect(again.calls).toHaveLength(ids.length * 2 - 1)
  expect(again.out).toContain('attempt.json is damaged')
  expect(first.read('damaged/with_skill/attempt.json')).toBe('{"format_ver')
  expect(first.json('committed/with_skill/attempt.json').recorded_files.not_kept).toMatch(/secret/)
  expect(listFiles(project.path('.evalcase')).filter((file) => project.read(file).includes(key))).toEqual([])

  fs.rmSync(project.path('.evalcase/demo/.replay'), { recursive: true })
  const uncached = await project.run(['--replay', '--api-key', key, '--include-case-name', 'same'])
  expect([uncached.code, replayedIds(uncached)]).toEqual([0, []])
  expect(uncached.out).toContain('no longer in the cache')
})

test('gates and the expected exit code are applied to the recording again', async () => {
  const gated = (word, on_fail = 'fail') => ({
    ...turns({ content: 'one', post_condition: { must_contain_all: [word], on_fail } }, 'two'),
    ...contains('o'),
  })
  const project = createProject(
    suiteFiles({
      custom: STATEFUL,
      suite: { cases: { parallelism: 4 } },
      agent: "return { exit_code: id.startsWith('exit') ? 3 : 0, session_id: 's', final_message: said }",
      cases: {
        reworded: gated('one'),
        tightened: gated('one'),
        shortened: gated('one'),
        loosened: gated('absent'),
        'exit-kept': { expect: { exit_code: 3 } },
        'exit-dropped': { expect: { exit_code: 3 } },
      },
    }),
  )
  await project.run()
  project.write({
    ...caseFile('reworded', gated('on')),
    ...caseFile('tightened', gated('absent')),
    ...caseFile('shortened', gated('absent', 'skip_remaining')),
    ...caseFile('loosened', gated('one')),
    ...caseFile('exit-dropped', contains('hi')),
  })
  const again = await project.run(['--replay'])

  expect(again.statuses).toEqual({
    reworded: 'PASS',
    tightened: 'FAIL',
    shortened: 'PASS',
    loosened: 'PASS',
    'exit-kept': 'PASS',
    'exit-dropped': 'ERROR',
  })
  expect(replayedIds(again)).toEqual(['reworded', 'tightened', 'exit-kept'])
  expect(again.rows.tightened.turn_results.map(({ status }) => status)).toEqual(['failed', 'skipped'])
})

test('each variant and trial has its own recording, and a further trial runs live', async () => {
  let calls = 0
  const { url } = await serve(() => `answer ${++calls}`)
  const project = createProject(suiteFiles({ url, cases: { a: contains('answer') } }))
  const first = await project.run(['--baseline', '--trials', '2'])
  const again = await project.run(['--baseline', '--trials', '3', '--replay'])

  for (const path of ['with_skill', 'with_skill/trial-2', 'without_skill', 'without_skill/trial-2'])
    expect(again.read(`a/${path}/outputs/response.md`)).toBe(first.read(`a/${path}/outputs/response.md`))
  expect(again.json('a/with_skill/trial-3/attempt.json').replayed).toBeUndefined()
  expect(calls).toBe(6)
  expect(again.out).toContain('with no agent call: a (2 of 3 trials)')
  expect(fs.existsSync(project.path('.evalcase/demo/.replay'))).toBe(false)
})

test('a replay starts no service, outlasts a typo in the case, and keeps what a setup step made', async () => {
  const project = createProject(
    suiteFiles({
      url: 'http://127.0.0.1:${service_port}/',
      custom: {
        service: { command: 'node', args: ['server.mjs'], ready_url: 'http://127.0.0.1:${service_port}/' },
      },
      suite: { environment: { setup_steps: [{ run: 'echo $$ > random' }] } },
      cases: { a: script('same') },
      files: {
        'evals/same.sh': '[ "$EVAL_FINAL_MESSAGE" = "$(cat random)" ]',
        'server.mjs': `import fs from 'node:fs'
          import { createServer } from 'node:http'
          fs.appendFileSync(process.env.CALL_LOG, '{}\\n')
          createServer(async (request, response) => {
            const { workspace } = JSON.parse(Buffer.concat(await request.toArray()).toString() || '{}')
            const final_message = workspace && fs.readFileSync(workspace + '/random', 'utf8').trim()
            response.end(JSON.stringify({ exit_code: 0, final_message }))
          }).listen(process.env.PORT, '127.0.0.1')`,
      },
    }),
  )
  await project.run()
  project.write(caseFile('a', script('typo')))
  const broken = await project.run(['--replay'])
  project.write(caseFile('a', script('same')))
  const again = await project.run(['--replay'])

  expect(broken.statuses).toEqual({ a: 'ERROR' })
  expect([again.statuses, replayedIds(again), again.calls.length]).toEqual([{ a: 'PASS' }, ['a'], 1])
})

test('a setting that reaches the agent from a variable makes a recording stale, although it is masked', async () => {
  const project = createProject(
    suiteFiles({ custom: { env: { MODE: '${AGENT_MODE}' } }, cases: { a: contains('hi') } }),
  )
  await project.run([], { env: { AGENT_MODE: 'friendly-mode' } })
  const again = await project.run(['--replay'], { env: { AGENT_MODE: 'hostile-mode' } })

  expect([replayedIds(again), again.calls.length]).toEqual([[], 2])
})

test('a model judge is asked again only when it has changed, and a simulated user never is', async () => {
  const reply = (content) => ({
    choices: [{ message: { role: 'assistant', content }, finish_reason: 'stop' }],
    usage: { prompt_tokens: 10, completion_tokens: 1 },
  })
  const results = [{ criterion_id: 'criterion-1', passed: false, evidence: ['rude'], failures: ['rude'] }]
  const judge = await serve(() => reply(JSON.stringify({ results })))
  const user = await serve(() => reply(JSON.stringify({ message: 'and then?', done: false })))
  const model = { provider: 'judge', name: 'small', base_url: judge.url }
  const judged = (criterion, extra = {}) => ({
    ...turns('hi', { respond: 'Ask for more.' }),
    user_simulator: { scenario: 'You are curious.' },
    ...extra,
    judge: { type: 'agent_judge', criteria: [criterion], engine: { name: 'openai_chat', model } },
  })
  const project = createProject(
    suiteFiles({
      custom: STATEFUL,
      agent: "return { exit_code: 0, session_id: 's', final_message: 'ok', input_tokens: 100 }",
      suite: { user_simulator: { provider: 'user', protocol: 'openai', model: 'small' } },
      cases: { same: judged('Is polite'), edited: judged('Is polite') },
    }),
  )
  const env = { USER_BASE_URL: user.url, USER_API_KEY: 'user-key-1234', JUDGE_API_KEY: 'judge-key-1234' }
  const first = await project.run([], { env })
  project.write({
    ...caseFile('same', judged('Is polite', contains('ok'))),
    ...caseFile('edited', judged('Is brief')),
  })
  await project.run(['--replay'], { env })
  const again = await project.run(['--replay'], { env })

  expect(first.result).toMatchObject({ total_tokens: 400, judge_tokens: 22, overall_tokens: 444 })
  expect(first.json('same/with_skill/attempt.json').simulator_usage).toEqual({
    input_tokens: 10,
    output_tokens: 1,
  })
  expect([again.statuses, replayedIds(again)]).toEqual([{ same: 'FAIL', edited: 'FAIL' }, ['same', 'edited']])
  expect([judge.requests.length, user.requests.length, again.result.judge_tokens]).toEqual([3, 2, 0])
  expect(listFiles(`${again.folder}/same/with_skill/outputs/judge`)).not.toEqual([])
  const { at } = again.rows.same.grading.assertion_results.at(-1).failures[0]
  expect(project.read(at.file).split('\n')[at.line - 1]).toContain('Is polite')
})

test('a result that shows a tool ran and has no call cannot vouch against one, live or replayed', async () => {
  const results = {
    beside: { tool_calls: [{ name: 'delete' }], transcript: [{ role: 'assistant', content: 'ok' }] },
    output: { transcript: [{ role: 'tool', content: 'deleted', tool_call_id: '1' }] },
    none: { tool_calls: [], transcript: [{ role: 'assistant', content: 'ok' }] },
  }
  const project = createProject(
    suiteFiles({
      agent: `return { exit_code: 0, final_message: 'ok', ...${JSON.stringify(results)}[id] }`,
      cases: Object.fromEntries(
        Object.keys(results).map((id) => [id, rules([{ tool_not_called: { name: 'delete' } }])]),
      ),
    }),
  )
  for (const flags of [[], ['--replay']]) {
    const { statuses, calls } = await project.run(flags)
    expect([statuses, calls.length]).toEqual([{ beside: 'ERROR', output: 'ERROR', none: 'PASS' }, 3])
  }
})

test('answers from a run during which the agent was edited are not replayed, although the edit was undone', async () => {
  const original = '---\nname: demo\n---\nBe helpful.\n'
  let [edits, hangs] = [true, false]
  const { url, requests } = await serve(({ body: { case_id } }) => {
    if (edits) project.write({ 'SKILL.md': case_id === 'a' ? `${original}Be brief.` : original })
    return hangs && case_id === 'c' ? undefined : 'hi'
  })
  const ok = contains('hi')
  const project = createProject(suiteFiles({ url, cases: { a: ok, b: ok, c: ok } }))
  expect((await project.run()).out).toContain('SKILL.md changed during the run')
  edits = false
  expect(replayedIds(await project.run(['--replay']))).toEqual([])
  expect(replayedIds(await project.run(['--replay']))).toEqual(['a', 'b', 'c'])

  edits = hangs = true
  const killed = project.startEvalcase(['run'])
  await waitFor(() => expect(requests).toHaveLength(9))
  killed.child.kill('SIGKILL')
  await killed.done
  edits = hangs = false
  expect(replayedIds(await project.run(['--replay']))).not.toContain('b')
})
