import { expect, test } from 'vitest'
import { findKeyShapes, isCredentialName } from '../../src/system/credentials.js'
import { http, loadCustom, local } from '../support/custom-engine.js'

const SHAPED = `sk-${'a'.repeat(16)}`
const VISIBLE = {
  'local.command': (text) => local({ command: text }),
  'local.args[0]': (text) => local({ args: [text] }),
  'local.cwd': (text) => local({ cwd: text }),
  'local.input_file': (text) => local({ input_file: text }),
  'local.output_file': (text) => local({ output_file: text }),
  'kwargs.mode': (text) => local({}, { kwargs: { mode: text } }),
  'service.args[0]': (text) =>
    http({}, { service: { command: 'serve', args: [text], ready_url: 'http://127.0.0.1/' } }),
}
const CREDENTIALS = [
  '${api_key}',
  '${kwargs}',
  '${kwargs_json}',
  '${session_input}',
  '${session_input_json}',
  '${MY_TOKEN}',
  '${bearerToken:-x}',
  '${kwargs.db-password:-x}',
  `--key=${SHAPED}`,
  `\${UNSET:-${SHAPED}}`,
  '${PLAIN}',
  'sk-${HALF}',
]

test.each(Object.keys(VISIBLE))(
  '%s refuses every kind of credential at load, without repeating it',
  async (field) => {
    const env = { MY_TOKEN: 'hidden-value', PLAIN: SHAPED, HALF: SHAPED.slice(3) }
    for (const text of CREDENTIALS) {
      const { errors } = await loadCustom(VISIBLE[field](text), { env })
      expect(errors, text).toEqual([expect.stringContaining(`engine.custom.${field} `)])
      expect(errors[0]).toContain('engine.custom.env')
      expect(errors[0]).not.toMatch(/hidden-value|aaaa/)
    }
  },
)

test('a credential is known by a whole word of its name', () => {
  const secret = [
    'KEY',
    'apikey',
    'AWS_ACCESSKEY',
    'bearerToken',
    'x-secret',
    'DB_PASSWD',
    'APIKey',
    'myAPIKey',
    'Authorization',
    'CREDENTIALS_FILE',
  ]
  expect(secret.filter((name) => !isCredentialName(name))).toEqual([])
  expect(['MAX_TOKENS', 'MONKEY_PATH', 'keyboard', 'tokenizer', 'AUTHOR'].filter(isCredentialName)).toEqual(
    [],
  )
})

test('a key is known by its shape at the start of a word', () => {
  for (const [prefix, length] of [
    ['sk-', 16],
    ['ghp_', 20],
    ['ghr_', 20],
    ['AIza', 20],
    ['xoxb-', 10],
    ['AKIA', 16],
    ['ASIA', 16],
  ]) {
    const key = prefix + 'A'.repeat(length)
    expect(findKeyShapes(`--flag=${key} ta${key} ${key.slice(0, -1)}`)).toEqual([key])
  }
  expect(findKeyShapes('Bearer eyJhbGci.eyJzdWIi.c2ln')).toEqual(['eyJhbGci.eyJzdWIi.c2ln'])
})

test('the prompt may be an argument, and credentials may be in env, headers and the body', async () => {
  const request = { env: { MAX_TOKENS: '9', MY_TOKEN: 'hidden-value' }, options: { apiKey: SHAPED } }
  const all = { A: '${api_key}', B: '${MY_TOKEN}', C: '${session_input_json}', D: SHAPED }
  for (const custom of [
    local({ args: ['${prompt}', '${messages_json}', '${MAX_TOKENS}'] }, { env: all }),
    http({ headers: all, request_body: all }),
  ])
    expect((await loadCustom(custom, request)).errors).toEqual([])
})

test('a URL may not use the key', async () => {
  const { errors } = await loadCustom(http({ url: 'http://127.0.0.1/?k=${api_key}' }))
  expect(errors).toEqual([expect.stringContaining('engine.custom.http.url must not use ${api_key}')])
})

test('the key is refused at call time however it got into an argument or a URL', async () => {
  const apiKey = 'plain "words"/1'
  const request = { options: { apiKey }, env: { INNOCENT: apiKey } }
  const values = { prompt: `use ${apiKey}`, messages: [{ content: apiKey }] }
  const args = ['${prompt}', '${INNOCENT}', '${messages_json}', '${kwargs.a}', encodeURIComponent(apiKey)]
  const { engine, renderer } = await loadCustom(local({ args }, { kwargs: { a: '${INNOCENT}' } }), request)
  for (const arg of engine.transport.args)
    expect(() => renderer(values).visible(arg)).toThrow(`${arg.field} holds the API key`)

  const remote = await loadCustom(http({ url: 'http://127.0.0.1/${prompt}' }), request)
  expect(() => remote.renderer(values).url(remote.engine.transport.url)).toThrow('http.url holds the API key')
})

test('a key shorter than 8 characters is an ordinary word', async () => {
  const { engine, renderer } = await loadCustom(local({ args: ['dummy'] }), { options: { apiKey: 'dummy' } })
  expect(renderer().visible(engine.transport.args[0])).toBe('dummy')
})

test('the key comes from the option, then EVALCASE_API_KEY, the variable of the provider, and the file', async () => {
  const files = { '.skill-up/credentials.yaml': 'providers:\n  acme:\n    api_key: file\n' }
  const keyWith = async (env, options) =>
    (await loadCustom(local(), { env, options, files, model: { provider: 'acme', name: 'm' } })).engine
      .connection.apiKey
  const env = { EVALCASE_API_KEY: 'ours', ACME_API_KEY: 'theirs' }
  expect(await keyWith(env, { apiKey: 'option' })).toBe('option')
  expect(await keyWith(env)).toBe('ours')
  expect(await keyWith({ ...env, EVALCASE_API_KEY: '' })).toBe('theirs')
  expect(await keyWith({})).toBe('file')
})

test('with no key, an entry that needs one is left out with a warning', async () => {
  const { engine, warnings } = await loadCustom(
    http(
      { headers: { Authorization: 'Bearer ${api_key}', Other: '${api_key:-none}' } },
      { env: { OPENAI_API_KEY: '${api_key}' } },
    ),
  )
  expect([Object.keys(engine.env), Object.keys(engine.transport.headers)]).toEqual([[], ['Other']])
  expect(warnings).toEqual([expect.stringContaining('--api-key'), expect.stringContaining('--api-key')])
})

test('secrets are credentials and what reaches env from a variable, not other literals', async () => {
  const custom = http(
    {
      headers: { Authorization: 'Bearer in-a-header', Accept: 'a-plain-header' },
      request_body: { login: { password: 12345678 }, question: '${prompt}' },
    },
    { env: { REGION: 'a-plain-literal', HOST: '${UPSTREAM}', MY_SECRET: 'named-literal' } },
  )
  const { suite } = await loadCustom(custom, { env: { UPSTREAM: 'from-a-variable' } })
  expect(suite.secrets).toEqual(
    expect.arrayContaining(['in-a-header', '12345678', 'from-a-variable', 'named-literal']),
  )
  expect(suite.secrets.join()).not.toContain('a-plain')
})
