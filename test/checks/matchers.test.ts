// Each matcher, from its YAML to what it says of a recording.
import { symlinkSync } from 'node:fs'
import { expect, test } from 'vitest'
import { checkExpect } from '../../src/judge/expect.js'
import { ruleJudge } from '../../src/judge/rules.js'
import { Masker } from '../../src/system/mask.js'
import { loadCase } from '../support/load.js'

const INPUT = 'input: { turns: [{ content: a }, { content: b }, { content: c }] }\n'
const call = (name, args = {}) => ({ role: 'tool_call', tool_call: { name, arguments: args } })
const turn = (turn_number, response, more) => ({
  turn_number,
  response,
  status: 'completed',
  exit_code: 0,
  transcript: [],
  captures: {},
  tools_reported: true,
  ...more,
})

const TALK = [
  turn(1, 'Order 4411', { transcript: [call('find', { id: 4411, by: { day: '2024-01-02', tags: ['a'] } })] }),
  turn(2, 'Needs Approval\nof  $920', { status: 'failed', transcript: [call('ask')] }),
  turn(3, undefined, { status: 'skipped' }),
]
const FILES = {
  'out/a.txt': '\ufeffdone 你好',
  'golden.txt': '\ufeff\r\nNeeds Approval\r\nof  $920\r\n',
  'other.txt': 'Needs Approval',
}

async function grading(yaml, turns = TALK) {
  const { first, project, errors } = await loadCase(INPUT + yaml, { files: FILES })
  expect(errors).toEqual([])
  const attempt = { workspace: project.root, ownPaths: new Set(), masker: new Masker([]) }
  return { evalCase: first, recording: { turns }, attempt, keepFile: (path) => `checked/${path}` }
}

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
  ['tool_called: { name: Find }', false],
  ['tool_called: { name: find, args: { id: 4411 } }', true],
  ['tool_called: { name: find, args: { id: "4411" } }', false],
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
