// The cases of `claude plugin eval`, as they are found and read.
import { expect, test } from 'vitest'
import { Catalog } from '../../src/suite/select/catalog.js'
import { findFiles } from '../../src/system/globs.js'
import { ENGINE, load } from '../support/load.js'
import { createProject } from '../support/project.js'

const MANIFEST = '.claude-plugin/plugin.json'
const PLUGIN = { [MANIFEST]: { name: 'tools' }, 'skills/demo/SKILL.md': '---\nname: demo\n---\n' }
const REGEX = '---\ntype: regex\n---\nhi\n'
const caseAt = (folder, prompt = 'Say hi') => ({
  [`${folder}/prompt.md`]: prompt,
  [`${folder}/graders/a.md`]: REGEX,
})
const loadPlugin = (files, options) => load({ ...PLUGIN, ...files }, { file: MANIFEST, options })

async function select(files, paths = [], options = { auto: true }) {
  const project = createProject(files)
  const catalog = new Catalog({ projectRoot: project.root, options, env: {}, outputs: [] })
  const selections = await catalog.select(paths.map((path) => project.path(path)))
  return selections.map((each) => `${each.suite.name}: ${catalog.casesOf(each).map(({ id }) => id)}`)
}

test('each plugin is a suite, and a case that names other plugins is one by itself', async () => {
  const files = {
    ...PLUGIN,
    ...caseAt('evals/a', '---\nplugins: [../..]\n---\nSay hi'),
    ...caseAt('evals/group/.b'),
    ...caseAt('evals/a/fixture/inner'),
    ...caseAt('evals/results/old'),
    ...caseAt('evals/other', '---\nplugins: [../../more/solo]\n---\nSay hi'),
    'more/solo/SKILL.md': '---\nname: solo\n---\n',
    ...caseAt('more/solo/evals/c'),
    'commands/review/prompt.md': 'No case',
  }
  expect(await select(files)).toEqual(['tools: a,.b', 'solo other: other', 'solo: c'])
  expect(await select(files, ['evals/group'])).toEqual(['tools: .b'])
  expect(await select(files, ['evals/a/prompt.md'], {})).toEqual(['tools: a'])
  expect(await select(files, [], {})).toEqual([])
})

test('the cases that an eval.yaml names run there, and the others by themselves', async () => {
  const files = { ...PLUGIN, ...caseAt('evals/a'), ...caseAt('evals/b') }
  const listing = (entry) => ({ ...files, 'evals/eval.yaml': `${ENGINE}cases: { files: [${entry}] }` })
  expect(await select(listing('evals/a/prompt.md'))).toEqual(['tools: b', 'project: a'])
  expect(await select(listing('evals/*/prompt.md'))).toEqual(['project: a,b'])
  expect(await select(listing(MANIFEST))).toEqual(['project: a,b'])
})

test('Claude Code gets the whole plugin and other engines its skills, never with the cases', async () => {
  const files = { ...caseAt('evals/a'), 'hooks/hooks.json': {}, 'skills/demo/evals/answers.txt': '' }
  const installed = async (options) => {
    const { suite } = await loadPlugin(files, options)
    return Promise.all(suite.skills.map(async (skill) => [skill.name, await findFiles(skill.files)]))
  }
  expect(await installed()).toEqual([['tools', [MANIFEST, 'hooks/hooks.json', 'skills/demo/SKILL.md']]])
  expect(await installed({ engine: 'codex' })).toEqual([['demo', ['SKILL.md']]])
})

test('prompt.md wins over case.yaml key by key, and their graders add up', async () => {
  const { first, suite, errors, warnings } = await loadPlugin({
    ...caseAt('evals/a', '---\nruns: 5\nmax_turns: 4\n---\n'),
    'evals/a/case.yaml': {
      schema_version: '1.1',
      name: 'named',
      runs: 2,
      execution: { prompt: 'From YAML', max_turns: 9, model: 'big', env: { EVAL_MODE: 'x' } },
      graders: [{ name: 'fired', type: 'tool_used', tool: 'Skill', weight: 2 }],
    },
    'evals/a/graders/README.md': 'Notes',
  })
  expect([errors, warnings, suite.variants.length]).toEqual([[], [], 2])
  expect(first).toMatchObject({
    id: 'named',
    trials: 5,
    turns: [{ text: 'From YAML' }],
    context: { env: { EVAL_MODE: 'x' }, claudeCode: { max_turns: 4, model: 'big' } },
    judges: [
      { id: 'fired', weight: 2, withSkillOnly: true },
      { id: 'a', weight: 1, withSkillOnly: undefined },
    ],
  })
})

test.for([
  ['CRLF and a byte order mark', '\ufeff---\r\nruns: 2\r\n---\r\nSay\r\nhi\r\n'],
  ['a blank line first, and spaces after the dashes', '\n--- \nruns: 2\n---\t\n\nSay\nhi'],
  ['a colon in a description', '---\ndescription: Control: no talk\nruns: 2\n---\nSay\nhi'],
  ['a code fence around it all', '```markdown\n---\nruns: 2\n---\nSay\nhi\n```\n'],
])('a prompt.md with %s', async ([, prompt]) => {
  const { first, errors } = await loadPlugin(caseAt('evals/a', prompt))
  expect(errors).toEqual([])
  expect(first).toMatchObject({ trials: 2, turns: [{ text: 'Say\nhi' }] })
})

test('a prompt keeps its own code fence and its rules', async () => {
  const prompt = '```js\na()\n---\nb: 1\n---\n```'
  expect((await loadPlugin(caseAt('evals/a', prompt))).first.turns[0].text).toBe(prompt)
})

const grader = (keys) => ({ 'evals/a/graders/a.md': `---\n${keys}\n---\n` })
const front = (keys) => ({ 'evals/a/prompt.md': `---\n${keys}\n---\nSay hi` })

test.for([
  [front('run: 1'), /prompt.md:2:1: unknown key "run". Did you mean "runs"/],
  [front('env: { PATH: x }'), /prompt.md:2:.*must start with EVAL_/],
  [front('artifact_publish: true'), /prompt.md:2:1: artifact_publish is not supported/],
  [{ 'evals/a/prompt.md': '---\nruns: 1\nSay hi' }, /prompt.md:1:1: the front matter has no closing/],
  [
    { 'evals/a/case.yaml': 'context: { history_file: h.jsonl }' },
    /case.yaml:1:12: context.history_file is not supported/,
  ],
  [grader("type: regex\npattern: '(?i)a'"), /a.md:3:10: pattern is not a regular expression in JavaScript/],
  [grader('type: regex\npattern: a\nflag: i'), /a.md:4:1: unknown key "flag".*Did you mean "flags"/],
  [grader('type: llm'), /a.md:2:1: the grader needs criteria/],
  [grader('type: script'), /a.md:2:7: type must be regex or/],
  [{ 'evals/a/graders/a.md': 'Only text' }, /the case has no grader/],
  [
    { 'evals/a/mocks/s/t.md': '---\ntype: agent\n---\nPlay' },
    /t.md:2:1: a mock of type agent.* is not supported/,
  ],
])('%j breaks that case alone', async ([files, message]) => {
  const { suite, errors } = await loadPlugin({ ...caseAt('evals/a'), ...caseAt('evals/b'), ...files })
  expect(errors).toEqual([expect.stringMatching(message)])
  expect([suite, ...suite.cases].map((each) => 'errors' in each)).toEqual([false, true, false])
})

test('another engine refuses a setting that would change the task', async () => {
  const files = { ...caseAt('evals/a'), ...front('model: big\nappend_system_prompt: Be brief') }
  expect((await loadPlugin(files, { engine: 'codex' })).errors).toEqual([
    expect.stringMatching(/prompt.md:3:.*append_system_prompt.*codex/),
  ])
})

test("mocks are named as Claude Code names them, and a case's own replace the shared ones", async () => {
  const { first } = await loadPlugin({
    ...caseAt('evals/a'),
    '.mcp.json': { mcpServers: { shop: { command: 'shop' } } },
    'evals/mocks/shop/get.md': 'Order {{input.id}}: {{file:orders/{input.id}.json}}',
    'evals/mocks/shop/orders/7.json': 'paid',
    'evals/mocks/shop/_tools.json': { tools: [{ name: 'get', description: 'Gets' }] },
    'evals/mocks/mail/send.md': 'Sent',
    'evals/a/mocks/mail/send.md': '---\nerror: true\n---\nBounced',
  })
  const paid = { where: { "$['id']": { matches: '^7$' } }, response: 'Order {{params.id}}: paid' }
  expect(first.mcpServers).toMatchObject([
    { name: 'mail', withSkillOnly: undefined, source: { tools: [{ answers: [{ error: 'Bounced' }] }] } },
    {
      name: 'plugin_tools_shop',
      withSkillOnly: true,
      source: { tools: [{ description: 'Gets', answers: [paid] }] },
    },
  ])
})
