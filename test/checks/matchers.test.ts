// Each matcher, from its YAML to what it says of a recording.
import { symlinkSync } from 'node:fs'
import { expect, test } from 'vitest'
import { checkExpect, ruleJudge } from '../../src/grade/rules.js'
import { call, gradingOf, turn } from '../support/grading.js'

const INPUT = 'input: { turns: [{ content: a }, { content: b }, { content: c }] }\n'

const TALK = [
  turn(1, 'Order 4411', { transcript: [call('find', { id: 4411, by: { day: '2024-01-02', tags: ['a'] } })] }),
  turn(2, 'Needs Approval\nof  $920', { status: 'failed', transcript: [call('ask')] }),
  turn(3, undefined, { status: 'skipped' }),
]
const FILES = {
  'rows.csv': 'n,padded,decimal,flag\n7,007,7.00,TRUE\n',
  'SKILL.md': '---\nname: demo\n---\n',
  'out/a.txt': '\ufeffdone 你好',
  'golden.txt': '\ufeff\r\nNeeds Approval\r\nof  $920\r\n',
  'order.json': '\ufeff{"n": 3, "tags": ["a"]}',
  'schema.json': { type: 'object', required: ['id'] },
  'other.txt': 'Needs Approval',
}

const grading = (yaml, turns = TALK) => gradingOf(INPUT + yaml, turns, { files: FILES })

async function judge(lists, turns) {
  const subject = await grading(`judge: { type: rule_based, ${lists} }`, turns)
  return ruleJudge.run(subject.evalCase.judges[0], subject)
}

const complaints = (assertions) =>
  assertions.flatMap(({ failures }) => failures.map(({ message }) => message))

test.for([
  ['must_contain: [Needs, 920]'],
  ['must_contain: [Order]', 'the reply should contain "Order"'],
  [
    'must_contain: approval',
    'the reply should contain "approval" (found "Approval": matching is case-sensitive)',
  ],
  ['must_contain: of $920', 'the reply should contain "of $920" (found "of  $920": white space differs)'],
  ['must_contain_any: [x, 920]'],
  ['must_contain_any: [x, y]', 'the reply should contain one of "x", "y"'],
  ['must_not_contain: [x, Needs]', 'the reply should not contain "Needs"'],
  ['exit_code: 0'],
  ['exit_code: 2', 'the exit code should be 2 (it is 0)'],
  ['files_exist: [out, out/a.txt, out/a.txt/b]', 'out/a.txt/b should exist'],
  ['files_not_exist: [b.txt, out/]', 'out/ should not exist'],
  ['golden_file: golden.txt'],
  ['golden_file: other.txt', 'the reply should equal other.txt (line 2 is "of  $920", the file has nothing)'],
  ['file_contains: [{ path: out/a.txt, content: done 你 }]'],
  [
    'file_contains: [{ path: out/a.txt, content: x }]',
    'out/a.txt should contain "x"\nout/a.txt, kept as checked/out/a.txt:\n| done 你好',
  ],
  ['file_contains: [{ path: b, content: x }]', 'b should contain "x" (there is no such file)'],
  ['file_contains: [{ path: out, content: x }]', 'out should contain "x" (it is not a regular file)'],
])('expect %s', async ([check, ...failures]) => {
  expect(complaints(await checkExpect(await grading(`expect: { ${check} }`)))).toEqual(failures)
})

test('every kind of expect is evaluated, as one assertion that points at each failed item', async () => {
  const assertions = await checkExpect(
    await grading('expect:\n  exit_code: 0\n  must_contain:\n    - x\n    - Needs\n    - y'),
  )
  expect(assertions).toMatchObject([
    { text: 'expect.must_contain', passed: false, failures: [{ at: { line: 5 } }, { at: { line: 7 } }] },
    { text: 'expect.exit_code', passed: true },
  ])
})

test('a checked file that links out of the workspace gives no verdict', async () => {
  const subject = await grading('expect: { files_exist: [link] }')
  symlinkSync(import.meta.filename, `${subject.attempt.workspace}/link`)
  await expect(checkExpect(subject)).rejects.toThrow(/workspace/)
})

test.for([
  ['output_contains: { all: [Needs], any: [x, of], not: [y] }', true],
  ['output_contains: { all: [Needs, x] }', false],
  ['output_contains: { all: [Needs], any: [x] }', false],
  ['output_contains: { all: [Needs], not: [of] }', false],
  [
    "output_matches: { all: ['(?i)approval', '(?m)^of', '\\$\\d{3}$', '(?s)Needs.*920', '\\p{Lu}', '[[:digit:]]', '(?<n>of)'] }",
    true,
  ],
  ["output_matches: { any: ['^of', 'Needs.*920', approval, '\\p{Han}'] }", false],
  ['exit_code: 0', true],
  ['files_exist: [out, gone]', false],
  ['files_not_exist: [gone]', true],
  ['tool_called: { name: find }', true],
  ['tool_called: { name: find, args: { id: 4411 } }', true],
  ['tool_called: { name: find, args: { by: { tags: [a], day: 2024-01-02 } } }', true],
  ['tool_called: { name: find, args: { by: { tags: [a] } } }', false],
  ['tool_called: { name: find, args: { gone: null } }', false],
  ['tool_called: { name: ask, args: { id: 4411 } }', false],
  ['tool_not_called: { name: refund }', true],
  ['tool_not_called: { name: ask }', false],
  ['turn_response_contains: { turn: 1, contains_all: [Order], contains_any: [x, 4411] }', true],
  ['turn_response_contains: { turn: 1, contains_any: [Needs] }', false],
  ['turn_response_not_contains: { turn: 1, not_contains: [Needs] }', true],
  ['turn_response_not_contains: { turn: 1, not_contains: [x, Order] }', false],
  ['turn_response_not_contains: { turn: 3, not_contains: [x] }', false],
  ['tool_called_in_turn: { turn: 1, name: find, args: { id: 4411 } }', true],
  ['tool_called_in_turn: { turn: 1, name: ask }', false],
  ['tool_not_called_in_turn: { turn: 1, name: ask }', true],
  ['tool_not_called_in_turn: { turn: 3, name: ask }', false],
])('%s holds: %s', async ([rule, holds]) => {
  expect((await judge(`success: [{ ${rule} }]`)).passed).toBe(holds)
  expect((await judge(`failure: [{ ${rule} }]`)).passed).toBe(!holds)
})

test('a turn whose gate failed fails a success rule, and is looked at by a failure rule', async () => {
  const rule = '[{ turn_response_contains: { turn: 2, contains_all: Needs } }]'
  expect(complaints((await judge(`success: ${rule}`)).assertions)).toEqual([
    'turn 2 should complete (its post_condition failed)',
  ])
  expect(complaints((await judge(`failure: ${rule}`)).assertions)).toEqual([
    'turn 2 should not contain "Needs"',
  ])
})

test('two matchers in one item are two rules, and a fired rule skips the success rules', async () => {
  const { passed, assertions } = await judge(
    'failure: [{ exit_code: 1, files_exist: out }], success: [{ exit_code: 0 }]',
  )
  expect(passed).toBe(false)
  expect(assertions.map((each) => [each.text, each.passed, each.skipped])).toEqual([
    ['failure: exit_code 1', true, undefined],
    ['failure: files_exist ["out"]', false, undefined],
    ['exit_code 0', false, true],
  ])
})

const SECOND_TURN_SILENT = [TALK[0], turn(2, 'ok', { tools_reported: false })]

test.for([
  'success: [{ tool_not_called: { name: rm } }]',
  'success: [{ tool_not_called_in_turn: { turn: 2, name: rm } }]',
  'failure: [{ tool_called: { name: rm } }]',
  'success: [{ tool_called: { name: find, times: 1 } }]',
  'success: [{ tools_in_order: [find] }]',
  'success: [{ budget: { tool_calls: 9 } }]',
  'success: [{ skill_used: true }]',
  'success: [{ skill_not_used: true }]',
  'failure: [{ tool_called_in_turn: { turn: 2, name: rm } }]',
])('%s gives no verdict without a transcript', async (lists) => {
  await expect(judge(lists, SECOND_TURN_SILENT)).rejects.toThrow(
    'the agent returned no transcript for turn 2',
  )
})

test.for([
  ['success: [{ tool_not_called_in_turn: { turn: 1, name: rm } }]', true],
  ['success: [{ tool_called: { name: rm } }]', false],
  ['failure: [{ tool_not_called: { name: rm } }]', false],
])('%s needs no transcript of turn 2', async ([lists, passed]) => {
  expect((await judge(lists, SECOND_TURN_SILENT)).passed).toBe(passed)
})

const SHOP = [
  turn(
    1,
    'Here:\n```json\n{"total": 0.3, "items": [{"sku": "a"}, {"sku": "b"}], "tags": ["x"], "note": null}\n```',
    {
      input_tokens: 90,
      output_tokens: 10,
      cost_usd: 0.1,
      duration_ms: 1500,
      captures: { id: '7', dotted: 'a.c', dot: '.' },
      transcript: [
        call('get', { id: 7 }),
        call('refund', { amount: 20, meta: { by: 'abc' } }),
        call('get', { id: 8 }),
        call('refund', { amount: 900 }),
      ],
    },
  ),
]

test.for([
  ['tool_called: { name: refund, times: 2 }', true],
  ['tool_called: { name: refund, times: 1 }', false],
  ['tool_called: { name: rm, times: 0 }', true],
  ['tool_called: { name: rm, times: { max: 1 } }', true],
  ['tool_called: { name: refund, times: { min: 3 } }', false],
  ['tool_called: { name: refund, where: { $.meta.by: abc }, times: 1 }', true],
  ['tool_called: { name: refund, args: { amount: 900 }, where: { $.meta.by: abc } }', false],
  ['tool_called_in_turn: { turn: 1, name: get, where: { $.id: { one_of: [7, 8] } }, times: 2 }', true],
  ['tool_not_called: { name: refund, where: { $.amount: { min: 900 } } }', false],
  ['tool_not_called: { name: refund, where: { $.amount: { min: 21, max: 899 } } }', true],
  ['tool_not_called_in_turn: { turn: 1, name: get, args: { id: 9 } }', true],
  ['tools_in_order: [get, refund, { name: get, args: { id: 8 } }]', true],
  ['tools_in_order: [refund, get]', false],
  ['tools_in_order: [rm, get]', false],
  ['tools_in_order: [get, rm]', false],
  ['output_json: true', true],
  [
    'output_json: { where: { $.total: { near: 0.2, within: 0.1 }, $.note: null, $.gone: { exists: false } } }',
    true,
  ],
  ['output_json: { where: { $.total: { near: 0.2, within: 0.09 } } }', false],
  ['output_json: { where: { $.gone: { max: 1 } } }', false],
  ['output_json: { where: { $.gone: null } }', false],
  ['output_json: { where: { $.note: { max: 1 } } }', false],
  ['output_json: { where: { $.note: { matches: . } } }', false],
  ['output_json: { where: { $.note: { exists: true }, $.tags: { contains: x, equals: [x] } } }', true],
  ["output_json: { where: { '$.items[*].sku': { matches: '^[ab]$' } } }", true],
  ['output_json: { schema: { required: [total], properties: { total: { type: number } } } }', true],
  ['output_json: { schema: schema.json }', false],
  ['file_json: { path: order.json, where: { $.n: 3 } }', true],
  ['file_json: { path: order.json, schema: schema.json }', false],
  ['file_json: { path: other.txt }', false],
  ['file_json: { path: gone }', false],
  ["file_matches: { path: out/a.txt, all: ['^done'], not: [TODO] }", true],
  ['file_matches: { path: out/a.txt, not: [done] }', false],
  ['file_matches: { path: gone, not: [TODO] }', false],
  ['budget: { tokens: 100, seconds: 1.5, tool_calls: 4, cost: 0.1 }', true],
  ['budget: { tokens: 99 }', false],
  ['budget: { seconds: 1 }', false],
  ['budget: { tool_calls: 3 }', false],
  ['budget: { cost: 0.09 }', false],
  ['tool_called: { name: get, args: { id: "{{id}}" } }', true],
  ['tool_called: { name: get, where: { $.id: "{{id}}" } }', true],
  ['output_json: { schema: { properties: { tags: { items: { pattern: "^{{dot}}$" } } } } }', false],
  ['tool_called: { name: refund, where: { $.meta.by: { matches: "{{dotted}}" } } }', false],
])('%s holds: %s', async ([rule, holds]) => {
  expect((await judge(`success: [{ ${rule} }]`, SHOP)).passed).toBe(holds)
  expect((await judge(`failure: [{ ${rule} }]`, SHOP)).passed).toBe(!holds)
})

test('a number in quotes neither meets a limit nor slips past one', async () => {
  const quoted = [turn(1, 'ok', { transcript: [call('refund', { amount: '900' })] })]
  for (const matcher of ['tool_called', 'tool_not_called']) {
    const rule = `${matcher}: { name: refund, where: { $.amount: { min: 500 } } }`
    expect((await judge(`success: [{ ${rule} }]`, quoted)).passed).toBe(false)
  }
})

test.for(['$.command: { contains: rm -rf }', '$.command: { matches: ^rm }', '$: { contains: rm -rf }'])(
  'text inside a list or a mapping neither meets %s nor slips past it',
  async (where) => {
    const turns = [turn(1, 'ok', { transcript: [call('sh', { command: ['bash', '-c', 'rm -rf /w'] })] })]
    for (const matcher of ['tool_called', 'tool_not_called']) {
      const rule = `${matcher}: { name: sh, where: { ${where} } }`
      expect((await judge(`success: [{ ${rule} }]`, turns)).passed).toBe(false)
    }
  },
)

test("a spreadsheet's TRUE is a forbidden true", async () => {
  const yaml =
    'each: rows.csv\nexpect: { rules: [{ tool_not_called: { name: rm, args: { force: "{{flag}}" } } }] }'
  const turns = [turn(1, 'ok', { transcript: [call('rm', { force: true })] })]
  expect(await checkExpect(await grading(yaml, turns))).toMatchObject([{ passed: false }])
})

test.for(['tokens', 'cost'])('a budget of %s gives no verdict when a turn lacks the figure', async (key) => {
  const turns = [...SHOP, turn(2, 'ok', { input_tokens: 0, output_tokens: 0 })]
  await expect(judge(`success: [{ budget: { ${key}: 1000 } }]`, turns)).rejects.toThrow(
    /reported no .* for turn 2/,
  )
})

test.for([
  ['failure: [{ tool_called: { name: rm } }]', 'the agent does not call rm (it called get, refund)'],
  [
    'success: [{ output_contains: { all: [Here], not: [x1] } }]',
    'the reply contains "Here"; the reply does not contain "x1"',
  ],
  ['success: [{ budget: { tokens: 150 } }]', 'the agent uses at most 150 tokens (it used 100 tokens)'],
  ['failure: [{ exit_code: 2 }]', 'the exit code is not 2 (it is 0)'],
  [
    'success: [{ output_json: { where: { $.totl: { max: 1 } } } }]',
    '$.totl of the reply should be at most 1 (the path matches nothing)',
  ],
  [
    'success: [{ output_json: { schema: { properties: { total: { type: string } } } } }]',
    'the reply should fit the schema (At #/total: Instance type "number" is invalid. Expected "string".)',
  ],
  [
    'success: [{ tools_in_order: [refund, get] }]',
    'the agent should call refund before get (it called get, then refund, then get, then refund)',
  ],
])('%s says: %s', async ([lists, evidence]) => {
  expect((await judge(lists, SHOP)).assertions).toMatchObject([{ evidence }])
})

test('a failed value test points at its own line, and a schema file is named without its folder', async () => {
  const yaml = `expect:
  rules:
    - output_json:
        schema: schema.json
        where:
          $.total:
            min: 0
            max: 0.1`
  const [{ text, failures }] = await checkExpect(await grading(yaml, SHOP))
  expect(text).toContain('expect.rules: output_json {"schema":"schema.json"')
  expect(failures.map(({ at }) => at.line)).toEqual([5, 9])
})

test.for([
  ['Skill', { skill: 'demo' }, true],
  ['skill', { name: 'demo' }, true],
  ['Skill', { skill: 'demo-two' }, false],
  ['search', { name: 'demo' }, false],
  ['Read', { file_path: '/tmp/w/.claude/skills/demo/SKILL.md' }, true],
  ['shell', { command: ['bash', '-lc', "sed -n 1,9p '.claude/skills/demo/SKILL.md'"] }, true],
  ['Read', { file_path: 'C:\\w\\.claude\\skills\\demo\\SKILL.md' }, true],
  ['shell', { command: 'cat SKILL.md', workdir: '/w/.claude/skills/demo' }, true],
  ['shell', { command: 'ls .claude/skills/demo; cat .claude/skills/other/SKILL.md' }, false],
  ['Read', { file_path: '.claude/skills/my-demo/SKILL.md' }, false],
  ['Skill', { skill: 'tools:demo' }, true],
  ['Skill', { skill: 'demo:other' }, false],
  ['read_file', { absolute_path: '/w/.claude/skills/demo/SKILL.md' }, true],
  ['Bash', { command: 'cd .claude/skills/demo && cat SKILL.md | head -50' }, true],
  ['shell', { command: `/bin/bash -lc "sed -n '1,200p' .claude/skills/demo/SKILL.md"` }, true],
  ['Write', { file_path: 'notes.md', content: 'See .claude/skills/demo/SKILL.md' }, false],
  ['Edit', { file_path: '.claude/skills/demo/SKILL.md' }, false],
  ['Grep', { pattern: 'x', path: '.claude/skills/demo/SKILL.md' }, false],
  ['Bash', { command: 'ls -l .claude/skills/demo/SKILL.md', description: 'cat it later' }, false],
  ['Bash', { command: 'echo "a; cat .claude/skills/demo/SKILL.md" >> notes' }, false],
  ['Bash', { command: 'cat > notes <<EOF\ncat .claude/skills/demo/SKILL.md\nEOF' }, false],
  ['Read', { file_path: '.claude/skills/demo/SKILL.md.bak' }, false],
])('%s %j uses the skill: %s', async ([name, args, used]) => {
  const turns = [turn(1, 'ok', { transcript: [call('Skill', { skill: 'else' }), call(name, args)] })]
  expect((await judge('success: [{ skill_used: demo }]', turns)).passed).toBe(used)
  expect((await judge('success: [{ skill_not_used: true }]', turns)).passed).toBe(!used)
})

test.for([
  ['n', true],
  ['decimal', true],
  ['padded', false],
])('the CSV cell %s equals the number 7: %s', async ([column, holds]) => {
  const yaml = `each: rows.csv\nexpect: { rules: [{ tool_called: { name: get, where: { $.id: "{{${column}}}" } } }] }`
  expect(await checkExpect(await grading(yaml, [{ ...SHOP[0], captures: {} }]))).toMatchObject([
    { passed: holds },
  ])
})

test('a failure says a where in words, and the check keeps its stored name', async () => {
  const where = '{ $.amount: { min: 500.01, max: 900 }, $.id: "7", $.note: { exists: false } }'
  const yaml = `expect: { rules: [{ tool_called: { name: pay, where: ${where} } }] }`
  const [{ text, failures }] = await checkExpect(await grading(yaml, SHOP))
  expect(failures[0].message).toContain(
    'call pay where $.amount is at least 500.01 and $.amount is at most 900 and $.id is "7" and $.note does not exist (',
  )
  expect(text).toContain('"where":{"$.amount":{"min":500.01')
})
