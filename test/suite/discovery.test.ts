// What --auto finds in a repository of skills, and what an eval.yaml makes of an evals.json.
import { expect, test } from 'vitest'
import { Catalog } from '../../src/suite/select/catalog.js'
import { CASE, ENGINE } from '../support/load.js'
import { createProject } from '../support/project.js'

const skill = (name) => `---\nname: ${name}\n---\n`
const entry = (prompt, more) => ({ prompt, expectations: ['Does it'], ...more })
const TRIGGERS = [
  { query: 'yes', should_trigger: true },
  { query: 'no', should_trigger: false },
]
const SKILLS = { 'skills/pdf/SKILL.md': skill('pdf'), 'skills/office/csv/SKILL.md': skill('csv') }

async function select(files, { options = { auto: true }, paths = [] } = {}) {
  const project = createProject(files)
  const catalog = new Catalog({ projectRoot: project.root, options, env: {}, outputs: [] })
  const selections = await catalog.select(paths.map((path) => project.path(path)))
  const suites = selections.map(({ suite }) => suite)
  const problems = suites.flatMap((suite) => [suite, ...suite.cases]).flatMap(({ errors = [] }) => errors)
  return {
    suites,
    errors: problems.map(({ message }) => message),
    notices: [...catalog.notices],
    ids: selections.flatMap((selection) => catalog.casesOf(selection).map(({ id }) => id)),
    found: suites.map(({ file, name, skills = [] }) => [
      file.slice(project.root.length + 1),
      name,
      skills.map((each) => each.name).join(),
    ]),
  }
}

const rulesOf = ({ cases }) =>
  cases.map((each) => each.expect.map(({ name, args }) => `${name} ${args}`).join())

test('each file is found where people keep it, with its skill', async () => {
  const { found, errors } = await select({
    ...SKILLS,
    '.claude/skills/pdf/SKILL.md': skill('pdf'),
    '.claude/skills/pdf/evals/evals.json': [entry('a')],
    'evals/cases/one.json': { skills: ['csv'], query: 'a', expected_behavior: ['Sums'] },
    'evals/csv.eval.json': { should_trigger: ['a'] },
    'evals/csv/evals.json': [entry('a')],
    'evals/csv/triggers.jsonl': JSON.stringify(TRIGGERS, null, 2),
    'evals/pdf/triggers.jsonl': TRIGGERS.map((row) => `${JSON.stringify(row)}\r\n`).join('\r\n'),
    'skills/pdf-workspace/trigger_eval.json': TRIGGERS,
    'skills/pdf/evals.json': [entry('a')],
    'skills/pdf/evals/behavior.json': { evals: [entry('a')] },
    'skills/pdf/evals/evals.json': [entry('a')],
  })
  expect(errors).toEqual([])
  expect(found).toEqual([
    ['.claude/skills/pdf/evals/evals.json', 'pdf', 'pdf'],
    ['evals/cases/one.json', 'csv one', 'csv'],
    ['evals/csv.eval.json', 'csv.eval', 'csv'],
    ['evals/csv/evals.json', 'csv', 'csv'],
    ['evals/csv/triggers.jsonl', 'csv triggers', 'csv'],
    ['evals/pdf/triggers.jsonl', 'pdf triggers', 'pdf'],
    ['skills/pdf-workspace/trigger_eval.json', 'pdf trigger_eval', 'pdf'],
    ['skills/pdf/evals.json', 'pdf', 'pdf'],
    ['skills/pdf/evals/behavior.json', 'pdf behavior', 'pdf'],
    ['skills/pdf/evals/evals.json', 'pdf', 'pdf'],
  ])
})

test("inputs, results, other programs' data and installed skills are not run", async () => {
  const { found, notices } = await select({
    ...SKILLS,
    'skills-lock.json': { skills: { theirs: {} } },
    '.agents/skills/theirs/SKILL.md': skill('theirs'),
    '.agents/skills/theirs/evals/evals.json': [entry('a')],
    'evals/golden.json': [{ question: 'a', expected: 'b' }],
    'skills/pdf-workspace/iteration-1/eval-0/eval_metadata.json': entry('a'),
    'skills/pdf/evals/files/evals.json': [entry('a')],
    'skills/pdf/evals/fixtures/app/evals/evals.json': [entry('a')],
    'skills/pdf/evals/last-run.json': { results: TRIGGERS.map((row) => ({ ...row, pass: true })) },
    'skills/pdf/evals/baseline.json': { skill: 'pdf', task: { mean: 0.9 }, assertions: { passed: 6 } },
    'skills/pdf/evals/index/evals.json': { skill: 'pdf', evals: ['merge.json'], gate: 0.5 },
    'skills/pdf/tests/cases.json': [{ input: '1,5', expected: 1.5 }],
    'src/prompts.json': [entry('a')],
    'skills/pdf/evals/schema.json': { properties: { prompt: { type: 'string' } } },
    'skills/pdf/evals/triggers.json': { threshold: 1 },
    'skills/pdf/evals/unlisted.json': { input: { prompt: 'a' }, expect: { must_contain: 'a' } },
  })
  expect(found).toEqual([])
  expect(notices).toEqual([
    expect.stringContaining('under dot-folders left out, such as .agents/skills/theirs'),
    expect.stringContaining('evals/golden.json is skipped: no skill was found'),
    expect.stringContaining('evals/index/evals.json is skipped'),
    expect.stringContaining('evals/triggers.json is skipped'),
  ])
})

const LISTS = {
  'evals/cases.yml': 'skill: csv\ncases:\n  - { id: a, prompt: a, checks: [Sums] }\n',
  'evals/triggers.yaml': '# Routing.\ncases:\n  - { prompt: a, expect: pdf }\n  - { prompt: b, expect: }\n',
  'skills/pdf/evals/prompts.csv': '\uFEFFid;Should trigger;prompt\r\nx;TRUE;"a; b"\r\ny;false;007\r\n',
}

test('lists in YAML and tables of triggers are found, and can be named', async () => {
  const { suites, found, errors } = await select({ ...SKILLS, ...LISTS })
  expect(errors).toEqual([])
  expect(found.map(([file, , skills]) => [file, skills])).toEqual(
    Object.keys(LISTS).map((file, index) => [file, index ? 'pdf' : 'csv']),
  )
  expect(suites.map(rulesOf)).toEqual([
    [''],
    ['skill_used pdf', 'skill_not_used true'],
    ['skill_used pdf', 'skill_not_used pdf'],
  ])
  expect(suites[2].cases.map(({ turns, at }) => [turns[0].text, at.line])).toEqual([
    ['a; b', 2],
    ['007', 3],
  ])
  const named = await select({ ...SKILLS, ...LISTS }, { options: {}, paths: Object.keys(LISTS) })
  expect(named.found).toEqual(found)
})

test('an eval.yaml can name lists in YAML, which then run once', async () => {
  const { found, ids, errors } = await select({
    'SKILL.md': skill('demo'),
    'evals/eval.yaml':
      'engine: { name: codex }\ncases: { files: [evals/evals.yaml] }\ntriggers: evals/triggers.yaml',
    'evals/evals.yaml': 'evals:\n  - { prompt: a, expectations: [Sums] }',
    'evals/triggers.yaml': '---\n# Two lists.\nshould_trigger: [a]\nshould_not_trigger: [b]',
  })
  expect([errors, found.length, ids]).toEqual([[], 1, ['case-1', 'trigger-1', 'no-trigger-1']])
})

test("other tools' YAML and a suite's own files are not read as lists", async () => {
  const files = {
    'SKILL.md': skill('demo'),
    'deploy/triggers.yaml': 'kind: Trigger\n---\nkind: Binding',
    'evals/promptfooconfig.yaml': 'prompts: [a]\ntests:\n  - { vars: { a: b }, assert: [{ type: is-json }] }',
    'evals/eval.yaml':
      'engine: { name: codex }\ncases: { files: [evals/cases/refund.yaml, evals/cases/trigger.yaml, evals/cases/two.yaml] }',
    'evals/cases/refund.yaml':
      'each: evals/cases/rows.yaml\ninput: { prompt: "{{question}}" }\nexpect: { must_contain: "{{expected}}" }',
    'evals/cases/rows.yaml': '- { question: a, expected: b }',
    'evals/cases/trigger.yaml': 'prompt: a\nexpect: { must_contain: a }',
    'evals/cases/two.yaml': '- { input: { prompt: a }, expect: { must_contain: a } }',
  }
  for (const paths of [[], ['evals/cases']]) {
    const { found, ids, suites, notices } = await select(files, { paths })
    expect([found.length, ids, notices]).toEqual([1, ['refund-1', 'trigger', 'two'], []])
    expect(suites[0].cases.map(({ errors }) => Boolean(errors))).toEqual([false, true, true])
  }
})

test('a file far from its skill may give its path, or be about all the skills', async () => {
  const { found, errors } = await select({
    ...SKILLS,
    'evals/deep/evals.json': { skill_name: 'other', skill_path: 'a/b/c/d/e/f/g', evals: [entry('a')] },
    'a/b/c/d/e/f/g/SKILL.md': skill('deep'),
    '.claude-plugin/plugin.json': { name: 'office-pack' },
    'evals/evals.json': { skill_name: 'office-pack', evals: [entry('a')] },
  })
  expect([errors, found.map(([, , skills]) => skills)]).toEqual([[], ['deep', 'csv,pdf']])
})

test('a file of any name runs if something ties it to a skill', async () => {
  const { found, errors } = await select({
    ...SKILLS,
    'evals/routing.jsonl': '// Each has its skill.\n{"prompt": "a", "expect": "csv"}\n',
    'evals/scenarios/both.json': { evals: [entry('a')] },
    'evals/main/evals.json': { skill_name: 'pdf', evals: [entry('a')] },
    'evals/main/triggers.json': TRIGGERS,
    'skills/pdf/test-prompts.json': [{ prompt: 'a', expected: 'A table' }],
    'plugin/.claude-plugin/plugin.json': { name: 'pack' },
    'plugin/evals/a/case.yaml': JSON.stringify({
      schema_version: '1.1',
      name: 'a',
      execution: { prompt: 'a' },
      graders: [{ name: 'says', type: 'regex', pattern: 'a' }],
    }),
  })
  expect(errors).toEqual([])
  expect(Object.fromEntries(found.map(([file, , skills]) => [file, skills]))).toEqual({
    'evals/main/evals.json': 'pdf',
    'evals/main/triggers.json': 'pdf',
    'evals/routing.jsonl': 'csv',
    'evals/scenarios/both.json': 'csv,pdf',
    'plugin/.claude-plugin/plugin.json': expect.any(String),
    'skills/pdf/test-prompts.json': 'pdf',
  })
})

test("an eval.yaml that holds another tool's list runs under --auto, and a suite of triggers stays a suite", async () => {
  const files = { ...SKILLS, 'pdf.eval.yaml': 'skill: pdf\nevals:\n  - { prompt: a, checks: [Merges] }' }
  expect(await select(files)).toMatchObject({ ids: ['case-1'], errors: [] })
  expect((await select(files, { options: {} })).ids).toEqual([])
  const own = { 'SKILL.md': skill('demo'), 'eval.yaml': 'triggers: { should: [a], should_not: [b] }' }
  const { suites } = await select(own, { paths: ['eval.yaml'] })
  expect(suites.map(({ isImported }) => isImported)).toEqual([false])
})

test('a list of requests is a trigger only if its name says which way', async () => {
  const lists = {
    trigger_queries: ['a'],
    should_never_fire: ['b'],
    should_defer: ['c'],
    unsure: [{ query: 'd' }],
  }
  const { suites } = await select({ 'SKILL.md': skill('demo'), 'evals/triggers.json': lists })
  expect(rulesOf(suites[0])).toEqual(['skill_used demo', 'skill_not_used demo'])
  expect(suites[0].warnings.map(({ message }) => message)).toEqual([
    expect.stringContaining('should_defer does not say whether'),
    expect.stringContaining('unsure does not say whether'),
  ])
})

test('a trigger with no answer is an error of that case', async () => {
  const { suites } = await select({
    'SKILL.md': skill('demo'),
    'evals/triggers.json': [...TRIGGERS, { query: 'a' }],
  })
  expect(suites[0].cases.map(({ errors }) => errors?.[0].message)).toEqual([
    undefined,
    undefined,
    expect.stringContaining('[2] does not say whether the skill should be used'),
  ])
})

test('several skills get a folder each on a model API', async () => {
  const { suites } = await select(
    { ...SKILLS, 'evals/evals.json': { skills: ['pdf', 'csv'], evals: [entry('a')] } },
    { options: { auto: true, engine: 'openai_chat', model: 'm', apiKey: 'key' } },
  )
  expect(suites[0].skills.map(({ target }) => target)).toEqual(['.agents/skills/pdf', '.agents/skills/csv'])
})

test('a trigger is refused before a model API is called, which has no skill to pick', async () => {
  const { errors } = await select({
    'SKILL.md': skill('demo'),
    'evals/eval.yaml': {
      engine: { name: 'openai_chat', model: { name: 'm', base_url: 'http://127.0.0.1:1' } },
      triggers: { should: ['a'] },
    },
  })
  expect(errors).toEqual([expect.stringContaining('openai_chat always gets it as its system prompt')])
})

test('a file of triggers that is not JSON is an error, and is not passed over', async () => {
  const { errors } = await select({ 'SKILL.md': '', 'evals/trigger-evals.json': '[{"query": "a" "b": 1}]' })
  expect(errors).toEqual([expect.stringContaining('not valid JSON')])
})

test("a skill's list with a slip in it is an error, whatever its name", async () => {
  const text = 'items:\n  - prompt: a\n    rubric: "Greets" warmly\n'
  const { errors } = await select({ 'SKILL.md': '', 'evals/catalog.yaml': text })
  expect(errors).toHaveLength(1)
  expect((await select({ 'evals/catalog.yaml': text })).found).toEqual([])
})

test('a folder for each entry gives suites of different names, with the skills that each lists', async () => {
  const { found } = await select({
    ...SKILLS,
    'skills/pdf/evals/merge/eval.json': entry('a', { skills: ['ocr', 'pdf'] }),
    'skills/ocr/SKILL.md': skill('ocr'),
    'skills/pdf/evals/split/eval.json': entry('a'),
  })
  expect(found.map(([, name, skills]) => [name, skills])).toEqual([
    ['merge', 'pdf,ocr'],
    ['pdf split', 'pdf'],
  ])
})

test('triggers that do not say which of several skills they are for are an error', async () => {
  const { errors } = await select({ ...SKILLS, 'evals/triggers.json': TRIGGERS })
  expect(errors).toEqual([expect.stringContaining('does not say which')])
})

test('without --auto the files are named, and one that is asked for runs', async () => {
  const files = { 'SKILL.md': skill('demo'), 'evals/trigger-evals.json': TRIGGERS }
  expect(await select(files, { options: {} })).toMatchObject({
    found: [],
    notices: [expect.stringMatching(/add --auto .* evals\/trigger-evals.json/)],
  })
  const { ids } = await select(files, { options: {}, paths: ['evals/trigger-evals.json'] })
  expect(ids).toEqual(['trigger-1', 'no-trigger-1'])
})

test.for([
  ['rows', TRIGGERS],
  ['queries', { skill_name: 'demo', queries: TRIGGERS }],
  ['two lists', { should_trigger: ['yes'], should_not_trigger: ['no'] }],
  ['positive and negative', { positive: [{ prompt: 'yes' }], negative: ['no'] }],
  ['words', { cases: ['trigger', 'no_trigger'].map((expected) => ({ prompt: expected, expected })) }],
  ['kinds', { cases: ['positive', 'near-miss'].map((type) => ({ prompt: type, type })) }],
  ['names', { cases: ['demo', null].map((expected) => ({ prompt: `${expected}`, expected })) }],
])('triggers as %s, found or named by triggers', async ([, triggers]) => {
  const files = { 'SKILL.md': skill('demo'), 'evals/triggers.json': triggers }
  for (const more of [{}, { 'evals/eval.yaml': `${ENGINE}triggers: evals/triggers.json` }]) {
    const { suites, errors } = await select({ ...files, ...more })
    expect(errors).toEqual([])
    expect(suites.flatMap(({ cases }) => cases.map(({ id, trigger }) => [id, trigger]))).toEqual([
      ['trigger-1', 'should'],
      ['no-trigger-1', 'should_not'],
    ])
  }
})

test.for([
  ['keys', { skills: { pdf: { should_trigger: ['a'] }, csv: { should_not_trigger: ['b'] } } }],
  [
    'groups',
    [
      { skill: 'pdf', positive: ['a'] },
      { skill: 'csv', negative: ['b'] },
    ],
  ],
  ['entries', TRIGGERS.map((row, index) => ({ ...row, skill: ['pdf', 'csv'][index] }))],
])('one file may name several skills by its %s', async ([, triggers]) => {
  const { suites, found } = await select({ ...SKILLS, 'evals/triggers.json': triggers })
  expect(found).toEqual([['evals/triggers.json', 'triggers', 'pdf,csv']])
  expect(rulesOf(suites[0])).toEqual(['skill_used pdf', 'skill_not_used csv'])
})

test('an eval.yaml gives its settings to the files that it names, which then run once', async () => {
  const files = {
    ...SKILLS,
    'evals/eval.yaml': `${ENGINE}cases: { files: [evals/*/evals.json], defaults: { trials: 4 } }`,
    'evals/csv/evals.json': [entry('a'), entry('b')],
    'evals/pdf/evals.json': [entry('a')],
  }
  const { suites, found, ids, errors } = await select(files)
  expect(errors).toEqual([])
  expect(found).toEqual([['evals/eval.yaml', 'project', 'csv,pdf']])
  expect(ids).toEqual(['csv-case-1', 'case-2', 'pdf-case-1'])
  expect(suites[0].cases[0]).toMatchObject({ trials: 4, judges: [{ engine: { name: 'stub' } }] })
  expect((await select(files, { options: {}, paths: ['evals/pdf/evals.json'] })).ids).toEqual(['pdf-case-1'])
})

test('with --auto, the entries that an eval.yaml lacks join it', async () => {
  const files = {
    'SKILL.md': skill('demo'),
    'evals/eval.yaml': `${ENGINE}cases: { files: [evals/case-2.yaml] }`,
    'evals/case-2.yaml': CASE,
    'evals/evals.json': [entry('hi'), entry('new'), entry('hi')],
  }
  expect(await select(files)).toMatchObject({ suites: [{}], ids: ['case-2', 'evals-case-2', 'case-3'] })
  expect((await select(files, { options: {} })).ids).toEqual(['case-2'])
})
