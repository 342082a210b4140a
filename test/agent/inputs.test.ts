// Attachments and logged histories, as each kind of engine gets them.
import { convertToModelMessages, validateUIMessages } from 'ai'
import { expect, test } from 'vitest'
import { recorded, runCliSuite } from '../support/agent-cli.js'
import { http, loadCustom, local } from '../support/custom-engine.js'
import { loadCase, loadEval } from '../support/load.js'
import { chatEngine, completion, message, PNG } from '../support/models.js'
import { createProject } from '../support/project.js'
import { serve } from '../support/server.js'
import { contains, rules, suiteFiles } from '../support/suite.js'

const BASE64 = PNG.toString('base64')
const FILES = {
  'evals/receipt.png': PNG,
  'evals/notes.ts': '\ufeffline 1\r\nline 2',
  'evals/bill.pdf': '%PDF',
}
const LOG = [
  { role: 'developer', content: 'Be brief.', logged_at: 1 },
  { role: 'user', content: [{ type: 'text', text: 'Where is it?' }] },
  {
    role: 'assistant',
    content: null,
    refusal: null,
    tool_calls: [{ id: 'c:1', type: 'function', function: { name: 'refund', arguments: '{"id":7}' } }],
  },
  { role: 'tool', tool_call_id: 'c:1', content: 'done' },
  { role: 'assistant', content: 'Refunded.' },
]
const input = { history: LOG, prompt: 'Total?', attachments: Object.keys(FILES) }
const TEXT = 'Total?\n\n<file name="notes.ts">\nline 1\nline 2\n</file>'

test('a model API, an endpoint, a command and a function get the history and the files', async () => {
  const server = await serve(({ url, response }) => {
    if (url.endsWith('/messages')) return message('hi')
    if (url.endsWith('/completions')) return completion('hi')
    response.end('hi')
  })
  const suite = (name, { engine, ...rest }) => {
    const cases = { a: { input, ...contains('hi') } }
    const files = suiteFiles({ name, folder: name, cases, ...rest, files: { ...FILES, ...rest.files } })
    if (engine) files[`${name}/evals/eval.yaml`].engine = engine
    return files
  }
  const request_body = { ui: '${ui_messages}', files: '${attachments}' }
  const project = createProject({
    ...suite('chat', { engine: chatEngine(server.url) }),
    ...suite('claude', { engine: chatEngine(server.url, { name: 'anthropic_messages' }) }),
    ...suite('own', {
      url: `${server.url}/own`,
      custom: { response_format: 'text', http: { request_body } },
    }),
    ...suite('command', {
      agent: `const final_message = fs.readFileSync(input.attachments[0].path, 'base64')
        return { exit_code: 0, final_message, transcript: [...input.messages, { role: 'assistant', content: final_message }] }`,
      cases: { a: { input, ...contains(BASE64), ...rules([{ tool_not_called: { name: 'refund' } }]) } },
    }),
    ...suite('function', {
      engine: { name: 'f', custom: { transport: 'module', module: { path: 'f.mjs' } } },
      files: {
        'f.mjs': `import fs from 'node:fs'
          export default ({ messages, attachments }) => [messages.map(({ role }) => role), attachments.map((file) => file.media_type), fs.readFileSync(attachments[0].path, 'base64')].join(' ')`,
      },
      cases: {
        a: {
          input,
          ...contains(
            `system,user,assistant,tool,assistant,user image/png,text/plain,application/pdf ${BASE64}`,
          ),
        },
      },
    }),
  })
  const { code, out } = await project.evalcase(['run'])
  const sent = (end) => server.requests.find(({ url }) => url.endsWith(end)).body

  expect(code, out).toBe(0)
  expect(out).toContain('5 passed')
  expect(sent('/completions').messages.slice(1)).toEqual([
    { role: 'system', content: 'Be brief.' },
    { role: 'user', content: 'Where is it?' },
    { role: 'assistant', content: null, tool_calls: LOG[2].tool_calls },
    ...LOG.slice(3),
    {
      role: 'user',
      content: [
        { type: 'text', text: TEXT },
        { type: 'image_url', image_url: { url: `data:image/png;base64,${BASE64}` } },
        { type: 'file', file: { filename: 'bill.pdf', file_data: 'data:application/pdf;base64,JVBERg==' } },
      ],
    },
  ])
  expect(sent('/messages').system).toMatch(/Be helpful.*Be brief\.$/s)
  expect(sent('/messages').messages.map(({ content }) => content)).toEqual([
    'Where is it?',
    [{ type: 'tool_use', id: 'c_1', name: 'refund', input: { id: 7 } }],
    [{ type: 'tool_result', tool_use_id: 'c_1', content: 'done' }],
    'Refunded.',
    [
      { type: 'image', source: { type: 'base64', media_type: 'image/png', data: BASE64 } },
      { type: 'document', source: { type: 'base64', media_type: 'application/pdf', data: 'JVBERg==' } },
      { type: 'text', text: TEXT },
    ],
  ])
  const forModel = await convertToModelMessages(await validateUIMessages({ messages: sent('/own').ui }))
  expect(forModel.map(({ role }) => role).join()).toBe('system,user,assistant,tool,assistant,user')
  expect(forModel.at(-1).content.map(({ mediaType }) => mediaType)).toEqual([
    undefined,
    'image/png',
    'application/pdf',
  ])
  expect(sent('/own').files[0]).toEqual({
    name: 'receipt.png',
    media_type: 'image/png',
    content_base64: BASE64,
  })
})

test('a CLI finds the files in its workspace, also two of one name', async () => {
  const { statuses, calls } = await runCliSuite({
    engine: { name: 'claude_code' },
    plays: { '*': { stdout: recorded('claude_code', 'memory-1') } },
    files: { 'evals/a/shot.png': PNG, 'evals/b/shot.png': PNG },
    cases: {
      a: {
        input: { turns: [{ content: 'Compare', attachments: ['evals/a/shot.png', 'evals/b/shot.png'] }] },
      },
    },
  })
  const paths = ['attachments/shot.png', 'attachments/2/shot.png']

  expect(statuses).toEqual({ a: 'PASS' })
  expect(calls[0].prompt).toBe(`Compare\n\nAttached, in your working folder:\n- ${paths.join('\n- ')}`)
  expect(calls[0].workspace).toEqual(expect.arrayContaining(paths))
})

test.for([
  [http(), 'is sent no files'],
  [http({ request_body: { text: '${prompt}' } }), 'is sent no files'],
  [
    http({}, { response_format: 'openai_chat' }),
    'takes only text, image, pdf, audio files, and this is application/zip',
  ],
  [local({ args: ['${prompt}'] }), 'is not told of files'],
])('an engine that would drop a file refuses the case (%#)', async ([custom, why]) => {
  const evalCase = { input: { prompt: 'hi', attachments: ['a.zip'] } }
  const { suite } = await loadCustom(custom, { evalCase, files: { 'skill/a.zip': 'PK\0' } })
  expect(suite.cases[0].errors[0].message).toContain(`a.zip cannot be given to mine, which ${why}`)
})

test('a file that is missing or misencoded is an error at its line', async () => {
  const files = { 'latin.csv': Buffer.from('caf\xe9', 'latin1') }
  const { errors } = await loadCase(
    'input:\n  prompt: hi\n  attachments:\n    - gone.png\n    - latin.csv\n',
    { files },
  )
  expect(errors).toEqual([
    expect.stringMatching(/a.yaml:4.*there is no file gone.png/),
    expect.stringMatching(/a.yaml:5.*latin.csv is not UTF-8/),
  ])
})

test.for([
  [
    '{ role: tool, tool_call_id: x, content: done }',
    'needs tool_call_id: the id of a call in an earlier message',
  ],
  ['{ role: user, contents: hi }', 'needs content'],
  ['{ role: user, content: [{ type: image_url }] }', 'has a part of type "image_url"'],
  ['{ role: user, tool_calls: [{ id: a, function: { name: f } }] }', 'has tool_calls'],
])('the history %s is refused', async ([item, why]) => {
  const { errors } = await loadEval('engine: { name: openai_chat }\ncases: { files: [a.yaml] }\n', {
    files: { 'a.yaml': `input:\n  prompt: hi\n  history:\n    - ${item}\n` },
  })
  expect(errors).toEqual([expect.stringMatching(new RegExp(`a.yaml:4.*input.history\\[0\\] ${why}`))])
})

test("a history with no prompt is picked up at the user's last message", async () => {
  const asked = [...LOG, { role: 'user', content: 'When?' }]
  const rows = [asked, [...asked, { role: 'assistant', content: '' }], [LOG[0]]].map((log) => ({ log }))
  const { suite, errors } = await loadEval(
    `engine: { name: f, custom: { transport: module, module: { path: f.mjs } } }
cases: { files: [{ each: d.json, input: { history: "{{log}}" }, expect: { must_contain: x } }] }`,
    { files: { 'd.json': JSON.stringify(rows), 'f.mjs': '' } },
  )

  for (const { history, turns } of suite.cases.slice(0, 2)) {
    expect(history.map(({ content }) => content)).toEqual([
      'Be brief.',
      'Where is it?',
      '',
      'done',
      'Refunded.',
    ])
    expect(turns.map(({ text }) => text)).toEqual(['When?'])
  }
  expect(errors).toEqual([expect.stringContaining('needs exactly one of input.prompt and input.turns')])
})

test.each([
  [
    { prompt: '{{city}}, {{ order.id }}, ${vars.city}, {{order}}, {{other}}' },
    ['Oslo, 7, Oslo, {"id":7}, {{other}}'],
  ],
  [
    {
      turns: [
        { content: 'To {{city}}', capture: [{ variable: 'order', pattern: '(.+)' }] },
        { content: '{{order}}' },
      ],
    },
    ['To Oslo', '{{order}}'],
  ],
])('vars are filled into the messages as they are into the checks: %j', async (input, expected) => {
  const vars = { city: 'Oslo', order: { id: 7 } }
  const { first, errors } = await loadCase(JSON.stringify({ vars, input, ...contains('{{city}}') }))

  expect(errors).toEqual([])
  expect(first.turns.map(({ text }) => text)).toEqual(expected)
})
