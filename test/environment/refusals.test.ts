import { userInfo } from 'node:os'
import { expect, onTestFinished, test, vi } from 'vitest'
import { providerOf } from '../../src/environment/provider.js'
import { homesOf } from '../../src/suite/isolation/bounds.js'
import { loadSuites } from '../../src/suite/load.js'
import { realPath } from '../../src/system/files.js'
import { link, plant, temporaryFolder } from '../support/folder.js'
import { CASE, EVAL, loadCase, loadEval, PROMPT } from '../support/load.js'
import { createProject } from '../support/project.js'
import { serveOpenSandbox } from './stand-in/server.js'

const imposed = (more = {}, options = {}) => ({ ...more, options: { environment: 'sandbox', ...options } })
const withEngine = (engine) => `engine: ${JSON.stringify(engine)}\ncases: { files: [a.yaml] }\n`
const custom = (block) => withEngine({ name: 'stub', custom: block })
const local = (env) => custom({ transport: 'local', local: { command: 'agent' }, env })
const http = (url) => custom({ transport: 'http', http: { url } })
const model = (name, base_url) => withEngine({ name, model: { provider: 'acme', name: 'm', base_url } })
const only = (text) => [expect.stringContaining(text)]

test.each([
  [
    'a module',
    custom({ transport: 'module', module: { path: 'a.js' } }),
    'transport: module runs on this machine',
  ],
  [
    'a service',
    custom({ transport: 'http', http: { url: '${URL}' }, service: { command: 'a', ready_url: '${URL}' } }),
    'engine.custom.service runs',
  ],
  ['a variable', local({ A: '${OTHER}' }), 'add --pass-env OTHER'],
  ['a variable of .env', local({ A: '${OTHER_API_KEY}' }), 'add --pass-env OTHER_API_KEY'],
  ["the suite's own URL", http('https://agent.example/chat'), "is the suite's own choice"],
  ["a host after the user's", http('${URL}@agent.example/'), "is the suite's own choice"],
  ["the suite's own model", model('openai_chat', 'https://model.example/v1'), 'set ACME_BASE_URL'],
  ['a port of this machine for a CLI', model('codex', 'http://127.0.0.1:9/v1'), 'set ACME_BASE_URL'],
])('--environment sandbox refuses %s', async (_, text, message) => {
  const files = { 'a.js': '', '.env': 'OTHER_API_KEY=x\nACME_BASE_URL=https://model.example/v1' }
  const env = { OTHER: 'x', URL: 'http://app.example' }
  expect((await loadEval(text, { files, env })).errors).toEqual([])
  expect((await loadEval(text, imposed({ files, env }, { passEnv: ['URL'] }))).errors).toEqual(only(message))
})

test('--environment sandbox accepts what the user chose', async () => {
  const env = { URL: 'http://app.example', ACME_BASE_URL: 'https://model.example/v1' }
  expect(
    (await loadEval(http('${URL}/chat/${case_id}'), imposed({ env }, { passEnv: ['URL'] }))).errors,
  ).toEqual([])
  const { suite } = await loadEval(model('codex', 'https://other.example'), imposed({ env }))
  expect(suite.isolation.hosts).toEqual(['model.example:443'])
})

test('a check function is refused only when the user imposes the sandbox', async () => {
  const text = `${PROMPT}expect: { rules: [{ check: { path: c.js } }] }`
  const settings = { suite: 'environment: { type: sandbox }', files: { 'c.js': '' } }
  expect((await loadCase(text, settings)).errors).toEqual([])
  expect((await loadCase(text, imposed(settings))).errors).toEqual(
    only('a check function runs on this machine'),
  )
})

test.each([
  ['context: { repo_fixture: ../home }', 'is outside the project'],
  ['context: { repo_fixture: linked }', 'is outside the project'],
  ['context: { git: { apply_diff: .env } }', 'may hold your keys'],
  ['expect: { golden_file: ../home/notes.csv }', 'is outside the project'],
  ['each: linked/notes.csv', 'is outside the project'],
])('--environment sandbox refuses the path in %s', async (line, message) => {
  const text = line.startsWith('expect') ? PROMPT + line : CASE + line
  const files = {
    'SKILL.md': '',
    'eval.yaml': EVAL,
    'a.yaml': text,
    '.env': 'A=1',
    '../home/notes.csv': 'a\n1',
  }
  const project = createProject(files)
  plant(project.root, { linked: link(project.env.HOME) })
  const request = imposed({ projectRoot: project.root, env: project.env, outputs: [] })
  const [suite] = await loadSuites(project.path('eval.yaml'), request)
  expect(JSON.stringify([suite, ...suite.cases].map(({ errors }) => errors))).toContain(message)
})

test.each([
  ['{ type: docker }', 'needs environment.image'],
  ['{ type: docker, image: a, network_policy: allow_declared }', 'docker cannot allow hosts by name'],
  ['{ type: docker, image: a, network_policy: { egress: none } }', 'must be deny_all or allow_declared'],
  ['{ type: docker, image: a, workspace_mount: work }', 'must be an absolute path'],
  ['{ type: opensandbox, sandbox_template: a }', 'set OPENSANDBOX_BASE_URL'],
])('%s loads with a warning, and is never provided', async (block, message) => {
  const { suite, errors, warnings } = await loadEval(`${EVAL}environment: ${block}`, {
    env: { PATH: temporaryFolder() },
  })
  expect([errors, warnings]).toEqual([[], only(message)])
  await expect(providerOf(suite)).rejects.toThrow(message)
})

test("the account's home is closed although HOME names another folder", () => {
  const HOME = temporaryFolder()
  vi.stubEnv('HOME', HOME)
  onTestFinished(() => void vi.unstubAllEnvs())
  expect(homesOf({ HOME })).toEqual([HOME, realPath(userInfo().homedir)])
})

test('a sandbox that could not block Unix sockets is refused', async () => {
  // Yarn's loader is the one preload that reaches the runtime.
  const folder = temporaryFolder({
    '.pnp.cjs': "Object.defineProperty(process, 'arch', { value: 'riscv64' })",
  })
  vi.stubEnv('NODE_OPTIONS', `--require ${folder}/.pnp.cjs`)
  onTestFinished(() => void vi.unstubAllEnvs())
  const { suite } = await loadEval(`${EVAL}environment: { type: sandbox }`, {
    env: { PATH: process.env.PATH },
  })
  await expect(providerOf(suite)).rejects.toThrow(/would not confine commands fully.*unix socket/)
})

test('an environment that this machine lacks says what to install', async () => {
  const provide = async (block, env) =>
    providerOf((await loadEval(`${EVAL}environment: ${block}`, { env })).suite)
  const PATH = temporaryFolder()
  await expect(provide('{ type: sandbox }', { PATH })).rejects.toThrow(
    'apt-get install bubblewrap socat ripgrep',
  )
  await expect(provide('{ type: docker, image: a }', { PATH })).rejects.toThrow(
    /install Docker\n.*--environment none/,
  )
  const { env } = await serveOpenSandbox()
  await expect(
    provide('{ type: opensandbox, image: a }', { ...env, OPENSANDBOX_API_KEY: 'wrong' }),
  ).rejects.toThrow(/the key is not known.*OPENSANDBOX_API_KEY/)
})
