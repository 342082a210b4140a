import { expect, test } from 'vitest'
import { json, ndjson, raw, read, sse, whole } from './payloads.js'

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
  'a stream that only its connection ends is a fault, unless it has [DONE]',
  (stream) => {
    const unchunked = (...events) =>
      read({ reply: '$.a' }, { text: stream({ a: 'x' }, { a: 'y' }, ...events).text, headers: {} })
    expect(unchunked().fault).toMatch(/would look whole.*http.response.done/)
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
  expect(() => read(format, whole({ answer: 'a' }))).toThrow(/It has the keys answer.*http.response.reply/)
})

test.each([
  [raw('0:"sor"\n0:"ry"\n', 'text/plain'), 'is a data stream of AI SDK 4'],
  [sse({ delta: 'sor' }), /is an event stream.*http.response.reply/],
  [raw(': ping\n\nid: 1\ndata: sor\n\nid: 2\ndata: ry\n\n', 'text/plain'), 'is an event stream'],
  [ndjson({ delta: 'sor' }), 'is NDJSON'],
  [{ text: 'd\uFFFDsol\uFFFD', flaw: 'has bytes that are not UTF-8 text' }, /has bytes.*Content-Type/],
])('a stream, or bytes that do not decode, are not graded as plain text', (body, fault) => {
  expect(read('text', body).fault).toMatch(fault)
})

test.each([
  [raw('{"answer": "a"}', 'text/html'), 'is JSON'],
  [whole({ answer: 'a' }), 'is JSON'],
  [{ text: '{"answer": "d\\u00e9sol\\u00e9"}' }, 'is JSON'],
  [{ text: '{"row": 1}\n{"row": 2}' }, 'is NDJSON'],
  [{ text: 'a', flaw: 'declares the unknown charset utf8mb4' }, 'unknown charset'],
])('what may well be the plain reply gets a warning', (body, warning) => {
  expect(read('text', body)).toMatchObject({ fault: undefined, warnings: [expect.stringContaining(warning)] })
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

test('a whole message after its deltas counts once', () => {
  const message = { content: '42', tool_calls: [{ id: 'a', function: { name: 'f', arguments: '{}' } }] }
  const deltas = [piece(0, 'a', 'f', '{}'), chunk({ content: '4' }), chunk({ content: '2' })]
  for (const ending of [
    [{ choices: [{ message, finish_reason: 'stop' }] }],
    [chunk({}, 'stop'), { choices: [{ message }] }],
  ])
    expect(read('openai_chat', sse(...deltas, ...ending))).toMatchObject({
      reply: '42',
      calls: [['f', {}]],
      fault: undefined,
    })
})

const url = 'data:image/png;base64,iVBORw0KGgo='
const image = { type: 'image_url', image_url: { url } }

test.each([
  [
    'openai_chat',
    whole({ choices: [{ finish_reason: 'stop', message: { content: 'half', images: [image] } }] }),
  ],
  ['openai_chat', sse(chunk({ content: [{ type: 'text', text: 'half' }, image] }, 'stop'))],
  ['ai_sdk', sse(half, { type: 'file', mediaType: 'image/png', url }, { type: 'finish' })],
])('an image in the format %s is a file that the reply names', (format, body) => {
  expect(read(format, body)).toMatchObject({
    reply: 'half\n\n[reply-1.png]',
    artifacts: { files: [{ name: 'reply-1.png', content_base64: 'iVBORw0KGgo=' }] },
    fault: undefined,
  })
})

const text = (type, id, delta) => ({ type: `text-${type}`, id, delta })
const readUi = (...chunks) => read('ai_sdk', sse(...chunks, { type: 'finish' }))

test('texts that are open at once stay apart, and one that follows another continues it', () => {
  const [a, b] = ['a', 'b'].map((id) => text('start', id))
  expect(
    readUi(a, b, text('delta', 'a', 'sor'), text('delta', 'b', 'late'), text('delta', 'a', 'ry')).reply,
  ).toBe('sorry\n\nlate')
  expect(readUi(a, text('delta', 'a', 'sor'), text('end', 'a'), b, text('delta', 'b', 'ry')).reply).toBe(
    'sorry',
  )
})

test('a step that is reset loses its text and its calls, except a call that ran', () => {
  const ran = [
    { ...asked, toolCallId: 'd', toolName: 'g' },
    { type: 'tool-output-available', toolCallId: 'd', output: 1 },
  ]
  const withdrawn = [
    text('start', 'a'),
    text('delta', 'a', 'approved'),
    asked,
    ...ran,
    { type: 'reset-step' },
  ]
  expect(readUi(half, { type: 'start-step' }, ...withdrawn, text('delta', 'b', 'denied'))).toMatchObject({
    reply: 'half\n\ndenied',
    calls: [['g', {}]],
  })
})

test("a provider's own tool with no result is a pause", () => {
  expect(readUi(half, { ...asked, providerExecuted: true }).fault).toContain('paused')
})
