import { expect, test } from 'vitest'
import { http, loadCustom, local } from '../support/custom-engine.js'

test.each([
  [
    'no block',
    { transport: 'http', local: { command: 'a' } },
    'transport: http needs engine.custom.http with a url',
  ],
  [
    'stateful text',
    local({}, { conversation_mode: 'stateful', response_format: 'text' }),
    'text has no session_id',
  ],
  ['a built-in name for a kwarg', local({}, { kwargs: { model: 'x' } }), 'model is a built-in variable'],
  ['a kwarg in a kwarg', local({}, { kwargs: { a: 'x', b: '${kwargs.a}' } }), 'kwargs.b uses ${kwargs.a}'],
  ['GET', http({ method: 'GET' }), 'can only be POST'],
  ['a URL with no scheme', http({ url: 'localhost:80/run' }), 'must be an http:// or https:// URL'],
  ['a header name', http({ headers: { 'X Y': 'z' } }), '"X Y" is not a header name'],
  ['an upload from outside', http({ files: [{ path: '../x' }] }), 'stays inside the workspace'],
  ['cwd above', local({ cwd: '${workspace}/..' }), 'local.cwd must stay inside the workspace'],
  ['cwd in the skill', local({ cwd: '${skill_dir}' }), 'local.cwd must stay inside the workspace'],
  ['an absolute input_file', local({ input_file: '/in.json' }), 'local.input_file must stay inside'],
  ['output_file above', local({ output_file: 'a/../../out.json' }), 'local.output_file must stay inside'],
  [
    'a service that uses a case',
    http({}, { service: { command: '${case_id}', ready_url: 'http://127.0.0.1/' } }),
    'has no value there',
  ],
  [
    'a service that uses a case through a kwarg',
    http(
      {},
      { kwargs: { a: '${case_id}' }, service: { command: '${kwargs.a}', ready_url: 'http://127.0.0.1/' } },
    ),
    'service.command uses ${kwargs.a}',
  ],
])('%s is refused', async (_, custom, message) => {
  expect((await loadCustom(custom)).errors).toEqual([expect.stringContaining(message)])
})

test("only the chosen transport's block is resolved, and POST is any letter case", async () => {
  const { errors } = await loadCustom(
    http({ method: 'post' }, { local: { command: '${UNSET}', args: ['${api_key}'] } }),
  )
  expect(errors).toEqual([])
})

test.each([
  [local({ output_file: 'out.json' }, { response_format: 'text' }), 'the output file is not read'],
  [http({ request_body: '{"q": "${prompt}"}' }), 'is sent as one JSON string'],
])('a setting that would not do what it seems to is a warning (%#)', async (custom, message) => {
  expect((await loadCustom(custom)).warnings).toEqual([expect.stringContaining(message)])
})

test.each([
  [local({}), false],
  [local({ output_file: '${output_file}' }), true],
  [local({ args: ['--out=${output_file}'] }), true],
  [local({}, { env: { OUT: '${output_file}' } }), true],
  [local({ args: ['${kwargs.out}'] }, { kwargs: { out: '${output_file}' } }), true],
])('the output file is read when the agent is told of it (%#)', async (custom, reads) => {
  expect((await loadCustom(custom)).engine.transport.readsOutputFile).toBe(reads)
})

test('--engine-kwarg replaces a kwarg and is plain text', async () => {
  const options = { engineKwarg: ['mode=${HOME}=1', 'added=2'] }
  const { engine, renderer } = await loadCustom(local({}, { kwargs: { mode: 'slow' } }), { options })
  expect(renderer().entries(engine.kwargs)).toEqual({ mode: '${HOME}=1', added: '2' })
})

test('an argument that names a file which the workspace lacks gets a warning', async () => {
  const files = { 'skill/evals/run.sh': '', 'skill/scripts/own.sh': '' }
  const args = ['evals/run.sh', 'scripts/own.sh', '${skill_dir}/evals/run.sh', 'cd . && sh run.sh', 'evals']
  const { warnings } = await loadCustom(local({ args }), { files })
  expect(warnings).toEqual([
    expect.stringMatching(/args\[0\] names evals\/run.sh, .* Write \$\{skill_dir\}\/evals\/run.sh$/),
    expect.stringMatching(/args\[3\] names run.sh, .* Write \$\{skill_dir\}\/evals\/run.sh$/),
  ])
})

test.each([
  [{ transport: 'module' }, 'transport: module needs engine.custom.module with a path'],
  [{ transport: 'module', module: { path: 'gone.ts' } }, 'there is no file gone.ts'],
  [{ transport: 'module', module: { path: 'SKILL.md' }, env: { A: '${case_id}' } }, 'has no value there'],
  [http({ response: { reply: 'answer' } }), 'reply is not a JSONPath'],
  [http({ response: { reply: '$.a' } }, { response_format: 'text' }), 'keep one'],
  [local({}, { response_format: 'ai_sdk' }), 'needs transport: http'],
])('%j is refused', async (custom, error) => {
  expect((await loadCustom(custom)).errors).toEqual([expect.stringContaining(error)])
})

test('a kwarg may have the name of a variable that skill-up lacks', async () => {
  expect((await loadCustom(local({}, { kwargs: { history: 'off', vars: 'a' } }))).errors).toEqual([])
})

const STATEFUL = { conversation_mode: 'stateful' }

test.each([
  [local({}), true],
  [local({ args: ['${prompt}'] }), false],
  [local({}, STATEFUL), false],
  [local({}, { ...STATEFUL, env: { TALK: '${history}' } }), true],
  [http({}), true],
  [http({}, STATEFUL), false],
  [http({ request_body: { q: '${prompt}' } }), false],
  [http({ request_body: { q: '${kwargs.talk}' } }, { kwargs: { talk: '${history}' } }), true],
  [http({}, { ...STATEFUL, response_format: 'ai_sdk' }), true],
])('whether %j takes input.history: %s', async (custom, takes) => {
  const input = { history: [{ role: 'assistant', content: 'Hello.' }], prompt: 'hi' }
  const { suite } = await loadCustom(custom, { evalCase: { input } })
  expect(suite.cases[0].errors?.[0].message).toEqual(
    takes ? undefined : expect.stringContaining('takes no earlier messages'),
  )
})

test('a case must have the vars that the engine sends with no default', async () => {
  const request_body = { a: '${vars.a}', b: '${vars.b:-none}', c: 'is ${vars.c}' }
  const { suite, engine, renderer } = await loadCustom(http({ request_body }), {
    evalCase: { vars: { a: 1 } },
  })
  expect(suite.cases[0].errors.map(({ message }) => message)).toEqual([
    expect.stringContaining('the case has no vars.c'),
  ])
  expect(renderer({ vars: { a: [1], c: false } }).json(engine.transport.body)).toBe(
    '{"a":[1],"b":"none","c":"is false"}',
  )
})

test.for(['{{prompt}}', 'Answer {prompt}', '$prompt'])(
  '%s is refused beside a value of the case',
  async (q) => {
    const { errors } = await loadCustom(http({ request_body: { q, id: '${case_id}' } }))
    expect(errors).toEqual([expect.stringContaining('as it is written')])
    expect((await loadCustom(http({ request_body: { q, prompt: '${prompt}' } }))).errors).toEqual([])
  },
)

test('several turns for a batch engine that sends only the prompt are refused', async () => {
  const evalCase = { input: { turns: [{ content: 'a' }, { content: 'b' }] } }
  const { suite } = await loadCustom(http({ request_body: { q: '${prompt}' } }), { evalCase })
  expect(suite.cases[0].errors[0].message).toContain('the agent gets no message')
})

test.for([
  [{ request_body: { q: '{{prompt}}', id: '${conversation_id}' } }, {}, 1],
  [{ request_body: { q: '${kwargs.q}' } }, { kwargs: { q: 'fixed' } }, 1],
  [{ request_body: { q: '${kwargs.q}' } }, { kwargs: { q: '${prompt}' } }, 0],
  [{ request_body: { q: '${vars.q:-none}' } }, {}, 0],
  [{ request_body: {}, url: 'http://127.0.0.1/?q=${prompt}' }, {}, 0],
  [{ request_body: {}, files: [{ path: 'a.txt' }] }, {}, 0],
])('a request is refused when it has nothing of the case: %j %j', async ([block, rest, refusals]) => {
  const { errors } = await loadCustom(http(block, rest))
  expect(errors).toEqual(Array(refusals).fill(expect.stringContaining('has nothing of the case')))
})
