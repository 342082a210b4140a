import { expect, test } from 'vitest'
import { captureFrom } from '../../src/conversation/capture.js'
import { runSuite } from '../support/project.js'
import { contains, rules, STATEFUL, turns } from '../support/suite.js'

const inputsOf = (calls, id) => calls.filter((call) => call.id === id).map(({ input }) => input)
const statusesOf = (row) => row.turn_results.map(({ status }) => status)
const gated = (content, post_condition) => ({ content, post_condition })

test('batch mode sends all messages in one call, and refuses what needs turns', async () => {
  const { statuses, rows, calls } = await runSuite({
    cases: {
      all: { ...turns('one', 'two'), ...contains('two') },
      plain: { input: { prompt: '{{name}}' }, ...contains('{{name}}') },
      gate: turns(gated('one', { must_contain_all: ['one'] })),
      capture: turns({ content: 'one', capture: [{ variable: 'x', pattern: '(o)' }] }),
      rule: rules([{ turn_response_contains: { turn: 1, contains_all: ['hi'] } }]),
    },
  })

  expect(statuses).toEqual({ all: 'PASS', plain: 'PASS', gate: 'ERROR', capture: 'ERROR', rule: 'ERROR' })
  expect(calls.map(({ input }) => input.messages.map(({ content }) => content))).toEqual([
    ['one', 'two'],
    ['{{name}}'],
  ])
  for (const id of ['gate', 'capture', 'rule'])
    expect(rows[id].error).toContain('conversation_mode: stateful')
})

test('a stateful talk: sessions, gates, captures and limits', async () => {
  const skipping = turns(gated('one', { must_not_contain: ['one'], on_fail: 'skip_remaining' }), 'two')
  const { statuses, rows, calls, json, out } = await runSuite({
    custom: STATEFUL,
    suite: { cases: { parallelism: 3 } },
    agent: `if (said === 'hang') await sleep(60_000)
      const session_id = said === 'forget' ? undefined : 's' + nth
      const transcript = [{ role: 'tool_call', tool_call: { name: 'tool_' + nth } }]
      return { exit_code: said === 'crash' ? 2 : 0, final_message: said, session_id, transcript, input_tokens: 5, output_tokens: 1 }`,
    cases: {
      chain: {
        ...turns(
          { content: '{"id": "$& {{ x }}"}', capture: [{ variable: 'id', jsonpath: '$.id' }] },
          { content: 'got {{id}} 7', capture: [{ variable: 'id', pattern: '(got).* (?P<value>\\d)' }] },
          'last {{id}} {{ id }}',
        ),
        ...rules([{ tool_called: { name: 'tool_1' } }, { tool_called_in_turn: { turn: 2, name: 'tool_2' } }]),
      },
      gate: { ...turns(gated('one', { must_contain_any: ['yes', 'ok'] }), 'two'), ...contains('one') },
      skips: { ...skipping, ...contains('one') },
      unmet: { ...skipping, ...rules([{ turn_response_contains: { turn: 1, contains_all: ['one'] } }]) },
      fires: { ...skipping, ...rules([], [{ turn_response_contains: { turn: 1, contains_all: ['one'] } }]) },
      earlier: { ...turns('one', 'two'), ...contains('one') },
      uncaptured: turns({ content: 'one', capture: [{ variable: 'x', pattern: '(\\d)' }] }, '{{x}}'),
      forgets: turns('forget', 'two'),
      ends: { ...turns('one', 'forget'), ...contains('forget') },
      crashes: turns('one', 'crash', 'three'),
      hangs: turns({ content: 'hang', timeout_seconds: 1 }, 'two'),
    },
  })

  expect(statuses).toEqual({
    chain: 'PASS',
    gate: 'FAIL',
    skips: 'PASS',
    unmet: 'FAIL',
    fires: 'FAIL',
    earlier: 'FAIL',
    uncaptured: 'ERROR',
    forgets: 'ERROR',
    ends: 'PASS',
    crashes: 'ERROR',
    hangs: 'ERROR',
  })
  expect(
    inputsOf(calls, 'chain').map(({ session_id, messages }) => [
      session_id,
      ...messages.map((m) => m.content),
    ]),
  ).toEqual([
    [undefined, '{"id": "$& {{ x }}"}'],
    ['s1', 'got $& {{ x }} 7'],
    ['s2', 'last 7 {{ id }}'],
  ])
  expect(rows.chain).toMatchObject({ input_tokens: 15, output_tokens: 3 })
  expect(json('chain/with_skill/outputs/agent/run/turn-2/session-result.json').session_id).toBe('s2')
  for (const id of ['gate', 'skips', 'uncaptured', 'forgets']) expect(inputsOf(calls, id)).toHaveLength(1)
  expect(statusesOf(rows.skips)).toEqual(['failed', 'skipped'])
  expect(statusesOf(rows.crashes)).toEqual(['completed', 'error', 'skipped'])
  expect(out).toMatch(/turn 1 should contain .*"yes".*gate\.yaml:\d/)
  expect(rows.uncaptured.error).toContain('cannot capture x')
  expect(rows.forgets.error).toContain('no session_id')
  expect(rows.hangs.error).toContain('input.turns[0].timeout_seconds')
})

const capture = (reply, jsonpath) => captureFrom(reply, { variable: 'x', from: { jsonpath } })

test.each([
  ['{"a-b": ["v"]}', '$.a-b[0]', 'v'],
  ['{"a": 0}', '$.a', '0'],
  ['{"a": false}', '$.a', 'false'],
  ['{"a": {"b": [1, 2]}}', '$.a', '{"b":[1,2]}'],
  ['{"a": 12345678901234567890}', '$.a', '12345678901234567890'],
  ['Here:\r\n```json\r\n{"a": "v"}\r\n```\r\n', '$.a', 'v'],
])('%j at %s captures %s', (reply, path, value) => {
  expect(capture(reply, path)).toBe(value)
})

test.each([
  ['{"a": null}', 'is null'],
  ['{"a": ""}', 'is empty'],
  ['{}', 'finds nothing'],
  ['a: 1', 'not JSON'],
  ['```\n{"a": 1}\n```\n```\n{"a": 2}\n```', 'not JSON'],
])('%j captures nothing', (reply, why) => {
  expect(() => capture(reply, '$.a')).toThrow(why)
})

test('a capture is filled in in a check, and one that spaced braces would leave unfilled is a warning', async () => {
  const { out, statuses } = await runSuite({
    custom: STATEFUL,
    agent: "return { exit_code: 0, session_id: 's', final_message: said }",
    cases: {
      a: {
        ...turns(
          { content: 'B-17', capture: [{ variable: 'id', pattern: '(B-\\d+)' }] },
          'reserve B-17 {{ id }} {{ other }}',
        ),
        expect: { must_not_contain: ['{{id}}'] },
      },
    },
  })
  expect(out.match(/warning: .*/g)).toEqual([
    expect.stringContaining('the capture id is not filled in. Write {{id}}'),
  ])
  expect(statuses).toEqual({ a: 'FAIL' })
})

test('an agent that returns its whole talk is graded on what each turn added, live and in replay', async () => {
  const agent = `const talk = input.session_id ? JSON.parse(fs.readFileSync('talk.json')) : []
    talk.push({ role: 'user', content: said })
    if (said === 'look') talk.push({ role: 'tool_call', tool_call: { name: 'look' } }, { role: 'assistant', content: 'found' })
    fs.writeFileSync('talk.json', JSON.stringify(talk))
    return { exit_code: 0, session_id: 's', final_message: '', transcript: talk }`
  const looksAgain = rules([{ tool_called_in_turn: { turn: 2, name: 'look' } }])
  const live = await runSuite({
    custom: STATEFUL,
    agent,
    cases: {
      once: { ...turns('look', 'rest'), ...looksAgain },
      twice: { ...turns('look', 'look'), ...looksAgain },
      silent: { ...turns('look', 'rest'), ...contains('found') },
    },
  })
  const replayed = await live.project.run(['--replay'])

  for (const { statuses } of [live, replayed])
    expect(statuses).toEqual({ once: 'FAIL', twice: 'PASS', silent: 'FAIL' })
  expect(replayed.calls).toHaveLength(6)
})
