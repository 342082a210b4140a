import { execFileSync } from 'node:child_process'
import { expect, test } from 'vitest'
import { checksOf } from '../../src/suite/grading/needs.js'
import { findFiles } from '../../src/system/globs.js'
import { fillPlaceholders } from '../../src/system/placeholders.js'
import { goRegex } from '../../src/system/regex.js'
import { ENGINE, loadCase, loadEval } from '../support/load.js'

const TEMPLATE = 'input: { prompt: "{{Country name}}?" }\nexpect: { must_contain: ["{{首都}}"] }\n'
const fromFile = (name, text, template = TEMPLATE) =>
  loadCase(`each: ${name}\n${template}`, { files: { [name]: text } })
const fromRows = (rows, template) => fromFile('d.json', JSON.stringify(rows, null, 1), template)
const summary = ({ cases }) =>
  cases.map((each) => [each.id, each.turns[0].text, ...each.expect[0].args, each.row.at.line])

test.for([
  ['d.csv', 'plain', 'Country name,首都\n"a, b",007\nc,1.10\n', 2, 3],
  ['d.csv', 'from Excel', '\ufeffCountry name;首都;;\r\n;;;\r\na, b;007;;\r\nc;1.10;;\r\n;;;\r\n', 3, 4],
  ['d.csv', 'under a title', 'Capitals; 2025,\nBy: me,\n\nCOUNTRY_NAME ,首都\n"a, b",007\n\nc,1.10', 5, 7],
  ['d.csv', 'with sep= and CR', 'sep=;\rCountry name;首都\ra, b;007\rc;1.10\r', 3, 4],
  ['d.csv', 'typed by hand', 'Country name, 首都\n"a, b", 007\nc, 1.10\n', 2, 3],
  ['d.csv', 'with line breaks', 'note,Country name,首都\n"x\r\ny","a, b",007\n5" disk,c,1.10\n', 2, 4],
  ['d.csv', 'in a fence', '```csv\nCountry name,首都\n"a, b",007\nc,1.10\n```\n', 3, 4],
  [
    'd.jsonl',
    'with comments',
    '// top\n{"Country name":"a, b","首都":"007"}, # "x"\n{"Country name":"c","首都":1.10,}',
    2,
    3,
  ],
  [
    'd.json',
    'with comments',
    '[/* one\n*/{"Country name":"a, b","首都":"007"},\n{"Country name":"c","首都":1.10}, // ]\n]',
    2,
    3,
  ],
  ['d.TSV', 'plain', 'Country name\t首都\na, b\t007\nc\t1.10\n', 2, 3],
  [
    'd.jsonl',
    'plain',
    '\ufeff{"Country name":"a, b","首都":"007"}\r\n\r\n{"Country name":"c","首都":1.10}',
    1,
    3,
  ],
  [
    'd.json',
    'wrapped',
    '{"rows": [\n{"Country name":"a, b","首都":"007"},\n{"Country name":"c","首都":1.10}]}',
    2,
    3,
  ],
  [
    'd.yaml',
    'plain',
    '- &r { Country name: "a, b", 首都: 007 }\n- { <<: *r, Country name: c, 首都: 1.10 }\n',
    1,
    2,
  ],
])('%s %s', async ([name, , text, first, second]) => {
  const { suite, errors, warnings, project } = await fromFile(name, text)
  expect([errors, warnings]).toEqual([[], []])
  expect(summary(suite)).toEqual([
    ['a-1', 'a, b?', '007', first],
    ['a-2', 'c?', '1.10', second],
  ])
  expect(suite.cases[0].row.at.file).toBe(project.path(name))
  expect(await findFiles(suite.skills[0].files)).toEqual(['SKILL.md'])
  expect((await Promise.all(suite.caseSources.map((set) => findFiles(set)))).flat()).toEqual([name])
})

test('one column, whose cells have commas', async () => {
  const { suite } = await fromFile(
    'd.csv',
    'q\nHello, world\nBye\n',
    'input: { prompt: "{{q}}" }\nexpect: { exit_code: 0 }',
  )
  expect(suite.cases.map(({ turns }) => turns[0].text)).toEqual(['Hello, world', 'Bye'])
})

test('ids come from the template, the id column or the number', async () => {
  const ids = async (id) =>
    (await loadCase(`${id}each: [{ id: x, q: a }, { q: b }]\ninput: { prompt: "{{q}}" }`)).suite.cases.map(
      ({ id }) => id,
    )
  expect(await ids('')).toEqual(['a-x', 'a-2'])
  expect(await ids('id: mine\n')).toEqual(['mine-x', 'mine-2'])
  expect(await ids('id: q-{{ q }}\n')).toEqual(['q-a', 'q-b'])
})

test('a value that is only a column takes a list, a number or a flag whole', async () => {
  const template = `input: { prompt: "{{list}}" }
vars: { n: "{{n}}", text: "n={{n}}", list: "{{list}}" }
constraints: { trials: "{{n}}" }
expect: { must_contain: "{{list}}", must_not_contain: [z, "{{list}}"] }`
  const { first, errors } = await fromRows([{ n: 3, list: ['a', 1], secret: 's' }], template)
  expect(errors).toEqual([])
  expect(first).toMatchObject({ trials: 3, turns: [{ text: '["a",1]' }], row: { values: { secret: 's' } } })
  expect(first.vars).toEqual({ n: 3, text: 'n=3', list: ['a', 1] })
  expect(first.expect.map(({ args }) => args)).toEqual([
    ['a', '1'],
    ['z', 'a', '1'],
  ])
})

test("a spreadsheet's cell is a number or a flag only where one is needed, and an empty one is no setting", async () => {
  const template = `input: { prompt: hi }
skip: "{{skip}}"
required: "{{must}}"
tags: ["{{tag}}"]
vars: { n: "{{n}}" }
expect: { rules: [{ tool_called: { name: t, times: "{{n}}" } }] }`
  const { suite, errors } = await fromFile('d.csv', 'n,skip,must,tag\n2,,TRUE,\n03,later,0,slow\n', template)
  expect(errors).toEqual([])
  expect(suite.cases).toMatchObject([
    { skip: undefined, required: true, tags: [], vars: { n: '2' }, expect: [{ args: { times: 2 } }] },
    { skip: 'later', required: false, tags: ['slow'], vars: { n: '03' }, expect: [{ args: { times: 3 } }] },
  ])
})

test('text from a row stays text in a regex, a command, a glob and a later filling', async () => {
  const text = `a.* (b) '"; echo $HOME \`id\` {{other}} {{t}} $& \${X}`
  const template = `input:
  turns:
    - { content: "{{x}}", capture: [{ variable: t, pattern: 'id=(.+)' }] }
    - { content: "{{t}}|{{x}}" }
context: { files: { "{{other}}.txt": "{{x}}" } }
expect:
  rules:
    - output_matches: { all: ["^{{x}}$", "{{other}}"] }
    - command_succeeds: printf '%s|' {{x}} "{{x}}" '{{x}}'
    - only_changed: ["src/{{other}}"]`
  const { first, errors } = await fromRows([{ x: text, other: '[o]' }], template)
  expect(errors).toEqual([])
  const [matches, command, changed] = checksOf(first).map(({ args }) => args)
  const captured = new Map([[first.turns[0].captures[0].variable, '7']])

  expect(first.turns.map((turn) => fillPlaceholders(turn.text, captured))).toEqual([text, `7|${text}`])
  expect([text, text.replace('.*', 'aa')].map((reply) => goRegex(matches.all[0]).test(reply))).toEqual([
    true,
    false,
  ])
  expect(goRegex(matches.all[1]).test('o')).toBe(false)
  expect(execFileSync('sh', ['-c', command], { encoding: 'utf8' })).toBe(`${text}|`.repeat(3))
  expect(changed).toEqual(['src/\\[o\\]'])
  expect(first.context.files).toMatchObject([{ path: '[o].txt', content: text }])
})

test("a cell stays text at the start of a glob, in \\Q…\\E and in a schema's pattern", async () => {
  const template = `input: { prompt: hi }
expect:
  rules:
    - only_changed: ["{{x}}"]
    - output_matches: { all: ['^\\Q({{x}})\\E$'] }
    - output_json: { schema: { properties: { pattern: { pattern: "^{{x}}$" } } } }`
  const { first, errors } = await fromRows([{ x: '[id].ts' }], template)
  expect(errors).toEqual([])
  const [changed, matches, json] = checksOf(first).map(({ args }) => args)
  expect(changed).toEqual(['\\[id\\].ts'])
  expect(goRegex(matches.all[0]).test('([id].ts)')).toBe(true)
  expect(json.schema.properties.pattern.pattern).toBe('^(?:\\[id\\]\\.ts)$')
})

test("a bad row is that row's error alone, and names its line", async () => {
  const template =
    'input: { prompt: "{{q}}" }\nexpect: { must_not_contain: ["no {{a}}"], files_exist: ["{{f}}"] }'
  const { suite, errors } = await fromFile(
    'd.csv',
    'q,a,f\n1,x,y\n2, ,y\n,x,y\n4,x,../y\n5,x,y,z\n',
    template,
  )
  expect(suite.cases.map((each) => 'errors' in each)).toEqual([false, true, true, true, true])
  expect(errors).toEqual([
    expect.stringMatching(
      /^a.yaml:3:\d+: expect.must_not_contain\[0\] is left empty.* a \(row at d.csv:3:1\)/,
    ),
    expect.stringMatching(/input.prompt is blank \(row at d.csv:4:1\)/),
    expect.stringMatching(/stays inside.*d.csv:5:1/),
    expect.stringMatching(/^d.csv:6:1: the row has 4 cells, and the header has 3/),
  ])
})

test.for([
  [
    'd.csv',
    'Country nam,首都\na,b\nc,d',
    /^a.yaml:2:18: the dataset has no column "Country name". Did you mean "Country nam"/,
  ],
  ['d.csv', 'Country name,首都\n,\n', /^a.yaml:1:7: the dataset has no rows/],
  ['d.jsonl', '\n', /no rows/],
  ['d.json', '[]', /no rows/],
  ['d.csv', 'Country name,首都\na,b\n"c,d\ne,f\n', /^d.csv:3:1: a cell starts with a quote/],
  ['d.csv', 'Country name,首都,首都\na,b,c', /two columns have the name "首都"/],
  ['d.csv', Buffer.from('Country name\ncafé', 'latin1'), /not UTF-8/],
  ['d.jsonl', '{"a":1}\n{"a":}\n', /^d.jsonl:2:\d+: not valid JSON/],
  ['d.jsonl', '{"a":1}\n/* off\n{"a":2}\n', /^d.jsonl:2:\d+: not valid JSON/],
  ['d.json', '[{"a":\nNaN}]', /^d.json:2:1: not valid JSON: a value is/],
  ['d.yaml', 'a: 1', /must be a list of rows/],
  ['d.xlsx', 'PK', /must be a .csv/],
  ['d.csv', `Country name,首都\n${'a,b\n'.repeat(100_001)}`, /over the limit of 100,000 rows/],
  ['d.jsonl', '{}\n'.repeat(100_001), /over the limit of 100,000 rows/],
])('refused, %#: %s', async ([name, text, message]) => {
  expect((await fromFile(name, text)).errors).toEqual([expect.stringMatching(message)])
})

test('what is wrong with the template is said once', async () => {
  const rows = [{ q: 'a', t: 1 }, { q: 'b' }, { q: 'c' }]
  const prompt = 'input: { prompt: "{{q}}" }\n'
  expect((await fromRows(rows, `${prompt}expect: { must_contains: a }`)).errors).toHaveLength(1)
  expect((await fromRows(rows, prompt)).warnings).toEqual([expect.stringContaining('asserts nothing')])
  const turns =
    'input: { turns: [{ content: a, capture: [{ variable: t, pattern: (.) }] }, { content: "{{t}}" }] }'
  expect((await fromRows(rows, turns)).errors).toEqual([
    expect.stringContaining('both a column and a capture'),
  ])
})

test('the text [] is an answer, and an empty list is none', async () => {
  const template = 'input: { prompt: hi }\nexpect: { must_contain: ["{{a}}"] }'
  const { first, errors } = await fromRows([{ a: '[]' }, { a: [] }], template)
  expect(first.expect[0].args).toEqual(['[]'])
  expect(errors).toEqual([expect.stringContaining('is left empty')])
})

test('a gap in the prompt gets a warning', async () => {
  expect((await fromFile('d.csv', 'Country name,首都\n,b \n')).warnings).toEqual([
    expect.stringMatching(/has a gap.*d.csv:2/),
  ])
})

test("a column in the suite's own checks is refused", async () => {
  const suite = '  defaults: { expect: { must_not_contain: "{{q}}" } }'
  const { errors } = await loadCase('each: [{ q: a }]\ninput: { prompt: "{{q}}" }', { suite })
  expect(errors).toEqual([expect.stringMatching(/^eval.yaml:.*only in the case that has each/)])
})

test('the agent is not given the dataset', async () => {
  const { errors } = await fromFile(
    'data/d.csv',
    'Country name,首都\na,b',
    `${TEMPLATE}context: { repo_fixture: data }`,
  )
  expect(errors).toEqual([expect.stringContaining('holds the answers')])
})

test('a dataset among the case files is not taken for one, and equal ids name their rows', async () => {
  const files = {
    'c/t.yaml': `each: c/rows.yaml\nid: "{{首都}}"\n${TEMPLATE}`,
    'c/rows.yaml': '- { Country name: a, 首都: b }\n'.repeat(2),
  }
  const { errors } = await loadEval(`${ENGINE}cases: { files: c/*.yaml }`, { files })
  expect(errors).toEqual([expect.stringContaining('c/rows.yaml:1:3 and c/rows.yaml:2:3')])
})

test('a row with no file to attach sends none', async () => {
  const files = { 'd.csv': 'text,file\na,f.txt\nb,\n', 'f.txt': 'x' }
  for (const attachments of ['["{{file}}"]', '"{{file}}"']) {
    const text = `each: d.csv\ninput: { prompt: "{{text}}", attachments: ${attachments} }\nexpect: { must_contain: x }`
    const { suite, errors } = await loadCase(text, { files })
    expect(errors).toEqual([])
    expect(suite.cases.map(({ turns }) => turns[0].attachments?.length ?? 0)).toEqual([1, 0])
  }
})
