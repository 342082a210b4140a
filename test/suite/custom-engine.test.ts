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
