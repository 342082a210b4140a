import { expect, test } from 'vitest'
import { createProject } from '../support/project.js'
import { rules, suiteFiles } from '../support/suite.js'

const CHECKS = `export const given = (input) => input.with
export const broken = () => ({ scores: { quality: NaN } })
export const cost = () => ({ pass: true, score: 3 })
export default () => ({ pass: true, score: 1 })
`
const fn = (name, more) => ({ check: { path: 'evals/checks.ts', export: name, ...more } })
const returns = (value, more) => rules([fn('given', { with: value, ...more })])
const prints = (text) => ({ judge: { type: 'script', script_path: 'evals/print.sh', args: [text] } })
const answers = (prompt, label) => ({ input: { prompt }, ...rules([{ label }]) })

test('functions and scripts give named scores, a label is compared, and what is no number is an ERROR', async () => {
  const cases = {
    measures: [returns({ scores: { quality: 0.9, length: 1200 } }), 'PASS', { quality: 0.9, length: 1200 }],
    fails: [returns({ pass: false, scores: { quality: 0.1 } }), 'FAIL', { quality: 0.1 }],
    forbidden: [rules(undefined, [fn('given', { with: { scores: { a: 1 } } })]), 'PASS', { a: 1 }],
    byExport: [returns({ pass: true, score: 0.2 }), 'PASS', { given: 0.2 }],
    byRule: [returns({ pass: true, score: 0.2 }, { name: 'tone' }), 'PASS', { tone: 0.2 }],
    byFile: [rules([fn()]), 'PASS', { checks: 1 }],
    takenExport: [rules([fn('cost')]), 'PASS', { cost_score: 3 }],
    nan: [rules([fn('broken')]), 'ERROR', '"quality" is NaN, and not a finite number'],
    text: [returns({ scores: { a: '0.9' } }), 'ERROR', 'of the type string'],
    empty: [returns({ scores: {} }), 'ERROR', 'it returned'],
    taken: [returns({ scores: { 'a.p95': 1 } }), 'ERROR', "evalcase's own figures"],
    script: [prints('checking\n{"scores": {"coverage": 0.5}}'), 'PASS', { coverage: 0.5 }],
    indented: [prints('{\n  "scores": {\n    "coverage": 1\n  }\n}'), 'PASS', { coverage: 1 }],
    scriptNan: [prints('{"scores": {"coverage": NaN}}'), 'ERROR', 'not JSON with finite numbers'],
    scriptNull: [prints('{"scores": {"coverage": null}}'), 'ERROR', 'is null'],
    plainScript: [prints('{"note": 1}'), 'PASS', undefined],
    label: [answers(' Fraud\n', { is: 'fraud' }), 'PASS', undefined],
    longer: [answers('not fraud', { is: 'fraud' }), 'FAIL', undefined],
    fenced: [answers('```json\n{"stars": 4}\n```', { is: 4, from: '$.stars' }), 'PASS', undefined],
    prose: [answers('fraud', { is: 'fraud', from: '$.intent' }), 'FAIL', undefined],
    badPath: [answers('x', { is: 'x', from: '$[' }), 'ERROR', 'is not a JSONPath'],
  }
  const { rows } = await createProject(
    suiteFiles({
      suite: { cases: { parallelism: 4 } },
      custom: { response_format: 'text', local: { command: 'printf', args: ['%s', '${prompt}'] } },
      files: { 'evals/checks.ts': CHECKS, 'evals/print.sh': 'echo "$1"; echo noise >&2' },
      cases: Object.fromEntries(Object.entries(cases).map(([id, [given]]) => [id, given])),
    }),
  ).run()

  for (const [id, [, status, more]] of Object.entries(cases)) {
    const { scores, error } = rows[id]
    expect
      .soft([rows[id].status, error ?? scores], id)
      .toEqual([status, status === 'ERROR' ? expect.stringContaining(more) : more])
  }
})

const CLASSIFIER = {
  agent:
    "return said === 'crash' ? { exit_code: 1 } : { exit_code: 0, final_message: said, input_tokens: 100 }",
  suite: { gate: { min_pass_rate: 0.5, limits: { 'recall.Fraud': { min: 0.5 }, quality: { min: 0.5 } } } },
  files: {
    'evals/checks.ts': CHECKS,
    'evals/rows.csv': 'said,intent\nFraud,fraud\ncrash,fraud\nbilling,billing\nfraud,billing\n',
  },
  cases: {
    t: { each: 'evals/rows.csv', ...answers('{{said}}', { is: '{{intent}}' }) },
    q: {
      judges: [
        {
          id: 'measures',
          type: 'rule_based',
          success: [fn('given', { with: { scores: { quality: 0.9 } } })],
        },
      ],
    },
  },
}

test('figures and limits are the same live, after shards, --resume and a replay', async () => {
  const project = createProject(suiteFiles(CLASSIFIER))
  const seen = ({ code, out }) => {
    const { figures, decision } = project.results().result
    const names = ['quality', 'accuracy', 'recall.fraud', 'precision.fraud']
    const limits = decision.reasons.filter(({ rule }) => rule === 'limit').map(({ text }) => text)
    return [code === 0 || out, names.map((name) => figures[name]?.value), limits]
  }
  const whole = [
    true,
    [0.9, 0.5, 0.5, 0.5],
    ['recall.Fraud 50% meets its minimum of 50%', 'quality 0.9 meets its minimum of 0.5'],
  ]
  expect(seen(await project.run())).toEqual(whole)
  expect(seen(await project.run(['--replay']))).toEqual(whole)
  expect((await project.run(['--max-total-tokens', '50'])).code).toBe(1)
  expect(seen(await project.run(['--resume']))).toEqual(whole)
  for (const shard of ['1/2', '2/2'])
    expect((await project.vitest(['run', '--reporter=blob', `--shard=${shard}`])).code).toBe(0)
  expect(seen(await project.vitest(['run', '--merge-reports']))).toEqual(whole)
  expect(seen(await project.run(['--include-case-name', 'q']))[2]).toEqual([
    'recall.Fraud is not checked, since none of the selected cases has it',
    'quality 0.9 meets its minimum of 0.5',
  ])
})

test('a limit that cannot hold, and too many labels, are refused at their lines', async () => {
  const rows = Array.from({ length: 201 }, (_, index) => `a,label-${index}\n`).join('')
  const { code, out } = await createProject(
    suiteFiles({
      ...CLASSIFIER,
      suite: { gate: { limits: { a: { min: 2, max: 1 }, b: {}, c: 0.9 } } },
      files: { ...CLASSIFIER.files, 'evals/rows.csv': `said,intent\n${rows}` },
    }),
  ).evalcase(['validate'])
  expect(code).toBe(1)
  expect(out).toMatch(/eval\.yaml:\d+:\d+.*limits\.a.*can never hold/)
  expect(out).toMatch(/eval\.yaml:\d+:\d+.*limits\.b.*min, max/)
  expect(out).toMatch(/eval\.yaml:\d+:\d+.*limits\.c/)
  expect(out).toMatch(/rows\.csv:202.*more than 200 different labels/)
})
