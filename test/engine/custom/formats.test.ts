import { expect, test } from 'vitest'
import { readPayload } from '../../../src/engine/custom/formats/read.js'

const json = (value) => (typeof value === 'string' ? value : JSON.stringify(value))
const whole = (value) => ({ text: json(value), headers: { 'content-type': 'application/json' } })
const raw = (text, type = 'text/event-stream') => ({
  text,
  headers: { 'content-type': type, 'transfer-encoding': 'chunked' },
})
const sse = (...events) => raw(events.map((event) => `data: ${json(event)}\n\n`).join(''))
const ndjson = (...events) => raw(events.map((event) => `${json(event)}\n`).join(''), 'application/x-ndjson')

/** `format` is a response_format, or the paths of http.response. */
function read(format, body) {
  const warnings = []
  const response = typeof format === 'object' ? format : undefined
  const result = readPayload(
    { transport: { kind: 'http', response }, responseFormat: response ? 'session_result' : format },
    { source: 'response', processExitCode: 0, ...body },
    [{ role: 'user', content: 'hi' }],
    ({ message }) => warnings.push(message),
  )
  const calls = result.transcript.flatMap(({ tool_call }) =>
    tool_call ? [[tool_call.name, tool_call.arguments]] : [],
  )
  const statuses = result.transcript.flatMap(({ tool_result }) => tool_result?.status ?? [])
  return { ...result, fault: result.fault?.message, calls, statuses, warnings }
}

const PATHS = {
  reply: '$.delta',
  tool_calls: '$.tool',
  input_tokens: '$.used',
  session_id: '$.id',
  error: '$.error',
}

test.each([sse, ndjson])(
  'the pieces of a stream are joined, its calls gathered, and the last of the rest counts',
  (stream) => {
    const body = stream(
      { id: 'a', used: 1, delta: null },
      { delta: 'sor', tool: { name: 'f', arguments: { n: 1 } } },
      { delta: 'ry', tool: [{ name: 'g' }], error: null },
      { id: 7, used: 9 },
    )
    const expected = {
      reply: 'sorry',
      session_id: '7',
      input_tokens: 9,
      calls: [
        ['f', { n: 1 }],
        ['g', {}],
      ],
      fault: undefined,
    }
    expect(read(PATHS, body)).toMatchObject(expected)
    expect(read(PATHS, { text: body.text })).toMatchObject(expected)
  },
)

test('an event stream may have comments, CRLF, split data, plain text and no last blank line', () => {
  expect(
    read(PATHS, raw(': ping\r\n\r\nevent: a\r\ndata: {"delta":\r\ndata: "a"}\r\n\r\ndata: {"delta":"b"}'))
      .reply,
  ).toBe('ab')
  expect(read({ reply: '$' }, sse('agent', ' 007', '[DONE]')).reply).toBe('agent 007')
})

test('a filter that names the root looks at its own event', () => {
  const body = sse({ kind: 'thought', data: { text: 'a' } }, { kind: 'answer', data: { text: 'b' } })
  expect(read({ reply: '$[?$.kind == "answer"].text' }, body).reply).toBe('b')
})

test.each([
  [raw('data: {"delta":"half"}\n\ndata: {"del'), 'broke off'],
  [raw('data: {"delta":"half"}\n\nevent: tok'), 'broke off'],
  [raw('{"delta":"half"}\n{"del', 'application/x-ndjson'), 'broke off'],
  [sse({ delta: 'half' }, "{'delta': 'x'}"), 'is not JSON'],
  [raw('data: {"delta":"half"}\n\nevent: error\ndata: down\n\n'), 'reported an error: down'],
  [sse({ delta: 'half', error: { code: 5 } }, { error: null }), 'reported an error: {"code":5}'],
])('a stream that is not whole is a fault, and keeps what had come', (body, fault) => {
  expect(read(PATHS, body)).toMatchObject({ reply: 'half', fault: expect.stringContaining(fault) })
})

test.each([null, false, '', [], {}])('%j is no error', (error) => {
  expect(read(PATHS, whole({ delta: 'a', error })).fault).toBeUndefined()
})

test('a reply that matches nothing shows the keys, and a count that matches nothing is a warning', () => {
  expect(() => read(PATHS, whole({ text: 'a', delta: null }))).toThrow(
    'finds nothing at $.delta in the response. It has the keys text, delta',
  )
  expect(() => read(PATHS, sse({ a: 1 }, { b: 1 }))).toThrow('Its events have the keys a, b')
  expect(() => read(PATHS, raw('<html>', 'text/html'))).toThrow('neither JSON nor a stream')
  expect(read(PATHS, whole({ delta: 'a' })).warnings).toEqual([
    'http.response.input_tokens finds no count at $.used',
  ])
})

test('a path for calls that misses the list of its name shows no absence of calls', () => {
  const paths = { reply: '$.a', tool_calls: '$.actions' }
  const missed = read(paths, whole({ a: 'x', result: { actions: [{ name: 'erase' }] } }))
  expect([missed.transcript, missed.warnings]).toEqual([
    [],
    [expect.stringContaining('has actions elsewhere')],
  ])
  expect(read(paths, whole({ a: 'x', actions: [], menu: { actions: ['erase'] } })).warnings).toEqual([])
})

test('only an endpoint with a path for calls can show that it made none', () => {
  expect(read({ reply: '$.a' }, whole({ a: 'x' })).transcript).toEqual([])
  expect(read({ reply: '$.a', tool_calls: '$.b' }, whole({ a: 'x' })).transcript).toHaveLength(2)
})

test.each([
  [[{ name: 'f', arguments: '{"n":1}', error: 'down' }], ['error']],
  [[{ tool: 'f', input: { n: 1 }, output: 2 }], ['success']],
  [[{ type: 'function', function: { name: 'f', arguments: '{"n":1}' } }], []],
  [
    [
      { type: 'text', text: 'a' },
      { type: 'tool_use', name: 'f', input: { n: 1 } },
      { type: 'tool_result', is_error: true },
    ],
    ['error'],
  ],
  [
    [
      { role: 'assistant', tool_calls: [{ id: 'c', name: 'f', args: { n: 1 } }] },
      { role: 'tool', name: 'f', tool_call_id: 'c' },
    ],
    [],
  ],
])('calls are read from %j', (tool, statuses) => {
  expect(read(PATHS, whole({ delta: 'a', tool }))).toMatchObject({ calls: [['f', { n: 1 }]], statuses })
})

test('a call that cannot be read is an error', () => {
  expect(() => read(PATHS, whole({ delta: 'a', tool: [{ action: 'f' }] }))).toThrow(
    'tool_calls[0] in the result must be a tool call with a name',
  )
})

test('a session id may be a header', () => {
  const body = { text: '{"a":"x"}', headers: { 'x-session-id': 's' } }
  expect(read({ reply: '$.a', session_id: { header: 'X-Session-Id' } }, body).session_id).toBe('s')
})

const chunk = (delta, finish_reason = null) => ({ choices: [{ index: 0, delta, finish_reason }] })
const piece = (index, id, name, args) =>
  chunk({ tool_calls: [{ index, id, function: { name, arguments: args } }] })

test('a Chat Completions stream adds up to its whole answer', () => {
  const usage = { prompt_tokens: 3, completion_tokens: 4 }
  const body = sse(
    chunk({ reasoning_content: 'hm' }),
    piece(0, 'a', 'f', '{"n"'),
    piece(1, 'b', 'g', ''),
    piece(0, undefined, undefined, ':1}'),
    piece(1, 'c', 'g', '{"n":2}'),
    chunk({ content: 'do' }),
    chunk({ content: 'ne' }, 'stop'),
    { choices: [], usage },
    '[DONE]',
  )
  const calls = [
    ['f', { n: 1 }],
    ['g', {}],
    ['g', { n: 2 }],
  ]
  const tool_calls = calls.map(([name, args]) => ({ function: { name, arguments: json(args) } }))
  const answer = whole({
    choices: [{ finish_reason: 'tool_calls', message: { content: 'done', tool_calls } }],
    usage,
  })
  for (const each of [body, answer])
    expect(read('openai_chat', each)).toMatchObject({
      reply: 'done',
      calls,
      input_tokens: 3,
      output_tokens: 4,
      fault: undefined,
    })
})

const half = { type: 'text-delta', id: 't', delta: 'half' }
const asked = { type: 'tool-input-available', toolCallId: 'c', toolName: 'f', input: {} }

test.each([
  ['openai_chat', sse(chunk({ content: 'half' }), '[DONE]'), 'does not end with a finish_reason'],
  ['openai_chat', sse(chunk({}, 'tool_calls'), chunk({ content: 'half' })), 'does not end with'],
  ['openai_chat', sse(chunk({ content: 'half' }, 'error'), chunk({}, 'stop')), 'the model failed'],
  ['ai_sdk', sse({ type: 'finish' }, half, '[DONE]'), 'no finish event'],
  ['ai_sdk', sse(half, { type: 'finish', finishReason: 'length' }, { type: 'finish' }), 'cut off'],
  [
    'ai_sdk',
    sse(half, asked, { type: 'tool-approval-request', toolCallId: 'c' }, { type: 'finish' }),
    'approval',
  ],
  ['openai_chat', sse(chunk({ content: 'half' }, 'length')), 'cut off'],
  ['openai_chat', sse(chunk({ content: 'half' }), { error: { message: 'down' } }), 'down'],
  ['openai_chat', whole({ choices: [{ finish_reason: 'odd', message: { content: 'half' } }] }), '"odd"'],
  ['ai_sdk', sse(half, '[DONE]'), 'no finish event'],
  ['ai_sdk', sse(half, { type: 'error', errorText: 'down' }, { type: 'finish' }), 'down'],
  ['ai_sdk', sse(half, { type: 'abort' }), 'aborted'],
  ['ai_sdk', sse(half, { type: 'finish', finishReason: 'length' }), 'cut off'],
])('an unfinished answer in the format %s is a fault', (format, body, fault) => {
  expect(read(format, body)).toMatchObject({ reply: 'half', fault: expect.stringContaining(fault) })
})

test('calls that share an index or an id are still told apart', () => {
  const pieces = ['{"n":1}', '{"n":', '{"m":2}}'].map((args) => piece(0, '', 'f', args))
  expect(read('openai_chat', sse(...pieces, chunk({}, 'stop'))).calls).toEqual([
    ['f', { n: 1 }],
    ['f', { n: { m: 2 } }],
  ])
  const refused = { ...asked, type: 'tool-input-error', toolName: 'g' }
  expect(read('ai_sdk', sse(asked, refused)).calls).toEqual([
    ['f', {}],
    ['g', {}],
  ])
})

test.each([sse, ndjson])(
  'a stream that only its connection ends gets a warning, unless it has [DONE]',
  (stream) => {
    const unchunked = (...events) =>
      read({ reply: '$.a' }, { text: stream({ a: 'x' }, { a: 'y' }, ...events).text, headers: {} })
    expect(unchunked().warnings).toEqual([expect.stringContaining('would look whole')])
    expect(unchunked('[DONE]')).toMatchObject({ reply: 'xy', fault: undefined, warnings: [] })
  },
)

test('a whole UI message is read, without its reasoning', () => {
  const parts = [
    { type: 'reasoning', text: 'hm' },
    { type: 'text', text: 'Looking.' },
    { type: 'tool-f', toolCallId: 'c', state: 'output-error', input: { n: 1 }, errorText: 'down' },
    { type: 'text', text: '<think>hm</think>Sorry.' },
  ]
  expect(read('ai_sdk', whole({ role: 'assistant', parts }))).toMatchObject({
    reply: 'Looking.\n\nSorry.',
    calls: [['f', { n: 1 }]],
    statuses: ['error'],
  })
})

test.each(['openai_chat', 'ai_sdk'])('another shape is not read as %s', (format) => {
  expect(() => read(format, whole({ answer: 'a' }))).toThrow('It has the keys answer')
})

test.each([
  [sse({ delta: 'sor' }), 'is an event stream'],
  [raw(': ping\n\nid: 1\ndata: sor\n\nid: 2\ndata: ry\n\n', 'text/plain'), 'is an event stream'],
  [raw('{"answer": "a"}', 'text/html'), 'is JSON'],
  [ndjson({ delta: 'sor' }), 'is NDJSON'],
  [whole({ answer: 'a' }), 'is JSON'],
  [{ text: '{"answer": "d\\u00e9sol\\u00e9"}' }, 'is JSON'],
  [{ text: 'a', flaw: 'has bytes that are not UTF-8 text' }, 'has bytes'],
])('what is graded as plain text and is not gets a warning', (body, warning) => {
  expect(read('text', body).warnings).toEqual([expect.stringContaining(warning)])
})

test.each(['data: see the table', '{"total": 3}'])('the plain reply %j gets none', (text) => {
  expect(read('text', { text }).warnings).toEqual([])
})

test.each([
  ['openai_chat', sse(chunk({ content: 'one ' }), chunk({ content: 'two' }), chunk({}, 'stop'), '[DONE]')],
  ['ai_sdk', sse({ ...half, delta: 'one ' }, { ...half, delta: 'two' }, { type: 'finish' }, '[DONE]')],
])(
  'a stream in the format %s that is cut anywhere never gives part of its reply as the whole',
  (format, body) => {
    const cuts = [...body.text].map((_, index) => read(format, raw(body.text.slice(0, index + 1))))
    expect(new Set(cuts.filter(({ fault }) => !fault).map(({ reply }) => reply))).toEqual(
      new Set(['one two']),
    )
  },
)
