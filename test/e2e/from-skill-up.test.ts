// Every row of docs/guide/from-skill-up.md. The rows share a few runs.
import { describe, expect, test } from 'vitest'
import { CASE, EVAL, loadCase, PROMPT } from '../support/load.js'
import { listFiles, runSuite } from '../support/project.js'
import { serve } from '../support/server.js'
import { contains, rules, STATEFUL, turns } from '../support/suite.js'

const SECRET = 'made-up-secret-71c9'
const script = (name, more) => ({ judge: { type: 'script', script_path: `evals/${name}`, ...more } })
const withArgs = (arg) => EVAL.replace('command: agent', `command: agent, args: ["${arg}"]`)

describe('refused when the suite loads', () => {
  const batch = { files: { 'eval.yaml': EVAL.replace('stateful', 'batch') } }
  const rule = { turn_response_contains: { turn: 1, contains_all: ['a'] } }
  const gate = { content: 'a', post_condition: { must_contain_all: ['a'] } }

  test.for([
    ['a gate in batch mode', 'conversation_mode: stateful', turns(gate), batch],
    [
      'a capture in batch mode',
      'conversation_mode: stateful',
      turns({ content: 'a', capture: [{ variable: 'v', pattern: '(a)' }] }),
      batch,
    ],
    ['a turn rule in batch mode', 'conversation_mode: stateful', { ...turns('a'), ...rules([rule]) }, batch],
    ['an empty check', 'is an empty list', `${PROMPT}expect: { must_contain: [] }`],
    ['a second document', 'a second YAML document', `${CASE}---\n${CASE}`],
    ['an uncaptured name', '{{id}} is not captured', turns('{{id}}')],
    ['too many turns', 'max_turns allows 1', { ...turns('a', 'b'), constraints: { max_turns: 1 } }],
    ['rules with no type', 'needs type: rule_based', `${PROMPT}judge: { success: [{ exit_code: 0 }] }`],
    ['an undeclared kwarg', 'kwargs.x', CASE, { files: { 'eval.yaml': withArgs('${kwargs.x}') } }],
    [
      'a camel-case credential',
      'custom.env',
      CASE,
      { files: { 'eval.yaml': withArgs('${myToken}') }, env: { myToken: 'a' } },
    ],
    [
      'a target outside the workspace',
      'stays inside the workspace',
      CASE,
      { suite: 'skills: [{ path: ., target: ../a }]' },
    ],
  ])('%s', async ([, message, content, settings]) => {
    expect((await loadCase(content, settings)).errors).toEqual([expect.stringContaining(message)])
  })
})

const AGENT = `const reply = (more) => ({ exit_code: 0, session_id: 's', final_message: 'hi', ...more })
  const file = { name: 'a.txt', content: process.env.MY_TOKEN }
  const result = {
    'no-reply': { exit_code: 0, answer: 'hi' },
    openai: reply({ transcript: [{ role: 'assistant', tool_calls: [{ id: 'c', type: 'function', function: { name: 'f', arguments: '{"n":1}' } }] }] }),
    anthropic: reply({ transcript: [{ role: 'assistant', content: [{ type: 'tool_use', id: 'c', name: 'f', input: { n: 1 } }] }] }),
    differs: reply({ transcript: [{ role: 'assistant', content: 'bye' }] }),
    'exit-2': reply({ exit_code: 2 }),
    golden: reply({ final_message: 'a\\nb' }),
    'large-path': reply({ final_message: 'x'.repeat(200_000) }),
    'large-variable': reply({ final_message: 'x'.repeat(200_000) }),
    secret: reply({ final_message: process.env.MY_TOKEN + ' ' + process.env.REGION, artifacts: { files: [file] } }),
  }[id] ?? reply()
  if (id === 'linked') fs.symlinkSync(log, 'link')
  fs.writeFileSync(argv[0], JSON.stringify(result))`

const calledF = rules([{ tool_called: { name: 'f', args: { n: 1 } } }])
const stops = { content: 'a', post_condition: { must_contain_all: ['bye'], on_fail: 'skip_remaining' } }

/** Each is a case's id, the case, its status, and a part of its error. */
const VERDICTS = [
  ['no-transcript', rules([{ tool_not_called: { name: 'f' } }]), 'ERROR', 'no transcript'],
  ['no-reply', contains('hi'), 'ERROR', 'answer'],
  ['script-timeout', script('slow.sh', { timeout_seconds: 0.2 }), 'ERROR', 'judge.timeout_seconds'],
  ['no-interpreter', script('odd.sh'), 'ERROR', 'no-such-shell'],
  ['no-golden', { expect: { golden_file: 'gone.txt' } }, 'ERROR', 'there is no file gone.txt'],
  ['outside', { expect: { files_not_exist: ['../a'] } }, 'ERROR', 'workspace'],
  ['linked', { expect: { files_exist: ['link'] } }, 'ERROR', 'workspace'],
  ['two-matchers', rules([{ exit_code: 0, output_contains: { all: ['bye'] } }]), 'FAIL'],
  ['openai', calledF, 'PASS'],
  ['anthropic', calledF, 'PASS'],
  [
    'failed-gate',
    { ...turns(stops, 'b'), ...rules([], [{ turn_response_contains: { turn: 1, contains_any: ['hi'] } }]) },
    'FAIL',
  ],
  ['differs', contains('hi'), 'PASS'],
  ['exit-2', { expect: { exit_code: 2 } }, 'PASS'],
  ['neighbour', script('imports.js'), 'PASS'],
  ['golden', { expect: { golden_file: '../golden.txt' } }, 'PASS'],
  ['large-path', script('path.sh'), 'PASS'],
  ['large-variable', script('variable.sh'), 'ERROR', 'EVAL_FINAL_MESSAGE_PATH'],
  ['secret', contains(SECRET, 'europe-north'), 'PASS'],
  ['extras', { metadata: { a: 1 }, expect: { must_contain_any: ['bye', 'ciao'] } }, 'FAIL'],
  ['broken', 'input: [', 'ERROR', 'not valid YAML'],
]

// A project lasts as long as one test, so the first keeps what the others look at.
describe('one run', () => {
  let run = null

  async function shared() {
    if (run) return run
    const ran = await runSuite({
      agent: AGENT,
      args: ['${output_file}', '${NESTED}'],
      env: { NESTED: '${HOME}', MY_TOKEN: SECRET },
      custom: {
        ...STATEFUL,
        env: { MY_TOKEN: '${MY_TOKEN}', REGION: 'europe-north', THE_KEY: '${api_key}' },
      },
      suite: { cases: { parallelism: 4 } },
      cases: {
        ...Object.fromEntries(VERDICTS),
        slash: {
          id: 'a/b',
          expect: { files_exist: ['SKILL.md'], files_not_exist: ['.git', 'node_modules', '.env'] },
        },
      },
      files: {
        '../golden.txt': 'a\r\nb\r\n',
        '.env': 'A=1',
        '.git/HEAD': '',
        'node_modules/a/index.js': '',
        'evals/slow.sh': 'sleep 60',
        'evals/odd.sh': '#!/usr/bin/env no-such-shell\nexit 0',
        'evals/imports.js': "require('./neighbour.js')",
        'evals/neighbour.js': 'console.log("imported")',
        'evals/path.sh': 'test "$(wc -c < "$EVAL_FINAL_MESSAGE_PATH")" -eq 200000',
        'evals/variable.sh': 'test -z "$EVAL_FINAL_MESSAGE"',
      },
    })
    const stored = listFiles(ran.folder).map((file) => ran.project.read(file))
    run = { ...ran, stored: stored.join('\n'), benchmark: ran.json('benchmark.json') }
    return run
  }

  test.for(VERDICTS.map(([id, , ...outcome]) => [id, ...outcome]))(
    '%s is %s',
    async ([id, status, error]) => {
      const { rows } = await shared()
      expect(rows[id]).toMatchObject({ status, ...(error && { error: expect.stringContaining(error) }) })
    },
  )

  test('only secrets are masked, and everywhere', async () => {
    const { rows, stored, out } = await shared()
    expect(rows.secret.response).toBe('***REDACTED*** europe-north')
    expect(stored + out).not.toContain(SECRET)
  })

  test('an unknown top-level key, a missing API key and a differing reply are warned of', async () => {
    const warnings = JSON.stringify((await shared()).result.warnings)
    for (const word of ['metadata', 'THE_KEY', 'final_message']) expect(warnings).toContain(word)
  })

  test("a variable's value is not expanded again", async () => {
    expect((await shared()).calls[0].argv[1]).toBe('${HOME}')
  })

  test('an env entry with no key to give is left out', async () => {
    expect((await shared()).calls[0].env).not.toHaveProperty('THE_KEY')
  })

  test('an id with a slash has a result, from ${output_file}, with no .git, node_modules or .env installed', async () => {
    expect((await shared()).rows['a/b']).toMatchObject({ status: 'PASS', response: 'hi' })
  })

  test('benchmark.json leaves errors out and counts them', async () => {
    const { benchmark, statuses } = await shared()
    const rates = benchmark.runs.filter(({ result }) => !result.errors).map(({ result }) => result.pass_rate)
    const errors = Object.values(statuses).filter((status) => status === 'ERROR')
    expect(benchmark.run_summary.errors).toBe(errors.length)
    expect(benchmark.run_summary.with_skill.pass_rate.mean).toBeCloseTo(
      rates.reduce((a, b) => a + b) / rates.length,
    )
  })
})

test('a skill that installs no file is an ERROR', async () => {
  const { rows, calls } = await runSuite({
    suite: { skills: [{ path: '.', include: ['*.none'] }] },
    cases: { a: contains('hi') },
  })
  expect(rows.a).toMatchObject({ status: 'ERROR', error: expect.stringMatching(/(no|zero) file/) })
  expect(calls).toEqual([])
})

test('a redirect that would drop the body is an ERROR, and a header with no key is left out', async () => {
  const { url, requests } = await serve(({ body, response }) => {
    response.writeHead(Number(body.case_id), { location: '/next' }).end()
  })
  const codes = ['301', '302', '303']
  const { rows } = await runSuite({
    url,
    custom: { http: { headers: { Authorization: 'Bearer ${api_key}' } } },
    cases: Object.fromEntries(codes.map((code) => [code, contains('hi')])),
  })
  for (const code of codes)
    expect(rows[code]).toMatchObject({ status: 'ERROR', error: expect.stringContaining(code) })
  expect(requests.map(({ url, headers }) => [url, headers.authorization])).toEqual(
    codes.map(() => ['/', undefined]),
  )
})

test("max_retries alone retries, and a judge may outlast the case's deadline", async () => {
  const { url } = await serve(({ body }) =>
    body.case_id === 'flaky' && flaky++ === 0 ? { exit_code: 1 } : 'hi',
  )
  let flaky = 0
  const { statuses } = await runSuite({
    url,
    suite: { cases: { parallelism: 2, retry_policy: { max_retries: 1 } } },
    cases: { flaky: contains('hi'), judged: { constraints: { timeout_seconds: 5 }, ...script('slow.sh') } },
    files: { 'evals/slow.sh': 'sleep 5.2' },
  })
  expect(statuses).toEqual({ flaky: 'PASS', judged: 'PASS' })
  expect(flaky).toBe(2)
})

test('--iteration N runs N trials in a new iteration', async () => {
  const first = await runSuite({ cases: { a: contains('hi') } })
  const before = first.read('result.json')
  const second = await first.project.run(['--iteration', '2'])
  expect(second.folder).toMatch(/iteration-2$/)
  expect(second.rows.a.trials).toHaveLength(2)
  expect(first.read('result.json')).toBe(before)
})
