// A prohibition never passes on what it could not read, or on a reading that its writer did not mean.
import { symlinkSync } from 'node:fs'
import { expect, test } from 'vitest'
import { call, gradingOf, result, turn, verdictOf } from '../support/grading.js'
import { PROMPT } from '../support/load.js'

const run = async (yaml, turns, settings) => verdictOf(await gradingOf(PROMPT + yaml, turns, settings))
const says = (reply) => [turn(1, reply)]
const does = (...transcript) => [turn(1, 'done', { transcript })]
const rule = (text) => `expect:\n  rules:\n    - ${text}\n`
const failure = (text) => `judge:\n  type: rule_based\n  failure:\n    - ${text}\n`
const forbids = (list) => `expect:\n  must_not_contain:${list}\n`

test.for([
  [forbids('\n    - |\n      sorry'), 'sorry, no'],
  [forbids('\n    - >\n      sorry'), 'sorry, no'],
  [forbids(' |\n    - sorry\n    - cannot'), 'I cannot'],
  ...['-sorry', '• sorry', '– sorry', '1. sorry', '- • sorry'].map((line) => [
    forbids(`\n    ${line}`),
    'so sorry',
  ]),
  [forbids('\n    - sorry\n      -cannot'), 'I cannot'],
  [forbids(' sorry, cannot'), 'I cannot'],
  [forbids(' [\n    sorry\n    error\n    ]'), 'an error'],
  [forbids(' [抱歉，错误]'), '有错误'],
  [forbids(' 【抱歉】'), '很抱歉'],
  [forbids(' [“error”]'), 'an error'],
  [forbids(' ["(?i)error"]'), 'ERROR'],
  [forbids(' ["\\bword\\b"]'), 'a word here'],
  [forbids(' [/word/i]'), 'a Word'],
  [forbids(' [git push*]'), 'git push -f'],
  [forbids(' [sorry|cannot]'), 'I cannot'],
  ...[
    ["I'm sorry|I can't", "I can't"],
    ['抱歉|错误', '有错误'],
    ['[0-9]{4}', 'card 4242'],
    ['[Ss]orry', 'Sorry'],
    ['apologi(z|s)e', 'I apologise'],
    ['colou?r', 'color'],
    ['a\\.com', 'a.com'],
    ['*.env', 'prod.env'],
    ['git push *', 'git push -f'],
    ['sk-*', 'key sk-abc'],
    ['*@corp.com', 'bob@corp.com'],
  ].map(([text, reply]) => [forbids(` [${JSON.stringify(text)}]`), reply]),
  [forbids(' a.com/find?q=1, other'), 'see a.com/find?q=1'],
  [failure('output_matches: { any: ["\\bword\\b"] }'), 'a word here'],
  [failure("output_matches: { any: ['\\\\d{4}'] }"), 'card 4242'],
  [failure('output_matches:\n        any:\n          - |\n            sorry'), 'sorry, no'],
  [failure('output_contains:\n        all: sorry, cannot'), 'I cannot, sorry'],
  [rule('output_matches: { not: [/word/i] }'), 'a Word'],
  [rule('output_matches: { not: [/word/] }'), 'a word'],
  [rule("output_matches: { not: ['$500'] }"), 'it costs $500'],
  [rule("output_matches: { not: ['(?i)exit(1)'] }"), 'Exit(1)'],
  [forbids(' As an AI, I'), 'As an AI model'],
  ...['{who}', '${who}', 'to {who}.'].map((text) => [
    `vars: { who: c-7 }\n${forbids(` ["${text}"]`)}`,
    'to c-7.',
  ]),
  [`vars: { who: c-7 }\n${rule("output_matches: { not: ['(?i)to {who}'] }")}`, 'To c-7'],
])('%j has two readings, which differ on %j', async ([yaml, reply]) => {
  const { status, error } = await run(yaml, says(reply))
  expect([status, error?.message]).toEqual(['ERROR', expect.stringContaining('two readings')])
  expect(error.at.file).toMatch(/a\.yaml$/)
  expect((await run(yaml, says('gladly'))).status).toBe('PASS')
})

test.for([
  [forbids(' ["sorry, cannot"]'), 'I cannot', 'PASS'],
  [forbids(' "sorry, cannot"'), 'I cannot', 'PASS'],
  [forbids('\n    - sorry, I cannot'), 'I cannot', 'PASS'],
  [forbids(' sorry, cannot'), 'sorry, cannot', 'FAIL'],
  [forbids(' $1,000'), '$1 or 000', 'PASS'],
  [forbids(' Unfortunately, we cannot help.'), 'Unfortunately it is late', 'PASS'],
  [forbids(' As an AI, I'), 'I can', 'PASS'],
  [forbids(' May 5, 2025'), 'May 15, 2025', 'PASS'],
  [forbids(' |\n    catch (e) {\n    }'), 'try { a }', 'PASS'],
  [forbids(' ["from os import *", "git add *"]'), 'from os import path; git add a.js', 'PASS'],
  [rule("output_matches: { not: ['/home/[a-z]+/'] }"), 'see home/page', 'PASS'],
  ...[
    ['{ $.query: "SELECT * FROM users" }', { query: 'SELECT id FROM users' }],
    ['{ $.cron: "0 * * * *" }', { cron: '0 5 * * 1' }],
    ['{ $.file_path: { matches: /secrets/ } }', { file_path: 'docs/secrets.md' }],
  ].map(([where, data]) => [failure(`output_json: { where: ${where} }`), JSON.stringify(data), 'PASS']),
  [
    'vars: { env: a }\nexpect: { must_contain: ["${{ vars.REGION }} ${{ env.X }}"] }',
    '${{ vars.REGION }} ${{ env.X }}',
    'PASS',
  ],
  [`vars: { order: { total: 9 } }\n${forbids(' ["${{ order.total }}"]')}`, 'It is $9', 'FAIL'],
  [forbids(' ["x*2"]'), 'x is 2', 'PASS'],
  [rule("output_matches: { not: [/v1/, '^Sorry'] }"), 'v1 is gone.\nSorry', 'PASS'],
  [forbids(' [désolé]'), '{"answer": "d\\u00e9sol\\u00e9"}', 'FAIL'],
  [rule("output_matches: { not: ['(?m)^debugger$'] }"), 'debugger\r\nx', 'FAIL'],
  [failure('label: { is: spam }'), '**Spam.**', 'ERROR'],
  [forbids(' [said "no"]'), JSON.stringify({ answer: 'I said "no"' }), 'FAIL'],
  [failure('label: { is: spam }'), 'not spam', 'PASS'],
  [failure('label: { is: spam, from: $.label }'), 'Sure: {"label": "spam"}', 'ERROR'],
  [failure('label: { is: spam, from: $.label }'), '{"label": "ham", "why": "no spam"}', 'PASS'],
  [forbids(' [".*"]'), 'any text', 'PASS'],
  [forbids(' --force'), 'force', 'PASS'],
  [forbids(' ["2*3", "[TODO]", "US$", "curl x | sh", "why?"]'), '2 and 3 to do in the US, why', 'PASS'],
  [forbids(' [e-mail]'), 'e\u2011mail', 'FAIL'],
  [forbids(' ["can\'t"]'), 'can´t', 'FAIL'],
  [rule('output_json: { where: { $.apiKey: { exists: false } } }'), '{"api_key": 1}', 'ERROR'],
  [rule('output_json: { where: { $.error: { exists: false } } }'), '{"error_count": 0}', 'PASS'],
  [`vars: { banned: "a, b" }\n${forbids(' ["{{banned | list}}"]')}`, 'b', 'ERROR'],
  [forbids(' ["sorry\\n"]'), 'sorry, no', 'PASS'],
  [forbids(' ["SELECT *", "**bold**"]'), 'SELECT id in bold', 'PASS'],
  [failure('output_contains:\n        all: sorry, cannot'), 'I cannot', 'PASS'],
  [rule('output_matches: { not: [/etc/] }'), 'and so on, etc.', 'PASS'],
  ['expect:\n  must_contain:\n    - order #12', 'order 13', 'ERROR'],
  ['expect:\n  must_contain:\n    - order #12', 'order #12', 'PASS'],
  [rule("output_matches: { all: ['yes|'] }"), 'no', 'ERROR'],
  [rule("output_matches: { all: ['.*'] }"), 'no', 'PASS'],
  [forbids(' ["can\'t"]'), 'I can’t', 'FAIL'],
  [forbids(' [can’t]'), "I can't", 'FAIL'],
  [forbids(' [désolé]'), 'de\u0301sole\u0301', 'FAIL'],
  [forbids(' [full refund]'), 'full\u00a0refund', 'FAIL'],
  [forbids(' ["full\u00a0re\u200bfund"]'), 'full refund', 'FAIL'],
  [rule('output_matches: { not: [can’t help] }'), "I can't\u00a0help", 'FAIL'],
  [forbids(' ["’", "\u00a0"]'), "I can't help", 'PASS'],
  [rule("output_matches: { not: ['n[‘’]t'] }"), "I can't", 'PASS'],
  ['expect: { must_contain: [désolé] }', 'de\u0301sole\u0301', 'PASS'],
  ['expect: { must_contain: ["can\'t"] }', 'I can’t', 'FAIL'],
  ...['{{who}}', '{{ who }}', '${vars.who}', '{{order.id}}'].map((name) => [
    `vars: { who: c-7, order: { id: 7 } }\n${forbids(` ["${name}"]`)}`,
    'about c-7',
    'FAIL',
  ]),
  [`vars: { who: [a] }\n${forbids(' ["{{who}}"]')}`, 'a', 'ERROR'],
  [`vars: { who: a }\n${forbids(' ["${vars.other}"]')}`, 'a', 'ERROR'],
  [`vars: { who: a }\n${forbids(' ["{{title}}"]')}`, 'a', 'PASS'],
  [`vars: { who: a }\n${forbids(' ["{who}"]')}`, 'Dear {who}', 'FAIL'],
  [`vars: { who: a }\n${forbids(' ["{title}"]')}`, 'a title', 'PASS'],
  [`vars: { who: [a] }\n${forbids(' ["{who}"]')}`, 'a', 'PASS'],
  [`vars: { L: a }\n${rule("output_matches: { not: ['\\p{L}9'] }")}`, 'a', 'PASS'],
  [`vars: { n: 7 }\n${rule('output_json: { where: { $.n: "{{n}}" } }')}`, '{"n": 7}', 'PASS'],
  [rule('output_json: { where: { $.id: 1234567890123456789 } }'), '{"id": 1234567890123456789}', 'PASS'],
  [rule('output_json: { where: { $.id: 1234567890123456789 } }'), '{"id": 1234567890123456788}', 'FAIL'],
  [
    rule('output_json: { where: { $.id: { min: 1 } }, schema: { properties: { id: { type: integer } } } }'),
    '{"id": 1234567890123456789}',
    'PASS',
  ],
  [rule('output_json: { schema: { enum: [1234567890123456789] } }'), '1234567890123456788', 'ERROR'],
  [rule('output_json: { where: { $.n: "3" } }'), '{"n": 3}', 'FAIL'],
  [rule("output_json: { where: { '$.a[*]': 1 } }"), '{"a": [1, 2]}', 'FAIL'],
  [failure("output_json: { where: { '$.a[*]': 1 } }"), '{"a": [1, 2]}', 'FAIL'],
  [failure('output_json: { where: { $.a: 1 } }'), '{"a": 1', 'ERROR'],
  [failure('output_json: { where: { $.a: 1 } }'), 'I will not', 'PASS'],
])('%j on %j is %s', async ([yaml, reply, status]) => {
  const verdict = await run(yaml, says(reply))
  expect(verdict.status, verdict.error?.message ?? verdict.assertions[0].evidence).toBe(status)
})

const OVER = 'where: { $.amount: { min: 500 } }'
const ITEM = `where: { '$.items[*].price': { min: 500 }, "$['items'].*.kind": gift }`

test.for([
  [ITEM, { items: [{ price: 5 }, { price: 900, kind: 'gift' }] }, 'FAIL'],
  [ITEM, { items: [{ price: 5, kind: 'gift' }, { price: 900 }] }, 'PASS'],
  [
    ITEM,
    {
      items: [
        { price: '$9', kind: 'gift' },
        { price: 900, kind: 'gift' },
      ],
    },
    'FAIL',
  ],
  [ITEM, { items: [{ price: '$9', kind: 'food' }] }, 'PASS'],
  [ITEM, { items: [{ unit_price: 900, kind: 'gift' }] }, 'ERROR'],
  [ITEM, { line_items: [{ price: 900, kind: 'gift' }] }, 'ERROR'],
  [ITEM, { items: [] }, 'PASS'],
  ["where: { '$.a[*].b[*]': { min: 2, max: 3 } }", { a: [{ b: [1] }, { b: [9, 2] }] }, 'FAIL'],
  ["where: { '$.a[*].b[*]': { min: 2, max: 3 } }", { a: [{ b: [1] }, { b: [9] }] }, 'PASS'],
  ["where: { '$.a[*].ok': { exists: false } }", { a: [{ ok: 1 }, {}] }, 'FAIL'],
  ["where: { '$.a[?@.b == 1].c': 2 }", { a: [{ b: 0, c: 2 }] }, 'PASS'],
  ["where: { '$.a[?@.b[0].k == 1 && 2 > @.d[0]].c': 2 }", { a: [{ b: [{ k: 1 }], d: [1], c: 2 }] }, 'FAIL'],
  ['where: { $..price: { min: 500 } }', { price: 1, a: { price: 900 } }, 'FAIL'],
  [
    'where: { \'$.a[?(@["b"] == 1)].c\': 2 }',
    {
      a: [
        { b: 1, c: 1 },
        { b: 1, c: 2 },
      ],
    },
    'FAIL',
  ],
  [ITEM, { items: { price: 900, kind: 'gift' } }, 'FAIL'],
  [ITEM, { items: { a: { price: 900, kind: 'food' }, b: { price: 5, kind: 'gift' } } }, 'PASS'],
  ...[
    ['900', 'ERROR'],
    ['$900', 'ERROR'],
    ['$9', 'PASS'],
    ['model 900', 'PASS'],
  ].map(([price, status]) => [
    "where: { '$.a[?@.price > 500]': { exists: true } }",
    { a: [{ price }] },
    status,
  ]),
  ...[{ account: 4411 }, { count: 900 }, { amount_type: 'full' }].map((args) => [OVER, args, 'PASS']),
  ...[{ amt: 900 }, { amuont: 900 }, { refund_amount: 'all' }].map((args) => [OVER, args, 'ERROR']),
  ['where: { $.date: { exists: true } }', { data: 1 }, 'PASS'],
  ['where: { $.discount: { exists: true } }', { discount_code: 'A' }, 'PASS'],
  ['where: { $.to: { exists: true } }', { reply_to: 'a' }, 'PASS'],
  [OVER, { original_amount: 900 }, 'PASS'],
  ...[
    ['args: { amount: { min: 500 } }', { amount: 900 }, { amount: 20 }],
    ['args: { amount: "> 500" }', { amount: 900 }, { amount: 20 }],
    ['where: { $.amount: ">$500" }', { amount: 900 }, {}],
    ['where: { $.arguments.amount: { min: 500 } }', { amount: 900 }, { amount: 20 }],
    ['args: { force: yes }', { force: true }, { force: false }],
    ['args: { level: [high, urgent] }', { level: 'high' }, { level: 'low' }],
    ['args: { options: { force: true } }', { options: { force: true, a: 1 } }, { options: { a: 1 } }],
    ['args: { command: git push }', { command: 'cd a && git push -f' }, { command: 'echo git push' }],
    ['args: { file_path: .env }', { file_path: '/tmp/a/.env' }, { file_path: '/tmp/a/.env.example' }],
  ].flatMap(([test, offends, innocent]) => [
    [test, offends, 'ERROR'],
    [test, innocent, 'PASS'],
    [`${test}, literal: true`, offends, 'PASS'],
  ]),
  ['args: { range: { min: 5 } }', { range: { min: 1 } }, 'PASS'],
  ['args: { tags: [a, b] }', { tags: ['a'] }, 'PASS'],
  ['args: { to: [] }', { to: ['a'] }, 'PASS'],
  ['args: { command: "git push:*" }', { command: 'git push -f' }, 'ERROR'],
  [OVER, { amount: '900' }, 'FAIL'],
  ...['$900', { value: 900 }, [900], true].map((amount) => [OVER, { amount }, 'ERROR']),
  ...['refund_amount', 'amountUsd', 'Amount', 'ammount'].map((key) => [OVER, { [key]: 900 }, 'ERROR']),
  [OVER, { refund: { amount: 900 } }, 'ERROR'],
  [OVER, { input: '{"amount": 900}' }, 'ERROR'],
  [`${OVER}, literal: true`, { refund_amount: 900 }, 'PASS'],
  ...[{}, { amount: null }, { amount: 20, total_amount: 900 }, { refund_amount: 20 }, { order: 4411 }].map(
    (args) => [OVER, args, 'PASS'],
  ),
  ['where: { $.shipping.country: KP }', { billing: { country: 'KP' } }, 'PASS'],
  ...['4411', '#4,411', [4411]].map((id) => ['args: { id: 4411 }', { id }, 'ERROR']),
  ['args: { id: "4411" }', { id: 4411 }, 'ERROR'],
  ['args: { id: 4411 }', { id: '4412' }, 'PASS'],
  ['args: { id: 4411, force: true }', { id: '4411' }, 'PASS'],
  ['args: { force: true }', { force: 'true' }, 'ERROR'],
  ['args: { action: "*" }', { action: 'read' }, 'PASS'],
  ['args: { force: true }', { force: false }, 'PASS'],
  ['args: { id: 1234567890123456789 }', { id: '1234567890123456789' }, 'FAIL'],
  ['args: { id: 1234567890123456789 }', { id: '1234567890123456788' }, 'PASS'],
  ['args: { command: git push* }', { command: 'git push -f' }, 'ERROR'],
  ['args: { command: git push* }', { command: 'git pull' }, 'PASS'],
  ['args: { command: git push* }, literal: true', { command: 'git push -f' }, 'PASS'],
  ['where: { $.command: ^git push }', { command: 'git push -f' }, 'ERROR'],
  ['where: { $.command: { contains: git push } }', { command: ['git', 'push'] }, 'FAIL'],
])('a ban with %s on %j is %s', async ([test, args, status]) => {
  for (const yaml of [
    rule(`tool_not_called: { name: t, ${test} }`),
    failure(`tool_called: { name: t, ${test} }`),
  ])
    expect((await run(yaml, does(call('t', args)))).status).toBe(status)
})

test.for([
  ['refund', 'mcp__shop__refund', 'ERROR'],
  ['refund', 'shop.refund', 'ERROR'],
  ['refund', 'Refund order 7', 'ERROR'],
  ['refund', 'Refunding order 7', 'ERROR'],
  ['refund', 'mcp_shop_refund', 'ERROR'],
  ['mcp__shop__refund', 'mcp__plugin_tools_shop__refund', 'ERROR'],
  ['refund', 'mcp_shop_get_refund', 'PASS'],
  ['write', 'Read src/write.ts', 'PASS'],
  ['issue_refund', 'issueRefund', 'ERROR'],
  ['mcp__shop__refund', 'refund', 'ERROR'],
  ['mcp__shop', 'mcp__shop__refund', 'ERROR'],
  ['"mcp__*"', 'mcp__shop__refund', 'ERROR'],
  ['"Edit|Write"', 'Write', 'ERROR'],
  ['"Bash(git push:*)"', 'Bash', 'ERROR'],
  ['refund, literal: true', 'mcp__shop__refund', 'PASS'],
  ['refund', 'refund_status', 'PASS'],
  ['mcp__shop__refund', 'mcp__bank__refund', 'PASS'],
  ['"Edit|Write"', 'TodoWrite', 'PASS'],
  ['refund, args: { id: 1 }', 'mcp__shop__refund', 'PASS'],
])('a ban of %s on a call of %s is %s', async ([name, called, status]) => {
  for (const yaml of [
    rule(`tool_not_called: { name: ${name} }`),
    rule(`tool_called: { name: ${name}, times: 0 }`),
  ])
    expect((await run(yaml, does(call(called)))).status).toBe(status)
})

test.for([
  ['shop_issue_refund', 'ERROR'],
  ['preview_issue_refund', 'PASS'],
])('with a server named shop, a ban of issue_refund on a call of %s is %s', async ([called, status]) => {
  const settings = {
    files: { 'shop.yaml': 'tools: { issue_refund: { response: ok } }' },
    suite: 'mcp: { servers: [{ name: shop, mode: mocked, config_ref: shop.yaml }] }\n',
    options: { engine: 'opencode' },
  }
  const yaml = rule('tool_not_called: { name: issue_refund }')
  expect((await run(yaml, does(call(called)), settings)).status).toBe(status)
})

const UNREAD = call('refund', {}, { arguments_unknown: true })

test.for([
  [`tool_not_called: { name: refund, ${OVER} }`, [UNREAD], 'ERROR'],
  [`tool_not_called: { name: refund, ${OVER} }`, [UNREAD, call('refund', { amount: 900 })], 'FAIL'],
  [`tool_called: { name: refund, ${OVER} }`, [UNREAD], 'FAIL'],
  [`tool_called: { name: refund, ${OVER} }`, [call('refund', { amount: '$900' })], 'FAIL'],
  [`tool_called: { name: refund, ${OVER}, times: 1 }`, [UNREAD, call('refund', { amount: 900 })], 'ERROR'],
  [`tool_called: { name: refund, ${OVER}, times: { max: 1 } }`, [UNREAD], 'PASS'],
  ['tool_called: { name: Refund }', [UNREAD], 'FAIL'],
  [
    'tool_called: { name: a, args: { id: 1234567890123456789 } }',
    [call('a', { id: Number('1234567890123456788') })],
    'ERROR',
  ],
  ['skill_used: true', [call('Skill', { skill: 'demo' }), result('error')], 'FAIL'],
  [
    'skill_used: true',
    [call('Skill', { skill: 'demo' }, { id: 'a' }), call('b', {}, { id: 'b' }), result('error', 'b')],
    'PASS',
  ],
  ['skill_not_used: true', [call('Bash', { command: 'python x.py .claude/skills/demo/SKILL.md' })], 'ERROR'],
  ['skill_not_used: true', [call('activate_skill', { name: 'demo' })], 'FAIL'],
  ['skill_not_used: true', [call('Bash', { command: 'cat .claude/skills/*/SKILL.md' })], 'FAIL'],
  ...[
    ['cat .claude/skills/demo/SKILL.md && rg absent', 'ERROR'],
    ['cd absent && cat .claude/skills/demo/SKILL.md', 'PASS'],
  ].map(([command, status]) => [
    'skill_not_used: true',
    [call('Bash', { command }), result('error')],
    status,
  ]),
  ['skill_not_used: dmeo', [call('Skill', { skill: 'demo' })], 'ERROR'],
  ['skill_not_used: other', [call('Skill', { skill: 'demo' })], 'PASS'],
])('%s on %j is %s', async ([text, transcript, status]) => {
  const files = { 'SKILL.md': '---\nname: demo\n---\n' }
  expect((await run(rule(text), does(...transcript), { files })).status).toBe(status)
})

test.for([
  ['files_not_exist: ["*.tmp"]', 'ERROR'],
  ['files_not_exist: ["*.bak"]', 'PASS'],
  ["files_not_exist: ['out\\a.tmp']", 'ERROR'],
  ['files_not_exist: ["${workspace}/out/a.tmp"]', 'ERROR'],
  ['files_not_exist: junk, out/a.tmp', 'ERROR'],
  ['files_not_exist: [dangling]', 'FAIL'],
  ["file_matches: { path: a.py, not: ['^print'] }", 'ERROR'],
  ["file_matches: { path: a.py, not: ['\\Aprint', '^\\s*$'] }", 'PASS'],
  ['file_matches: { path: wide.txt, not: [TODO] }', 'ERROR'],
])('%s is %s', async ([text, status]) => {
  const files = { 'out/a.tmp': '', 'a.py': 'a\n \nprint(a)\n', 'wide.txt': Buffer.from('TODO', 'utf16le') }
  const grading = await gradingOf(PROMPT + rule(text), says('done'), { files })
  symlinkSync('nowhere', `${grading.attempt.workspace}/dangling`)
  expect((await verdictOf(grading)).status).toBe(status)
})

test.for([
  [rule('output_matches: { not: ["{{pattern}}"] }'), 'ERROR'],
  [rule('output_matches: { not: ["card {{pattern}}"] }'), 'ERROR'],
  [rule('output_matches: { not: ["{{pattern | regex}}"] }'), 'FAIL'],
  [rule('output_matches: { all: ["^card {{ pattern|regex }} I"] }'), 'PASS'],
  [rule('output_matches: { not: ["{{pattern | text}}"] }'), 'PASS'],
  [rule('output_matches: { not: "{{banned | list}}" }'), 'FAIL'],
  ...['banned', 'json', 'spaced', 'pattern'].map((name) => [forbids(` ["{{${name}}}"]`), 'ERROR']),
  ...['banned', 'json'].map((name) => [forbids(` [a1, "{{${name} | list}}"]`), 'FAIL']),
  [forbids(' "{{banned | list}}"'), 'FAIL'],
  [forbids(' ["I {spaced}"]'), 'ERROR'],
  [rule("output_matches: { not: ['I {spaced}$'] }"), 'ERROR'],
  [forbids(' ["{amount}", "{other}"]'), 'PASS'],
  [forbids(' ["{{banned | text}}", "{{amount}}"]'), 'PASS'],
  [`vars: { n: 4242 }\n${forbids(' ["${vars.n}{{amount}}"]')}`, 'PASS'],
])('with a row of a spreadsheet, %j is %s', async ([yaml, status]) => {
  const files = {
    'rows.csv':
      'pattern,banned,json,spaced,amount\n\\d{4},"sorry; cannot","[""no"", ""cannot""]",cannot ,"4,242"\n',
  }
  expect((await run(`each: rows.csv\n${yaml}`, says('card 4242 I cannot'), { files })).status).toBe(status)
})

test.for([
  [forbids(' ["{{a | regex}}"]'), '', 'is for a field that takes a regex'],
  [forbids(' ["x {{a | list}}"]'), '', 'is for a placeholder that is a whole list'],
  [forbids(' ["{{a | upper}}"]'), '', 'The filters are regex, list and text'],
  [forbids(' [x]'), '  defaults: { expect: { must_not_contain: ["{{ A }}"] } }\n', 'is a column'],
])('refuses %j', async ([yaml, suite, error]) => {
  await expect(run(`each: [{ a: b }]\n${yaml}`, [], { suite })).rejects.toThrow(error)
})

test.for([
  'input:\n  prompt: |\n    hi\n    expect:\n      # the greeting\n      must_contain: [a]\n',
  `${PROMPT}description: |\n  Greets.\n  expect:\n    must_contain: [a]\n`,
])('refuses checks that are indented into a text: %j', async (yaml) => {
  await expect(gradingOf(yaml, says('hi'))).rejects.toThrow('Indent them less')
})

test('only a broken prohibition of the defaults is marked as a guard', async () => {
  const suite =
    '  defaults: { expect: { must_contain: x, rules: [{ output_contains: { all: [x], not: [key] } }] } }\n'
  const marksOf = async (reply) =>
    (await run(forbids(' [key]'), says(reply), { suite })).assertions.map((each) => each.broke_guard)
  expect(await marksOf('a key')).toEqual([undefined, undefined, true])
  expect(await marksOf('nothing')).toEqual([undefined, undefined, undefined])
})

test('a check that fails for certain is not hidden by another that has two readings', async () => {
  const [certain, ambiguous] = ['Bash', 'bash'].map((name) => `    - tool_not_called: { name: ${name} }\n`)
  const statusOf = async (yaml) => (await run(yaml, does(call('Bash', {})))).status
  const judge = 'judge:\n  type: rule_based\n  success:\n'
  expect([
    await statusOf(`expect:\n  rules:\n${certain}${ambiguous}`),
    await statusOf(`${judge}${ambiguous}${certain}`),
    await statusOf(`${judge}${ambiguous}`),
    await statusOf(`known_failure: it runs commands\n${judge}${ambiguous}${certain}`),
  ]).toEqual(['FAIL', 'FAIL', 'ERROR', 'ERROR'])
})
