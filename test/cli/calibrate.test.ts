import { execFileSync, spawnSync } from 'node:child_process'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { agreementOf } from '../../src/results/agreement.js'
import { Diagnostics } from '../../src/suite/diagnostics.js'
import { readLabels } from '../../src/suite/labels.js'
import { formatProblem } from '../../src/system/place.js'
import { loadCase } from '../support/load.js'
import { chatEngine, completion, lastMessage, verdicts } from '../support/models.js'
import { createProject } from '../support/project.js'
import { serve } from '../support/server.js'
import { contains, suiteFiles } from '../support/suite.js'

const SECRET = 'made-up-secret-0001'
const criteria = ['Is polite', { name: 'brief', text: 'Is brief' }]

/** Its judge finds RUDE impolite and LONG not brief, breaks on BROKEN, and fails whatever is STRICT. */
async function projectWith(files, cases = { a: { judge: { type: 'agent_judge', criteria } } }) {
  const server = await serve((request) => {
    const has = (word) => lastMessage(request).includes(word)
    return completion(has('BROKEN') ? 'No idea.' : verdicts(!has('RUDE') && !has('STRICT'), !has('LONG')))
  })
  const project = createProject(
    suiteFiles({ suite: { judge: { engine: chatEngine(server.url) } }, cases, files }),
  )
  const calibrate = (...args) => project.evalcase(['calibrate', ...args], { env: { MY_TOKEN: SECRET } })
  return { project, server, calibrate }
}

test('with labels: the figures, the disagreements, the gate and the budget', async () => {
  const rows = [
    'a,thanks,true,',
    'a,gladly,TRUE,',
    'a,RUDE,no,',
    `a,sly ${SECRET},false,`,
    'a,LONG,yes,1',
    'a,LONG,true,brief',
  ]
  const csv = `case_id,reply,passed,criterion\n${rows.join('\n')}\n`
  const { project, server, calibrate } = await projectWith({
    'labels.csv': csv,
    'broken.csv': `${csv}a,BROKEN,true,\n`,
  })
  const json = await calibrate('--labels', 'broken.csv', '--format', 'json')
  const found = JSON.parse(json.out)

  expect(found).toMatchObject({
    n: 6,
    agreement: 4 / 6,
    kappa: 0.25,
    false_passes: 1,
    false_fails: 1,
    errors: 1,
  })
  expect(found.disagreements.map(({ at, reply }) => `${at} ${reply}`)).toEqual([
    'broken.csv:5:1 sly ***REDACTED***',
    'broken.csv:7:1 LONG',
  ])
  expect([json.code, server.requests.length, found.usage.input_tokens]).toEqual([0, 7, 210])
  expect(project.read(`${found.disagreements[1].folder}/call-1/prompt.md`)).toMatch(
    /LONG.*not shown.*the files/s,
  )

  const met = await calibrate('--labels', 'labels.csv', '--min-agreement', '0.6')
  expect(met.code).toBe(0)
  expect(met.out).toMatch(
    /failed a good reply: demo > a \(labels.csv:7:1\)\n {2}reply: LONG\n {2}unmet: Is brief\n {4}seen 2/,
  )
  expect(met.out).toMatch(/Bad replies failed +50% +1 of 2 +9(\.\d)?% to 9\d(\.\d)?%/)
  expect((await calibrate('--labels', 'labels.csv', '--min-agreement', '0.7')).code).toBe(1)
  expect((await calibrate('--labels', 'broken.csv', '--min-agreement', '0.6')).code).toBe(1)
  expect(await calibrate('--labels', 'labels.csv', '--max-total-tokens', '40')).toMatchObject({
    code: 1,
    out: expect.stringContaining('Stopped after 2 of 6: the run has used 68 tokens'),
  })
  expect(project.calls()).toEqual([])
})

test('triggers that the engine cannot run do not stop a calibration', async () => {
  const { project, server } = await projectWith(
    { 'SKILL.md': 'Greet.', 'evals/triggers.json': [{ query: 'hi', should_trigger: true }] },
    { a: { judge: { type: 'agent_judge', criteria: ['STRICT', 'Is brief'] } } },
  )
  const flags = ['--engine', 'openai_chat', '--model', 'm', '--api-key', 'made-up', '--auto']
  const { code } = await project.evalcase(['calibrate', ...flags], { env: { OPENAI_BASE_URL: server.url } })

  expect([code, server.requests.length]).toEqual([0, 1])
})

test('with no labels: the judges that pass a reply that does nothing', async () => {
  const local = { command: 'node', args: ['${eval_dir}/judge.mjs'] }
  const { project, calibrate } = await projectWith(
    {
      'evals/judge.mjs': `import fs from 'node:fs'
        const results = { 'criterion-1': { evidence: 'looked', passed: fs.existsSync('given.txt') } }
        console.log(JSON.stringify({ exit_code: 0, final_message: JSON.stringify({ results }) }))`,
    },
    {
      lax: { judge: { type: 'agent_judge', criteria } },
      strict: { judge: { type: 'agent_judge', criteria: ['STRICT', 'Is brief'] } },
      fixture: {
        context: { files: { 'given.txt': 'x' } },
        judge: {
          type: 'agent_judge',
          criteria: ['Has the file'],
          engine: { name: 'j', custom: { transport: 'local', local } },
        },
      },
      unjudged: contains('hi'),
    },
  )
  const { code, out } = await calibrate()

  expect([code, out.match(/✗ demo > \w+/g)]).toEqual([1, ['✗ demo > lax', '✗ demo > fixture']])
  expect(out).toContain('2 of 3 cases')
  expect((await calibrate('--include-case-name', 'strict')).code).toBe(0)
  expect(await calibrate('--include-case-name', 'unjudged')).toMatchObject({
    code: 1,
    out: expect.stringContaining('no selected case'),
  })
  expect(project.calls()).toEqual([])
})

test("a judge that is a function is called, with its aliases, its suite's variables and its time limit", async () => {
  const suite = (name, path, BAD) => {
    const engine = { name: 'mine', custom: { transport: 'module', module: { path }, env: { BAD } } }
    const judge = {
      type: 'agent_judge',
      engine,
      criteria: ['Is polite'],
      timeout_seconds: path === 'slow.ts' ? 1 : 60,
    }
    return {
      [`evals/${name}.eval.yaml`]: {
        name,
        engine,
        cases: { files: [{ id: name, input: { prompt: 'hi' }, judge }] },
      },
    }
  }
  const project = createProject({
    'vitest.config.mjs': `import { evalcase } from 'evalcase'
export default { plugins: [evalcase()], resolve: { alias: { '@': process.cwd() + '/src' } } }`,
    'src/answer.ts': `export default (passed: boolean) => passed ? ${JSON.stringify(verdicts(true))} : ${JSON.stringify(verdicts(false))}`,
    'judge.ts': `const { BAD } = process.env
setInterval(() => {}, 1000)
export default async ({ prompt }) => {
  console.log('thinking')
  return (await import('@/answer')).default(BAD === process.env.BAD && !prompt.includes(BAD))
}`,
    'judge.py': `def main(call):\n    return ${JSON.stringify(verdicts(true))}\n`,
    'slow.ts': 'export default () => new Promise(() => {})',
    ...suite('a', 'judge.ts', 'RUDE'),
    ...suite('b', 'judge.ts', 'CURT'),
    ...suite('python', 'judge.py', ''),
    ...suite('slow', 'slow.ts', ''),
    'labels.csv':
      'case_id,reply,passed\na,RUDE,no\na,CURT,yes\nb,RUDE,yes\nb,CURT,no\npython,RUDE,no\nslow,hi,yes\n',
  })
  project.linkPackages()
  const { code, stdout, out } = await project.evalcase([
    'calibrate',
    '--labels',
    'labels.csv',
    '--format',
    'json',
  ])
  expect([code, JSON.parse(stdout)], out).toMatchObject([
    0,
    {
      n: 5,
      disagreements: [{ suite: 'python' }],
      unjudged: [{ error: expect.stringContaining('timed out') }],
    },
  ])
})

async function labelsOf(text, name = 'labels.csv') {
  const judge =
    'judge: { type: agent_judge, model: a/b, criteria: [x, { name: tone, text: y, scale: { 1: a, 2: b } }] }'
  const { project, suite, first } = await loadCase(`id: refund\ninput: { prompt: hi }\n${judge}\n`, {
    files: { [name]: text },
  })
  const diagnostics = new Diagnostics()
  const labels = await readLabels(project.path(name), [{ suite, evalCase: first }], diagnostics)
  return { labels, errors: diagnostics.errors.map((problem) => formatProblem(project.root, problem)) }
}

test.for([
  [
    'case_id,reply,passed\nrefund,a,true\nrefnud,b,true',
    /^labels.csv:3.*no case "refnud". Did you mean "refund"/,
  ],
  ['case_id,reply\nrefund,a', /^labels.csv:1.*lack 1 column: passed/],
  ['case_id,reply,passed\nrefund,a,maybe', /^labels.csv:2.*true or false, but is "maybe"/],
  ['case_id,reply,passed\nrefund,a,x', /^labels.csv:2.*but is "x"/],
  ['case_id,reply,passed\nrefund,a,', /^labels.csv:2.*but is empty/],
  ['case_id,reply,passed\nrefund,a, b,true', /^labels.csv:2.*Put "quotes"/],
  ['case_id,reply,passed,criterion\nrefund,a,true,3', /^labels.csv:2.*from 1 to 2, or tone/],
  ['case_id,reply,passed,criterion\nrefund,a,true,tone', /^labels.csv:2.*has no min/],
  ['case_id,reply,passed,criteria\nrefund,a,true,1', /^labels.csv:1.*Did you mean "criterion"/],
  ['case_id,reply,passed,transcript\nrefund,a,true,hello', /^labels.csv:2.*JSON list/],
  ['case_id,reply,passed\n', /^labels.csv:1.*no labels/],
])('bad labels %# get a located error', async ([text, error]) => {
  expect((await labelsOf(text)).errors).toEqual([expect.stringMatching(error)])
})

test('true and false are read as spreadsheets and programs write them', async () => {
  const marks = [
    'TRUE',
    'FALSE',
    'Yes',
    'no ',
    '1',
    '0',
    'WAHR',
    'FALSCH',
    'VRAI',
    'FAUX',
    'ИСТИНА',
    'ЛОЖЬ',
    'PASS',
    'FAIL',
  ]
  const sheet = `\ufeffCase ID;Reply;Passed\r\n${marks.map((mark) => `refund;"a;\r\nb";${mark}`).join('\r\n')}`
  const lines = [true, false, 1, 0].map((passed) => JSON.stringify({ case_id: 'refund', reply: '', passed }))

  expect((await labelsOf(sheet)).labels.map(({ passed }) => passed)).toEqual(
    marks.map((_, index) => index % 2 === 0),
  )
  expect((await labelsOf(lines.join('\n'), 'l.jsonl')).labels.map(({ passed }) => passed)).toEqual([
    true,
    false,
    true,
    false,
  ])
})

const REFERENCE = `
import json, math, sys, warnings
from scipy.stats import binomtest
from sklearn.metrics import cohen_kappa_score
warnings.simplefilter('ignore')
def interval(hits):
    return list(binomtest(sum(hits), len(hits)).proportion_ci(method='wilson')) if hits else None
def figures(pairs):
    kappa = cohen_kappa_score([p['label'] for p in pairs], [p['verdict'] for p in pairs])
    agree = lambda labels: interval([p['label'] == p['verdict'] for p in pairs if p['label'] in labels])
    return [None if math.isnan(kappa) else kappa, agree([True, False]), agree([True]), agree([False])]
print(json.dumps([figures(pairs) for pairs in json.load(sys.stdin)]))`

const python = ['/usr/bin/python3', 'python3'].find(
  (name) => spawnSync(name, ['-c', 'import scipy, sklearn']).status === 0,
)

test.runIf(python)('kappa agrees with scikit-learn, and the intervals with SciPy', () => {
  const pair = fc.record({ label: fc.boolean(), verdict: fc.boolean() })
  const samples = fc.sample(fc.array(pair, { minLength: 1, maxLength: 60, size: 'max' }), {
    seed: 7,
    numRuns: 60,
  })
  samples.push([{ label: true, verdict: true }], [{ label: true, verdict: false }])
  const theirs = JSON.parse(execFileSync(python, ['-c', REFERENCE], { input: JSON.stringify(samples) }))
  const near = (value) =>
    Array.isArray(value) ? value.map(near) : value === null ? null : expect.closeTo(value, 9)
  const ours = samples
    .map(agreementOf)
    .map((each) => [each.kappa, each.agreement_interval, each.good_passed.interval, each.bad_failed.interval])

  expect(ours).toEqual(near(theirs))
})
