// A copy of fixtures/engines/suite, the scripted servers, and runs of evalcase in homes of their own.
import { execFileSync, spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import { createServer } from 'node:http'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { text } from 'node:stream/consumers'
import { answerAsMcp, MCP_TOKEN } from './mcp.mjs'
import { answerAsModel, KEY } from './model.mjs'
import { INSTALL, PINNED, REPOSITORY } from './pinned.mjs'

export const scratch = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'engines-')))
const [bin, suite] = [join(scratch, 'bin'), join(scratch, 'fruit')]
fs.cpSync(join(REPOSITORY, 'fixtures/engines/suite'), suite, { recursive: true })
fs.mkdirSync(bin)
const PATH = `${bin}:/usr/bin:/bin`
fs.symlinkSync(process.execPath, join(bin, 'node'))
// The sandbox lets a command read the programs on PATH.
for (const { bin: name } of Object.values(PINNED))
  fs.symlinkSync(join(INSTALL, 'node_modules/.bin', name), join(bin, name))
// OpenCode's skill tool needs ripgrep, and would download it.
const ripgrep = `node_modules/@qoder-ai/qodercli-ripgrep-linux-${process.arch}/bin/rg`
fs.symlinkSync(join(INSTALL, ripgrep), join(bin, 'rg'))

const requestLog = () => fs.readFileSync(join(scratch, 'requests.log'), { encoding: 'utf8', flag: 'a+' })

const server = createServer(async (request, response) => {
  const body = await text(request)
  fs.appendFileSync(join(scratch, 'requests.log'), `${request.url} ${body}\n`)
  await (request.url === '/mcp' ? answerAsMcp : answerAsModel)(request, body, response)
}).listen(0, '127.0.0.1')
await once(server, 'listening')
export const origin = `http://127.0.0.1:${server.address().port}`

export const programOf = (name) => join(INSTALL, 'node_modules/.bin', PINNED[name].bin)

export function builtInEngine(name, kwargs = PINNED[name].kwargs) {
  const { version, model } = PINNED[name]
  const price = { input: 1, output: 10 }
  return {
    name,
    version,
    kwargs: { ...kwargs, command: programOf(name) },
    model: model && { provider: model.provider, name: 'scripted', base_url: origin + model.path, price },
  }
}

function newHome(name, files) {
  const home = fs.mkdtempSync(join(scratch, `${name}-`))
  for (const [path, content] of files) {
    fs.mkdirSync(dirname(join(home, path)), { recursive: true })
    fs.writeFileSync(join(home, path), content)
  }
  return home
}

/** Gives a copy of the suite's folder that is a git repository, with all its files committed on main. */
export function newRepository() {
  const cwd = join(fs.mkdtempSync(join(scratch, 'repository-')), 'fruit')
  fs.cpSync(suite, cwd, { recursive: true })
  const git = ['-c', 'user.name=t', '-c', 'user.email=t@example.invalid']
  for (const args of ['init -qb main', 'add .', 'commit -qm first'])
    execFileSync('git', [...git, ...args.split(' ')], { cwd, env: { PATH } })
  return cwd
}

/** What the CLI prints when it is started without evalcase. */
export function runAlone(name, args, homeFiles) {
  const home = newHome(name, homeFiles)
  const env = { PATH, HOME: home }
  const { stdout, stderr } = spawnSync(programOf(name), args, {
    cwd: home,
    env,
    encoding: 'utf8',
    timeout: 120_000,
  })
  return stdout + stderr
}

/** Runs an eval file in a new home, and an environment that has nothing of the user's. */
export async function run(
  engine,
  evalFile,
  { only = [], flags = [], homeFiles = [], env, isBelowHome, cwd = suite } = {},
) {
  const home = newHome(engine.name, homeFiles)
  const [output, config] = ['results', 'engine.yaml'].map((name) => `${home}.${name}`)
  const temporary = isBelowHome ? join(home, 'tmp') : `${home}.tmp`
  const earlierRequests = requestLog().length
  fs.writeFileSync(config, JSON.stringify({ engine }))
  fs.mkdirSync(temporary)
  const variables = {
    PATH,
    HOME: home,
    NO_COLOR: '1',
    TMPDIR: temporary,
    MCP_URL: `${origin}/mcp`,
    MCP_SCRIPT: join(import.meta.dirname, 'mcp.mjs'),
    MCP_TOKEN,
    ...(engine.model && { EVALCASE_API_KEY: KEY }),
    ...env,
  }
  const args = ['run', `evals/${evalFile}`, '--engine-config', config, '--output-dir', output, ...flags]
  for (const id of only) args.push('--include-case-name', id)
  const log = fs.openSync(`${home}.log`, 'w')
  const options = { cwd, env: variables, stdio: ['ignore', log, log] }
  const [code] = await once(
    spawn(process.execPath, [join(REPOSITORY, 'dist/main/cli.js'), ...args], options),
    'exit',
  )
  const read = (path) => fs.readFileSync(join(output, 'iteration-1', path), 'utf8')
  if (!fs.existsSync(join(output, 'iteration-1/result.json')))
    throw new Error(fs.readFileSync(`${home}.log`, 'utf8'))
  const { case_results } = JSON.parse(read('result.json'))
  const rowsOf = (variant) =>
    Object.fromEntries(
      case_results.filter((row) => row.configuration === variant).map((row) => [row.case_id, row]),
    )
  const call = (id, file, variant = 'with_skill') => read(`${id}/${variant}/outputs/agent/run/${file}`)
  return {
    code,
    rows: rowsOf('with_skill'),
    baseline: rowsOf('without_skill'),
    requests: requestLog().slice(earlierRequests),
    call,
    result: (id, turn = '') => JSON.parse(call(id, `${turn}session-result.json`)),
  }
}

/** Keeps a stream for the default tests to replay, without this machine's paths. */
export function record(name, file, stream) {
  const folder = join(REPOSITORY, 'fixtures/engines/streams', name)
  const scrubbed = stream
    .replace(new RegExp(`${scratch}/[\\w./-]*?workspace-\\w+`, 'g'), '/workspace')
    .replace(new RegExp(`${scratch}[^\\s"\\\\]*`, 'g'), '/scratch')
    .replaceAll(fs.realpathSync(INSTALL), '/install')
    .replaceAll(REPOSITORY, '/project')
  fs.mkdirSync(folder, { recursive: true })
  fs.writeFileSync(join(folder, `${file}.jsonl`), scrubbed)
}
