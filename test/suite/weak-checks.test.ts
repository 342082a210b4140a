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
  [success('output_contains: { all: [" "] }'), 'is blank'],
  [success('output_json: { schema: { type: object, discriminator: a } }'), 'is no keyword'],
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
  success('command_succeeds: test -f a || { echo no; exit 1; }'),
  success('command_succeeds: test "$(cat a || echo 0)" = 1'),
  success('output_json: { schema: { type: integer, format: int64 } }'),
  success('output_json: { schema: { type: string, format: uuid4 } }'),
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
  ['command_succeeds: npm test || true', 'always succeeds'],
  ['command_succeeds: test -f a && echo OK || echo "not; there" >&2', 'always succeeds'],
  ...[
    'a || { echo no; }',
    'a || /bin/true',
    'npm test &',
    'npm test > log 2>&1 || tail -20 log',
    'a && b &\nc > log 2>&1 &\nwait',
    'a ||\n  echo no | tee log',
    '# Tests.\na \\\n || true',
    'if a; then echo yes; else echo no; fi',
  ].map((run) => [`command_succeeds: ${JSON.stringify(run)}`, 'always succeeds']),
  ['files_exist: [./]', 'always exists'],
  ['files_not_exist: [~/.ssh/id]', 'not expanded'],
  ['output_json: { schema: { type: object, requried: [a] } }', 'Did you mean "required"?'],
  ['output_json: { schema: { type: string, min_length: 1 } }', 'Did you mean "minLength"?'],
  ['output_json: { schema: { type: string, format: datetime } }', 'Did you mean "date-time"?'],
  ['output_json: { schema: { type: object, total: { type: number } } }', 'under properties?'],
  ['output_contains: { not: ["${vars.a}"] }', 'the case has no vars'],
  ['budget: {}', 'checks nothing'],
  ['skill_used: false', "must be true or a skill's name"],
  ['check: { path: gone.ts }', 'there is no file gone.ts'],
])('refuses %s', async ([rule, error]) => {
  const { errors } = await loadCase(success(rule))
  expect(errors).toEqual([expect.stringContaining(error)])
  expect(errors[0]).toMatch(/^a\.yaml:5:/)
})

test.for([
  'output_contains: { all: [fatal error], not: [error] }',
  'output_matches: { any: [a, b], not: [b, a] }',
])('refuses a failure rule that can never fire: %s', async (rule) => {
  expect((await loadCase(failure(rule))).errors).toEqual([expect.stringContaining('can never fire')])
})

test('refuses a tool that a mocked server lacks', async () => {
  const settings = {
    files: { 'shop.yaml': 'tools: { refund: { response: ok } }' },
    suite: 'mcp: { servers: [{ name: shop, mode: mocked, config_ref: shop.yaml }] }\n',
    options: { engine: 'claude_code' },
  }
  const errorsOf = async (name) =>
    (await loadCase(success(`tool_not_called: { name: ${name} }`), settings)).errors
  expect(await errorsOf('mcp__shop__refunds')).toEqual([
    expect.stringMatching(/^a.yaml:5:.*It has mcp__shop__refund$/),
  ])
  expect([...(await errorsOf('mcp__shop__refund')), ...(await errorsOf('mcp__bank__pay'))]).toEqual([])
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

test("refuses checks that are indented into the prompt, also when the suite's judge would hide it", async () => {
  const text = 'input:\n  prompt: |\n    Say hi.\n    expect:\n      must_contain: [hi]\n'
  const { errors } = await loadCase(text, { suite: '  defaults: { expect: { exit_code: 0 } }\n' })
  expect(errors).toEqual([expect.stringContaining('a.yaml:2:11: input.prompt has "expect:" in it')])
  expect((await loadCase('input: { prompt: "What I expect: a list. The judge: you" }')).errors).toEqual([])
})

test('a weak default is reported once, however many cases have it', async () => {
  const suite = '  defaults: { expect: { must_contain: " " } }\n'
  expect((await loadCase(PROMPT, { suite })).warnings).toEqual([
    'eval.yaml:6:39: cases.defaults.expect.must_contain[0] is blank, so nearly every text contains it',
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

test('a near miss of a capture in a check is refused, and other braces are not', async () => {
  const { errors } =
    await loadCase(`input: { turns: [{ content: a, capture: [{ variable: total, pattern: (.) }] }] }
expect: { must_not_contain: ["{{totl}}", "{{total}}", "{{name}}"] }`)
  expect(errors).toEqual([
    expect.stringMatching(/\{\{totl}} would be looked for .* Did you mean \{\{total}}/),
  ])
})
