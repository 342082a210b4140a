import { expect, test } from 'vitest'
import { readPayload } from '../../../src/agent/transports/payload.js'

function parse(data, { format = 'session_result', ...payload } = {}) {
  const warnings = []
  const text =
    typeof data === 'string' ? data : JSON.stringify({ exit_code: 0, final_message: 'ok', ...data })
  const result = readPayload(
    { transport: { kind: 'local' }, responseFormat: format },
    { text, source: 'stdout', processExitCode: 0, ...payload },
    { messages: [] },
    ({ message }) => warnings.push(message),
  )
  return { ...result, warnings }
}

const files = (...list) => ({ artifacts: { files: list } })
const assistant = (fields) => ({ role: 'assistant', ...fields })

test.each([
  [' \n', 'the result is empty'],
  ['starting\n{"exit_code":0,"final_message":"a"}', 'logs go to stderr'],
  ['{"exit_code":0,"final_message":"a"}\n{"exit_code":0}', 'not exactly one JSON object'],
  ['[{"exit_code":0}]', 'It is a list'],
  ["{'exit_code': 0}", 'use json.dumps'],
  ['Hello', 'set response_format: text'],
  ['{"final_message":"a"}', 'the result has no exit_code'],
  ['{"exit_code":0,"answer":"a"}', 'Its keys are exit_code, answer'],
  [{ exit_code: '0' }, 'exit_code in the result must be a number, but is text'],
  [{ exit_code: 0.5 }, 'exit_code in the result must be a whole number'],
  [{ exit_code: null }, 'exit_code in the result must be a number, but is null'],
  [{ final_message: {} }, 'final_message in the result must be text, but is an object'],
  [{ session_id: 7 }, 'session_id in the result must be text'],
  [{ input_tokens: -1 }, 'input_tokens in the result must not be negative'],
  [{ transcript: 'text' }, 'transcript in the result must be a list'],
  [{ transcript: [{ role: 'robot' }] }, 'transcript[0].role in the result must be one of'],
  [{ artifacts: [] }, 'artifacts in the result must be an object'],
  [files({ name: 'a' }), 'artifacts.files[0] in the result needs exactly one of'],
  [files({ name: 'a', path: 'a', content: 'b' }), 'needs exactly one of'],
  [files({ content: 'b' }), 'no artifacts.files[0].name'],
  [files({ name: 'a', content_base64: 'not base64' }), 'is not base64'],
  [files({ name: 'a', content_base64: 'YQ==YQ==' }), 'is not base64'],
  [`{"exit_code":0,"x":${'['.repeat(200)}${']'.repeat(200)}}`, 'over the limit of 200 levels'],
])('a bad result is an error that says why (%#)', (data, message) => {
  expect(() => parse(data)).toThrow(message)
})

test('inline artifacts have a limit each, and together', () => {
  const content = 'a'.repeat(41 * 2 ** 20)
  expect(() => parse({ artifacts: { logs: 'a'.repeat(50 * 2 ** 20 + 1) } })).toThrow(
    'an inline artifact is over the limit of 50 MiB',
  )
  const text = `{"exit_code":0,"artifacts":{"files":[${Array(5).fill(`{"name":"a","content":"${content}"}`)}]}}`
  expect(() => parse(text)).toThrow('over the limit of 200 MiB')
})

test('null is absent, and unknown keys are ignored', () => {
  const nulls = { session_id: null, transcript: null, artifacts: null, turns: null, stderr: null, extra: [1] }
  expect(parse(nulls)).toMatchObject({ reply: 'ok', transcript: [], session_id: undefined, warnings: [] })
})

test('final_message is graded, else the last assistant message', () => {
  const transcript = [
    assistant({ content: 'first' }),
    assistant({ content: [{ type: 'text', text: 'last' }] }),
  ]
  expect(parse({ transcript, final_message: '' })).toMatchObject({ reply: 'last', warnings: [] })
  expect(parse({ transcript })).toMatchObject({ reply: 'ok', warnings: [expect.stringContaining('differs')] })
  expect(parse({ final_message: '' }).reply).toBe('')
})

test('a failed process is not hidden by a result of 0, or by no result', () => {
  expect(parse({}, { processExitCode: 3 }).exit_code).toBe(3)
  expect(() => parse('', { processExitCode: 3 })).toThrow(
    'the agent failed with exit code 3, and the result is empty',
  )
})

test('text is trimmed and never parsed', () => {
  expect(parse(' {"exit_code": 1}\n', { format: 'text' })).toMatchObject({
    exit_code: 0,
    reply: '{"exit_code": 1}',
  })
  expect(() => parse('\n', { format: 'text' })).toThrow('the result is empty')
})

const [name, args] = ['remove', { path: 'a' }]
const json = JSON.stringify(args)
const openAi = { id: '1', type: 'function', function: { name, arguments: json } }

test.each(
  Object.entries({
    flat: { role: 'tool_call', tool_call: { id: 1, name, arguments: args } },
    'flat, with an id beside it': {
      role: 'tool_call',
      tool_call_id: '1',
      tool_call: { name, arguments: args },
    },
    'flat, with its result': {
      role: 'tool_call',
      tool_call: { name, arguments: args },
      tool_result: { content: 'x' },
    },
    OpenAI: assistant({ content: null, tool_calls: [openAi] }),
    'OpenAI legacy': assistant({ function_call: openAi.function }),
    'OpenAI Responses': assistant({
      content: [{ type: 'function_call', call_id: '1', name, arguments: json }],
    }),
    Anthropic: assistant({
      content: [
        { type: 'thinking', thinking: 'x' },
        { type: 'tool_use', id: '1', name, input: args },
      ],
    }),
    'a server tool': assistant({ content: [{ type: 'server_tool_use', id: '1', name, input: args }] }),
    'a typed message': assistant({ type: 'tool_use', name, input: args }),
    'args, with a second copy': assistant({
      tool_calls: [{ name, args }],
      additional_kwargs: { tool_calls: [openAi] },
    }),
    'a block and a list': assistant({
      content: [{ type: 'tool_use', id: '1', name, input: args }],
      tool_calls: [openAi],
    }),
    'camel case': assistant({ toolCalls: [{ toolName: name, args }] }),
    'a tool-call block': assistant({
      content: [{ type: 'tool-call', toolCallId: '1', toolName: name, input: args }],
    }),
    'a named tool message': { role: 'tool', name, arguments: args, content: 'done' },
  }),
)('a tool call is seen once: %s', (_, message) => {
  const calls = parse({ transcript: [message] }).transcript.filter(({ role }) => role === 'tool_call')
  expect(calls).toMatchObject([{ tool_call: { name, arguments: args } }])
})

test.each([
  [{ role: 'tool_call', name }, 'transcript[0]'],
  [{ role: 'tool_call', tool_call: {} }, 'transcript[0]'],
  [assistant({ tool_calls: [{ id: '1' }] }), 'transcript[0].tool_calls[0]'],
  [assistant({ tool_calls: json }), 'transcript[0].tool_calls'],
  [assistant({ content: [{ type: 'tool_use', input: args }] }), 'transcript[0].content[0]'],
  [assistant({ content: [{ toolUse: { name, input: args } }] }), 'transcript[0].content'],
  [assistant({ content: [{ type: 'tool-remove', input: args }] }), 'transcript[0].content[0]'],
  [assistant({ parts: [{ functionCall: { name, args } }] }), 'transcript[0].parts[0].functionCall'],
  [assistant({ additional_kwargs: { tool_calls: [openAi] } }), 'transcript[0].additional_kwargs.tool_calls'],
  [assistant({ tools: [{ name, args }] }), 'transcript[0].tools'],
  [assistant({ message: { content: [{ type: 'tool_use', name }] } }), 'transcript[0].message.content[0]'],
])('a call that cannot be read is an error, never missed (%#)', (message, field) => {
  expect(() => parse({ transcript: [message] })).toThrow(field)
})

test('results, empty lists and counts are not calls', () => {
  const transcript = [
    assistant({ content: 'looking', tool_calls: [openAi], turn: 2 }),
    { role: 'tool', tool_call_id: '1', name, content: 'gone' },
    {
      role: 'user',
      content: [
        { type: 'tool_result', tool_use_id: '1', is_error: true, content: [{ type: 'text', text: 'no' }] },
      ],
    },
    assistant({ content: 'ok', tool_calls: [], function_call: null, usage: { tool_calls: 1 } }),
  ]
  expect(parse({ transcript }).transcript).toEqual([
    { role: 'assistant', content: 'looking', turn: 2 },
    { role: 'tool_call', tool_call: { id: '1', name, arguments: args }, turn: 2 },
    { role: 'tool_result', tool_result: { call_id: '1', content: 'gone' } },
    { role: 'tool_result', tool_result: { call_id: '1', status: 'error', content: 'no' } },
    { role: 'assistant', content: 'ok' },
  ])
})

test('the output of a tool with no call is a warning', () => {
  expect(parse({ transcript: [{ role: 'tool', content: 'x' }] }).warnings).toEqual([
    expect.stringContaining('no tool_call'),
  ])
})

test.each([
  [{ type: 'tool-result', output: { type: 'error-text', value: 'down' } }, 'error', 'down'],
  [{ type: 'tool-result', output: { type: 'error-json', value: { code: 5 } } }, 'error', '{"code":5}'],
  [{ type: 'tool-result', output: { type: 'execution-denied' } }, 'error', '{"type":"execution-denied"}'],
  [{ type: 'tool-result', result: 'down', isError: true }, 'error', 'down'],
  [{ type: 'tool-error', error: 'down' }, 'error', 'down'],
  [{ type: 'tool_result', content: 'down', is_error: true }, 'error', 'down'],
  [{ type: 'tool-result', output: { type: 'text', value: 'up' } }, 'success', 'up'],
])('the block %j has the status %s', (block, status, content) => {
  const { transcript } = parse({ transcript: [{ role: 'tool', content: [{ ...block, toolCallId: 'c' }] }] })
  expect(transcript).toEqual([{ role: 'tool_result', tool_result: { call_id: 'c', status, content } }])
})

test('a tool message that says it failed is an error', () => {
  const { transcript } = parse({
    transcript: [{ role: 'tool', tool_call_id: 'c', status: 'error', content: 'x' }],
  })
  expect(transcript[0].tool_result.status).toBe('error')
})

test('a result may state its cost', () => {
  expect(parse({ cost_usd: 0.25 }).cost_usd).toBe(0.25)
  expect(() => parse({ cost_usd: -1 })).toThrow('cost_usd in the result must not be negative')
})

test.each([
  ['no quota', 'no quota'],
  [{ code: 503, message: 'overloaded' }, 'overloaded'],
  [true, 'true'],
  ...[null, false, '', {}, []].map((none) => [none, undefined]),
])('the error %j in a result is %s', (error, text) => {
  expect(parse({ error }).fault?.message).toBe(text && `the agent reported an error: ${text}`)
})

test('a result that has only an error gives that error', () => {
  expect(() => parse('{"error": "no quota"}')).toThrow('reported an error: no quota')
})

test('a type that merely ends in _call is no call, unless it has a name and arguments', () => {
  const channel = { type: 'phone_call', name: 'hotline' }
  expect(
    parse({ transcript: [assistant({ content: 'ok', metadata: { channel } })] }).transcript,
  ).toHaveLength(1)
  expect(() => parse({ transcript: [assistant({ step: { type: 'api_call', name, args } })] })).toThrow(
    'looks like',
  )
})

test.each([
  [{}, true],
  [{ arguments: '{"path": ' }, true],
  [{ arguments: {} }, undefined],
  [{ arguments: '' }, undefined],
])('the arguments of a call with %j are unknown: %s', (given, unknown) => {
  const [{ tool_call }] = parse({
    transcript: [{ role: 'tool_call', tool_call: { name, ...given } }],
  }).transcript
  expect(tool_call.arguments_unknown).toBe(unknown)
})

test("an image in the last reply is a file that the reply names, and an earlier turn's is not", () => {
  const image = (data) =>
    assistant({ content: [{ type: 'image', source: { media_type: 'image/png', data } }] })
  const result = parse({ transcript: [image('YQ=='), { role: 'user', content: 'again' }, image('Yg==')] })
  expect(result.reply).toBe('ok\n\n[reply-1.png]')
  expect(result.artifacts.files).toEqual([
    { name: 'reply-1.png', content_type: 'image/png', content_base64: 'Yg==' },
  ])
})

test('a result may list what it retrieved', () => {
  expect(parse({ retrieved: ['a', { id: 2 }] }).retrieved).toEqual(['a', '{"id":2}'])
  expect(() => parse({ retrieved: 'a' })).toThrow('retrieved in the result must be a list')
})
