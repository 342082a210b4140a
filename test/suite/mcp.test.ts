import { expect, test } from 'vitest'
import { CASE, loadEval } from '../support/load.js'

function loadServer(entry, config, { env, files, engine = 'engine: { name: codex }' } = {}) {
  const text = `${engine}\ncases: { files: [a.yaml] }\nmcp:\n  servers:\n    - { ${entry} }\n`
  return loadEval(text, { env, files: { 'server.yaml': config, ...files } })
}

const REAL = 'name: s, mode: real, config_ref: server.yaml'
const MOCKED = 'name: s, mode: mocked, config_ref: server.yaml'

test("an HTTP server's variables are filled in, and what reaches a header is a secret", async () => {
  const config =
    'endpoint: ${URL:-http://127.0.0.1:1/mcp}\nheaders:\n  X-Pass: v=${PASS}\n  Authorization: Bearer written-out\n'
  const { first, suite } = await loadServer(REAL, config, { env: { PASS: 'from-the-env' } })

  expect(first.mcpServers[0].source).toEqual({
    kind: 'http',
    url: 'http://127.0.0.1:1/mcp',
    headers: { 'X-Pass': 'v=from-the-env', Authorization: 'Bearer written-out' },
  })
  expect(suite.secrets).toEqual(expect.arrayContaining(['from-the-env', 'written-out']))
})

test("a server's entry wins over its file, and a relative command is the skill's", async () => {
  const config = 'command: other\nargs: ["${skill_dir}/x", 007]\nrequired_env: REGION\n'
  const { first, project } = await loadServer(`${REAL}, command: bin/serve`, config, {
    env: { REGION: 'north' },
    files: { 'bin/serve': '' },
  })

  expect(first.mcpServers[0].source).toEqual({
    kind: 'stdio',
    command: project.path('bin/serve'),
    args: [project.path('x'), '007'],
    requiredEnv: ['REGION'],
  })
})

test('a case replaces a mocked server by name, and an entry without default is the response', async () => {
  const { first } = await loadServer(MOCKED, 'tool_responses: { old: 1 }', {
    files: {
      'a.yaml': `${CASE}mcp: { servers: [{ name: s, mode: mocked, config_ref: own.yaml }] }\n`,
      'own.yaml': 'tool_responses: { a: { default: false }, b: { n: 1 } }',
    },
  })

  expect(first.mcpServers).toMatchObject([
    {
      source: {
        tools: [
          { name: 'a', answers: [{ response: false }] },
          { name: 'b', answers: [{ response: { n: 1 } }] },
        ],
      },
    },
  ])
})

test.for([
  [MOCKED, 'tool_response: { a: 1 }', /server.yaml:1:1.*Did you mean "tool_responses"/],
  [
    MOCKED,
    'tool_responses: { a: 1 }\ntools: { b: { description: x } }',
    /server.yaml:2:10.*tools.b has no answer/,
  ],
  [
    MOCKED,
    'tool_responses: { a: 1 }\ntools: { a: { input_schema: { type: string } } }',
    /server.yaml:2:.*must be object/,
  ],
  [MOCKED, 'name: s', /server.yaml:1:1.*needs tool_responses/],
  [MOCKED, 'tool_responses: { a: 1 }\ntools: { a: { response: 2 } }', /server.yaml:2:10.*two answers/],
  [REAL, 'command: x\nenv: { A B: c }', /server.yaml:2:.*not the name of a variable/],
  [REAL, 'command: x\nrequired_env: [NOT_SET]', /server.yaml:2:16.*needs the variable NOT_SET/],
  [REAL, 'endpoint: ${NOT_SET}', /server.yaml:1:11.*needs the variable NOT_SET/],
  [REAL, 'endpoint: localhost:80', /server.yaml:1:11.*must be an http or https URL/],
  [REAL, 'command: x\nargs: ["${MY_TOKEN:-none}"]', /server.yaml:2:8.*must not use \$\{MY_TOKEN\}/],
  [REAL, 'transport: http\ncommand: x', /eval.yaml:5:.*needs endpoint/],
  ['name: s, mode: mocked', '', /eval.yaml:5:.*needs config_ref/],
  ['name: s, mode: real, config_ref: gone.yaml', '', /eval.yaml:5:.*there is no file gone.yaml/],
  ['name: a.b, mode: real, command: x', '', /eval.yaml:5:.*may have only letters/],
])('%s with %j is refused at its place', async ([entry, config, message]) => {
  expect((await loadServer(entry, config)).errors).toEqual([expect.stringMatching(message)])
})

test("skill-up's spellings: a tool's own response, env, streamable_http and a variable in an endpoint", async () => {
  const source = async (...given) => (await loadServer(...given)).first.mcpServers[0].source
  const env = { HOST: '127.0.0.1:1', PASS: 'from-the-env' }
  const withEnv = await loadServer(REAL, 'command: x\nenv: { PORT: 80, DB_PASSWORD: "${PASS}" }', { env })

  expect(await source(MOCKED, 'tools: { a: { description: d, response: { default: { id: 1 } } } }')).toEqual({
    kind: 'mocked',
    tools: [{ name: 'a', description: 'd', answers: [{ response: { id: 1 } }] }],
  })
  expect(withEnv.first.mcpServers[0].source.env).toEqual({ PORT: '80', DB_PASSWORD: 'from-the-env' })
  expect(withEnv.suite.secrets).toContain('from-the-env')
  expect(
    await source('name: s, mode: real, transport: streamable_http, endpoint: "http://${HOST}/mcp"', '', {
      env,
    }),
  ).toMatchObject({ kind: 'http', url: 'http://127.0.0.1:1/mcp' })
})
