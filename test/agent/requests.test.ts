// The API engines in this process, against a loopback server.
import { expect, test } from 'vitest'
import { apiEngine } from '../../src/agent/transports/api/engine.js'
import { anthropicMessages, openaiChat } from '../../src/agent/transports/api/protocols.js'
import { completion, lastMessage, message } from '../support/models.js'
import { serve } from '../support/server.js'

async function engineOn(handler, { kwargs = {}, protocol = openaiChat, key } = {}) {
  const { url, requests } = await serve(handler)
  const engine = apiEngine(
    { name: 'api', connection: { model: 'm', baseUrl: url, ...key }, kwargs },
    protocol,
  )
  async function ask(content = 'hi', timeoutSeconds = 60) {
    const session = await engine.open({ suite: { env: {} } }, 'judge')
    return session.send({
      messages: [{ role: 'user', content }],
      signal: new AbortController().signal,
      timeoutSeconds,
    })
  }
  return { ask, requests }
}

async function read(answer, protocol) {
  const { fault, ...result } = await (await engineOn(() => answer, { protocol })).ask()
  return { ...result, fault: fault?.message }
}

const fail = ({ response }, status, headers = { 'retry-after-ms': '1' }, error = 'no') =>
  void response.writeHead(status, headers).end(JSON.stringify({ error: { message: error } }))

test.for([
  [429, {}, 3],
  [503, {}, 3],
  [400, {}, 1],
  [503, { max_retries: '0' }, 1],
])('HTTP %i with %j is sent %i times', async ([status, kwargs, times]) => {
  const { ask, requests } = await engineOn((request) => fail(request, status), { kwargs })

  await expect(ask()).rejects.toThrow(`HTTP ${status}`)
  expect(requests).toHaveLength(times)
  expect(requests[0].body).not.toHaveProperty('max_retries')
})

test('a connection that breaks is tried again', async () => {
  const { ask, requests } = await engineOn(({ response }) =>
    requests.length === 1 ? void response.destroy() : completion('ok'),
  )
  expect((await ask()).reply).toBe('ok')
})

test("Retry-After holds back the engine's other calls, and one that has no time for it says so", async () => {
  const { ask, requests } = await engineOn((request) => fail(request, 429, { 'retry-after': '900' }))

  await expect(ask('first')).rejects.toThrow('HTTP 429, and asks for a wait of 900 s')
  await expect(ask('second')).rejects.toThrow(/api was not called: its API asks for a wait of \d+ s/)
  expect(requests.map(lastMessage)).toEqual(['first'])
})

test.for([
  ['Your input was flagged for violence', 'HTTP 403'],
  ['Invalid API key', 'authentication errors in a row'],
])('after three times 403 with %j, the fourth call gives %j', async ([said, fourth]) => {
  const { ask } = await engineOn((request) => fail(request, 403, {}, said))
  for (let call = 0; call < 3; call++) await expect(ask()).rejects.toThrow('HTTP 403')
  await expect(ask()).rejects.toThrow(fourth)
})

test('an error that comes with HTTP 200 is shown', async () => {
  const { ask } = await engineOn(() => ({ error: { message: 'the provider is down' } }))
  await expect(ask()).rejects.toThrow('answered with an error: the provider is down')
})

test('a token is sent as a bearer token', async () => {
  const key = { apiKey: 'made-up', keyIsToken: true }
  const { ask, requests } = await engineOn(() => message('ok'), { protocol: anthropicMessages, key })
  await ask()

  expect(requests[0].headers.authorization).toBe('Bearer made-up')
  expect(requests[0].headers).not.toHaveProperty('x-api-key')
})

test.for([
  ['stop', undefined],
  ['STOP', undefined],
  [null, undefined],
  ['error', /failed before its answer was whole/],
  ['insufficient_system_resource', /"insufficient_system_resource", so it may not be whole/],
])('the reason %s gives the fault %s in both APIs', async ([reason, fault]) => {
  for (const answer of [
    await read(completion('ha', reason)),
    await read(message('ha', reason), anthropicMessages),
  ])
    expect(answer.fault).toEqual(fault && expect.stringMatching(fault))
})

test('content in parts is read without its reasoning, whose tokens count as output', async () => {
  const parts = [
    { type: 'thinking', thinking: [{ type: 'text', text: 'Lyon?' }] },
    { type: 'text', text: 'Par' },
    { type: 'text', text: 'is' },
  ]
  const usage = { prompt_tokens: 30, completion_tokens: 5, total_tokens: 435 }

  expect(await read({ ...completion(parts), usage })).toMatchObject({
    reply: 'Paris',
    fault: undefined,
    input_tokens: 30,
    output_tokens: 405,
  })
})

test('a tool call is no answer, even when the reason is stop', async () => {
  const answer = completion('Let me look.')
  answer.choices[0].message.tool_calls = [
    { id: 'c', type: 'function', function: { name: 'f', arguments: '{}' } },
  ]
  expect((await read(answer)).fault).toContain('tool call')
})

test.for([
  [502, 3],
  [400, 1],
])('an error with the code %i inside HTTP 200 is sent %i times', async ([code, times]) => {
  const { ask, requests } = await engineOn(
    ({ response }) =>
      void response.writeHead(200, { 'retry-after-ms': '1' }).end(JSON.stringify({ error: { code } })),
  )

  await expect(ask()).rejects.toThrow(`HTTP ${code}`)
  expect(requests).toHaveLength(times)
})

test.for([
  [{ temperature: '0' }, '2023-06-01'],
  [{}, '2026-10-21'],
])('anthropic_messages with %j names the version %s', async ([kwargs, version]) => {
  const { ask, requests } = await engineOn(() => message('ok'), { kwargs, protocol: anthropicMessages })
  await ask()
  expect(requests[0].headers['anthropic-version']).toBe(version)
})
