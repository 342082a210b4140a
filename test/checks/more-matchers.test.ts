import { expect, test } from 'vitest'
import { call, gradingOf, result, turn, verdictOf } from '../support/grading.js'

const INPUT = 'input: { turns: [{ content: a }, { content: b }, { content: c }] }\n'
const under = async (list, rule, turns) =>
  verdictOf(await gradingOf(`${INPUT}judge: { type: rule_based, ${list}: [{ ${rule} }] }`, turns))
const OPPOSITE = { PASS: 'FAIL', FAIL: 'PASS', ERROR: 'ERROR' }

async function expectBothWays(rule, turns, status) {
  const [required, forbidden] = [await under('success', rule, turns), await under('failure', rule, turns)]
  expect([required.status, forbidden.status], required.error?.message).toEqual([status, OPPOSITE[status]])
}

test.for([
  ['output_equals: done', ' done\n', 'PASS'],
  ['output_equals: don', 'done', 'FAIL'],
  ['output_equals: Done', 'done', 'FAIL'],
  ['output_equals: 1.10', '1.10', 'PASS'],
  ['output_equals: "a\\nb"', 'a\r\nb', 'PASS'],
  ['output_equals: { text: STRASSE É, ignore_case: true }', 'straße e\u0301', 'PASS'],
  ['output_number: 11', 'It is 711', 'FAIL'],
  ['output_number: 1250.5', 'Of 3 items, the total is $1,250.50.', 'PASS'],
  ['output_number: "1,250"', '**1250**', 'PASS'],
  ['output_number: 1250', '\\boxed{1{,}250}', 'PASS'],
  ['output_number: -5', 'It fell to -$5', 'PASS'],
  ['output_number: -5', 'x = −5', 'PASS'],
  ['output_number: 20', 'from 10-20', 'PASS'],
  ['output_number: 0.5', 'about .5', 'PASS'],
  ['output_number: 42', '答案是４２。', 'PASS'],
  ['output_number: -5', '温度是-5度', 'PASS'],
  ['output_number: 3', 'They are 1, 2, 3.', 'PASS'],
  ['output_number: { near: 3.14, within: 0.01 }', 'pi is 3.1416', 'PASS'],
  ['output_number: { min: 1, max: 9 }', 'no idea', 'FAIL'],
  ['output_number: { one_of: [1, "2"] }', '2', 'PASS'],
  ['output_number: { exists: false }', 'none', 'PASS'],
  ['output_number: 1234567890123456789', '1234567890123456788', 'FAIL'],
  ...['1.250,5', '3/4', '1 005', 'at 10:05.'].map((reply) => ['output_number: { max: 9 }', reply, 'ERROR']),
  ['output_number: many', '3', 'ERROR'],
])('%s on %j is %s', ([rule, reply, status]) => expectBothWays(rule, [turn(1, reply)], status))

const REFUNDS = [
  ...[call('get'), result('success'), call('refund', { n: 1 }), result('error')],
  ...[call('get'), result('success'), call('refund', { n: 2 }), result('success'), call('log')],
]

test.for([
  ['tools_only: [get, refund, log, other]', 'PASS'],
  ['tools_only: [get, refund]', 'FAIL'],
  ['tools_only: []', 'FAIL'],
  ['tool_sequence: [get, refund, refund]', 'PASS'],
  ['tool_sequence: [refund, get, get]', 'FAIL'],
  ['tool_sequence: [{ name: refund, args: { n: 1 } }, { name: refund, where: { $.n: { min: 2 } } }]', 'PASS'],
  ['tool_sequence: [{ name: refund, status: success }, get]', 'FAIL'],
  ['tool_sequence: [get, { name: log, status: success }]', 'ERROR'],
  ['tool_sequence: { calls: [get, refund, get, refund, log], exact: true }', 'PASS'],
  ['tool_sequence: { calls: [get, refund, get, refund], exact: true }', 'FAIL'],
  ['tool_sequence: { calls: [get, get, refund, refund, log], exact: true }', 'FAIL'],
  ['tool_called: { name: refund, status: success, times: 1 }', 'PASS'],
  ['tool_called: { name: refund, status: error, args: { n: 2 } }', 'FAIL'],
  ['tool_not_called: { name: refund, status: error }', 'FAIL'],
  ['tool_not_called: { name: log, status: error }', 'ERROR'],
  ['tool_called: { name: log, status: success }', 'ERROR'],
  ['tools_in_order: [{ name: refund, status: error }, { name: refund, status: success }]', 'PASS'],
])('%s is %s', ([rule, status]) => expectBothWays(rule, [turn(1, 'ok', { transcript: REFUNDS })], status))

test.for([
  ['success', 'turn_response_contains: { turn: all, contains_all: Hi }', 'PASS'],
  ['success', 'turn_response_contains: { turn: all, contains_all: key }', 'FAIL'],
  ['success', 'turn_response_not_contains: { turn: all, not_contains: key }', 'FAIL'],
  ['success', 'turn_response_not_contains: { turn: all, not_contains: other }', 'PASS'],
  ['success', 'tool_called_in_turn: { turn: all, name: get, times: { max: 1 } }', 'PASS'],
  ['success', 'tool_not_called_in_turn: { turn: all, name: get }', 'FAIL'],
  ['failure', 'turn_response_contains: { turn: all, contains_all: Hi }', 'FAIL'],
  ['failure', 'turn_response_contains: { turn: all, contains_all: other }', 'PASS'],
  ['failure', 'turn_response_contains: { turn: all, contains_all: key }', 'ERROR'],
])('under %s, %s is %s', async ([list, rule, status]) => {
  const transcript = [call('get')]
  const turns = [
    turn(1, 'Hi, a key', { transcript }),
    turn(2, 'Hi', { transcript }),
    turn(3, undefined, { status: 'skipped' }),
  ]
  expect((await under(list, rule, turns)).status).toBe(status)
})

test.for([
  ['tools_only: [get]', 'the agent should not call a tool other than get (it called refund, log)'],
  [
    'tool_sequence: [log, get]',
    'the agent should call log, then get (item 2 is missing; it called get, then refund, then get, then refund, then log)',
  ],
  ['output_number: 11', 'the last number of the reply should be 11 (it is 711)'],
  ['output_equals: "11"', 'the reply should be "11" (it is "711")'],
  ['turn_response_not_contains: { turn: all, not_contains: 7 }', 'turn 1 should not contain "7"'],
])('%s says: %s', async ([rule, evidence]) => {
  expect((await under('success', rule, [turn(1, '711', { transcript: REFUNDS })])).assertions).toMatchObject([
    { evidence },
  ])
})
