// before_each, and what a function can do to its worker.
import { expect, test } from 'vitest'
import { createProject, isRunning, runSuite, waitFor } from '../support/project.js'
import { serve } from '../support/server.js'
import { contains, rules, suiteFiles } from '../support/suite.js'

const moduleAt = (path) => ({ transport: 'module', local: undefined, module: { path } })
const asking = (prompt, more = contains('done')) => ({ input: { prompt }, ...more })
const checkedBy = (name) => rules([{ check: { path: 'shop.ts', export: name } }])

const SHOP = `import fs from 'node:fs'
const note = (text) => fs.appendFileSync('notes', text + '\\n')
export async function seed({ state, case_id, vars, workspace, signal }) {
  if (case_id === 'hook-throws') throw new Error('no database')
  if (case_id === 'hook-is-late') await new Promise((done) => signal.addEventListener('abort', done))
  if (case_id === 'hook-is-slow') await new Promise((done) => setTimeout(done, 2500))
  state.accounts = new Map([['ann', vars.balance ?? 100]])
  fs.writeFileSync(workspace + '/seed.txt', '')
  return () => {
    note('cleaned ' + case_id)
    if (case_id.startsWith('dirty')) throw new Error('still locked')
  }
}
export default async ({ state, prompt, case_id }) => {
  note('called ' + case_id)
  if (prompt === 'throw') throw new Error('boom')
  if (prompt === 'hang') await new Promise(() => {})
  state.accounts.set('ann', state.accounts.get('ann') - 60)
  return 'done'
}
export const solvent = ({ state }) => state.accounts.get('ann') >= 0
export const untouched = ({ changedFiles }) => changedFiles.length === 0
`

test('the hook, the agent and the checks share a state, and the clean-up runs whatever happened', async () => {
  const limited = (seconds) => ({ ...contains('done'), constraints: { timeout_seconds: seconds } })
  const cases = {
    solvent: { ...checkedBy('solvent'), constraints: { trials: 3 } },
    overdrawn: { vars: { balance: 10 }, ...checkedBy('solvent') },
    'no-change': checkedBy('untouched'),
    'agent-throws': asking('throw'),
    'agent-hangs': asking('hang', limited(1)),
    'hook-throws': contains('done'),
    'hook-is-late': limited(1),
    'hook-is-slow': rules([{ budget: { seconds: 2 } }]),
    'dirty-pass': contains('done'),
    'dirty-fail': contains('other'),
  }
  const suite = { before_each: { path: 'shop.ts', export: 'seed' }, cases: { parallelism: 12 } }
  const { statuses, rows, out, project } = await runSuite({
    cases,
    suite,
    custom: moduleAt('shop.ts'),
    files: { 'shop.ts': SHOP },
  })

  expect(statuses, out).toEqual({
    solvent: 'PASS',
    overdrawn: 'FAIL',
    'no-change': 'PASS',
    'agent-throws': 'ERROR',
    'agent-hangs': 'ERROR',
    'hook-throws': 'ERROR',
    'hook-is-late': 'ERROR',
    'hook-is-slow': 'PASS',
    'dirty-pass': 'ERROR',
    'dirty-fail': 'FAIL',
  })
  expect(rows['hook-throws'].error).toContain('before_each threw Error: no database')
  expect(out).toContain('shop.ts:4:')
  expect(rows['hook-is-late'].error).toMatch(/timed out after 1 s .*before_each/)
  expect(rows['dirty-pass'].error).toContain('the clean-up of before_each threw Error: still locked')
  const noted = (what) => new Set(project.read('notes').match(new RegExp(`(?<=${what} ).*`, 'g')))
  const allBut = (...ids) => new Set(Object.keys(cases).filter((id) => !ids.includes(id)))
  expect(noted('cleaned')).toEqual(allBut('hook-throws'))
  expect(noted('called')).toEqual(allBut('hook-throws', 'hook-is-late'))
})

const HANGING = {
  'hang.ts': `import fs from 'node:fs'
const note = (text) => fs.appendFileSync('notes', text + '\\n')
export const seed = ({ case_id }) => async () => {
  await new Promise((done) => case_id === 'stuck' || setTimeout(done, 300))
  note('cleaned ' + case_id)
}
export const main = ({ case_id }) => {
  note('called ' + process.pid)
  return new Promise(() => {})
}`,
  'hang.py': `import os, time
def note(text):
    with open('notes', 'a') as file: file.write(text + '\\n')
def seed(hook):
    return lambda: (time.sleep(600 if hook['case_id'] == 'stuck' else 0.3), note('cleaned ' + hook['case_id']))
def main(call):
    note(f'called {os.getpid()}')
    call['signal'].wait()
`,
}

test.each([
  ['SIGINT', 'hang.ts'],
  ['SIGTERM', 'hang.py'],
])(
  'after %s the clean-ups of %s still run, and one that hangs keeps no process alive',
  async (signal, path) => {
    const project = createProject(
      suiteFiles({
        custom: { ...moduleAt(path), module: { path, export: 'main' } },
        suite: { before_each: { path, export: 'seed' }, cases: { parallelism: 3 } },
        cases: { a: contains('x'), b: contains('x'), stuck: contains('x'), 'not-started': contains('x') },
        files: { ...HANGING, notes: '' },
      }),
    )
    const { child } = project.startEvalcase(['run'])
    const noted = (what) => project.read('notes').match(new RegExp(`(?<=${what} ).*`, 'g')) ?? []
    await waitFor(() => expect(noted('called')).toHaveLength(3))
    const [pid] = noted('called')
    // A terminal sends Ctrl-C to the worker too.
    if (signal === 'SIGINT') process.kill(Number(pid), signal)
    child.kill(signal)

    await waitFor(() => expect(isRunning(pid)).toBe(false))
    expect(noted('cleaned').sort()).toEqual(['a', 'b'])
  },
)

test('--bail stops the attempts in flight, and cleans up after them', async () => {
  const project = createProject(
    suiteFiles({
      custom: moduleAt('shop.ts'),
      suite: { before_each: { path: 'shop.ts', export: 'seed' }, cases: { parallelism: 2 } },
      cases: { hangs: asking('hang'), fails: contains('other') },
      files: { 'shop.ts': SHOP },
    }),
  )
  const { code } = await project.vitest(['run', '--bail', '1'])
  expect([
    code,
    project
      .read('notes')
      .match(/cleaned .*/g)
      .sort(),
  ]).toEqual([1, ['cleaned fails', 'cleaned hangs']])
})

test('templates get the state with its types, its secrets are masked, and the case is never replayed', async () => {
  const server = await serve(({ body, headers }) => ({
    exit_code: 0,
    final_message: `${JSON.stringify(body)} ${headers['x-token']}`,
  }))
  const http = {
    request_body: { user: '${state.user}', text: '${prompt}' },
    headers: { 'x-token': '${state.token}' },
  }
  const seed = `export default ({ state, case_id }) => {
    state.user = case_id === 'unset' ? new Map() : { id: 7 }
    state.token = 'minted-for-this-attempt'
  }`
  const project = createProject(
    suiteFiles({
      url: server.url,
      custom: { http },
      suite: { before_each: { path: 'evals/seed.ts' } },
      cases: { typed: contains('"user":{"id":7}', 'minted-for'), unset: contains('hi') },
      files: { 'evals/seed.ts': seed },
    }),
  )
  const { statuses, rows, read, out } = await project.run()

  expect(statuses, out).toEqual({ typed: 'PASS', unset: 'ERROR' })
  expect(rows.unset.error).toContain('uses ${state.user}, which before_each did not set to plain data')
  for (const file of ['result.json', 'typed/with_skill/attempt.json', 'typed/with_skill/outputs/response.md'])
    expect(read(file)).not.toContain('minted-for-this-attempt')
  await project.run(['--replay'])
  expect(server.requests).toHaveLength(2)
})

test.each([
  [
    { before_each: { path: 'missing.ts' } },
    {},
    [],
    /eval\.yaml:\d+:\d+.*before_each.path: there is no file missing.ts/,
  ],
  [{}, { local: { args: ['${state.user}'] } }, [], /uses \$\{state.user\}, and the suite has no before_each/],
  [
    { before_each: { path: 'agent.mjs' } },
    {},
    ['--environment', 'sandbox'],
    /before_each runs on this machine/,
  ],
])('%j with %j and %j does not load', async (suite, custom, flags, message) => {
  const { code, out, calls } = await runSuite({ suite, custom, flags, cases: { one: contains('hi') } })
  expect(out).toMatch(message)
  expect([code, calls]).toEqual([1, []])
})

test("a hook can reach the suite's service, in either language", async () => {
  const url = 'http://127.0.0.1:${service_port}/'
  const files = {
    'server.mjs': `import http from 'node:http'
      let users = 0
      http.createServer(({ url }, response) => response.end(url === '/new' ? 'user-' + ++users : url)).listen(process.env.PORT, '127.0.0.1')`,
    'evals/seed.ts': `export default async ({ state, service_port }) => {
      state.user = await (await fetch('http://127.0.0.1:' + service_port + '/new')).text()
    }`,
    'evals/seed.py': `from http.client import HTTPConnection
def main(hook):
    connection = HTTPConnection('127.0.0.1', hook['service_port'])
    connection.request('GET', '/new')
    hook['state']['user'] = connection.getresponse().read().decode()
`,
  }
  const suiteIn = (name) =>
    suiteFiles({
      name,
      folder: name,
      url: `${url}\${state.user}`,
      custom: { response_format: 'text', service: { command: 'node', args: ['server.mjs'], ready_url: url } },
      suite: { before_each: { path: `evals/seed.${name}` } },
      cases: { one: contains('/user-1') },
      files,
    })
  const { code, out } = await createProject({ ...suiteIn('ts'), ...suiteIn('py') }).run()

  expect(code, out).toBe(0)
  expect(out).toContain('2 passed')
})

test('a check that reads the state cannot be graded from a recording', async () => {
  const files = {
    'agent.ts': "export default ({ state }) => { state.refunded = true; return 'done' }",
    'evals/checks.ts': 'export default ({ state }) => !state.refunded',
    'evals/checks.py': "def main(seen):\n    return not seen['state'].get('refunded')\n",
  }
  const suiteWith = (ts, py) => suiteFiles({ custom: moduleAt('agent.ts'), files, cases: { ts, py } })
  const project = createProject(suiteWith(contains('done'), contains('done')))
  await project.run()
  project.write(
    suiteWith(...['ts', 'py'].map((ending) => rules([{ check: { path: `evals/checks.${ending}` } }]))),
  )
  const replayed = await project.run(['--replay'])

  expect(replayed.statuses, replayed.out).toEqual({ ts: 'ERROR', py: 'ERROR' })
  expect(replayed.rows.py.error).toContain('it reads state, which a recording does not keep')
  expect((await project.run()).statuses).toEqual({ ts: 'FAIL', py: 'FAIL' })
})

test('importing a function is not counted in its time limit or its budget', async () => {
  const slowly = (code) => `await new Promise((done) => setTimeout(done, 3500))\n${code}`
  const { statuses, out } = await runSuite({
    custom: moduleAt('agent.ts'),
    files: {
      'agent.ts': slowly("export default () => 'done'"),
      'evals/check.ts': slowly('export default () => true'),
    },
    cases: {
      one: {
        ...rules([{ budget: { seconds: 3 } }, { check: { path: 'evals/check.ts' } }]),
        constraints: { timeout_seconds: 3 },
      },
    },
  })
  expect(statuses, out).toEqual({ one: 'PASS' })
})

test('a function that exits is an ERROR alone, and one that kills its worker makes the rest ERROR at once', async () => {
  const agent = `export default async ({ prompt }) => {
    if (prompt === 'exit') try { process.exit(3) } catch {}
    if (prompt === 'timer') await new Promise(() => setTimeout(() => process.exit(4)))
    if (prompt === 'throw') await new Promise(() => setTimeout(() => JSON.parse('{')))
    if (prompt === 'kill') process.kill(process.pid, 'SIGKILL')
    return 'done'
  }`
  const cases = Object.fromEntries(
    ['exit', 'timer', 'throw', 'fine', 'kill', 'later'].map((id) => [id, asking(id)]),
  )
  const { code, statuses, rows, result, out } = await runSuite({
    cases,
    custom: moduleAt('agent.ts'),
    files: { 'agent.ts': agent },
  })

  expect(statuses, out).toEqual({
    exit: 'ERROR',
    timer: 'ERROR',
    throw: 'ERROR',
    fine: 'PASS',
    kill: 'ERROR',
    later: 'ERROR',
  })
  expect(rows.exit.error).toMatch(/process.exit\(3\) was called .*agent.ts:2/)
  expect(rows.timer.error).toContain('process.exit(4) was called')
  expect(rows.throw.error).toContain('SyntaxError')
  expect(rows.later.error).toContain("the suite's worker ended: one of its functions killed the process")
  expect([code, result.complete]).toEqual([1, true])
})
