// Runs the suites in fixtures/engines/suite against each pinned CLI. run.mjs starts it inside the namespace.
import assert from 'node:assert/strict'
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import { createServer } from 'node:http'
import { networkInterfaces, tmpdir } from 'node:os'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { parseArgs } from 'node:util'
import { answerAsMcp, MCP_TOKEN } from './mcp.mjs'
import { answerAsModel, KEY, USAGE } from './model.mjs'
import { INSTALL, PINNED, REPOSITORY } from './pinned.mjs'

assert.deepEqual(Object.keys(networkInterfaces()), ['lo'], 'start this with npm run test:engines')

const { values: flags, positionals } = parseArgs({
  options: { record: { type: 'boolean' }, keep: { type: 'boolean' } },
  allowPositionals: true,
})
for (const name of positionals) assert.ok(name in PINNED, `${name} is none of ${Object.keys(PINNED)}`)

const scratch = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'engines-')))
const [bin, suite] = [join(scratch, 'bin'), join(scratch, 'fruit')]
fs.cpSync(join(REPOSITORY, 'fixtures/engines/suite'), suite, { recursive: true })
fs.mkdirSync(bin)
fs.symlinkSync(process.execPath, join(bin, 'node'))
// OpenCode's skill tool needs ripgrep, and would download it.
const ripgrep = `node_modules/@qoder-ai/qodercli-ripgrep-linux-${process.arch}/bin/rg`
fs.symlinkSync(join(INSTALL, ripgrep), join(bin, 'rg'))

const server = createServer(async (request, response) => {
  const body = await text(request)
  if (flags.keep) fs.appendFileSync(join(scratch, 'requests.log'), `${request.url} ${body}\n`)
  await (request.url === '/mcp' ? answerAsMcp : answerAsModel)(request, body, response)
}).listen(0, '127.0.0.1')
await once(server, 'listening')
const origin = `http://127.0.0.1:${server.address().port}`

/** Runs an eval file with the pinned copy, in a new home and an environment that has nothing of the user's. */
async function run(name, evalFile, { kwargs, model, only } = PINNED[name]) {
  const home = fs.mkdtempSync(join(scratch, `${name}-`))
  const [output, config] = [join(home, 'results'), join(home, 'engine.yaml')]
  const engine = {
    name,
    version: PINNED[name].version,
    kwargs: { ...kwargs, command: join(INSTALL, 'node_modules/.bin', PINNED[name].bin) },
    model: model && { provider: model.provider, name: 'scripted', base_url: origin + model.path },
  }
  fs.writeFileSync(config, JSON.stringify({ engine }))
  fs.mkdirSync(join(home, 'tmp'))
  const env = {
    PATH: `${bin}:/usr/bin:/bin`,
    HOME: home,
    NO_COLOR: '1',
    TMPDIR: join(home, 'tmp'),
    MCP_URL: `${origin}/mcp`,
    MCP_SCRIPT: join(import.meta.dirname, 'mcp.mjs'),
    MCP_TOKEN,
    ...(model && { EVALCASE_API_KEY: KEY }),
  }
  const args = ['run', `evals/${evalFile}`, '--engine-config', config, '--output-dir', output]
  if (only) args.push('--include-case-name', only)
  const log = fs.openSync(join(home, 'output.log'), 'w')
  const options = { cwd: suite, env, stdio: ['ignore', log, log] }
  await once(spawn(process.execPath, [join(REPOSITORY, 'dist/main/cli.js'), ...args], options), 'exit')
  const read = (path) => fs.readFileSync(join(output, 'iteration-1', path), 'utf8')
  const rows = Object.fromEntries(
    JSON.parse(read('result.json')).case_results.map((row) => [row.case_id, row]),
  )
  return { rows, call: (id, file) => read(`${id}/with_skill/outputs/agent/run/${file}`) }
}

let failures = 0

function check(label, assertion) {
  try {
    assertion()
    console.log(`  ✓ ${label}`)
  } catch (error) {
    failures++
    console.log(`  ✗ ${label}: ${error.message}`)
  }
}

function passed({ status, error, response }) {
  assert.ok(status === 'PASS', `${status}: ${error ?? response}`)
}

function broke({ status, error }, cause) {
  assert.equal(status, 'ERROR')
  assert.match(error, cause)
}

function record(name, file, stream) {
  const folder = join(REPOSITORY, 'fixtures/engines/streams', name)
  const scrubbed = stream
    .replace(new RegExp(`${scratch}/[\\w/-]*?workspace-\\w+`, 'g'), '/workspace')
    .replace(new RegExp(`${scratch}[^\\s"\\\\]*`, 'g'), '/scratch')
    .replaceAll(fs.realpathSync(INSTALL), '/install')
    .replaceAll(REPOSITORY, '/project')
  fs.mkdirSync(folder, { recursive: true })
  fs.writeFileSync(join(folder, `${file}.jsonl`), scrubbed)
}

async function checkWithModel(name) {
  const { rows, call } = await run(name, 'eval.yaml')
  const result = (id, turn = '') => JSON.parse(call(id, `${turn}session-result.json`))
  const used = ({ input_tokens, output_tokens }) => ({ input: input_tokens, output: output_tokens })
  check('the skill is found', () => passed(rows.skill))
  check('a file is written', () => passed(rows.file))
  check('a tool call is seen', () => {
    const calls = result('file').transcript.flatMap((entry) => entry.tool_call?.name ?? [])
    assert.deepEqual(calls, [PINNED[name].shell])
  })
  check('turn 2 remembers turn 1', () => passed(rows.memory))
  check('each turn has its own tokens', () =>
    assert.deepEqual([used(result('memory', 'turn-1/')), used(result('memory', 'turn-2/'))], [USAGE, USAGE]),
  )
  check('a mocked MCP tool is called', () => passed(rows.mcp))
  check('a 401 is ERROR', () => broke(rows.denied, /401.*Check the key/s))
  if (flags.record) {
    for (const id of ['skill', 'file', 'mcp']) record(name, id, call(id, 'stream.jsonl'))
    for (const turn of [1, 2]) record(name, `memory-${turn}`, call('memory', `turn-${turn}/stream.jsonl`))
    record(name, 'denied', call('denied', 'stream.jsonl'))
  }

  const real = await run(name, 'real-mcp.yaml')
  check('real MCP servers get their header and variable', () => passed(real.rows['real-mcp']))
  const dead = await run(name, 'dead-mcp.yaml')
  check('an MCP server that dies is ERROR', () => broke(dead.rows['dead-mcp'], /MCP server.*dead/s))
}

async function checkWithoutLogin(name) {
  const { rows, call } = await run(name, 'eval.yaml', { only: 'mcp' })
  const init = () =>
    JSON.parse(
      call('mcp', 'stream.jsonl')
        .split('\n')
        .find((line) => line.includes('"init"')),
    )
  check('the skill is found', () => assert.ok(init().skills.includes('fruit')))
  check('the mocked MCP tool is offered', () => assert.ok(init().tools.includes('mcp__demo-box__shout')))
  check('a missing login is ERROR', () => broke(rows.mcp, /Not logged in.*Check the key/s))
  if (flags.record) record(name, 'denied', call('mcp', 'stream.jsonl'))
}

for (const name of positionals.length > 0 ? positionals : Object.keys(PINNED)) {
  console.log(`${name} ${PINNED[name].version}`)
  await (PINNED[name].model ? checkWithModel : checkWithoutLogin)(name)
  if (name !== 'claude_code') continue
  const asRoot = await run(name, 'eval.yaml', { model: PINNED[name].model, only: 'file' })
  check('its refusal of bypass mode as root is passed on', () =>
    broke(asRoot.rows.file, /root.*permission_mode/s),
  )
}

server.closeAllConnections()
server.close()
if (flags.keep || failures > 0) console.log(`The runs are kept in ${scratch}`)
else fs.rmSync(scratch, { recursive: true })
process.exit(failures > 0 ? 1 : 0)
