import { spawn } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { expect, onTestFinished, test } from 'vitest'
import { CASE, loadCase } from '../../support/load.js'
import { createProject, REPOSITORY } from '../../support/project.js'

async function connect(source) {
  const project = createProject({ 'notes/a.txt': 'héllo', '../outside.txt': 'not for the agent' })
  project.write({ '../mock.json': { name: 'demo', workspace: project.root, source } })
  // A copy, as in an isolated environment, where it can import no package.
  fs.copyFileSync(join(REPOSITORY, 'dist/mock/index.js'), project.path('../mock.mjs'))
  const child = spawn(process.execPath, [project.path('../mock.mjs'), project.path('../mock.json')])
  onTestFinished(() => void child.kill())
  const answers = createInterface({ input: child.stdout })[Symbol.asyncIterator]()
  const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`)
  let id = 0
  async function ask(method, params) {
    send({ id: ++id, method, params })
    return JSON.parse((await answers.next()).value)
  }
  await ask('initialize', {
    protocolVersion: '2025-06-18',
    capabilities: {},
    clientInfo: { name: 't', version: '1' },
  })
  send({ method: 'notifications/initialized' })
  const call = (name, args) => ask('tools/call', { name, arguments: args })
  const text = async (name, args) => (await call(name, args)).result.content[0].text
  return { project, child, ask, call, text }
}

test('a mocked server lists its tools, fills in arguments, and refuses an unlisted tool', async () => {
  const inputSchema = { properties: { id: { type: 'integer' } }, required: ['id'] }
  const { child, ask, call, text } = await connect({
    kind: 'mocked',
    tools: [
      {
        name: 'greet',
        answers: [{ response: "{{params.who}}, {{ params.tone | default:'calm' }}, {{params.to.city}}" }],
      },
      {
        name: 'get',
        description: 'Gets one.',
        inputSchema,
        answers: [{ response: { ok: true, list: ['#{{params.id}}'] } }],
      },
    ],
  })

  expect((await ask('tools/list')).result.tools).toMatchObject([
    { name: 'greet', inputSchema: { type: 'object', properties: { who: {}, tone: {}, to: {} } } },
    { name: 'get', description: 'Gets one.', inputSchema: { type: 'object', ...inputSchema } },
  ])
  expect(await text('greet', { who: '$& {{params.tone}}', to: { city: 'Oslo' } })).toBe(
    '$& {{params.tone}}, calm, Oslo',
  )
  expect(await text('greet', { who: 0, tone: false })).toBe('0, false, ')
  expect(JSON.parse(await text('get', { id: 'a"b' }))).toEqual({ ok: true, list: ['#a"b'] })
  expect((await call('constructor')).error).toMatchObject({ code: -32602 })

  child.stdin.end()
  expect(await once(child, 'exit')).toEqual([0, null])
})

test('a tool answers by its arguments, or with an error', async () => {
  const responses = [
    { where: { '$.id': 7 }, response: { paid: true } },
    {
      where: { '$.id': { matches: '^x' }, '$.to.sum': { min: 500 } },
      error: 'Order {{params.id}} is too large',
    },
    { where: { '$.id': { min: 1 } }, response: 'open' },
  ]
  const tools = {
    get: { responses },
    lenient: { responses, response: 'anything else' },
    typed: {
      responses: [{ where: { '$.id': '7', "$['all']": true, '$.to.sum': 1 }, response: '{{params.id}}' }],
    },
  }
  const { first, errors } = await loadCase(
    `${CASE}mcp: ${JSON.stringify({ servers: [{ name: 'shop', mode: 'mocked', tools }] })}`,
  )
  expect(errors).toEqual([])
  const { ask, call } = await connect(first.mcpServers[0].source)
  const answer = async (name, args) => {
    const { content, isError } = (await call(name, args)).result
    return `${isError ? 'error: ' : ''}${content[0].text}`
  }

  const [mixed, , typed] = (await ask('tools/list')).result.tools.map(
    ({ inputSchema }) => inputSchema.properties,
  )
  expect(mixed).toEqual({ id: {}, to: {} })
  expect(typed).toEqual({ id: { type: 'string' }, all: { type: 'boolean' }, to: {} })
  expect(await answer('get', { id: 7 })).toBe('{"paid":true}')
  expect(await answer('get', { id: 8 })).toBe('open')
  expect(await answer('get', { id: 'x1', to: { sum: 900 } })).toBe('error: Order x1 is too large')
  expect(await answer('get', { id: 'x1' })).toBe('error: the mocked tool get has no answer for {"id":"x1"}')
  expect(await answer('lenient', {})).toBe('anything else')
})

test.for([
  ['{ where: { $.id: 1 } }', /a.yaml:3:\d+: .*needs exactly one of response and error/],
  ['{ where: {}, response: a }', /a.yaml:3:\d+: .*where checks nothing/],
  ['{ where: { id: 1 }, response: a }', /a.yaml:3:\d+: .*write it as \$.id/],
])('the answer %s is refused at its line', async ([answer, message]) => {
  const mcp = `mcp: { servers: [{ name: shop, mode: mocked, tools: { get: { responses: [${answer}] } } }] }`
  expect((await loadCase(CASE + mcp)).errors).toEqual([expect.stringMatching(message)])
})

test('filesystem serves the workspace and nothing else', async () => {
  const { project, call, text } = await connect({ kind: 'filesystem' })
  fs.symlinkSync(project.path('../outside.txt'), project.path('link'))

  expect(await text('read_file', { path: 'notes/a.txt' })).toBe('héllo')
  await call('write_file', { path: 'new/b.txt', content: 'b' })
  expect(project.read('new/b.txt')).toBe('b')
  expect(await text('list_directory', { path: 'notes' })).toBe('[FILE] a.txt')
  expect(await text('read_file', {})).toBe('read_file needs path, as text')
  for (const path of ['../outside.txt', 'link']) {
    expect((await call('write_file', { path, content: 'x' })).result.isError).toBe(true)
    expect(await text('read_file', { path })).toContain('outside the workspace')
  }
})

test('the licences of what is bundled ship with it', () => {
  const notices = fs.readFileSync(join(REPOSITORY, 'dist/mock/LICENSES.md'), 'utf8')

  expect(notices).toMatch(/## @modelcontextprotocol\/server.*## zod/s)
  expect(fs.readFileSync(join(REPOSITORY, 'dist/mock/index.js'), 'utf8')).not.toContain('import_ajv')
})
