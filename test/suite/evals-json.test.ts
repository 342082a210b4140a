// evals.json as people write it. Each sample is loaded in place and after `import`, with the same result.
import { readFileSync } from 'node:fs'
import { expect, test, vi } from 'vitest'
import { importEvals } from '../../src/cli/import.js'
import { loadSuites } from '../../src/suite/load.js'
import { findFiles } from '../../src/system/globs.js'
import { load } from '../support/load.js'

const FILE = 'evals/evals.json'
const skill = (name) => `---\nname: ${name}\n---\n`

async function workspaceOf({ fixture, files, copies = [] }) {
  const inFixture = fixture ? await findFiles({ root: fixture.value, include: ['**'], exclude: [] }) : []
  const copied = [...copies, ...inFixture.map((path) => ({ path, source: `${fixture.value}/${path}` }))]
  return Object.fromEntries([
    ...copied.map(({ path, source }) => [path, readFileSync(source, 'utf8')]),
    ...files.map(({ path, content }) => [path, content]),
  ])
}

async function summaryOf({ skills, cases }) {
  const summarise = async (each) => ({
    id: each.id,
    said: each.turns.map(({ text }) => text),
    criteria: each.judges.flatMap(({ criteria }) => criteria.map(({ value }) => value)),
    rules: each.expect.map(({ name, args }) => `${name} ${args}`),
    files: await workspaceOf(each.context),
  })
  const installed = await Promise.all(skills.map(async ({ name, files }) => [name, await findFiles(files)]))
  return { skills: Object.fromEntries(installed), cases: await Promise.all(cases.map(summarise)) }
}

async function read(evals, files = { 'SKILL.md': skill('demo') }, file = FILE) {
  const { project, suite, errors, warnings } = await load({ ...files, [file]: evals }, { file })
  expect(errors).toEqual([])
  const inPlace = await summaryOf(suite)
  const quiet = ['log', 'error'].map((name) => vi.spyOn(console, name).mockImplementation(() => {}))
  await importEvals.run({ positionals: [project.path(file)], values: {} })
  for (const spy of quiet) spy.mockRestore()
  const request = { projectRoot: project.root, options: {}, env: {}, outputs: [] }
  const [imported] = await loadSuites(project.path(file.replace('evals.json', 'eval.yaml')), request)
  expect(await summaryOf(imported)).toEqual(inPlace)
  return { ...inPlace, first: inPlace.cases[0], warnings }
}

const GREETS = { prompt: 'hi', expectations: ['Greets'] }

test.for([
  ['a list', [GREETS]],
  ['cases', { cases: [GREETS] }],
  ['test_cases', { skill_name: 'demo', version: 2, test_cases: [GREETS] }],
  ['a list of another name', { examples: [GREETS] }],
  ['one entry', GREETS],
  ['entries by name', { evals: { greets: GREETS } }],
  ['groups', { categories: [{ name: 'basic', tests: [GREETS] }] }],
  ['a request of its own', [{ input: { prompt: 'hi', files: [] }, expectations: ['Greets'] }]],
  [
    'question',
    [{ question: 'hi', ground_truth: 'A greeting', expected_behavior: ['Greets'], expected_script: null }],
  ],
  ['camel case', { testCases: [{ userPrompt: 'hi', expectedBehavior: 'Greets' }] }],
  ['objects', [{ query: 'hi', assertions: [{ id: 'a1', name: 'greets', text: 'Greets', passed: null }] }]],
  [
    'notes beside the entries',
    { evals: [GREETS], changelog: [{ message: 'First' }], config: { judge: { prompt: 'Be fair' } } },
  ],
  ['checks for all', { common_assertions: ['Greets'], evals: [{ prompt: 'hi' }] }],
])('%s', async ([, evals]) => {
  const { cases, warnings } = await read(evals)
  expect(cases).toEqual([{ id: 'case-1', said: ['hi'], criteria: ['Greets'], rules: [], files: {} }])
  expect(warnings).toEqual([])
})

test('a fence, comments and last commas are dropped, but not from text', async () => {
  const { first } = await read(
    '```json\n// exported\n[{"prompt": "http://a/* b */ #c,]", /* "id": 2, */ "expectations": ["Greets",],}]\n```',
  )
  expect(first).toMatchObject({ id: 'case-1', said: ['http://a/* b */ #c,]'], criteria: ['Greets'] })
})

test('an assertion keeps its type and its operand', async () => {
  const assertions = [
    { type: 'content_contains', value: 'bonjour', description: 'Greets' },
    { type: 'not_contains_pattern', pattern: '\\d+ "x"' },
    { type: 'contains', text: 'salut' },
    { type: 'tool_called', name: 'Bash', text: 'Looks' },
    { type: 'any_of', values: ['a', 0], path: 'out.md' },
  ]
  const { first } = await read([
    { prompt: 'hi', assertions, rubric: { must_not: ['Swears'] }, forbidden_words: ['x'] },
  ])
  expect(first.criteria).toEqual([
    'Greets (type: "content_contains"; value: "bonjour")',
    'The result meets this check: type: "not_contains_pattern"; pattern: "\\d+ "x""',
    'salut (type: "contains")',
    'Looks (type: "tool_called"; name: "Bash")',
    'The result meets this check: type: "any_of"; values: ["a", 0]; path: "out.md"',
    'must_not: Swears',
    'forbidden_words: x',
  ])
})

test('files are copied or written, and a folder never brings the criteria', async () => {
  const files = ['data', { path: 'a.txt', content: '' }, 'b.csv', { source: 'data/x', dest: 'y' }, 'evals']
  const { first } = await read([{ ...GREETS, files }], {
    'SKILL.md': '',
    'data/x': 'x',
    'data/deep/z': 'z',
    'evals/files/b.csv': 'b',
  })
  expect(first.files).toEqual({
    'data/x': 'x',
    'data/deep/z': 'z',
    'a.txt': '',
    'b.csv': 'b',
    y: 'x',
    'evals/files/b.csv': 'b',
  })
})

test('what says whether a skill is used becomes a rule', async () => {
  const entries = [
    { should_trigger: true },
    { should_trigger: false, expected_skill: 'demo' },
    { expected_skill: null },
    { expected_skill: 'demo', expected_script: 'run.py' },
    { expected_skill: 'other' },
    { expected_skill: 'gone' },
  ].map((entry) => ({ question: 'hi', ...entry }))
  const files = { 'skills/demo/SKILL.md': skill('demo'), 'skills/other/SKILL.md': skill('other') }
  const { cases, skills, warnings } = await read(entries, files, `skills/demo/${FILE}`)

  expect(cases.map(({ rules }) => rules.join())).toEqual([
    'skill_used demo',
    'skill_not_used demo',
    'skill_not_used demo',
    'skill_used demo',
    'skill_used other',
    'skill_not_used demo',
  ])
  expect(cases[3].criteria).toEqual(['The agent runs the script run.py'])
  expect(Object.keys(skills)).toEqual(['demo', 'other'])
  expect(warnings).toEqual([expect.stringContaining('no skill "gone" was found')])
})

test('a flag or a skill may be spelt in many ways, and is never read the wrong way round', async () => {
  const entries = [
    { skill_should_trigger: true },
    { shouldUseSkill: false },
    { should_not_activate: true },
    { should_not_trigger: false },
    { trigger: false },
    { expected_skill: 'pack:Demo ' },
    { expected_skill: '/demo', forbidden_skills: ['other'] },
    { should_trigger: false, expected_skill: 'other' },
  ].map((entry) => ({ prompt: 'hi', ...entry }))
  const files = { 'skills/demo/SKILL.md': skill('demo'), 'skills/other/SKILL.md': skill('other') }
  const { cases, skills, warnings } = await read(entries, files, `skills/demo/${FILE}`)

  expect(cases.map(({ rules, criteria }) => [...rules, ...criteria].join())).toEqual([
    'skill_used demo',
    'skill_not_used demo',
    'skill_not_used demo',
    'skill_used demo',
    'skill_not_used demo',
    'skill_used demo',
    'skill_used demo,skill_not_used other',
    'skill_not_used demo',
  ])
  expect(Object.keys(skills)).toEqual(['demo', 'other'])
  expect(warnings).toEqual([expect.stringContaining('demo is not used, and not that another skill is')])
})

test('an entry whose only check may be under an unknown key is an error, unless the suite checks it', async () => {
  const files = { 'SKILL.md': '', [FILE]: [GREETS, { prompt: 'hi', wants: 'A greeting' }, { id: 3 }] }
  const { suite } = await load(files, { file: FILE })
  expect([suite, ...suite.cases].map(({ errors }) => errors?.[0].message)).toEqual([
    undefined,
    undefined,
    expect.stringContaining('wants is not read, so this entry checks nothing'),
    expect.stringContaining('[2] needs prompt'),
  ])
  const text = `engine: { name: codex }\ncases:\n  files: [${FILE}]\n  defaults: { expect: { must_contain: hi } }`
  const { errors } = await load({ ...files, 'eval.yaml': text })
  expect(errors).toEqual([expect.stringContaining('[2] needs prompt')])
})

test('keys that plainly hold checks reach the judge', async () => {
  const { first } = await read([
    {
      prompt: 'hi',
      scorers: [{ criterion: 'Greets' }],
      unexpected_behavior: ['Swears'],
      files_exist: ['a.md'],
    },
  ])
  expect(first.criteria).toEqual(['scorers: Greets', 'unexpected_behavior: Swears', 'files_exist: a.md'])
})

test('an entry that only asks whether the skill is used is a trigger case', async () => {
  const entries = [
    { should_trigger: 'yes' },
    { should_trigger: false },
    { ...GREETS, should_trigger: true },
    {},
  ]
  const files = { 'SKILL.md': skill('demo'), [FILE]: entries.map((entry) => ({ prompt: 'hi', ...entry })) }
  const { suite } = await load(files, { file: FILE })
  expect(suite.cases.map(({ trigger }) => trigger)).toEqual(['should', 'should_not', undefined, undefined])
})

test('turns, and a second list of entries', async () => {
  const turns = ['one', { role: 'user', content: 'two', assertions: ['Counts'] }]
  const { cases } = await read({
    evals: [{ id: 1, turns }],
    trigger_evals: [{ id: 1, query: 'q', should_trigger: true }],
  })
  expect(cases).toMatchObject([
    { id: 'case-1', said: ['one', 'two'], criteria: ['In turn 2, assertions: Counts'] },
    { id: 'trigger_evals-1', rules: ['skill_used demo'] },
  ])
})

test('evals keeps its ids beside another list, and other ids may repeat', async () => {
  const twice = (key) => [
    { ...GREETS, [key]: 'a' },
    { ...GREETS, [key]: 'a' },
  ]
  const { cases } = await read({ tests: twice('id'), evals: twice('test_id') })
  expect(cases.map(({ id }) => id)).toEqual(['case-a', 'case-a-2', 'tests-a', 'tests-a-2'])
})

test("a list's name may say whether its requests use the skill", async () => {
  const { cases } = await read({
    trigger_tests: { should_trigger: ['a'], should_not_trigger: [{ query: 'b' }] },
  })
  expect(cases).toMatchObject([
    { said: ['a'], rules: ['skill_used demo'] },
    { said: ['b'], rules: ['skill_not_used demo'] },
  ])
})

test('the skill is found by its name, and a suite with none says so', async () => {
  const files = { 'skills/a/SKILL.md': skill('a'), 'skills/b/SKILL.md': skill('b') }
  expect((await read({ skill_name: 'b', evals: [GREETS] }, files)).skills).toEqual({ b: ['SKILL.md'] })
  expect((await read([GREETS], files, 'evals/a/evals.json')).skills).toEqual({ a: ['SKILL.md'] })
  const tools = { '.claude/skills/a/SKILL.md': skill('a'), '.claude/skills/b/SKILL.md': skill('b') }
  expect((await read([GREETS], tools)).warnings).toEqual([expect.stringContaining('runs with no skill')])
  const unsaid = await load(
    { 'a/SKILL.md': skill('a'), 'b/SKILL.md': skill('b'), [FILE]: [GREETS] },
    { file: FILE },
  )
  expect(unsaid.errors).toEqual([expect.stringContaining("does not say which of this repository's skills")])
  const { errors } = await load({ ...files, [FILE]: { skill_name: 'c', evals: [GREETS] } }, { file: FILE })
  expect(errors).toEqual([expect.stringContaining('no skill c was found')])
})

test('an evals.json beside SKILL.md is never installed', async () => {
  expect((await read([GREETS], undefined, 'evals.json')).skills).toEqual({ demo: ['SKILL.md'] })
})

test('an unknown key is one warning, however many entries have it', async () => {
  const { warnings } = await read(Array.from({ length: 20 }, () => ({ ...GREETS, owner: 'me' })))
  expect(warnings).toEqual([expect.stringContaining('unknown key "owner" in [0] is ignored')])
})

test.for([
  [{ evals: [] }, 'warnings', /has no entries/],
  [{ evals: [GREETS], triggers: { yes: ['a'] } }, 'errors', /triggers is not a list of entries/],
  [{ evals: [GREETS], edge_cases: [{ about: 'a', expected: 'b' }] }, 'errors', /edge_cases is not a list/],
  [{ evals: [GREETS], use_cases: ['a'] }, 'warnings', /use_cases is not a list of entries/],
  [{ evals: [GREETS], tests: { a: 'hi' } }, 'errors', /tests is not a list of entries/],
  [{ skills: { a: 1 } }, 'errors', /needs evals.*its keys: skills/],
  [{ evals: [GREETS, { id: 2 }] }, 'errors', /evals\[1\] needs prompt/],
  [[{ ...GREETS, should_trigger: 'maybe' }], 'errors', /\[0\].should_trigger must be true or false/],
  [[{ ...GREETS, expectations: ['Greets', ''] }], 'errors', /must be a sentence/],
  [[{ ...GREETS, rubric: [{ id: 1, weight: 2 }] }], 'warnings', /must be a sentence.*ignored/],
  [[{ ...GREETS, files: ['gone.csv'] }], 'errors', /there is no file gone.csv/],
  [[{ ...GREETS, fixtures: 'an empty repository' }], 'warnings', /there is no file an empty.*ignored/],
  [{ evals: [GREETS], more_evals: [GREETS, { id: 9 }] }, 'warnings', /more_evals\[1\] needs prompt/],
  ['{"evals": [\n{"prompt": "a" "id": 1}\n]}', 'errors', /evals.json:2:\d+: not valid JSON/],
])('%j is answered', async ([evals, kind, message]) => {
  const loaded = await load({ 'SKILL.md': '', [FILE]: evals }, { file: FILE })
  expect({ errors: loaded.errors, warnings: loaded.warnings }).toEqual({
    errors: [],
    warnings: [],
    [kind]: [expect.stringMatching(message)],
  })
})
