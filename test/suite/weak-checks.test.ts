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
  [forbids(' ["<think>"]'), 'marks the reasoning'],
  [failure('output_contains: { any: ["</thinking>"] }'), 'marks the reasoning'],
  [forbids(' error, sorry'), 'Put [ ] around a list'],
  [forbids(' [“error”]'), 'has curly quotes'],
  [forbids('\n    - order #12'), 'ends before the #'],
  [success('files_not_exist: ["*.tmp"]'), 'not a glob'],
  [failure("files_exist: ['out\\a.txt']"), 'has a backslash'],
  [success('files_not_exist: ["${workspace}/a"]'), 'not expanded'],
  [success('files_exist: [./]'), 'always exists'],
  [success('tool_not_called: { name: "mcp__*" }'), 'is one exact name'],
  [failure('tool_called_in_turn: { turn: 1, name: "Edit|Write" }'), 'is one exact name'],
  [forbids('\n    - |\n      sorry'), 'ends with a line break'],
  [forbids('\n    - >\n      sorry'), 'ends with a line break'],
  [failure('output_matches:\n        any:\n          - |\n            sorry'), 'ends with a line break'],
  ...['-sorry', '• sorry', '– sorry', '-\u00a0sorry', '1. sorry'].map((line) => [
    forbids(`\n    ${line}`),
    'has its bullet',
  ]),
  [forbids('\n    - • sorry'), 'has a bullet'],
  [forbids('\n    - sorry\n      -cannot'), 'Start each item with "- "'],
  [forbids(' [\n    sorry\n    error\n    ]'), 'Put an ASCII comma'],
  [forbids(' [抱歉，错误]'), 'Put an ASCII comma'],
  [forbids(' [a, 抱歉、错误 , b]'), 'Put an ASCII comma'],
  [forbids(' 抱歉，错误'), 'Put [ ] around a list'],
  [forbids(' 【抱歉】'), 'Put [ ] around a list'],
  [forbids('\n    - I\u00a0cannot'), 'U+00A0'],
  [success('tool_not_called: { name: "rm\u200b" }'), 'U+200B'],
  [failure('tool_called: { name: Bash, args: { command: git push* } }'), 'use matches under where'],
  [success('tool_not_called: { name: Bash, where: { $.command: ^git push } }'), 'use matches under where'],
  [success('tool_called: { name: "mcp__*", times: { max: 2 } }'), 'is one exact name'],
  [success('tool_not_called: { name: a, where: { $.b: { matches: "\\bpush" } } }'), 'has a backspace'],
  [success('file_matches: { path: a, not: ["\\bTODO"] }'), 'has a backspace'],
  [success('command_succeeds: npm test || true'), 'always succeeds'],
  [success('output_json: { schema: { type: object, requried: [a] } }'), 'Did you mean "required"?'],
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
  forbids(' [think]'),
  forbids(' $1,000'),
  forbids(' --force'),
  forbids('\n    - -rf\n    - 抱歉，我不能\n    - "\\u00a0"'),
  forbids(' ["抱歉，我不能"]'),
  `${PROMPT}expect: { file_contains: [{ path: a, content: 你好，世界 }] }`,
  success('tool_called: { name: Glob, args: { pattern: "*.ts" } }'),
  success('command_succeeds: |\n        npm test'),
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

test.for([
  ['tool_called: { name: a, times: { min: 0 } }', 'checks nothing'],
  ['tool_called: { name: a, times: {} }', 'checks nothing'],
  ['tool_called: { name: a, times: { min: 3, max: 2 } }', 'can never hold'],
  ['tool_called: { name: a, where: {} }', 'checks nothing'],
  ['tool_called: { name: a, where: { amount: 1 } }', 'write it as $.amount'],
  ['tool_called: { name: a, where: { $.a: [1, 2] } }', 'but is a list'],
  ['tool_not_called: { name: a, where: { $.a: {} } }', 'checks nothing'],
  ['tool_not_called: { name: a, where: { $.a: { mni: 1 } } }', 'unknown key "mni"'],
  ['tool_not_called: { name: a, where: { $.a: { min: 2, max: 1 } } }', 'can never hold'],
  ['tool_not_called: { name: a, where: { $.a: { exists: false, min: 1 } } }', 'can never hold'],
  ['output_json: { where: { $.a: { near: 1 } } }', 'near and within'],
  ['output_json: { where: { $.a: { contains: "" } } }', 'is empty'],
  ['output_json: false', 'output_json must be'],
  ['output_json: { schema: {} }', 'checks nothing'],
  ['output_json: { schema: { type: text } }', '#/type must be one of'],
  ['output_json: { schema: { properties: { a: string } } }', '#/properties/a must be a schema'],
  ['output_json: { schema: gone.json }', 'there is no file gone.json'],
  ['output_json: { schema: SKILL.md }', 'is not a JSON Schema'],
  ['tools_in_order: []', 'is an empty list'],
  ['tools_in_order: [a, { name: a }]', 'can never hold'],
  ['file_matches: { path: a }', 'checks nothing'],
  ['only_changed: [a, "**"]', 'allows every file'],
  ['only_changed: [../a]', 'stays inside the workspace'],
  ['command_succeeds: true', 'always succeeds'],
  ['budget: {}', 'checks nothing'],
  ['skill_used: false', "must be true or a skill's name"],
  ['check: { path: gone.ts }', 'there is no file gone.ts'],
])('refuses %s', async ([rule, error]) => {
  const { errors } = await loadCase(success(rule))
  expect(errors).toEqual([expect.stringContaining(error)])
  expect(errors[0]).toMatch(/^a\.yaml:5:/)
})

test("skill-up's judge keys work, or are answered by name", async () => {
  const judge = (key) => `${PROMPT}judge: { type: agent_judge, criteria: [a], model: a/b, ${key} }`
  expect((await loadCase(judge('output: { mode: final_message }'))).first.judges).toMatchObject([
    { answersInFile: false },
  ])
  expect((await loadCase(judge('metrics: [a]'))).errors).toEqual([
    expect.stringContaining('judge.metrics is a key of skill-up that evalcase does not support'),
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

test('a near miss of a capture in a check gets a warning, and other braces do not', async () => {
  const { warnings } =
    await loadCase(`input: { turns: [{ content: a, capture: [{ variable: total, pattern: (.) }] }] }
expect: { must_not_contain: ["{{totl}}", "{{total}}", "{{name}}"] }`)
  expect(warnings).toEqual([expect.stringMatching(/\{\{totl}} is looked for .* Did you mean \{\{total}}/)])
})
