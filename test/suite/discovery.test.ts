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
    'skills/pdf/evals/schema.json': { properties: { prompt: { type: 'string' } } },
    'skills/pdf/evals/triggers.json': { threshold: 1 },
    'skills/pdf/evals/unlisted.json': { input: { prompt: 'a' }, expect: { must_contain: 'a' } },
  })
  expect(found).toEqual([])
  expect(notices).toEqual([
    expect.stringContaining('under dot-folders left out, such as .agents/skills/theirs'),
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
