// Python functions as agents, checks and hooks.
import fs from 'node:fs'
import { expect, test } from 'vitest'
import { createProject, isRunning, listFiles, runSuite, waitFor } from '../support/project.js'
import { contains, rules, suiteFiles, turns } from '../support/suite.js'

const moduleAt = (path, name) => ({ transport: 'module', local: undefined, module: { path, export: name } })
const byPrompt = (more) => (id) => [id, { input: { prompt: id }, ...contains('done'), ...more?.[id] }]
const WIDE = { cases: { parallelism: 64 } }

const AGENT = `import asyncio, os, subprocess, sys, time
from .tools import WORD
open('imports', 'a').write('x')
async def later(): return WORD
def main(call):
    prompt = call['prompt']
    if prompt == 'raises': return {}['order']
    if prompt == 'exits': sys.exit(2)
    if prompt == 'sleeps': time.sleep(600)
    while prompt == 'spins': pass
    if prompt == 'hangs': return asyncio.sleep(600)
    if prompt == 'awaits': return later()
    if prompt == 'own-loop': return asyncio.run(later())
    if prompt == 'noisy': print('{"id": 1}', call); os.write(1, b'raw\\n'); subprocess.run(['cat'])
    if prompt == 'writes': open(call['workspace'] + '/made.txt', 'w').close()
    if prompt == 'lists': os.listdir(call['workspace'])
    if prompt == 'nothing': return None
    if prompt == 'object': return object()
    if prompt == 'data': return {'files': call['attachments']}
    if prompt == 'yields': return (word for word in ['done'])
    if prompt == 'as-text': return f'done {call}'
    if prompt == 'secret': print('the key is', os.environ['SHOP_API_KEY'])
    if prompt == 'result':
        return {'final_message': WORD, 'input_tokens': 5, 'transcript': [{'role': 'tool_call', 'tool_call': {'id': '1', 'name': 'get', 'arguments': {}}}]}
    call['state']['turns'] = call['state'].get('turns', 0) + 1
    return f"{WORD} é {call['state']['turns']} {os.environ.get('VITEST')} {os.environ['MODE_OF_SHOP']}"
`

test('an agent is imported once, and each way that it can go wrong is an ERROR of that case alone', async () => {
  const limited = { constraints: { timeout_seconds: 2 } }
  const broken = [
    'raises',
    'exits',
    'sleeps',
    'spins',
    'hangs',
    'nothing',
    'object',
    'data',
    'yields',
    'as-text',
  ]
  const good = ['awaits', 'own-loop', 'noisy', 'writes', 'lists', 'secret', 'result', 'turns']
  const more = {
    ...{ sleeps: limited, spins: limited, hangs: limited },
    writes: { expect: { files_exist: ['made.txt'] } },
    result: rules([{ tool_called: { name: 'get' } }]),
    turns: { ...turns('a', 'b'), ...contains('done é 2 None test') },
  }
  const { statuses, rows, out, project } = await runSuite({
    custom: { ...moduleAt('app/agent.py'), env: { MODE_OF_SHOP: 'test' } },
    suite: { ...WIDE, skills: [] },
    cases: Object.fromEntries([...broken, ...good].map(byPrompt(more))),
    files: { 'app/agent.py': AGENT, 'app/tools.py': "WORD = 'done'" },
    env: { SHOP_API_KEY: 'very-secret-value' },
    flags: ['--reporter', 'default'],
  })

  const expected = [...broken.map((id) => [id, 'ERROR']), ...good.map((id) => [id, 'PASS'])]
  expect(statuses, out).toEqual(Object.fromEntries(expected))
  expect(rows.raises.error).toMatch(/the agent threw KeyError: 'order'\n.*app\/agent.py", line 7, in main$/)
  expect(out).toContain('❯ app/agent.py:7:1')
  expect(rows.spins.error).toContain('timed out after 2 s')
  expect(rows.object.error).toContain('an object of the class object')
  expect(rows.data.error).toContain('with the keys files. Return text, which for data is json.dumps(value)')
  expect(rows.yields.error).toContain('Join the pieces that it yields')
  expect(rows['as-text'].error).toContain("Read the message from its key 'prompt'")
  expect(out).toContain('the key is ***REDACTED***')
  expect(project.read('imports')).toBe('x')
  expect(listFiles(project.root).filter((file) => file.endsWith('.pyc'))).toEqual([])
})

const CHECKS = `import asyncio, helpers, re
def holds(seen): assert seen['reply'] == seen['with']['reply']
def fails(seen): assert len(seen['reply']) > 99
async def says_why(seen): assert False, 'too short'
def returns(seen): return {'pass': False, 'reason': 'not today'}
def measures(seen): return {'scores': {'length': len(seen['reply'])}}
def only_computes(seen): seen['reply'] == 'other'
def by_helper(seen): helpers.is_text(seen['reply'])
def empty_loop(seen):
    for path in seen['changedFiles']: assert False
async def forgets_await(seen): says_why(seen)
def shows_values(seen):
    words, key, unused = seen['reply'].split(), 'k' * 300, 1
    assert len(words) == 2 and key
def in_parentheses(seen): assert (seen['reply'] == 'other', 'why')
def swallows(seen):
    try: assert seen['reply'] == 'other'
    except Exception as error: print(error)
STEPS = [helpers.is_text]
def by_list(seen):
    for step in STEPS: step(seen['reply'])
def breaks(seen): return seen['nothing']
def other_name(seen): assert not seen.get('tool_calls')
def as_text(seen): assert 'hi' not in seen
def hands_on(seen):
    print(seen)
    holds({**seen, 'with': {'reply': 'hi'}})
def hands_on_calls(seen): return unreported_calls({**seen})
def joins_calls(seen): return not [] + seen['toolCalls']
def generator(seen): assert (word == 'other' for word in seen['reply'].split())
async def leaves_task(seen): asyncio.create_task(says_why(seen))
def finds_none(seen):
    assert seen['reply']
    return re.search('other', seen['reply'])
def unreported_calls(seen): return not seen['toolCalls']
def unreported_usage(seen): return seen['turns'][0].get('input_tokens') < 10
`

test('a check holds only when it has an assertion or returns a verdict', async () => {
  const expected = {
    ...{ holds: 'PASS', measures: 'PASS', by_helper: 'PASS', empty_loop: 'PASS' },
    ...{ fails: 'FAIL', says_why: 'FAIL', returns: 'FAIL', shows_values: 'FAIL' },
    ...{ only_computes: 'ERROR', forgets_await: 'ERROR', breaks: 'ERROR', missing: 'ERROR' },
    ...{ in_parentheses: 'ERROR', swallows: 'ERROR', by_list: 'PASS' },
    ...{ other_name: 'ERROR', as_text: 'ERROR', hands_on: 'PASS', hands_on_calls: 'ERROR' },
    ...{ joins_calls: 'ERROR', generator: 'ERROR', leaves_task: 'ERROR', finds_none: 'ERROR' },
    ...{ unreported_calls: 'ERROR', unreported_usage: 'ERROR' },
  }
  const checked = (name) => [
    name,
    rules([{ check: { path: 'evals/checks.py', export: name, with: { reply: 'hi' } } }]),
  ]
  const { statuses, rows, out } = await runSuite({
    suite: WIDE,
    cases: Object.fromEntries(Object.keys(expected).map(checked)),
    files: {
      'evals/checks.py': CHECKS,
      'evals/helpers.py': 'def is_text(value): assert isinstance(value, str)',
    },
    env: { PYTHONOPTIMIZE: '1' },
  })

  expect(statuses, out).toEqual(expected)
  expect(out).toContain("assert len(seen['reply']) > 99")
  expect(out).toMatch(/too short.*evals\/checks.py:4:1/)
  expect(out).toContain("(assert len(words) == 2 and key, where words is ['hi'])")
  expect(rows.breaks.error).toContain("KeyError: 'nothing' (the keys are reply, prompt,")
  expect(rows.only_computes.error).toContain('it returned None and has no assert')
  expect(rows.forgets_await.error).toContain('was never awaited')
  expect(rows.missing.error).toContain('Set export to one of: holds, fails,')
})

const CROWD = {
  'agent.py': `import sqlite3, threading
everyone = threading.Barrier(64)
def seed(hook):
    db = hook['state']['db'] = sqlite3.connect(':memory:')
    db.execute('create table seen (id)')
    hook['state']['id'] = hook['case_id']
    return lambda: (db.close(), print('closed', hook['case_id']))
def main(call):
    print('said', end=' ')
    everyone.wait(100)
    print(call['case_id'])
    call['state']['db'].execute('insert into seen values (?)', [call['case_id']])
    return call['state']['id']
def alone(seen):
    assert seen['state']['db'].execute('select id from seen').fetchall() == [(seen['reply'],)]
`,
  'async_agent.py': `import asyncio
arrived = []
async def seed(hook):
    hook['state']['seen'] = {hook['case_id']}
    async def close(): print('closed', hook['case_id'])
    return close
async def main(call):
    print('said', end=' ')
    arrived.append(1)
    while len(arrived) < 64: await asyncio.sleep(0.01)
    print(call['case_id'])
    call['state']['seen'].add(call['case_id'])
    return call['case_id']
def alone(seen): assert seen['state']['seen'] == {seen['reply']}
`,
  'agent.ts': `let arrived = 0
export const seed = ({ state, case_id }) => {
  state.seen = new Set([case_id])
  return () => console.log('closed', case_id)
}
export const main = async ({ state, case_id }) => {
  for (arrived++; arrived < 64; ) await new Promise((done) => setTimeout(done, 10))
  console.log('said', case_id)
  state.seen.add(case_id)
  return case_id
}
export const alone = ({ state, reply }) => [...state.seen].join() === reply
`,
}

test.each(Object.keys(CROWD))(
  'with 64 attempts of %s at once, no state or log line reaches another',
  async (path) => {
    const ids = Array.from({ length: 64 }, (_, index) => `case-${index}`)
    const checks = (id) => [id, { ...contains(id), ...rules([{ check: { path, export: 'alone' } }]) }]
    const { code, out } = await runSuite({
      custom: moduleAt(path, 'main'),
      suite: { ...WIDE, before_each: { path, export: 'seed' } },
      cases: Object.fromEntries(ids.map(checks)),
      files: CROWD,
      flags: ['--reporter', 'default'],
    })

    expect(code, out).toBe(0)
    const logs = [...out.matchAll(/^stdout \| .* > (case-\d+)\n(.*)/gm)].map(
      ([, id, line]) => `${id}: ${line}`,
    )
    expect(logs.sort()).toEqual(ids.flatMap((id) => [`${id}: closed ${id}`, `${id}: said ${id}`]).sort())
  },
)

test('plain values of the state cross between the languages, and a check shares the globals of the agent', async () => {
  const { statuses, out } = await runSuite({
    custom: moduleAt('app/agent.py'),
    suite: { before_each: { path: 'evals/seed.ts' } },
    cases: {
      one: rules([
        { check: { path: 'evals/seed.ts', export: 'spent' } },
        { check: { path: 'evals/my-check.py' } },
      ]),
    },
    files: {
      'evals/seed.ts': `export default ({ state }) => void Object.assign(state, { bank: { balance: 100 }, gone: 1, own: new Map() })
export const spent = ({ state }) => state.bank.balance === 40 && !('gone' in state) && state.own instanceof Map`,
      'app/agent.py':
        "CALLS = []\ndef main(call):\n    CALLS.append(1)\n    call['state']['bank']['balance'] -= 60\n    del call['state']['gone']\n    return 'done'\n",
      'evals/my-check.py':
        'import agent, app.agent\ndef main(seen): assert agent.CALLS == app.agent.CALLS == [1]\n',
    },
  })
  expect(statuses, out).toEqual({ one: 'PASS' })
})

test('after a crash or a blocked event loop, the next case gets a new process', async () => {
  const agent = `import os, time
async def main(call):
    if call['prompt'] == 'crashes': os.write(2, b'last words'); os._exit(7)
    if call['prompt'] == 'blocks': time.sleep(600)
    return 'done'
`
  const more = { blocks: { constraints: { timeout_seconds: 2 } } }
  const { statuses, rows, out } = await runSuite({
    custom: moduleAt('agent.py'),
    cases: Object.fromEntries(['crashes', 'second', 'blocks', 'last'].map(byPrompt(more))),
    files: { 'agent.py': agent },
  })

  expect(statuses, out).toEqual({ crashes: 'ERROR', second: 'PASS', blocks: 'ERROR', last: 'PASS' })
  expect(rows.crashes.error).toMatch(/Python ended with exit code 7\s+last words/)
})

test("the interpreter is the suite's, else the project's .venv, and what is missing is named", async () => {
  const suiteWith = (suite, code = "import os\ndef main(call): return os.environ.get('VIA', 'path')") =>
    suiteFiles({
      custom: moduleAt('agent.py'),
      suite,
      cases: { one: contains('x') },
      files: { 'agent.py': code },
    })
  const project = createProject(suiteWith({}))
  const wrapper = (name) => `#!/bin/sh\nVIA=${name} exec python3 "$@"\n`
  project.write({ '.venv/bin/python': wrapper('venv'), 'bin/mine': wrapper('mine') }, 0o755)
  const rowWith = async (...given) => {
    project.write(suiteWith(...given))
    return (await project.run()).rows.one
  }

  expect((await rowWith({})).response).toBe('venv')
  expect((await rowWith({ python: 'bin/mine' })).response).toBe('mine')
  expect((await rowWith({ python: 'python9' })).error).toContain(
    'cannot start "python9": not found. Set python',
  )
  expect((await rowWith({}, 'import not_installed')).error).toMatch(
    /No module named 'not_installed'. Install it for .*python/,
  )
})

test('an edit to what a function imports makes its recordings stale, and another Python file does not', async () => {
  const project = createProject(
    suiteFiles({
      custom: moduleAt('src/shop/agent.py'),
      suite: { skills: [] },
      cases: { one: contains('done') },
      files: {
        'src/shop/__init__.py': '',
        'src/shop/agent.py':
          'def main(call):\n    from shop import (\n        tools as t,  # a note\n    )\n    return t.WORD\n',
        'src/shop/tools.py': 'from .words import WORD',
        'src/shop/words.py': "WORD = 'done'",
        'src/shop/unused.py': '',
      },
    }),
  )
  await project.run()
  const replay = async (edit) => {
    project.write(edit)
    const { status, replayed = false } = (await project.run(['--replay'])).rows.one
    return [status, replayed]
  }

  expect(await replay({ 'src/shop/unused.py': 'x = 1' })).toEqual(['PASS', true])
  expect(await replay({ 'src/shop/words.py': "WORD = 'gone'" })).toEqual(['FAIL', false])
})

test('a killed run leaves neither Python nor what it started', async () => {
  const agent = `import os, subprocess, time
def main(call):
    open('pids', 'w').write(f"{os.getpid()} {subprocess.Popen(['sleep', '600']).pid}")
    time.sleep(600)
`
  const project = createProject(
    suiteFiles({ custom: moduleAt('agent.py'), cases: { one: contains('x') }, files: { 'agent.py': agent } }),
  )
  const { child } = project.startEvalcase(['run'])
  await waitFor(() => expect(fs.readFileSync(project.path('pids'), 'utf8')).toMatch(/\d \d/))
  const pids = project.read('pids').split(' ')
  expect(pids.filter(isRunning)).toHaveLength(2)

  child.kill('SIGKILL')
  await waitFor(() => expect(pids.filter(isRunning)).toEqual([]))
})
