import { join } from 'node:path'
import { expect, test } from 'vitest'
import { AcpDecoder } from '../../src/agent/decoders/acp.js'
import { asks } from '../support/agent-cli.js'
import { loadEval } from '../support/load.js'
import { createProject, REPOSITORY } from '../support/project.js'
import { contains, rules, suiteFiles, turns } from '../support/suite.js'

const AGENT = join(REPOSITORY, 'fixtures/engines/acp-agent.mjs')

function runAcp({ acp, ...description }) {
  const files = suiteFiles(description)
  const block = { command: 'node', args: [AGENT, '${case_id}'], ...acp }
  files['evals/eval.yaml'].engine.custom = { transport: 'acp', acp: block, env: { MODE: 'test' } }
  return createProject(files).run()
}

function isRunning(pid) {
  try {
    return process.kill(pid, 0)
  } catch {
    return false
  }
}

test('one process holds the talk, with its tool calls, tokens and cost', async () => {
  const ran = await runAcp({
    suite: { mcp: { servers: [{ name: 'filesystem', mode: 'mocked' }] } },
    cases: {
      talk: {
        ...turns('get_order', 'refund'),
        expect: { must_contain: ['turn 2'], files_exist: ['.agents/skills/demo/SKILL.md'] },
        ...rules([
          { tool_called_in_turn: { turn: 1, name: 'get_order', args: { id: '7' } } },
          { tool_not_called_in_turn: { turn: 2, name: 'get_order' } },
        ]),
      },
    },
  })
  const [session, ...permissions] = ran.calls
  const second = ran.json('talk/with_skill/outputs/agent/run/turn-2/session-result.json')

  expect(ran.rows.talk).toMatchObject({
    status: 'PASS',
    response: 'turn 2',
    input_tokens: 200,
    output_tokens: 20,
    cost_usd: 0.5,
  })
  expect(second.transcript).toEqual([
    { role: 'user', content: 'refund' },
    { role: 'tool_call', tool_call: { id: 'call', name: 'refund', arguments: { id: '7' } } },
    { role: 'tool_result', tool_result: { call_id: 'call', status: 'error', content: 'the till is closed' } },
    { role: 'assistant', content: 'turn 2' },
  ])
  expect(session).toMatchObject({ argv: ['talk'], mode: 'test', cwd: expect.stringContaining('workspace') })
  expect(session.mcpServers).toMatchObject([{ name: 'filesystem', command: process.execPath }])
  expect(permissions).toEqual([1, 2].map(() => ({ pid: session.pid, granted: 'allow_once' })))
  expect(isRunning(session.pid)).toBe(false)
})

test('a turn that does not reach its end is an error that keeps what had come', async () => {
  const broken = ['long', 'crash', 'login', 'vague'].map((id) => [id, asks(id, contains('turn'))])
  const { rows, calls } = await runAcp({
    suite: { cases: { parallelism: 2 } },
    cases: {
      ...Object.fromEntries(broken),
      sloppy: asks('sloppy', rules([{ tool_not_called: { name: 'refund' } }])),
    },
  })

  expect(rows.long).toMatchObject({
    status: 'ERROR',
    error: expect.stringMatching(/max_tokens.*cut off/),
    output_tokens: 10,
  })
  expect(rows.crash).toMatchObject({
    error: expect.stringMatching(/exit code 3.*out of memory/s),
    response: 'turn 1',
  })
  expect(rows.login.error).toContain('answered with an error: Authentication required')
  expect(rows.vague.error).toContain('no stopReason')
  expect(rows.sloppy.status).toBe('FAIL')
  expect(calls.filter(({ pid }) => isRunning(pid))).toEqual([])
})

test("an id that was left running may name the next turn's call, and no message keeps its reasoning", async () => {
  const { rows } = await runAcp({
    cases: {
      again: {
        ...turns('sloppy', 'sloppy'),
        ...rules([{ tool_not_called_in_turn: { turn: 2, name: 'refund' } }]),
      },
      muses: asks('muses', contains('turn')),
    },
  })

  expect([rows.again.status, rows.muses.response]).toEqual(['FAIL', 'Looking.\n\nturn 1'])
})

test('at the time limit the turn is cancelled, and the process is ended even if it goes on', async () => {
  const { rows, calls } = await runAcp({
    suite: { cases: { parallelism: 2, defaults: { timeout_seconds: 5 } } },
    cases: { hang: asks('hang', contains('turn')), deaf: asks('deaf', contains('turn')) },
  })

  for (const row of [rows.hang, rows.deaf])
    expect(row).toMatchObject({ status: 'ERROR', error: expect.stringContaining('timed out') })
  expect(calls.filter(({ cancelled }) => cancelled)).toHaveLength(2)
  expect(calls.filter(({ pid }) => isRunning(pid))).toEqual([])
})

test('a trigger cancels the turn once the skill is used', async () => {
  const suite = { cases: { files: undefined }, triggers: { should: ['skill'], should_not: ['hello'] } }
  const { statuses, calls } = await runAcp({ suite, cases: {} })

  expect(statuses).toEqual({ 'trigger-1': 'PASS', 'no-trigger-1': 'PASS' })
  expect(calls.filter(({ cancelled }) => cancelled)).toHaveLength(1)
})

test.for([
  [{ acp: { command: 'no-such-agent' } }, 'cannot start "no-such-agent": not found'],
  [
    { suite: { mcp: { servers: [{ name: 'far', mode: 'real', endpoint: 'http://127.0.0.1:1/mcp' }] } } },
    'takes no MCP server over HTTP, which far is',
  ],
])('%j is an error that names its cause', async ([given, cause]) => {
  const { rows } = await runAcp({ ...given, cases: { a: contains('turn') } })
  expect(rows.a).toMatchObject({ status: 'ERROR', error: expect.stringContaining(cause) })
})

test.for([
  ['{ command: a, args: ["${prompt}"] }', /eval.yaml:1:.*uses \$\{prompt\}, which has no value there/],
  ['{ command: a, skills_folder: ../out }', /eval.yaml:1:.*skills_folder/],
])('acp: %s is refused at its place', async ([block, message]) => {
  const { errors } = await loadEval(
    `engine: { name: a, custom: { transport: acp, acp: ${block} } }\ncases: { files: [a.yaml] }\n`,
  )
  expect(errors).toEqual([expect.stringMatching(message)])
})

test.for([
  [{ title: 'refund', status: 'in_progress' }, ['refund']],
  [{ title: 'Done', status: 'completed' }, ['unnamed', 'gap']],
])('a call announced as "Preparing…" and updated with %j gives %j', ([update, expected]) => {
  const decoder = new AcpDecoder([])
  decoder.addCall('s', { toolCallId: 'c', title: 'Preparing…' }, true)
  decoder.addCall('s', { toolCallId: 'c', ...update }, false)
  const events = decoder.events().filter(({ type }) => type !== 'tool_result')
  expect(events.map(({ call, type }) => call?.name ?? type)).toEqual(expected)
})
