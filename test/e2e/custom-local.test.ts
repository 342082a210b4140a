import fs from 'node:fs'
import { basename } from 'node:path'
import { expect, test } from 'vitest'
import { createProject, isRunning, listFiles, runSuite } from '../support/project.js'
import { serve } from '../support/server.js'
import { contains, STATEFUL, suiteFiles, turns } from '../support/suite.js'

const casesNamed = (ids, content = contains('hi')) => Object.fromEntries(ids.map((id) => [id, content]))
/** An agent that runs the code given for the case. */
const agentOf = (bodies) =>
  Object.entries(bodies)
    .map(([id, body]) => `if (id === '${id}') { ${body} }`)
    .join('\n')

test('the agent gets the input, the variables and the environment that the contract promises', async () => {
  const prompt = 'hi ${HOME} $& "中文"\n'
  const { statuses, calls, project } = await runSuite({
    agent: "return fs.readFileSync(0, 'utf8') === '' && fs.existsSync('../outputs') ? said : 'no'",
    args: [
      '${prompt}',
      '${case_id} ${variant} ${max_turns} ${model} ${kwargs.mode}',
      '${eval_dir}',
      '${timeout_seconds}',
      '$PATH; *',
      '',
    ],
    custom: {
      timeout_seconds: 90,
      kwargs: { mode: 'fast' },
      env: { C: 'custom', FROM: '${FILE}' },
      local: { cwd: 'sub', input_file: 'in/${case_id}.json' },
    },
    suite: {
      engine: { model: { provider: 'acme', name: 'm' } },
      environment: { env: { B: 'suite ${X}', C: 'suite' } },
    },
    cases: {
      one: { input: { prompt }, context: { files: { 'sub/a': '' } }, ...contains('hi') },
      batch: { ...turns('first', 'hi'), context: { files: { 'sub/a': '' } }, ...contains('hi') },
    },
    files: { '.env': 'FILE=dot\nA=dot\n' },
    env: { A: 'user', B: 'user', EVALCASE_API_KEY: 'never-asked-for' },
  })
  const [{ input, argv, env, cwd }, batch] = calls

  expect(statuses).toEqual({ one: 'PASS', batch: 'PASS' })
  expect(input).toEqual({
    case_id: 'one',
    variant: 'with_skill',
    workspace: expect.stringContaining(project.env.TMPDIR),
    model: 'acme/m',
    messages: [{ role: 'user', content: prompt }],
    max_turns: 10,
    timeout_seconds: 90,
  })
  expect(argv).toEqual([prompt, 'one with_skill 10 acme/m fast', project.path('evals'), '90', '$PATH; *', ''])
  expect(cwd).toBe(`${input.workspace}/sub`)
  expect(env).toMatchObject({
    A: 'user',
    B: 'suite ${X}',
    C: 'custom',
    FROM: 'dot',
    FILE: 'dot',
    SKILL_UP_VARIANT: 'with_skill',
  })
  expect(Object.keys(env).filter((name) => /VITEST|NODE_ENV|API_KEY/.test(name))).toEqual([])
  expect([batch.input.messages.length, batch.argv[0]]).toEqual([2, ''])
  expect(fs.existsSync(input.workspace)).toBe(false)
})

test('each way that a local agent breaks is an ERROR with its cause', async () => {
  const bodies = {
    crash: "console.error('boom'); process.exit(3)",
    'exit-code': "return { exit_code: 2, final_message: 'hi', stderr: 'quota' }",
    'late-crash': "process.exitCode = 4; return 'hi'",
    killed: "process.kill(process.pid, 'SIGKILL')",
    silent: 'return',
    logs: "console.log('starting up'); return 'hi'",
    flood: "process.stdout.write('a'.repeat(65 * 2 ** 20)); return",
    pipe: "cp.execFileSync('mkfifo', [argv[0]]); console.error('made one'); return",
    linked: "fs.symlinkSync(process.env.CALL_LOG, argv[0]); return 'hi'",
    huge: "fs.writeFileSync(argv[0], ''); fs.truncateSync(argv[0], 301 * 2 ** 20); return",
    replaced:
      "fs.renameSync(input.workspace, input.workspace + '-moved'); fs.symlinkSync(process.env.HOME, input.workspace); return 'hi'",
    expected: "process.exitCode = 2; return 'hi'",
  }
  const { rows, statuses } = await runSuite({
    agent: agentOf(bodies),
    args: ['${output_file}'],
    cases: { ...casesNamed(Object.keys(bodies)), expected: { expect: { exit_code: 2 } } },
  })
  const causes = {
    crash: /exit code 3.*boom/s,
    'exit-code': /exit code 2.*quota/s,
    'late-crash': /exit code 4/,
    killed: /killed by SIGKILL/,
    silent: /the result is empty/,
    logs: /logs go to stderr.*starting up/s,
    flood: /over the limit of 64 MiB/,
    pipe: /"outputs\/session-result.json" is not a regular file.*made one/s,
    linked: /outside the workspace/,
    huge: /over the limit of 300 MiB/,
    replaced: /the workspace itself was replaced by a link/,
  }
  expect(statuses).toEqual({ ...casesNamed(Object.keys(causes), 'ERROR'), expected: 'PASS' })
  for (const [id, cause] of Object.entries(causes)) expect(rows[id].error).toMatch(cause)
})

test('a command comes from the skill root when the workspace lacks it, and one that cannot start says why', async () => {
  const project = createProject(
    suiteFiles({
      custom: { response_format: 'text', local: { command: 'bin/${case_id}', args: ['${output_file}'] } },
      suite: { skills: [] },
      cases: casesNamed(['good', 'missing', 'plain', 'crlf', 'filed']),
      files: { 'bin/plain': '#!/bin/sh\n' },
    }),
  )
  project.write({ 'bin/good': '#!/bin/sh\necho " hi "\n', 'bin/crlf': '#!/bin/sh\r\necho hi\r\n' }, 0o755)
  project.write({ 'bin/filed': '#!/bin/sh\necho sorry > "$1"\n' }, 0o755)
  const { rows } = await project.run()

  expect(rows.filed.error).toContain('wrote its output file and printed nothing')
  expect(rows.good).toMatchObject({ status: 'PASS', response: 'hi' })
  expect(rows.missing.error).toMatch(/cannot start .*not found/)
  expect(rows.plain.error).toContain('not executable')
  expect(rows.crlf.error).toContain('Windows line ends')
})

test("each turn has the last session id, never the last turn's result, and no link of the agent's", async () => {
  const { rows, calls, project } = await runSuite({
    custom: { ...STATEFUL, local: { output_file: 'out/result.json' } },
    args: ['${output_file}', '${session_id}'],
    agent: `const result = { exit_code: 0, final_message: 'turn ' + nth, session_id: id === 'forgetful' ? '' : 's' + nth }
      if (id === 'planted') { fs.rmSync('inputs', { recursive: true }); fs.symlinkSync(process.env.HOME, 'inputs') }
      if (nth > 1) return result
      console.log('a log line'); fs.writeFileSync(argv[0], JSON.stringify(result))`,
    cases: casesNamed(['talk', 'forgetful', 'planted'], { ...turns('a', 'b', 'c'), ...contains('turn 3') }),
  })

  expect(rows.talk.turn_results.map(({ response }) => response)).toEqual(['turn 1', 'turn 2', 'turn 3'])
  expect(calls.slice(0, 3).map(({ input, argv }) => [input.session_id, argv[1]])).toEqual([
    [undefined, ''],
    ['s1', 's1'],
    ['s2', 's2'],
  ])
  expect(rows.forgetful.error).toContain('no session_id')
  expect(rows.planted.error).toContain('"inputs/messages.json" is outside the workspace')
  expect(listFiles(project.env.HOME).map((file) => basename(file))).not.toContain('messages.json')
})

test('a timeout ends the agent, and keeps its output, its files and a result of 124', async () => {
  const { rows, json, read } = await runSuite({
    custom: {
      timeout_seconds: 3,
      local: {
        command: 'sh',
        args: [
          '-c',
          'test ${case_id} = slow || exit; trap "" TERM; echo $$ > pid; echo half; echo busy >&2; sleep 100',
        ],
      },
    },
    // The first call of a run also starts the process host, which a busy machine could charge to the limit.
    cases: { first: contains('hi'), slow: { ...contains('hi'), collect_artifacts: ['pid'] } },
  })
  const outputs = 'slow/with_skill/outputs'

  expect(rows.slow).toMatchObject({
    status: 'ERROR',
    error: expect.stringContaining('3 s (engine.custom.timeout_seconds)'),
  })
  expect(json(`${outputs}/agent/run/session-result.json`)).toMatchObject({
    exit_code: 124,
    stderr: expect.stringContaining('busy'),
  })
  expect(read(`${outputs}/agent/run/stdout.txt`)).toBe('half\n')
  expect(isRunning(Number(read(`${outputs}/workspace/pid`)))).toBe(false)
})

test('declared and collected artifacts are stored under safe names, and nothing else is', async () => {
  const key = 'the-api-key'
  const server = await serve(({ url, response }) => {
    if (url === '/moved') response.writeHead(307, { location: '/good' })
    if (url === '/gone') response.writeHead(404)
    if (url === '/huge') response.writeHead(200, { 'content-length': 257 * 2 ** 20 })
    response.end('downloaded')
  })
  const downloads = ['good', 'moved', 'gone', 'huge', key, 'the%2Dapi-key'].map((path) => ({
    name: 'download.txt',
    url: `${server.url}/${path}`,
  }))
  const files = [
    { name: '../../escape.txt', content: 'first' },
    { name: 'C:\\other\\escape.txt', content_base64: btoa('second') },
    { name: 'session-result.json', content: 'forged' },
    { name: 'report.md', path: 'out/报告 [1].md' },
    ...['../x', 'out/link', 'out/pipe', 'absent'].map((path) => ({ name: 'dropped', path })),
    { name: 'dropped', url: 'file:///nowhere' },
    ...downloads,
  ]
  const artifacts = { files, logs: 'log', workspace_diff: 'diff', generated_files: ['-n.txt'] }
  const { statuses, folder, read, json, result } = await runSuite({
    flags: ['--api-key', key],
    agent: `fs.mkdirSync('out/.git', { recursive: true })
      for (const name of ['out/报告 [1].md', 'out/.git/config', '-n.txt', 'undeclared']) fs.writeFileSync(name, 'text')
      fs.symlinkSync(process.env.CALL_LOG, 'out/link'); cp.execFileSync('mkfifo', ['out/pipe'])
      return { exit_code: 0, final_message: said, artifacts: ${JSON.stringify(artifacts)} }`,
    suite: { cases: { defaults: { collect_artifacts: ['-*'] } } },
    cases: { one: { ...contains('hi'), collect_artifacts: ['out/**'] } },
  })
  const outputs = 'one/with_skill/outputs'
  const stored = (name) =>
    listFiles(`${folder}/${outputs}/${name}`)
      .map((file) => file.split(`/${outputs}/${name}/`)[1])
      .sort()

  expect(statuses).toEqual({ one: 'PASS' })
  expect(stored('agent/run')).toEqual([
    '-n.txt',
    'download.txt',
    'escape-2.txt',
    'escape.txt',
    'logs.txt',
    'report.md',
    'session-result-2.json',
    'session-result.json',
    'workspace.diff',
  ])
  expect(stored('workspace')).toEqual(['-n.txt', 'out/报告 [1].md'])
  expect(
    ['escape.txt', 'escape-2.txt', 'download.txt'].map((name) => read(`${outputs}/agent/run/${name}`)),
  ).toEqual(['first', 'second', 'downloaded'])
  expect(json(`${outputs}/agent/run/session-result.json`).final_message).toBe('hi')
  expect(server.requests.map(({ url }) => url)).toEqual(['/good', '/moved', '/gone', '/huge'])
  for (const warning of [
    'outside the workspace',
    'not a regular file',
    'does not exist',
    'not an http',
    'redirects are not followed',
    'HTTP 404',
    '256 MiB',
    'holds a secret',
  ])
    expect(JSON.stringify(result.warnings)).toContain(warning)
})

test('ids that are paths, or differ only in case, each get a folder inside the run', async () => {
  const ids = ['../../up', '..', 'a/b', 'a_b', 'Same', 'same', 'result.json', '文'.repeat(100)]
  const { statuses, folder, project } = await runSuite({
    cases: Object.fromEntries(ids.map((id, index) => [`c${index}`, { id, ...contains('hi') }])),
  })
  const attempts = listFiles(project.sandbox).filter((file) => file.endsWith('/with_skill/attempt.json'))

  expect(statuses).toEqual(casesNamed(ids, 'PASS'))
  expect(new Set(attempts.map((file) => file.toLowerCase())).size).toBe(ids.length)
  for (const file of attempts)
    expect(file.slice(folder.length)).toMatch(/^\/[^/]+\/with_skill\/attempt.json$/)
})
