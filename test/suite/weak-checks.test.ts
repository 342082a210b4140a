// Checks that would pass whatever the agent does.
import { expect, test } from 'vitest'
import { loadCase, PROMPT } from '../support/load.js'

const under = (list, rule) => `${PROMPT}judge:\n  type: rule_based\n  ${list}:\n    - ${rule}\n`
const success = (rule) => under('success', rule)
const failure = (rule) => under('failure', rule)
const forbids = (list) => `${PROMPT}expect:\n  must_not_contain:${list}\n`

test.for([
  ...['.*', '(?s).*', '(?i)', 'yes|', '(ok)?', '^', '$', '\\d*'].map((pattern) => [
    success(`output_matches: { any: ['${pattern}'] }`),
    'matches every text',
  ]),
  [failure("output_matches: { not: ['x*'] }"), 'matches every text'],
  [failure('output_matches: { any: ["\\berror\\b"] }'), 'has a backspace'],
  [success('output_matches: { not: [/error/i] }'), 'Write /word/i as (?i)word'],
  [failure('output_contains: { all: [fatal error], not: [error] }'), 'can never fire'],
  [failure('output_matches: { any: [a, b], not: [b, a] }'), 'can never fire'],
  [success('output_contains: { all: [" "] }'), 'is blank'],
  [forbids(' ["(?i)error"]'), 'For a regex, use output_matches'],
  [forbids(' error, sorry'), 'Put [ ] around a list'],
  [forbids(' [“error”]'), 'has curly quotes'],
  [forbids('\n    - issue #12'), 'ends before the #'],
  [success('files_not_exist: ["*.tmp"]'), 'not a glob'],
  [failure("files_exist: ['out\\a.txt']"), 'has a backslash'],
  [success('files_not_exist: ["${workspace}/a"]'), 'not expanded'],
  [success('files_exist: [./]'), 'always exists'],
  [success('tool_not_called: { name: "mcp__*" }'), 'is one exact name'],
  [failure('tool_called_in_turn: { turn: 1, name: "Edit|Write" }'), 'is one exact name'],
])('warns of %j', async ([text, warning]) => {
  const { errors, warnings } = await loadCase(text)
  expect(errors).toEqual([])
  expect(warnings).toEqual([expect.stringContaining(warning)])
  expect((await loadCase(text, { options: { strict: true } })).errors).toEqual([
    expect.stringContaining(warning),
  ])
})

test.for([
  ...['^$', '^.*$', '(?s)^.{0,500}$', '^[^!]*$', '.+', '\\b', '\\B', '^\\Q'].map((pattern) =>
    success(`output_matches: { all: ['${pattern}'] }`),
  ),
  failure("output_matches: { all: ['.*'] }"),
  failure('output_contains: { all: [error], not: [no error] }'),
  failure('output_contains: { any: [a, b], not: [a] }'),
  success('files_exist: ["a*b"]'),
  forbids(' "Sorry, no"'),
  forbids(' $1,000'),
  forbids(' ["{{name}}"]'),
  forbids(' [" ", "\\n", "“quoted”"]'),
  forbids('\n    - sorry # 1 of many\n    - a long text\n      on two lines'),
  `title: “Quoted”\n${forbids(' sorry')}`,
])('says nothing of %j', async (text) => {
  expect(await loadCase(text)).toMatchObject({ errors: [], warnings: [] })
})

test.for([
  ['\n    - sorry\n     - cannot', 'sorry - cannot'],
  ['\n    sorry\n    cannot', 'sorry cannot'],
  ['\n    -sorry\n    -cannot', '-sorry -cannot'],
])('refuses items that YAML joins into one text: %j', async ([list, joined]) => {
  expect((await loadCase(forbids(list))).errors).toEqual([
    expect.stringContaining(`expect.must_not_contain is read as the one text "${joined}"`),
  ])
})

test("warns of checks that are indented into the prompt, when the suite's judge would hide it", async () => {
  const text = 'input:\n  prompt: |\n    Say hi.\n    expect:\n      must_contain: [hi]\n'
  const { warnings } = await loadCase(text, { suite: '  defaults: { expect: { exit_code: 0 } }\n' })
  expect(warnings).toEqual([
    'a.yaml:2:11: input.prompt has the line "expect:" in it. If that is a check, indent it less',
  ])
})

test('a weak default is reported once, however many cases have it', async () => {
  const suite = '  defaults: { expect: { files_not_exist: "*.log" } }\n'
  expect((await loadCase(PROMPT, { suite })).warnings).toEqual([
    'eval.yaml:6:42: cases.defaults.expect.files_not_exist[0] is one path and not a glob, so no other name matches it (found "*.log")',
  ])
})

test.for([
  [
    'checks: { must_contain: [a] }',
    'unknown key "checks" holds the check must_contain, which would never run',
  ],
  ['assertions: [{ tool_called: { name: a } }]', 'it belongs under judge.success or judge.failure'],
  ['shared: &checks { must_contain: [a] }', undefined],
  ['interface: { exit_code: 0 }', undefined],
])('beside a real check, %s', async ([extra, error]) => {
  const { errors } = await loadCase(`${forbids(' [sorry]')}${extra}\n`)
  expect(errors).toEqual(error ? [expect.stringContaining(error)] : [])
})
