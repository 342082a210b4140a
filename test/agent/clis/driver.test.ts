import { expect, test } from 'vitest'
import { asks, recorded, runCliSuite } from '../../support/agent-cli.js'
import { CASE, loadCase } from '../../support/load.js'
import { turns } from '../../support/suite.js'

const engine = { name: 'claude_code' }
const fine = { stdout: recorded('claude_code', 'memory-1') }
const denied = { stdout: recorded('claude_code', 'denied'), code: 1 }
const lines = (...events) => events.map((event) => JSON.stringify(event)).join('\n')

test('a missing CLI says how to install it', async () => {
  const { rows, code } = await runCliSuite({ engine, missing: true, cases: { a: {} } })

  expect(code).toBe(1)
  expect(rows.a.error).toContain(
    'needs claude, which is not on PATH. Install it with npm install -g @anthropic-ai/claude-code',
  )
})

test.for([
  [{ name: 'codex', version: '1.2.3' }, 'engine.version is 1.2.3, but codex is version 1.2.30'],
  [
    { name: 'codex', kwargs: { bypass_sandbox: 'ture' } },
    'bypass_sandbox must be true or false, but is "ture"',
  ],
  [
    { name: 'codex', model: { base_url: `http://127.0.0.1:1/?k=sk-${'a'.repeat(20)}` } },
    'a secret would be on the command line',
  ],
])('%j is ERROR without a call', async ([engine, message]) => {
  const { rows, calls } = await runCliSuite({ engine, cases: { a: {} } })

  expect(rows.a).toMatchObject({ status: 'ERROR', error: expect.stringContaining(message) })
  expect(calls).toEqual([])
})

test('three authentication errors in a row end the calls, and none is retried', async () => {
  const prompts = ['no', 'no', 'yes', 'no', 'no', 'no', 'yes', 'yes']
  const { rows, calls } = await runCliSuite({
    engine,
    suite: { cases: { retry_policy: { max_retries: 2 } } },
    plays: { no: denied, yes: fine },
    cases: Object.fromEntries(prompts.map((prompt, index) => [`c${index}`, asks(prompt)])),
  })

  expect(calls.map(({ prompt }) => prompt)).toEqual(prompts.slice(0, 6))
  expect(rows.c2.status).toBe('PASS')
  for (const row of [rows.c6, rows.c7]) expect(row.error).toMatch(/not called, after 3 authentication errors/)
})

test("kwargs reach the CLI, an unknown one warns, and another provider's key is held back", async () => {
  const { calls, result, statuses } = await runCliSuite({
    engine: {
      ...engine,
      model: { provider: 'other' },
      kwargs: { permission_mode: 'acceptEdits', colour: 'red' },
    },
    flags: ['--engine-kwarg', 'allowed_tools=Bash,Write'],
    env: { OTHER_API_KEY: 'the-key-of-another' },
    plays: { '*': fine },
    cases: { a: {}, b: {} },
  })
  const warnings = JSON.stringify(result.warnings)

  expect(statuses).toEqual({ a: 'PASS', b: 'PASS' })
  expect(calls[0].argv.join(' ')).toContain('--permission-mode acceptEdits --allowedTools Bash,Write')
  expect(calls[0].env).not.toHaveProperty('ANTHROPIC_API_KEY')
  expect(warnings.match(/engine\.kwargs\.colour is ignored/g)).toHaveLength(1)
  expect(warnings).toContain('claude_code is not given the key of other')
})

test("a case's own settings and variables reach Claude Code, and no other case", async () => {
  const claude_code = {
    model: 'big',
    max_turns: 4,
    allowed_tools: ['Read', 'Bash(git log:*)'],
    disallowed_tools: ['Grep'],
    append_system_prompt: 'Be brief',
  }
  const { calls } = await runCliSuite({
    engine: { ...engine, kwargs: { allowed_tools: 'Write' } },
    plays: { '*': fine },
    cases: { a: { claude_code, context: { env: { EVAL_MODE: 'dry' } } }, b: {} },
  })
  const [own, plain] = calls.map(({ argv }) => argv.join(' '))

  expect(own).toContain('dontAsk --tools Read,Bash,Write --allowedTools Read,Bash(git log:*),Write')
  expect(own).toMatch(/--disallowedTools Grep --max-turns 4 --append-system-prompt Be brief .*--model big/)
  expect(plain).not.toMatch(/--tools|--max-turns|--model/)
  expect(calls.map(({ env }) => env.EVAL_MODE)).toEqual(['dry', undefined])
})

test('a turn that went wrong is never graded', async () => {
  const init = { type: 'system', subtype: 'init', mcp_servers: [{ name: 'filesystem', status: 'failed' }] }
  const result = { type: 'result', subtype: 'success', result: 'Done.' }
  const ran = await runCliSuite({
    engine,
    suite: { mcp: { servers: [{ name: 'filesystem', mode: 'mocked' }] } },
    plays: {
      root: {
        stderr: 'a warning\n--dangerously-skip-permissions cannot be used with root/sudo privileges\n',
        code: 1,
      },
      silent: {},
      exit: { ...fine, code: 2 },
      lost: { stdout: lines(init, result) },
      half: { stdout: lines({ ...result, stop_reason: 'max_tokens' }) },
      limit: { stdout: lines({ type: 'result', subtype: 'error_max_turns' }) },
      anonymous: { stdout: lines(result) },
      hang: { stdout: lines({ type: 'system', subtype: 'api_retry' }), hang: true },
    },
    cases: {
      ...Object.fromEntries(['root', 'silent', 'exit', 'lost', 'half', 'limit'].map((id) => [id, asks(id)])),
      anonymous: turns('anonymous', 'anonymous'),
      hang: asks('hang', { constraints: { timeout_seconds: 1 } }),
    },
  })
  const errors = Object.fromEntries(Object.entries(ran.rows).map(([id, row]) => [id, row.error]))

  expect(errors).toEqual({
    root: expect.stringMatching(/turn: --dangerously.*root\/sudo.*permission_mode/s),
    silent: expect.stringContaining('ended with exit code 0 before it finished its turn'),
    exit: expect.stringContaining('failed with exit code 2'),
    lost: expect.stringContaining('could not connect to the MCP server filesystem'),
    half: expect.stringContaining('did not finish: the answer was cut off'),
    limit: expect.stringContaining('error_max_turns'),
    anonymous: expect.stringContaining('gave no session id'),
    hang: expect.stringContaining('timed out after 1 s'),
  })
})

test('a resume that starts a new thread is ERROR', async () => {
  const { rows } = await runCliSuite({
    engine: { name: 'codex' },
    plays: { one: { stdout: recorded('codex', 'memory-1') }, two: { stdout: recorded('codex', 'file') } },
    cases: { a: turns('one', 'two') },
  })

  expect(rows.a).toMatchObject({ status: 'ERROR', error: expect.stringContaining('forgot the turns before') })
})

test('a CLI is stopped once a call has loaded the skill, and a timeout is never "not used"', async () => {
  const calls = (name, input) => ({
    type: 'assistant',
    message: { id: name, content: [{ type: 'tool_use', id: name, name, input }], usage: { input_tokens: 7 } },
  })
  const loaded = (is_error) => ({
    type: 'user',
    message: { content: [{ type: 'tool_result', tool_use_id: 'Skill', is_error }] },
  })
  const read = calls('Read', { file_path: 'notes.md' })
  const { rows, result } = await runCliSuite({
    engine,
    suite: {
      cases: { files: undefined, parallelism: 3, defaults: { timeout_seconds: 4 } },
      triggers: { should: ['uses', 'dawdles', 'misses'], should_not: ['declines'] },
    },
    plays: {
      uses: { stdout: `${lines(read, calls('Skill', { skill: 'demo' }), loaded(false))}\n`, hang: true },
      misses: { stdout: `${lines(calls('Skill', { skill: 'demo' }), loaded(true))}\n`, hang: true },
      dawdles: { stdout: `${lines(read)}\n`, hang: true },
      declines: fine,
    },
    cases: {},
  })

  expect(rows['trigger-1']).toMatchObject({ status: 'PASS', input_tokens: 14 })
  expect(rows['trigger-2']).toMatchObject({ status: 'ERROR', error: expect.stringContaining('timed out') })
  expect(rows['trigger-3']).toMatchObject({ status: 'ERROR', error: expect.stringContaining('timed out') })
  expect(rows['no-trigger-1'].status).toBe('PASS')
  expect(JSON.stringify(result.warnings ?? [])).not.toContain('is empty')
})

test("with agent_home: user, the user's own MCP servers are listed once, and switched off", async () => {
  const { calls, statuses } = await runCliSuite({
    engine: { name: 'codex' },
    suite: { environment: { agent_home: 'user' } },
    files: { '../home/.codex/config.toml': '' },
    plays: { '': { stdout: '[{"name":"mine"}]' }, hi: { stdout: recorded('codex', 'memory-1') } },
    cases: { a: {}, b: {} },
  })

  expect(statuses).toEqual({ a: 'PASS', b: 'PASS' })
  expect(calls.map(({ argv }) => argv[0])).toEqual(['mcp', 'exec', 'exec'])
  expect(calls[2].argv).toContain('mcp_servers={"mine"={"enabled"=false}}')
})

test.for([
  ['user', [expect.stringMatching(/eval.yaml:\d+:.*cleanup_sessions has no effect.*agent_home/)]],
  ['temporary', []],
])(
  "cleanup_sessions is answered by name where a CLI's sessions stay: agent_home %s",
  async ([home, expected]) => {
    const suite = `environment: { cleanup_sessions: true, agent_home: ${home} }\n`
    expect(await loadCase(CASE, { suite })).toMatchObject({ errors: [], warnings: expected })
  },
)

test('a misspelt kwarg is refused, since the CLI would run without that limit', async () => {
  const { rows, calls } = await runCliSuite({
    engine: { ...engine, kwargs: { permision_mode: 'plan' } },
    cases: { a: {} },
  })

  expect([rows.a.error, calls]).toEqual([expect.stringContaining('Did you mean permission_mode?'), []])
})
