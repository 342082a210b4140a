import { expect, test } from 'vitest'
import { loadSuites } from '../../src/suite/load.js'
import { createProject } from '../support/project.js'

const custom = (env) => ({ transport: 'local', local: { command: 'agent' }, env })
const CLAUDE = {
  name: 'claude_code',
  version: '1.0',
  model: { name: 'big' },
  kwargs: { permission_mode: 'plan' },
}
const MINE = { name: 'mine', custom: custom() }
const STORED = {
  '../home/.skill-up/credentials.yaml': {
    providers: { acme: { api_key: 'stored', base_url: 'stored-url' } },
  },
}

/** Only loads: nothing is started or sent. */
async function load({ engine, judge, env, files, options = {}, ...rest }) {
  const only = {
    input: { prompt: 'hi' },
    judge: judge && { type: 'agent_judge', criteria: ['Is kind'], ...judge },
  }
  const project = createProject({
    'evals/eval.yaml': { engine, cases: { files: [only] }, ...rest },
    ...files,
  })
  const paths = ['engineConfig', 'judgeEngineConfig'].filter((key) => options[key])
  const [suite] = await loadSuites(project.path('evals/eval.yaml'), {
    projectRoot: project.root,
    options: { ...options, ...Object.fromEntries(paths.map((key) => [key, project.path(options[key])])) },
    env: { HOME: project.env.HOME, ...env },
    outputs: [],
  })
  const [first] = suite.cases
  const problems = [suite.errors, first?.errors, suite.warnings].flatMap((list) => list ?? [])
  return {
    ...suite,
    judge: first?.judges?.[0]?.engine,
    said: problems.map(({ message }) => message).join('\n'),
  }
}

test.each([
  ['flag', { apiKey: 'flag' }, { EVALCASE_API_KEY: 'ours', ACME_API_KEY: 'theirs' }],
  ['ours', {}, { EVALCASE_API_KEY: 'ours', ACME_API_KEY: 'theirs' }],
  ['theirs', {}, { EVALCASE_API_KEY: '', ACME_API_KEY: 'theirs' }],
  ['stored', {}, { OPENAI_API_KEY: 'other' }],
])('the key chain reaches %s', async (key, options, env) => {
  const { engine } = await load({
    engine: { name: 'openai_chat', model: { provider: 'acme' } },
    options,
    env,
    files: STORED,
  })
  expect(engine.connection.apiKey).toBe(key)
})

test("a built-in engine falls back on its vendor's key, and a custom one on nobody's", async () => {
  const env = { ANTHROPIC_API_KEY: 'theirs', OPENAI_API_KEY: 'other' }
  expect((await load({ engine: CLAUDE, env })).engine.connection.apiKey).toBe('theirs')
  expect((await load({ engine: MINE, env })).engine.connection.apiKey).toBeUndefined()
})

test('ANTHROPIC_AUTH_TOKEN is the key when there is no other', async () => {
  const of = async (env) =>
    (await load({ engine: CLAUDE, env: { ANTHROPIC_AUTH_TOKEN: 'token', ...env } })).engine

  expect((await of()).connection).toMatchObject({ apiKey: 'token', keyIsToken: true })
  expect((await of({ ANTHROPIC_API_KEY: 'key' })).connection).toMatchObject({
    apiKey: 'key',
    keyIsToken: undefined,
  })
})

test('the model and the address: a flag, a variable, the YAML, the file', async () => {
  const model = { provider: 'acme', name: 'written', base_url: 'written-url' }
  const given = { engine: { ...MINE, model }, files: STORED }
  const env = { ACME_MODEL: 'variable', ACME_BASE_URL: 'variable-url' }
  const byVariable = await load({ ...given, env })

  expect((await load(given)).engine.connection).toMatchObject({ model: 'written', baseUrl: 'written-url' })
  expect(byVariable.engine.connection).toMatchObject({ model: 'variable', baseUrl: 'variable-url' })
  expect(byVariable.said).toContain('ACME_MODEL sets the model to variable, in place of written')
  expect((await load({ ...given, env, options: { model: 'flag' } })).engine.connection.model).toBe('flag')
  expect(
    (await load({ ...given, engine: MINE, options: { provider: 'acme' } })).engine.connection.baseUrl,
  ).toBe('stored-url')
})

test.each([
  [{ model: 'openai/m' }, { provider: 'openai', model: 'm' }],
  [{ model: 'some-org/m' }, { provider: undefined, model: 'some-org/m' }],
  [
    { provider: 'router', model: 'acme/m' },
    { provider: 'router', model: 'acme/m' },
  ],
  [{ provider: 'acme' }, { provider: 'acme', model: 'big' }],
])('%j gives %j', async (options, connection) => {
  expect((await load({ engine: CLAUDE, options })).engine.connection).toMatchObject(connection)
})

test("--engine leaves another engine's version and kwargs behind, and a judge on the suite's engine follows it", async () => {
  const options = { engine: 'codex', engineKwarg: ['a=b=c'] }
  const { engine, judge } = await load({ engine: CLAUDE, judge: { model: 'openai/j' }, options })
  const same = await load({ engine: CLAUDE, options: { ...options, engine: 'claude-code' } })

  expect([engine.kind, engine.version, engine.kwargs]).toEqual(['codex', undefined, { a: 'b=c' }])
  expect(judge).toMatchObject({ kind: 'codex', kwargs: { a: 'b=c' }, connection: { model: 'j' } })
  expect(same.engine).toMatchObject({ version: '1.0', kwargs: { permission_mode: 'plan', a: 'b=c' } })
  expect((await load({ engine: CLAUDE, options: { engine: 'nope' } })).said).toContain(
    'unsupported agent "nope"',
  )
})

test("--engine-config replaces the agent alone, and --judge-engine-config each judge's engine", async () => {
  const given = { engine: CLAUDE, judge: { model: 'anthropic/j' }, files: { 'mine.yaml': { engine: MINE } } }
  const agent = await load({ ...given, options: { engineConfig: 'mine.yaml', model: 'm' } })
  const judged = await load({ ...given, options: { judgeEngineConfig: 'mine.yaml', model: 'm' } })

  expect([agent.engine.name, agent.judge.name, agent.judge.connection.model]).toEqual([
    'mine',
    'claude_code',
    'j',
  ])
  expect([judged.engine.name, judged.judge.name, judged.judge.connection.model]).toEqual([
    'claude_code',
    'mine',
    undefined,
  ])
  expect((await load({ ...given, options: { engineConfig: 'gone.yaml' } })).said).toContain(
    '--engine-config: there is no file',
  )
})

test('a custom engine that would judge itself is warned of', async () => {
  expect((await load({ engine: MINE, judge: { model: 'acme/j' } })).said).toContain(
    'will judge its own answers',
  )
})

test("the given key stays with the agent's provider", async () => {
  const given = {
    engine: CLAUDE,
    judge: { engine: { name: 'openai_chat', model: { name: 'j' } } },
    user_simulator: { provider: 'anthropic', model: 'u' },
    options: { apiKey: 'given' },
  }
  const keysOf = ({ engine, judge, simulator }) =>
    [engine, judge, simulator.engine].map((each) => each.connection.apiKey)
  const env = { OPENAI_API_KEY: 'own' }
  const withheld = await load(given)

  expect(keysOf(withheld)).toEqual(['given', undefined, 'given'])
  expect(withheld.said).toContain('is not sent to openai: set OPENAI_API_KEY')
  expect(keysOf(await load({ ...given, env }))).toEqual(['given', 'own', 'given'])
  expect((await load({ ...given, env, engine: MINE })).judge.connection.apiKey).toBe('given')
  const keyed = { name: 'mine', custom: custom({ TOKEN: '${api_key}' }) }
  expect((await load({ ...given, env, engine: keyed })).judge.connection.apiKey).toBe('own')
})

test("a provider's key that would go to another's base_url is refused", async () => {
  const engine = { name: 'openai_chat', model: { provider: 'acme', name: 'm', base_url: 'acme-url' } }
  const { said } = await load({ engine, judge: { model: 'other/j' }, env: { OTHER_API_KEY: 'own' } })
  expect(said).toContain('the key of other would go to the base_url that was written for acme')
})

test.each([
  ['a variable', { env: { ACME_BASE_URL: 'url' } }],
  ['the credentials file', { files: STORED }],
  ['the suite', { engine: { ...CLAUDE, model: { provider: 'acme' } } }],
  ['OpenCode', { engine: { name: 'opencode' } }],
])('--model names a provider that %s knows', async (_, given) => {
  const { engine } = await load({ engine: CLAUDE, options: { model: 'acme/m' }, ...given })
  expect(engine.connection).toMatchObject({ provider: 'acme', model: 'm' })
})

test("a stored provider has an address for each engine's protocol", async () => {
  const acme = {
    api_key: 'stored',
    openai: { base_url: 'chat-url' },
    anthropic: { base_url: 'messages-url' },
  }
  const files = { '../home/.skill-up/credentials.yaml': { providers: { acme } } }
  const of = async (name) => (await load({ engine: { name, model: { provider: 'acme' } }, files })).engine

  expect((await of('codex')).connection).toMatchObject({ apiKey: 'stored', baseUrl: 'chat-url' })
  expect((await of('claude_code')).connection).toMatchObject({ apiKey: 'stored', baseUrl: 'messages-url' })
})

test.each([
  ['latest', true],
  ['^2.1.0', true],
  ['2.x', true],
  ['v2.1.0-beta.1', false],
])('engine.version %s is warned of: %s', async (version, warned) => {
  const { said } = await load({ engine: { name: 'codex', version } })
  expect(said.includes('is not one exact version')).toBe(warned)
})

test('a price is dropped with the model that it was written for', async () => {
  const price = { input: 1, output: 2 }
  const engine = { name: 'openai_chat', model: { name: 'small', price } }

  expect((await load({ engine })).engine.connection.price).toEqual(price)
  expect((await load({ engine, options: { model: 'large' } })).engine.connection.price).toBeUndefined()
})
