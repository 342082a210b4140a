// http.response
import { expect, test } from 'vitest'
import { json, ndjson, raw, read, sse, whole } from './payloads.js'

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
    expect(read(PATHS, { text: body.text, headers: { 'transfer-encoding': 'chunked' } })).toMatchObject(
      expected,
    )
  },
)

test('an event stream may have comments, CRLF, split data, plain text and no last blank line', () => {
  expect(
    read(PATHS, raw(': ping\r\n\r\nevent: a\r\ndata: {"delta":\r\ndata: "a"}\r\n\r\ndata: {"delta":"b"}'))
      .reply,
  ).toBe('ab')
  expect(read({ reply: '$' }, sse('agent', ' 007', '[DONE]')).reply).toBe('agent 007')
  expect(read({ reply: '$' }, sse('say', ' "x"')).reply).toBe('say "x"')
  expect(read({ reply: '$' }, sse('"say"', '" x"')).reply).toBe('say x')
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
  expect(() => read(PATHS, sse())).toThrow('Its events have no keys')
  expect(() => read(PATHS, raw('<html>', 'text/html'))).toThrow('neither JSON nor a stream')
  expect(read(PATHS, whole({ delta: 'a' })).warnings).toEqual([
    'http.response.input_tokens finds no count at $.used',
  ])
})

test('a path for calls that misses the list of its name shows no absence of calls', () => {
  const paths = { reply: '$.a', tool_calls: '$.actions' }
  const missed = read(paths, whole({ a: 'x', result: { actions: [{ name: 'erase' }] } }))
  expect([missed.omitsCalls, missed.warnings]).toEqual([
    true,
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
  [[{ tool_name: 'f', tool_args: { n: 1 } }], []],
  [[{ action: { tool: 'f', toolInput: { n: 1 } }, observation: 'ok' }], ['success']],
  [
    [
      { type: 'human', content: 'hi' },
      { type: 'ai', content: '', tool_calls: [{ id: 'c', name: 'f', args: { n: 1 } }] },
      { type: 'tool', content: 'down', name: 'f', tool_call_id: 'c', status: 'error' },
    ],
    ['error'],
  ],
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

const named = (...events) =>
  raw(
    events
      .map(([name, data]) => `event: ${name}\n${data === undefined ? '' : `data: ${json(data)}\n`}\n`)
      .join(''),
  )

test('a filter at the start picks events, and so does their name', () => {
  const typed = sse({ type: 'thought', text: 'a' }, { type: 'answer', text: 'b' })
  expect(read({ reply: "$[?(@.type=='answer')].text" }, typed).reply).toBe('b')
  const body = named(
    ['thought', { text: 'a' }],
    ['token', { text: 'b' }],
    ['tool', { name: 'f' }],
    ['plain', 'c'],
  )
  expect(
    read({ reply: { event: 'token', path: '$.text' }, tool_calls: { event: 'tool' } }, body),
  ).toMatchObject({ reply: 'b', calls: [['f', {}]] })
  expect(read({ reply: '$.text' }, body).fault).toContain('joins the events thought, token.')
  expect(read({ reply: { event: 'plain' } }, body).reply).toBe('c')
  expect(() => read({ reply: { event: 'tokens' } }, body)).toThrow(
    'and the names thought, token, tool, plain',
  )
})

test.each([
  ['$.last', ['end', { last: true }]],
  [{ event: 'end' }, ['end']],
  [{ event: 'end', path: '$.whole' }, ['end', { whole: 1 }]],
])('without what done names, as %j, an answer broke off', (done, end) => {
  const start = ['token', { delta: 'half', last: false, whole: 1 }]
  expect(read({ reply: '$.delta', done }, named(start, end)).fault).toBeUndefined()
  expect(read({ reply: '$.delta', done }, named(start))).toMatchObject({
    reply: 'half',
    fault: expect.stringContaining('broke off'),
  })
})

const PROTOCOLS = {
  'Anthropic Messages': [
    { reply: '$.delta.text', tool_calls: "$[?@.type=='tool_use']" },
    { type: 'message_start' },
    { type: 'content_block_start', index: 0, content_block: { type: 'text', text: '' } },
    { type: 'content_block_delta', index: 0, delta: { type: 'text_delta', text: 'Sure' } },
    {
      type: 'content_block_start',
      index: 1,
      content_block: { type: 'tool_use', id: 'c', name: 'f', input: {} },
    },
    ...['', '{"n"', ':1}'].map((partial_json) => ({
      type: 'content_block_delta',
      index: 1,
      delta: { type: 'input_json_delta', partial_json },
    })),
    { type: 'message_delta', delta: { stop_reason: 'tool_use' } },
    { type: 'message_stop' },
  ],
  'OpenAI Responses': [
    { reply: '$.delta', tool_calls: '$.item' },
    { type: 'response.created' },
    { type: 'response.output_text.delta', delta: 'Sure' },
    {
      type: 'response.output_item.added',
      item: { type: 'function_call', call_id: 'c', name: 'f', arguments: '' },
    },
    { type: 'response.function_call_arguments.delta', delta: '{"n":1}' },
    {
      type: 'response.output_item.done',
      item: { type: 'function_call', call_id: 'c', name: 'f', arguments: '{"n":1}' },
    },
    { type: 'response.completed' },
  ],
  'AG-UI': [
    { reply: '$.delta', tool_calls: "$[?@.type=='TOOL_CALL_START']" },
    { type: 'RUN_STARTED' },
    { type: 'TOOL_CALL_START', toolCallId: 'c', toolCallName: 'f' },
    ...['{"n"', ':1}'].map((delta) => ({ type: 'TOOL_CALL_ARGS', toolCallId: 'c', delta })),
    { type: 'TEXT_MESSAGE_CONTENT', delta: 'Sure' },
    { type: 'RUN_FINISHED' },
  ],
  Ollama: [
    { reply: '$.message.content', tool_calls: '$.message.tool_calls' },
    {
      message: { content: 'Sure', tool_calls: [{ function: { name: 'f', arguments: { n: 1 } } }] },
      done: false,
    },
    { message: { content: '' }, done: true, done_reason: 'stop' },
  ],
}

test.each(Object.entries(PROTOCOLS))(
  'a stream of %s has one whole call, and broke off without its last event',
  (_, [paths, ...events]) => {
    expect(read(paths, sse(...events))).toMatchObject({
      reply: 'Sure',
      calls: [['f', { n: 1 }]],
      fault: undefined,
      warnings: [],
    })
    expect(read(paths, sse(...events.slice(0, -1))).fault).toContain('broke off')
  },
)

test.each([
  [{ type: 'RUN_ERROR', message: 'down' }, 'reported an error'],
  [{ event: 'error', message: 'down' }, 'reported an error'],
  [{ type: 'response.failed' }, 'reported an error'],
  [{ done_reason: 'length' }, 'cut off'],
  [{ choices: [{ finish_reason: 'content_filter' }] }, 'refused'],
  [{ candidates: [{ finishReason: 'MAX_TOKENS' }] }, 'cut off'],
])('the event %j is a fault, with no path for it', (event, fault) => {
  expect(read({ reply: '$.text' }, sse({ text: 'half' }, event)).fault).toContain(fault)
})

test("an earlier reason, one in the endpoint's own words and one deep in its data are no fault", () => {
  const body = sse(
    { text: 'a', stop_reason: 'max_tokens' },
    { stop_reason: 'answered', trace: { finish_reason: 'length' } },
  )
  expect(read({ reply: '$.text' }, body).fault).toBeUndefined()
})

test('calls that share an id stay apart when they differ, or when a result came between them', () => {
  const call = (n, more) => ({ delta: '', tool: { id: 'c', name: 'f', arguments: { n }, ...more } })
  expect(read(PATHS, sse(call(1), call(2))).calls).toHaveLength(2)
  expect(read(PATHS, sse(call(1, { output: 'ok' }), call(1))).calls).toHaveLength(2)
})

test('a path for calls that is a slip for the key that has them shows no absence of calls', () => {
  const paths = { reply: '$.a', tool_calls: '$.action' }
  expect(read(paths, whole({ a: 'x', actions: [{ name: 'erase' }] }))).toMatchObject({
    omitsCalls: true,
    warnings: [expect.stringContaining('has actions')],
  })
  expect(read(paths, whole({ a: 'x', options: ['red'] })).warnings).toEqual([])
})

test("a tool's output with no call shows no absence of calls", () => {
  const tool = [{ type: 'tool_result', content: 'erased' }]
  expect(read(PATHS, whole({ delta: 'a', used: 1, tool }))).toMatchObject({
    omitsCalls: true,
    warnings: [expect.stringContaining('but no tool_call')],
  })
})

const CALLS = { reply: '$.a', tool_calls: '$.actions' }
const call = { name: 'f', args: { n: 1 } }

test.each([
  [json([call])],
  [[{ type: 'AIMessageChunk', name: 'model', content: '', tool_calls: [call] }]],
  [[{ name: 'planner', toolCalls: [call] }]],
  [[{ functionCall: call }]],
  [
    [
      { event: 'on_chain_start', name: 'agent', data: {} },
      { event: 'on_tool_start', name: 'f', data: { input: { n: 1 } } },
    ],
  ],
  [[{ event: 'on_tool_start', name: 'f', data: { input: { input: '{"n":1}' } } }]],
  [
    [
      { event: 'agent_thought', tool: 'f', tool_input: '{"f":{"n":1}}' },
      { event: 'agent_thought', tool: '' },
    ],
  ],
])('the one call in %j is read', (actions) => {
  expect(read(CALLS, whole({ a: 'x', actions })).calls).toEqual([['f', { n: 1 }]])
})

test.each(['look;refund', 'look, refund', 'refund(7)', "[{'name': 'refund'}]"])(
  '%j is not the name of a call',
  (actions) => {
    expect(() => read(CALLS, whole({ a: 'x', actions }))).toThrow('must be a tool call with a name')
  },
)

test('plain names are calls whose arguments are unknown', () => {
  const { transcript } = read(CALLS, whole({ a: 'x', actions: ['look', 'Web Search'] }))
  expect(transcript.flatMap(({ tool_call }) => tool_call ?? [])).toMatchObject([
    { name: 'look', arguments_unknown: true },
    { name: 'Web Search', arguments_unknown: true },
  ])
})

test.each([
  [{ options: [{ name: 'Express' }] }, false],
  [{ trace: { steps: [call] } }, true],
  [{ message: { tool_calls: [{ name: 'f' }] } }, true],
  [{ actions: [], suggested: [call] }, false],
])('with no calls at the path and %j, calls may be missing: %s', (rest, omitsCalls) => {
  expect(read({ ...CALLS, tool_calls: '$.actions[*]' }, whole({ a: 'x', ...rest })).omitsCalls).toBe(
    omitsCalls,
  )
})

test("the calls of a thread's earlier turns do not count again", () => {
  const history = [
    { role: 'user', content: 'before' },
    { role: 'assistant', content: 'ok' },
  ]
  const calls = (name) => ({ role: 'assistant', tool_calls: [{ name, args: {} }] })
  const thread = [history[0], calls('f'), history[1], { role: 'user', content: 'hi' }]
  const readThread = (messages) =>
    read({ reply: '$.a', tool_calls: '$.messages[*].tool_calls[*]' }, whole({ a: 'x', messages }), history)
  expect(readThread([...thread, calls('g')]).calls).toEqual([['g', {}]])
  expect(readThread(thread)).toMatchObject({ calls: [], omitsCalls: false })
})

const ADK = { reply: '$.content.parts[*].text' }
const adk = (text, rest) => ({
  author: 'agent',
  content: { parts: [{ text: 'Hm. ', thought: true }, { text }] },
  ...rest,
})

test('a thought is no reply, and the whole replaces its pieces', () => {
  const pieces = ['4', '2'].map((text) => adk(text, { partial: true }))
  expect(read(ADK, whole(adk('42'))).reply).toBe('42')
  expect(read(ADK, sse(...pieces, adk('42'), adk('42')))).toMatchObject({ reply: '4242', fault: undefined })
  expect(read(ADK, sse(...pieces))).toMatchObject({
    reply: '42',
    fault: expect.stringContaining('broke off'),
  })
  expect(read({ reply: '$.t' }, sse({ t: 'sor', partial: true }, { t: 'ry', partial: false })).reply).toBe(
    'sorry',
  )
})

test("a relay of Anthropic's blocks may end in its own way, but not inside a block", () => {
  const blocks = [{ type: 'content_block_start' }, { type: 'content_block_delta', delta: { text: 'a' } }]
  expect(read({ reply: '$.delta.text' }, sse(...blocks, { type: 'done' })).fault).toBeUndefined()
  expect(read({ reply: '$.delta.text' }, sse(...blocks)).fault).toContain('broke off')
})

test('what was retrieved is text, also where the path finds objects', () => {
  const { retrieved } = read(
    { reply: '$.a', retrieved: '$.sources' },
    whole({ a: 'x', sources: ['one', { id: 2 }] }),
  )
  expect(retrieved).toEqual(['one', '{"id":2}'])
})

test.each([
  ['$.docs[*].text', [], []],
  ['$.docs.*', [], []],
  ['$.docs', [], []],
  ['$.doc[*].text', [], undefined],
  ['$.docs[*].txet', [{ text: 'a' }], undefined],
])('a search that found nothing differs from a path that is wrong: %s in %j', (path, docs, expected) => {
  const bodies = [
    [path, whole({ a: 'x', docs })],
    [{ event: 'found', path }, raw(`event: found\ndata: ${json({ a: 'x', docs })}\n\n`)],
  ]
  for (const [retrieved, body] of bodies) {
    const result = read({ reply: '$.a', retrieved }, body)
    expect(result.retrieved).toEqual(expected)
    expect(result.warnings).toEqual(expected ? [] : [expect.stringContaining(`finds nothing at ${path}`)])
  }
})

test("an endpoint's own JSON with no paths is an error that names the key", () => {
  expect(() => read('session_result', whole({ answer: 'a' }))).toThrow('http.response.reply')
})

test('a long id keeps all its digits', () => {
  const body = whole(
    '{"a": "x", "id": 1234567890123456789, "actions": [{"name": "f", "args": {"n": 1234567890123456789}}]}',
  )
  expect(read({ ...CALLS, session_id: '$.id' }, body)).toMatchObject({
    session_id: '1234567890123456789',
    calls: [['f', { n: '1234567890123456789' }]],
  })
})
