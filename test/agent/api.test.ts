import { expect, test } from 'vitest'
import { chatEngine, completion, lastMessage, message } from '../support/models.js'
import { runSuite } from '../support/project.js'
import { serve } from '../support/server.js'
import { contains, rules, turns } from '../support/suite.js'

const KEY = 'made-up-key-0001'
const SKILL = '---\nname: demo\n---\nBe helpful.\n'
const prompts = (...ids) =>
  Object.fromEntries(ids.map((id) => [id, { input: { prompt: id }, ...contains('ok') }]))

test('openai_chat carries the talk, and the skill only in its own variant', async () => {
  const server = await serve((request) => completion(`re: ${lastMessage(request)}`))
  const { rows } = await runSuite({
    env: { OPENAI_API_KEY: KEY },
    flags: ['--baseline', '--engine-kwarg', 'temperature=0'],
    suite: { engine: chatEngine(server.url, { kwargs: { reasoning_effort: 'low', temperature: 1 } }) },
    cases: { a: { ...turns('one', 'two'), ...contains('re: two') } },
  })
  const talk = [
    { role: 'user', content: 'one' },
    { role: 'assistant', content: 're: one' },
    { role: 'user', content: 'two' },
  ]
  const settings = { model: 'm', temperature: 0, reasoning_effort: 'low' }
  const bodies = server.requests.map(({ body }) => body)

  expect(rows.a).toMatchObject({ status: 'PASS', input_tokens: 60, output_tokens: 8 })
  expect(server.requests[0]).toMatchObject({
    url: '/v1/chat/completions',
    headers: { authorization: `Bearer ${KEY}` },
  })
  expect(bodies).toContainEqual({ ...settings, messages: [{ role: 'system', content: SKILL }, ...talk] })
  expect(bodies).toContainEqual({ ...settings, messages: talk })
})

test('an answer of openai_chat that is not whole is an error, tried again only where that can help', async () => {
  const asked = (id) => server.requests.filter((request) => lastMessage(request) === id).length
  const server = await serve((request) => {
    const id = lastMessage(request)
    const fail = (status, headers) =>
      void request.response.writeHead(status, headers).end(`{"error":{"message":"no luck with ${KEY}"}}`)
    if (id === 'limited')
      return asked(id) === 1 ? fail(429, { 'retry-after-ms': '1', 'retry-after': '900' }) : completion('ok')
    if (id === 'invalid') return fail(400)
    return {
      cut: completion('ok, but', 'length'),
      refused: completion(null, 'stop', 'I cannot help'),
      filtered: completion('ok', 'content_filter'),
      foreign: { choices: [] },
      tools: completion('ok'),
    }[id]
  })
  const { statuses, rows, out } = await runSuite({
    env: { OPENAI_API_KEY: KEY },
    suite: { engine: chatEngine(server.url), cases: { parallelism: 8, retry_policy: { max_retries: 1 } } },
    cases: {
      ...prompts('limited', 'invalid', 'cut', 'refused', 'filtered', 'foreign'),
      tools: { input: { prompt: 'tools' }, ...rules([{ tool_not_called: { name: 'rm' } }]) },
    },
  })

  expect(Object.keys(statuses).filter((id) => statuses[id] !== 'ERROR')).toEqual(['limited'])
  expect([statuses.limited, asked('limited'), asked('invalid')]).toEqual(['PASS', 2, 1])
  expect(rows.invalid.error).toMatch(/HTTP 400.*no luck with \*\*\*REDACTED/s)
  expect(rows.cut).toMatchObject({
    error: expect.stringContaining('max_completion_tokens'),
    output_tokens: 4,
  })
  expect(rows.refused.error).toContain('refused to answer: I cannot help')
  expect(rows.filtered.error).toContain('content filter')
  expect(rows.foreign.error).toContain('check the base URL')
  expect(out).not.toContain(KEY)
})

test('anthropic_messages, and the stop after three authentication errors in a row', async () => {
  const server = await serve((request) => {
    const id = lastMessage(request)
    if (id.startsWith('denied')) return void request.response.writeHead(401).end('{"type":"error"}')
    if (id === 'refused')
      return message('ok', 'refusal', { type: 'refusal', category: null, explanation: 'policy' })
    return message('ok', id === 'cut' ? 'max_tokens' : 'end_turn')
  })
  const { rows } = await runSuite({
    env: { ANTHROPIC_API_KEY: KEY },
    suite: { engine: { name: 'anthropic_messages', model: { name: 'm', base_url: `${server.url}/v1/` } } },
    cases: prompts('good', 'denied1', 'denied2', 'cut', 'refused', 'denied3', 'denied4', 'denied5', 'spared'),
  })
  const [{ url, headers, body }] = server.requests

  expect([url, headers['x-api-key'], headers.authorization]).toEqual(['/v1/messages', KEY, undefined])
  expect(headers['anthropic-version']).toMatch(/^\d{4}-\d\d-\d\d$/)
  expect(body).toEqual({
    model: 'm',
    max_tokens: 8192,
    system: SKILL,
    messages: [{ role: 'user', content: 'good' }],
  })
  expect(rows.good).toMatchObject({ status: 'PASS', response: 'ok', input_tokens: 15, output_tokens: 2 })
  expect(rows.cut.error).toContain('raise engine.kwargs.max_tokens')
  expect(rows.refused.error).toContain('refused to answer: policy')
  expect(rows.spared.error).toContain('3 authentication errors in a row')
  expect(server.requests).toHaveLength(8)
})

test("another provider's key is never sent to the vendor's own address", async () => {
  const { apiEngine } = await import('../../src/agent/transports/api/engine.js')
  const { openaiChat } = await import('../../src/agent/transports/api/protocols.js')
  const ready = (connection, kwargs = {}) =>
    apiEngine({ name: 'openai_chat', connection, kwargs }, openaiChat).ready()

  await expect(ready({ provider: 'acme', model: 'm', apiKey: KEY })).rejects.toThrow('set ACME_BASE_URL')
  await expect(ready({ model: 'm' })).rejects.toThrow('needs a key in OPENAI_API_KEY')
  await expect(ready({ model: 'm' }, { stream: 'true' })).rejects.toThrow('sets stream itself')
})

test('a refusal of a call that had no key names the variable', async () => {
  const server = await serve(({ response }) => void response.writeHead(401).end('{}'))
  const { rows } = await runSuite({ suite: { engine: chatEngine(server.url) }, cases: prompts('a') })
  expect(rows.a.error).toContain('No key was sent: set OPENAI_API_KEY')
})
