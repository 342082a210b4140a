import { expect, test } from 'vitest'
import { runSuite } from '../support/project.js'
import { contains, rules } from '../support/suite.js'

const script = (name, more) => ({ type: 'script', script_path: `evals/${name}`, ...more })
const evidenceOf = (row) => row.grading.assertion_results.at(-1).evidence

/** A case for each script, named after it. */
function runScripts(scripts, { cases, files, ...suite } = {}) {
  const names = Object.keys(scripts)
  return runSuite({
    suite: { cases: { parallelism: 4 }, environment: { env: { SHARED: 'yes' } } },
    cases: { ...Object.fromEntries(names.map((name) => [name, { judge: script(name) }])), ...cases },
    files: { ...Object.fromEntries(names.map((name) => [`evals/${name}`, scripts[name]])), ...files },
    ...suite,
  })
}

test('a script runs by its shebang or extension, in the workspace, with the reply in its environment', async () => {
  const { statuses, rows } = await runScripts(
    {
      'env.sh': `cat; test -f made.txt || exit 1
        echo "$EVAL_FINAL_MESSAGE|$(cat "$EVAL_FINAL_MESSAGE_PATH")|$EVAL_EXIT_CODE|$SKILL_UP_VARIANT|$SHARED|$PRIVATE"`,
      'transcript.py':
        'import json, os, helper\nprint(helper.roles(json.load(open(os.environ["EVAL_TRANSCRIPT_PATH"]))))',
      'fails.js': 'console.log("out"); console.error("err"); process.exit(3)',
      'shebang.sh': '#!/usr/bin/env python3\nprint("python")',
      options: '#!/bin/sh -e\nfalse\ntrue',
      'windows.py': '\ufeff#!/usr/bin/env python3\r\nprint("你好")\r\n',
      'windows.cjs': '\ufeff#!/usr/bin/env node\r\nconsole.log("你好")\r\n',
    },
    {
      agent: "fs.writeFileSync('made.txt', ''); return '$(it) 好'",
      custom: { env: { PRIVATE: 'no' } },
      files: { 'evals/helper.py': 'def roles(entries): return " ".join(e["role"] for e in entries)' },
    },
  )
  expect(Object.entries(rows).map(([id, row]) => [id, statuses[id], row.error ?? evidenceOf(row)])).toEqual([
    ['env.sh', 'PASS', '$(it) 好|$(it) 好|0|with_skill|yes|'],
    ['transcript.py', 'PASS', 'user assistant'],
    ['fails.js', 'FAIL', 'out\nerr'],
    ['shebang.sh', 'PASS', 'python'],
    ['options', 'FAIL', 'exit code 1'],
    ['windows.py', 'PASS', '你好'],
    ['windows.cjs', 'ERROR', expect.stringContaining('save it with no BOM')],
  ])
})

test('a script that cannot give a verdict is an ERROR that says why, before the agent is called', async () => {
  const { rows, calls } = await runScripts({
    'empty.sh': '\n',
    'comments.sh': '#!/bin/sh\n# to do\n',
    'unknown.xyz': 'exit 0',
    'missing.sh': '#!/usr/bin/env no-such-shell\nexit 0',
    'crlf.sh': 'true\r\n',
    'utf16.py': Buffer.from('\ufeffprint(1)', 'utf16le'),
  })
  expect(calls).toEqual([])
  expect(Object.values(rows).map(({ status, error }) => `${status} ${error}`)).toEqual(
    [
      'empty.sh is empty, so it could never fail',
      'comments.sh is empty, so it could never fail',
      'unknown.xyz has no interpreter: give it a #! line',
      'missing.sh needs the interpreter no-such-shell, which was not found',
      'crlf.sh has Windows line ends (CRLF)',
      'utf16.py is not UTF-8 text',
    ].map((why) => expect.stringMatching(new RegExp(`^ERROR .*${why.replace(/[()]/g, '\\$&')}`))),
  )
})

test('all members of judges run, and the worst status is the verdict', async () => {
  const members = {
    pass: { id: 'pass', ...rules([{ exit_code: 0 }]).judge },
    fail: { id: 'fail', ...script('no.sh') },
    error: { id: 'error', ...script('slow.sh', { timeout_seconds: 0.2 }) },
  }
  const list = (...ids) => ({ judges: ids.map((id) => members[id]) })
  const { rows } = await runScripts(
    {},
    {
      files: { 'evals/no.sh': 'exit 1', 'evals/slow.sh': 'sleep 60' },
      cases: {
        a: list('pass'),
        b: list('fail', 'pass'),
        c: list('error', 'fail', 'pass'),
        d: { ...contains('bye'), ...list('pass') },
      },
    },
  )
  const texts = ({ grading }) =>
    grading.assertion_results.map(({ text, passed, skipped }) => `${text}: ${skipped ? 'skipped' : passed}`)
  expect(Object.values(rows).map(({ status }) => status)).toEqual(['PASS', 'FAIL', 'ERROR', 'FAIL'])
  expect(texts(rows.b)).toEqual(['judge fail (script): false', 'judge pass (rule_based): true'])
  expect(rows.c.judge_results.map(({ status }) => status)).toEqual(['ERROR', 'FAIL', 'PASS'])
  expect(texts(rows.d)).toEqual(['expect.must_contain: false', 'judge pass (rule_based): skipped'])
})

test('a script that ends with a verdict of failure and exits with 0 is an ERROR', async () => {
  const printed = {
    ERROR: [
      '{"pass": 0}',
      '[{"passed": false}]',
      'Result: {"pass": false}',
      'FAIL: no total',
      '❌ FAILED: no total',
    ],
    PASS: ['{"pass": 12, "fail": 0}', '0 FAILED', 'FAIL: 0', 'it said {"ok": false}'],
  }
  const scripts = Object.entries(printed).flatMap(([status, texts]) =>
    texts.map((text, index) => [`${status}-${index}.sh`, `echo looking; echo '${text}'`]),
  )
  const { statuses } = await runScripts(Object.fromEntries(scripts))
  expect(statuses).toEqual(Object.fromEntries(scripts.map(([name]) => [name, name.split('-')[0]])))
})

test('a program that searches the tool calls cannot tell when the agent reported none', async () => {
  const search = '! grep -q \'"tool_call"\' "$EVAL_TRANSCRIPT_PATH"'
  const { statuses, rows } = await runScripts(
    {
      'calls.sh': search,
      'aware.sh': `grep -q '"tools_reported":false' "$EVAL_ATTEMPT_PATH" || ${search}`,
      'words.sh': '# No tool_call matters here.\n! grep -q sorry "$EVAL_TRANSCRIPT_PATH"',
    },
    { agent: "return 'hi'", cases: { command: rules([{ command_succeeds: search }]) } },
  )
  expect(statuses).toEqual({ 'calls.sh': 'ERROR', 'aware.sh': 'PASS', 'words.sh': 'PASS', command: 'ERROR' })
  expect(rows['calls.sh'].error).toContain('returned no transcript')
})

test('a command fails by any of its lines, and cannot tell when a reader broke its pipe', async () => {
  const commands = {
    early: 'ls gone && ls\nls',
    broken: 'python3 -c "for n in range(10**6): print(n)" | head -1',
    job: 'sleep 0 &\nwait $!',
  }
  const cases = Object.entries(commands).map(([id, run]) => [id, rules([{ command_succeeds: run }])])
  const { statuses, rows } = await runScripts({}, { agent: "return 'hi'", cases: Object.fromEntries(cases) })
  expect(statuses).toEqual({ early: 'FAIL', broken: 'ERROR', job: 'PASS' })
  expect(rows.broken.error).toContain('stopped reading')
})
