import { existsSync } from 'node:fs'
import { expect, test } from 'vitest'
import { chatEngine, completion, lastMessage, PNG, verdicts } from '../support/models.js'
import { createProject, listFiles } from '../support/project.js'
import { serve } from '../support/server.js'
import { agentSource } from '../support/suite.js'

const PROMPT = 'no: "${HOME}" {{x}}\n# 中文 😀'
const EVALS = [
  { id: 1, prompt: PROMPT, files: ['evals/files/a [1].bin'], expectations: ['Reads the file'] },
  { id: 2, prompt: '007', files: [], assertions: [{ text: 'Is UNMET' }] },
  { id: 'a/b', prompt: 'three', expected_output: 'A greeting', expectations: [] },
  { prompt: 'four', expected_output: '' },
]
const OUTCOME = { 'case-1': 'PASS', 'case-2': 'FAIL', 'case-a/b': 'PASS', 'case-4': 'PASS' }
const STAND_INS = ['--engine-config', 'agent.yaml', '--judge-engine-config', 'judge.yaml']

async function skillWithEvals() {
  const server = await serve((request) => completion(verdicts(!lastMessage(request).includes('UNMET'))))
  const local = { command: 'node', args: ['${skill_dir}/agent.mjs', '${input_file}'] }
  const json = JSON.stringify({ skill_name: 'demo', evals: EVALS }, null, '\t').replace(
    '😀',
    '\\ud83d\\ude00',
  )
  const project = createProject({
    'SKILL.md': '---\nname: demo\n---\n',
    'evals/evals.json': `\ufeff${json.replaceAll('\n', '\r\n')}`,
    'evals/files/a [1].bin': Buffer.from([0, 255, 13, 10]),
    'agent.mjs': agentSource(
      "return id === 'case-1' ? fs.readFileSync('evals/files/a [1].bin', 'hex') : said",
    ),
    'agent.yaml': { engine: { name: 'mine', custom: { transport: 'local', local } } },
    'judge.yaml': { engine: chatEngine(server.url) },
  })
  return { project, server }
}

test('an evals.json runs as it is, and a failure points into it', async () => {
  const { project, server } = await skillWithEvals()
  const { statuses, rows, out } = await project.run(['--auto', ...STAND_INS])
  const line = project
    .read('evals/evals.json')
    .split('\n')
    .findIndex((text) => text.includes('UNMET'))

  expect(statuses).toEqual(OUTCOME)
  expect(rows['case-1']).toMatchObject({ prompt: PROMPT, response: '00ff0d0a' })
  expect(out).toContain(`evals/evals.json:${line}:`)
  expect(out).toContain('case-4 asserts nothing')
  expect(server.requests.map(lastMessage).join()).toContain(
    '[criterion-1] The result fits this description: A greeting',
  )
})

test('an imported suite gets the same verdicts, and is replaced only with --force', async () => {
  const { project } = await skillWithEvals()
  expect(await project.evalcase(['import', 'evals/evals.json'])).toMatchObject({ code: 0 })
  const { statuses, rows } = await project.run(STAND_INS)
  expect(statuses).toEqual(OUTCOME)
  expect(rows['case-1']).toMatchObject({ prompt: PROMPT, response: '00ff0d0a' })

  project.write({ 'evals/cases/case-2.yaml': 'edited' })
  expect(await project.evalcase(['import'])).toMatchObject({
    code: 1,
    out: expect.stringContaining('--force'),
  })
  expect(project.read('evals/cases/case-2.yaml')).toBe('edited')
  await project.evalcase(['import', '.', '--force'])
  expect(project.read('evals/cases/case-2.yaml')).toContain('Is UNMET')
})

test('a faulty evals.json is reported whole, and nothing is written', async () => {
  const evals = [
    { id: 1, prompt: 'a', files: ['gone.txt'], expectation: ['x'] },
    { id: 1, prompt: 'b', files: ['../outside'], expectations: [''] },
    { id: 3 },
  ]
  const project = createProject({ 'evals/evals.json': { evals } })
  const { code, out } = await project.evalcase(['import'])

  expect(code).toBe(1)
  for (const part of [
    'no file gone.txt',
    'mean "expectations"',
    'its own id',
    'stays inside',
    'a sentence',
    'needs prompt',
  ])
    expect(out).toContain(part)
  expect(existsSync(project.path('evals/eval.yaml'))).toBe(false)
})

test('JSON that only YAML could read is refused at its fault', async () => {
  const text = '{"evals": [{"prompt": "a",\n  note\n  "expectations": ["x"]}]}'
  const second = '{"evals": [{"prompt": "a",\n  "id": 1 "expectations"}]}'
  for (const json of [text, second]) {
    const { code, out } = await createProject({ 'evals.json': json }).evalcase(['import'])
    expect([code, out]).toEqual([1, expect.stringMatching(/evals\.json:2:\d+: error: not valid/)])
  }
})

test('--engine and --model choose both the agent and the judge of an evals.json', async () => {
  const server = await serve((request) =>
    completion(lastMessage(request) === 'hi' ? 'Hello' : verdicts(true)),
  )
  const project = createProject({
    'SKILL.md': '---\nname: demo\n---\n',
    'evals/evals.json': { evals: [{ id: 0, prompt: 'hi', expectations: ['Greets'] }] },
  })
  const { statuses } = await project.run(['--auto', '--engine', 'openai_chat', '--model', 'acme/m'], {
    env: { ACME_BASE_URL: server.url },
  })

  expect(statuses).toEqual({ 'case-0': 'PASS' })
  expect(server.requests.map(({ body }) => [body.model, body.messages[0].role])).toEqual([
    ['m', 'system'],
    ['m', 'user'],
  ])
})

test("a model API is sent an entry's files, in place and after import, and refuses one that it cannot take", async () => {
  const server = await serve(() => completion('Done'))
  const evals = [
    { id: 1, prompt: 'Sum', files: ['data/a.csv', 'chart.png', { path: 'note.txt', content: 'In euros' }] },
    { id: 2, prompt: 'Open', files: ['book.xlsx'] },
  ]
  const project = createProject({
    'SKILL.md': '---\nname: demo\n---\n',
    'data/a.csv': 'id,total\n4411,920\n',
    'chart.png': PNG,
    'book.xlsx': Buffer.from([0x50, 0x4b, 3, 4, 0, 0xff]),
    'evals/evals.json': { evals },
    'model.yaml': { engine: chatEngine(server.url) },
  })
  const inPlace = await project.run(['--auto', '--engine-config', 'model.yaml'])
  await project.evalcase(['import'])
  await project.run(['--engine-config', 'model.yaml'])

  expect(inPlace.statuses).toEqual({ 'case-1': 'PASS', 'case-2': 'ERROR' })
  expect(inPlace.rows['case-2'].error).toMatch(/book.xlsx cannot be given to openai_chat/)
  expect(server.requests).toHaveLength(2)
  for (const request of server.requests) {
    const sent = JSON.stringify(lastMessage(request))
    for (const part of ['data/a.csv', '4411,920', 'In euros', PNG.toString('base64')])
      expect(sent).toContain(part)
  }
})

test('the files that the agent made are kept, also when it crashes, and feedback.md needs no notes', async () => {
  const agent = `fs.mkdirSync('out/node_modules', { recursive: true })
for (const path of ['out/summary.txt', 'out/node_modules/a.js', 'edited.txt']) fs.writeFileSync(path, id)
if (id === 'case-2') process.exit(3)
return said`
  const { project } = await skillWithEvals()
  const files = ['edited.txt', 'untouched.txt'].map((path) => ({ path, content: 'before' }))
  const evals = ['UNMET', 'Fine'].map((text, index) => ({
    id: index + 1,
    prompt: 'hi',
    files,
    expectations: [text],
  }))
  project.write({ 'agent.mjs': agentSource(agent), 'evals/evals.json': { evals } })
  const { statuses, folder, read } = await project.run(['--auto', ...STAND_INS, '--format', 'feedback'])

  expect(statuses).toEqual({ 'case-1': 'FAIL', 'case-2': 'ERROR' })
  for (const id of Object.keys(statuses)) {
    const kept = `${folder}/${id}/with_skill/outputs/workspace`
    expect(listFiles(kept)).toEqual([`${kept}/edited.txt`, `${kept}/out/summary.txt`])
  }
  expect(read('feedback.md')).toMatch(/case-1.*UNMET.*case-2/s)
})
