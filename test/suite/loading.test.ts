// What a valid suite loads as.
import { symlinkSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { CASE, ENGINE, EVAL, load, loadCase, loadEval, PROMPT } from '../support/load.js'

const checksOf = (list) => list.map(({ name, args }) => [name, args])
const ids = ({ suite }) => suite.cases.map(({ id }) => id)

describe('the skill root and paths', () => {
  const inline = `${ENGINE}cases: { files: [{ input: { prompt: hi } }] }\n`
  const nested = (depth) => `s/${'d/'.repeat(depth)}eval.yaml`

  test.for([
    ['the nearest SKILL.md', 's/t/evals/eval.yaml', { 's/SKILL.md': '', 's/t/SKILL.md': '' }, 's/t'],
    ['10 parents up', nested(10), { 's/SKILL.md': '' }, 's'],
    ['not 11 parents up', nested(11), { 's/SKILL.md': '' }, `s${'/d'.repeat(10)}`],
    ['not above the git root', 'r/x/evals/eval.yaml', { 'SKILL.md': '', 'r/.git/HEAD': '' }, 'r/x'],
    ["the parent of the eval file's folder", 'agent/evals/eval.yaml', {}, 'agent'],
  ])('is %s', async ([, file, files, root]) => {
    const { suite, project } = await load({ [file]: inline, ...files }, { file })
    expect(suite.skillRoot).toBe(project.path(root))
  })

  test.for([
    ['---\nname: refunds\n---\n', 'refunds'],
    ['\ufeff---\r\nname: 退款\r\n---\r\n', '退款'],
    ['---\nname: 1.10\n---', '1.10'],
    ['---\ndescription: Use when: a refund is asked for\nname: refunds\n---\n', 'refunds'],
    ['---\ndescription: "An open quote\nname: refunds\n---\n', 'refunds'],
    ['---\nmetadata:\n  name: other\n---\n', 'project'],
    ['# Refunds\nname: other\n', 'project'],
  ])('the name in %j is %s', async ([text, name]) => {
    expect((await loadEval(EVAL, { files: { 'SKILL.md': text } })).suite.name).toBe(name)
  })

  test('a path starts at the skill root, else beside the eval file, and may climb', async () => {
    const golden = (path) => `${PROMPT}expect: { golden_file: ${path} }`
    const { suite, project, errors } = await load(
      {
        's/SKILL.md': '',
        's/evals/eval.yaml': `${ENGINE}cases: { files: [evals/a.yaml, b.yaml, ../c.yaml] }`,
        's/evals/a.yaml': golden('both.txt'),
        's/evals/b.yaml': golden('beside.txt'),
        'c.yaml': golden('../up.txt'),
        ...Object.fromEntries(
          ['s/both', 's/evals/both', 's/evals/beside', 'up'].map((name) => [`${name}.txt`, 'x']),
        ),
      },
      { file: 's/evals/eval.yaml' },
    )
    expect(errors).toEqual([])
    expect(suite.cases.map((each) => each.expect[0].args)).toEqual(
      ['s/both.txt', 's/evals/beside.txt', 'up.txt'].map((path) => project.path(path)),
    )
  })
})

describe('cases.files', () => {
  test('keeps its order, sorts a glob and never takes an eval file', async () => {
    const files = {
      'c/2.yaml': CASE,
      'c/1.yml': CASE,
      'c/x.eval.yaml': EVAL,
      'c/._1.yml': '\0',
      'c/notes.md': '',
    }
    const loaded = await loadEval(`${ENGINE}cases:\n  files: [c/*, { input: { prompt: hi } }, a.yaml]`, {
      files,
    })
    expect(ids(loaded)).toEqual(['1', '2', 'case-2', 'a'])
  })

  test('works in folders with spaces, brackets and Chinese names', async () => {
    const files = { 'c (新)/一.yaml': CASE, 'd [x]/b {1}.yaml': CASE }
    const text = `${ENGINE}cases: { files: ["c (新)/*.yaml", "d [x]/b {1}.yaml", "d [x]/*.yml"] }`
    const loaded = await loadEval(text, {
      files: { ...files, 'd [x]/c.yml': CASE },
      folder: 'my [draft] (2) {a,b}',
    })
    expect(loaded.errors).toEqual([])
    expect(ids(loaded)).toEqual(['一', 'b {1}', 'c'])
  })

  test('a fault in one case stays with that case, inline or not', async () => {
    const { suite } = await loadEval(`${ENGINE}cases: { files: [a.yaml, b.yaml, { id: c, input: 3 }] }`, {
      files: { 'b.yaml': ': [' },
    })
    expect(suite.errors).toBeUndefined()
    expect(suite.cases.map(({ id, errors }) => [id, errors?.length])).toEqual([
      ['a', undefined],
      ['b', 1],
      ['c', 1],
    ])
  })

  test('a file that is listed again through a link is listed twice', async () => {
    const { project } = await loadEval(EVAL)
    symlinkSync('a.yaml', project.path('b.yaml'))
    const files = JSON.stringify([project.path('a.yaml'), project.path('b.yaml')])
    expect((await loadEval(`${ENGINE}cases: { files: ${files} }`)).errors).toEqual([
      expect.stringContaining('b.yaml is listed twice'),
    ])
  })
})

describe('a file that discovery found', () => {
  test.for(['tasks: [a]', '- a', 'task: a\ndoc: !function utils.doc', 'kind: Job\n---\nkind: Pod'])(
    "is another tool's: %j",
    async (text) => {
      expect((await loadEval(text, { found: true })).suite).toBeUndefined()
    },
  )

  test.for(['', 'cases: [', 'title: a\nengine: !x y', 'schema_version: v1alpha1'])(
    'is a broken suite: %j',
    async (text) => {
      expect((await loadEval(text, { found: true })).errors).not.toEqual([])
    },
  )
})

describe('values', () => {
  test('text keeps its spelling, and tool arguments their JSON type', async () => {
    const { first } = await loadCase(`id: 007
input: { prompt: 1e3 }
expect: { must_contain: [0, false, 1.10, 007, 0x1F, 2024-01-02, null, No, 12:30, 你好] }
judge:
  type: rule_based
  success: [{ tool_called: { name: f, args: { n: 1, s: "1", day: 2024-01-02, ok: no, none: null, x-id: [true] } } }]
`)
    expect([first.id, first.turns[0].text]).toEqual(['007', '1e3'])
    expect(first.expect[0].args).toEqual('0 false 1.10 007 0x1F 2024-01-02 null No 12:30 你好'.split(' '))
    expect(first.judges[0].success[0].args.args).toEqual({
      n: 1,
      s: '1',
      day: '2024-01-02',
      ok: 'no',
      none: null,
      'x-id': [true],
    })
  })

  test("anchors work, and a mapping's own keys beat merged ones, the first of which wins", async () => {
    const { first } = await loadCase(`x-a: &a { must_contain: &words [a], exit_code: 1 }
x-b: &b { must_contain: [b], must_not_contain: *words }
${PROMPT}expect: { exit_code: 2, <<: [*a, *b] }`)
    expect(Object.fromEntries(checksOf(first.expect))).toEqual({
      exit_code: 2,
      must_contain: ['a'],
      must_not_contain: ['a'],
    })
  })

  test('defaults', async () => {
    const { suite, first } = await loadCase(CASE)
    expect(suite).toMatchObject({
      parallelism: 1,
      retry: { maxRetries: 0, on: ['timeout', 'error'] },
      variants: ['with_skill'],
      formats: ['json'],
    })
    expect(first).toMatchObject({ timeLimit: { seconds: 300 }, maxTurns: 10, trials: 1, minPassRate: 1 })
  })

  test.for([
    [0, 60],
    [5, 5],
    [-1, Infinity],
  ])('a timeout of %d is %d with a default of 60', async ([own, seconds]) => {
    const suite = '  defaults: { timeout_seconds: 60 }\n'
    const { first } = await loadCase(`${CASE}constraints: { timeout_seconds: ${own} }`, { suite })
    expect(first.timeLimit.seconds).toBe(seconds)
  })

  test("default lists come first, and the case's scalars win", async () => {
    const suite =
      '  defaults:\n    expect: { must_contain: [d], exit_code: 1 }\n    collect_artifacts: d.log\n'
    const { first } = await loadCase(
      `${PROMPT}expect: { must_contain: c, exit_code: 0 }\ncollect_artifacts: [c.log]`,
      { suite },
    )
    expect(checksOf(first.expect)).toEqual([
      ['must_contain', ['d']],
      ['must_contain', ['c']],
      ['exit_code', 0],
    ])
    expect(first.artifactGlobs).toEqual(['d.log', 'c.log'])
  })

  test('{{name}} in a prompt is plain text', async () => {
    expect((await loadCase('input: { prompt: "{{name}}" }\nexpect: { exit_code: 0 }')).errors).toEqual([])
  })

  test("the skill's .env beats the project's, but not with an empty value", async () => {
    const files = {
      '.env': 'A=project\nB=project\nC=project',
      's/.env': 'A=skill\nB=\nC=skill',
      's/SKILL.md': '',
    }
    const { suite } = await load(
      { ...files, 's/eval.yaml': EVAL, 's/a.yaml': CASE },
      { file: 's/eval.yaml', env: { C: 'own' } },
    )
    expect(suite.env).toMatchObject({ A: 'skill', B: 'project', C: 'own' })
  })
})

describe('which judge', () => {
  const RULES = 'judge: { type: rule_based, timeout_seconds: 7, failure: [{ exit_code: 1 }] }\n'
  const LIST = 'judges: [{ id: x, type: rule_based }, { id: y, type: script, script_path: s.sh }]\n'
  const SUITES = { type: 'rule_based', failure: [{ name: 'exit_code' }] }

  test.for([
    ["the suite's when the case has none", RULES, '', [SUITES]],
    ["the suite's when the key is empty", RULES, 'judge:', [SUITES]],
    ["the suite's when the case only changes a setting", RULES, 'judge: { timeout_seconds: 9 }', [SUITES]],
    [
      "the case's, without the suite's rules",
      RULES,
      'judge: { type: rule_based, success: [{ exit_code: 0 }] }',
      [{ failure: [] }],
    ],
    [
      "the case's, with the suite's timeout",
      RULES,
      'judge: { type: script, script_path: s.sh }',
      [{ timeLimit: { seconds: 7 } }],
    ],
    [
      "the case's list, which inherits nothing",
      RULES,
      LIST,
      [{ id: 'x' }, { id: 'y', timeLimit: { seconds: 30 } }],
    ],
    ["the case's in place of a list", LIST, RULES, [SUITES]],
  ])('%s', async ([, suite, own, judges]) => {
    const { first } = await loadCase(CASE + own, { suite, files: { 's.sh': 'exit 1' } })
    expect(first.judges).toMatchObject(judges)
  })
})
