import { expect, test } from 'vitest'
import { createProject, isRunning, runSuite } from '../support/project.js'
import { serve } from '../support/server.js'
import { contains, rules, STATEFUL, suiteFiles, turns } from '../support/suite.js'

const casesNamed = (ids, content = contains('hi')) => Object.fromEntries(ids.map((id) => [id, content]))

test('each answer that is no result is an ERROR with its cause, and only a 307 or 308 within the origin is followed', async () => {
  const other = await serve(() => 'hi')
  const redirect = (status, location) => (response) => response.writeHead(status, { location }).end()
  const answers = {
    kept: redirect(307, '/final'),
    permanent: redirect(308, 'final'),
    found: redirect(302, '/final'),
    elsewhere: redirect(307, other.url),
    circle: redirect(307, '/run'),
    busy: (response) => response.writeHead(503).end('try later'),
    empty: (response) => response.writeHead(204).end(),
    page: (response) => response.end('<html>'),
    cut: (response) => response.write('{"exit_', () => response.socket.end()),
    announced: (response) => response.writeHead(200, { 'content-length': 65 * 2 ** 20 }).write('{'),
    flood: (response) => response.write(Buffer.alloc(65 * 2 ** 20, 'a')),
    slow: (response) => response.write('{"half'),
  }
  const server = await serve(({ url, body, response }) =>
    url === '/final' ? 'hi' : void answers[body.case_id](response),
  )
  const { rows, statuses, json, read } = await runSuite({
    url: `${server.url}/run`,
    custom: { env: { PRIVATE: 'not-sent' }, http: { headers: { 'X-Case': '${case_id} 中' } } },
    cases: {
      ...casesNamed(Object.keys(answers)),
      slow: { ...contains('hi'), constraints: { timeout_seconds: 3 } },
    },
  })
  const causes = {
    found: /HTTP 302, a redirect to \/final that is not followed/,
    elsewhere: /HTTP 307/,
    circle: /at most 10 times/,
    busy: /HTTP 503.*try later/s,
    empty: /the result is empty/,
    page: /not exactly one JSON object.*<html>/s,
    cut: /POST .*\/run failed.*"exit_/s,
    announced: /over the limit of 64 MiB/,
    flood: /over the limit of 64 MiB/,
    slow: /timed out after 3 s \(constraints.timeout_seconds\)/,
  }

  expect(statuses).toEqual({ kept: 'PASS', permanent: 'PASS', ...casesNamed(Object.keys(causes), 'ERROR') })
  for (const [id, cause] of Object.entries(causes)) expect(rows[id].error).toMatch(cause)
  expect(other.requests).toEqual([])
  const { method, headers, body } = server.requests[1]
  expect([method, headers['content-type'], body.case_id]).toEqual(['POST', 'application/json', 'kept'])
  expect(Buffer.from(headers['x-case'], 'latin1').toString()).toBe('kept 中')
  expect(JSON.stringify([headers, body])).not.toContain('not-sent')
  expect(json('slow/with_skill/outputs/agent/run/session-result.json').exit_code).toBe(124)
  expect(read('slow/with_skill/outputs/agent/run/response.txt')).toBe('{"half')
})

test('uploads are sorted, once each and confined, under their own names', async () => {
  const server = await serve(({ response }) => void response.end(' hi \n'))
  const names = ['up/-rf', 'up/a "b"\r\nX: y.txt', 'up/sub/[1] (2).txt', 'up/报告.md']
  const withFiles = (...paths) => ({
    ...contains('hi'),
    context: { files: Object.fromEntries(paths.map((path) => [path, path])) },
  })
  const { rows } = await runSuite({
    url: server.url,
    custom: {
      response_format: 'text',
      http: {
        headers: { 'Content-Type': 'application/json' },
        files: [
          { path: 'up/**' },
          { path: 'up/-rf', required: false },
          { path: '${case_id}.extra', required: false },
        ],
      },
    },
    suite: {
      environment: {
        setup_steps: [
          {
            run: 'mkdir up; mkfifo up/pipe; ln -s "$HOME/private" up/link; ln -s "$HOME/private" linked.extra; : > "$HOME/private"; truncate -s 257M large.extra',
          },
        ],
      },
    },
    cases: {
      good: withFiles(...names.toReversed(), 'good.extra'),
      none: withFiles(),
      linked: withFiles('up/a'),
      large: withFiles('up/a'),
    },
  })
  const [{ form, body }] = server.requests

  expect(server.requests).toHaveLength(1)
  expect(rows.good).toMatchObject({ status: 'PASS', response: 'hi' })
  expect(body.case_id).toBe('good')
  expect(await Promise.all(form.getAll('files').map(async (file) => [file.name, await file.text()]))).toEqual(
    ['good.extra', ...names].map((name) => [name, name]),
  )
  expect(rows.none.error).toContain('no file in the workspace matches up/**')
  expect(rows.linked.error).toContain('outside the workspace')
  expect(rows.large.error).toContain('over the limit of 256 MiB')
})

test('a proxy carries the call to a remote host, and not to loopback', async () => {
  const [proxy, direct] = [await serve(() => 'hi by proxy'), await serve(() => 'hi')]
  const { rows } = await runSuite({
    url: '${kwargs.base}/run?q=1',
    custom: { kwargs: { base: '${prompt}' } },
    cases: {
      remote: { input: { prompt: 'http://agent.invalid' }, ...contains('by proxy') },
      near: { input: { prompt: direct.url }, ...contains('hi') },
    },
    env: { http_proxy: '', HTTP_PROXY: proxy.url.replace('http://', 'me:word@') },
  })

  expect([rows.remote.response, rows.near.response]).toEqual(['hi by proxy', 'hi'])
  expect(proxy.requests).toMatchObject([
    {
      url: 'http://agent.invalid/run?q=1',
      headers: { host: 'agent.invalid', 'proxy-authorization': `Basic ${btoa('me:word')}` },
    },
  ])
})

const SERVICE = `import fs from 'node:fs'
import { createServer } from 'node:http'
const { MODE, PORT } = process.env
fs.appendFileSync('started', process.pid + '\\n')
console.error('service log')
if (MODE === 'crashes') process.exit(5)
createServer(async (request, response) => {
  if (request.method === 'GET') return response.writeHead(MODE === 'unready' ? 503 : 404).end()
  const { case_id } = JSON.parse(Buffer.concat(await request.toArray()))
  if (MODE === 'dies' && case_id === 'b') process.exit(6)
  if (MODE === 'raises' && case_id !== 'a') {
    console.error('trace of ' + case_id)
    return case_id === 'b' ? response.destroy() : response.writeHead(500).end()
  }
  response.end(JSON.stringify({ exit_code: 0, final_message: PORT === process.argv[2] ? 'hi' : 'no' }))
}).listen(PORT, '127.0.0.1')
`

test('a service starts once and is stopped, and one that fails makes the cases left ERROR', async () => {
  const squatter = await serve(() => 'hi')
  const modes = ['healthy', 'dies', 'crashes', 'unready', 'taken', 'raises']
  const suiteOf = (mode) => {
    const url = mode === 'taken' ? squatter.url : 'http://127.0.0.1:${service_port}'
    const service = {
      command: 'node',
      args: ['service.mjs', '${service_port}'],
      ready_url: url,
      timeout_seconds: mode === 'unready' ? 5 : 60,
    }
    return suiteFiles({
      name: mode,
      folder: mode,
      url,
      custom: { service, env: { MODE: mode } },
      cases: casesNamed(['a', 'b', 'c']),
      files: { 'service.mjs': SERVICE },
    })
  }
  const project = createProject(Object.assign({}, ...modes.map(suiteOf)))
  await project.run()
  const outcomes = (mode) =>
    Object.values(project.results(`.evalcase/${mode}`).rows).map((row) => row.error ?? row.status)
  const thrice = (pattern) => Array(3).fill(expect.stringMatching(pattern))

  expect(outcomes('healthy')).toEqual(['PASS', 'PASS', 'PASS'])
  expect(outcomes('dies')).toEqual(['PASS', ...thrice(/ended with exit code 6.*service log/s).slice(1)])
  expect(outcomes('crashes')).toEqual(thrice(/ended with exit code 5.*service log/s))
  expect(outcomes('unready')).toEqual(thrice(/did not get ready.*service.timeout_seconds/s))
  expect(outcomes('raises')).toEqual([
    'PASS',
    expect.stringContaining('trace of b'),
    expect.stringMatching(/HTTP 500.*trace of c/s),
  ])
  expect(outcomes('taken')).toEqual(thrice(/something already answers/))
  for (const mode of modes.slice(0, 3)) {
    const pids = project.read(`${mode}/started`).trim().split('\n')
    expect(pids.map(isRunning)).toEqual([false])
  }
})

test("an endpoint's own JSON holds a conversation, through the proxy that .env names", async () => {
  const proxy = await serve(({ body: { question, thread }, response }) => {
    if (question !== 'cut')
      return {
        answer: `${question} in ${thread || 'new'}`,
        thread: thread ? null : 't',
        actions: [{ name: question }],
      }
    response.writeHead(200, { 'content-type': 'text/event-stream' })
    response.write('data: {"answer":"the first half"}\n\n', () => response.socket.end())
  })
  const http = {
    request_body: { question: '${prompt}', thread: '${session_id}', customer: '${vars.customer:-guest}' },
    response: { reply: '$.answer', session_id: '$.thread', tool_calls: '$.actions' },
  }
  const { statuses, rows } = await runSuite({
    url: 'http://agent.invalid/chat',
    custom: { ...STATEFUL, http },
    files: { '.env': `HTTP_PROXY=${proxy.url}\n` },
    cases: {
      talk: {
        vars: { customer: 7 },
        ...turns('a', 'b', 'c'),
        ...contains('c in t'),
        ...rules([{ tool_not_called_in_turn: { turn: 2, name: 'a' } }]),
      },
      cut: { input: { prompt: 'cut' }, ...contains('half') },
    },
  })

  expect(statuses).toEqual({ talk: 'PASS', cut: 'ERROR' })
  expect(rows.cut.error).toContain('the first half')
  expect(proxy.requests.find(({ body }) => body.question === 'b').body).toEqual({
    question: 'b',
    thread: 't',
    customer: 7,
  })
})

test('a session in cookies sends back each of them, without attributes, until it is set anew', async () => {
  const answers = { a: ['sid=7; Path=/; HttpOnly', 'csrf=x; Path=/'], b: ['csrf=y'], c: [], d: [] }
  const heard = []
  const server = await serve(({ body, headers, response }) => {
    heard.push(headers.cookie ?? '')
    response.writeHead(200, { 'set-cookie': answers[body.q] }).end('{"answer":"hi"}')
  })
  const http = {
    headers: { Cookie: '${session_id}' },
    request_body: { q: '${prompt}' },
    response: { reply: '$.answer', session_id: { header: 'Set-Cookie' } },
  }
  const { statuses, out } = await runSuite({
    url: server.url,
    custom: { ...STATEFUL, http },
    cases: { one: { ...turns('a', 'b', 'c', 'd'), ...contains('hi') } },
  })

  expect(statuses, out).toEqual({ one: 'PASS' })
  expect(heard).toEqual(['', 'sid=7; csrf=x', 'sid=7; csrf=y', 'sid=7; csrf=y'])
})

test('a suite names the events of the reply, and the one that ends an answer', async () => {
  const server = await serve(({ body, response }) => {
    response.writeHead(200, { 'content-type': 'text/event-stream' })
    response.write('event: thought\ndata: secret\n\nevent: token\ndata: hi\n\n')
    response.end(body.case_id === 'whole' ? 'event: end\n\n' : '')
  })
  const { rows, out } = await runSuite({
    url: server.url,
    custom: { http: { response: { reply: { event: 'token' }, done: { event: 'end' } } } },
    cases: casesNamed(['whole', 'cut']),
  })

  expect(rows.whole, out).toMatchObject({ status: 'PASS', response: 'hi' })
  expect(rows.cut.error).toContain('the answer broke off: http.response.done finds no event end')
})
