import fs from 'node:fs'
import { expect, test } from 'vitest'
import { createProject, REPOSITORY, runSuite } from '../support/project.js'
import { resultFile } from '../support/results.js'
import { contains, suiteFiles } from '../support/suite.js'
import { parseXml } from '../support/xml.js'

const [FIRST, SECOND] = [1, 2].map((number) => `.evalcase/demo/iteration-${number}`)

test('run, change the skill, run again, report and compare', async () => {
  const project = createProject(
    suiteFiles({
      agent: `return id === 'shaky' ? (nth % 2 ? 'good' : 'bad') : fs.existsSync('SKILL.md') ? fs.readFileSync('SKILL.md', 'utf8') : ''`,
      cases: {
        polite: contains('please'),
        shaky: { ...contains('good'), constraints: { trials: 2, min_pass_rate: 0.5 } },
      },
    }),
  )
  const first = await project.run(['--baseline', '--format', 'html,markdown,junit'])
  expect(first.rows.shaky.trial_stats).toMatchObject({ passes: 1, failures: 1, flaky: true })
  expect(first.json('benchmark.json').run_summary.paired_test).toMatchObject({ cases: 2, verdict: 'noise' })
  expect(first.read('report.md')).toMatch(/PASS 1\/2, flaky[\s\S]*should contain `"good"`/)

  const written = ['report.html', 'report.md'].map(first.read)
  await project.evalcase(['report', FIRST, '--format', 'html', '--format', 'markdown'])
  expect(['report.html', 'report.md'].map(first.read)).toEqual(written)

  project.write({
    'lone.json': first.read('result.json'),
    'notes.json': { notes: [{ case_id: 'polite', note: 'Say please.' }] },
  })
  const lone = await project.evalcase([
    'report',
    'lone.json',
    '--format',
    'junit',
    '--feedback',
    'notes.json',
    '--output-dir',
    'out',
  ])
  expect(lone).toMatchObject({ code: 0, out: 'wrote out/report.xml\nwrote out/feedback.md\n' })
  expect(parseXml(project.read('out/report.xml')).named('failure')[0].text).toContain(
    'should contain "please"',
  )
  expect(project.read('out/feedback.md')).toMatch(/Say please\.[\s\S]*Be helpful\.[\s\S]*polite\.yaml:\d+/)

  project.write({ 'SKILL.md': '---\nname: demo\n---\nSay please.\n' })
  await project.run()
  const better = await project.evalcase(['compare', FIRST, SECOND, '--fail-on-regression'])
  expect(better.code).toBe(0)
  expect(better.out).toMatch(
    /iteration-2 against iteration-1[\s\S]*Fixed \(1\)[\s\S]*file changed +SKILL\.md/,
  )
  const worse = await project.evalcase([
    'compare',
    SECOND,
    SECOND,
    FIRST,
    '--fail-on-regression',
    '--format',
    'json',
    '--baseline-label',
    'main',
    '--candidate-label',
    'same',
    '--candidate-label',
    'old',
  ])
  expect(worse.code).toBe(1)
  expect(
    JSON.parse(worse.stdout).comparisons.map(({ reference, candidate, regressed }) => [
      reference,
      candidate,
      regressed.length,
    ]),
  ).toEqual([
    ['main', 'same', 0],
    ['main', 'old', 1],
  ])
  expect(worse.out).toContain('evalcase: old fails --fail-on-regression: 1 case regressed')

  project.write({ [`${SECOND}/result.json`]: resultFile([], { complete: false }) })
  fs.rmSync(project.path(`${SECOND}/shaky`), { recursive: true })
  expect((await project.evalcase(['report', SECOND, '--format', 'markdown'])).out).toContain('is incomplete')
  expect(project.read(`${SECOND}/report.md`)).toMatch(/incomplete[\s\S]*`polite` \| ✅ PASS/)
})

test('a mistake gets one line, and no file is written or replaced', async () => {
  const files = {
    'a.json': resultFile({ a: 'P' }),
    'run/result.json': resultFile({ a: 'F' }),
    'bad.json': '{',
    'runs/iteration-2/result.json': '',
  }
  const project = createProject(files)
  const mistakes = [
    ['compare a.json', 'two or more'],
    ['compare a.json missing.json', 'there is no file missing.json'],
    ['compare a.json a.json --format xml', '--format must be'],
    ['compare a.json a.json --max-token-increase-percent ten', 'must be a number'],
    ['compare a.json run --output ./a.json', 'would overwrite'],
    ['compare a.json a.json --output run/result.json', 'would overwrite'],
    ['compare a.json a.json --output run', 'is a folder'],
    ['report a.json --output-dir bad.json', 'is a file'],
    ['report runs', 'runs/iteration-2/result.json is damaged'],
    ['report bad.json', 'bad.json is damaged'],
    ['report a.json --feedback a.json', 'is not a feedback.json: notes is missing'],
    ['report a.json --format json --output-dir run', 'holds another run'],
  ]
  for (const [command, message] of mistakes) {
    const { code, out } = await project.evalcase(command.split(' '))
    expect([code, out.trim().split('\n')], command).toEqual([1, [expect.stringContaining(message)]])
  }
  expect(fs.readdirSync(project.root, { recursive: true }).sort()).toEqual([
    'a.json',
    'bad.json',
    'run',
    'run/result.json',
    'runs',
    'runs/iteration-2',
    'runs/iteration-2/result.json',
  ])
  for (const name of ['a.json', 'run/result.json'])
    expect(project.read(name)).toBe(JSON.stringify(files[name]))
})

test('a replay is marked in every report, and is no new sample', async () => {
  const project = createProject(suiteFiles({ cases: { a: contains('hi') } }))
  await project.run()
  const { read } = await project.run(['--replay', '--format', 'html,markdown,junit'])
  expect(read('report.md')).toContain('PASS, replayed')
  expect(read('report.html')).toMatch(/1 replayed[\s\S]*left out of the charts: 2 \(replayed\)/)
  expect(read('report.xml')).toContain('replayed')
  expect((await project.evalcase(['compare', FIRST, SECOND])).out).toMatch(
    /nothing to test[\s\S]*1 replayed case/,
  )
})

test('compare names the cases that were edited, and none for being in another checkout', async () => {
  const scripted = {
    context: { repo_fixture: 'evals/shop' },
    judge: { type: 'script', script_path: 'evals/judge.sh' },
  }
  const checkout = (cases) => {
    const project = createProject(
      suiteFiles({ cases: { ...cases, scripted }, files: { 'evals/shop/stock': '1' } }),
    )
    project.write({ 'evals/judge.sh': '#!/bin/sh\ntest -f stock\n' }, 0o755)
    return project.run()
  }
  const before = await checkout({ loosened: contains('bye'), reworded: contains('bye') })
  const after = await checkout({
    loosened: contains('h'),
    reworded: { input: { prompt: 'bye' }, ...contains('bye') },
  })
  const { out } = await after.project.evalcase(['compare', before.folder, after.folder])

  expect(after.statuses).toEqual({ loosened: 'PASS', reworded: 'PASS', scripted: 'PASS' })
  expect(out).toContain('The task or the checks of 2 cases differ')
  expect(out.split('What differed\n')[1].trim().split(/\n */).slice(1)).toEqual([
    'checks of case changed  loosened',
    'task of case changed    reworded',
  ])
})

test('feedback shows the failed trial of a case that also broke', async () => {
  const { project, folder, statuses } = await runSuite({
    agent: "return ['hi', { exit_code: 1 }, 'no'][nth - 1]",
    cases: { shaky: { ...contains('hi'), constraints: { trials: 3, min_pass_rate: 0.6 } } },
    files: { 'evals/notes.json': { notes: [] } },
  })
  await project.evalcase(['report', folder, '--feedback', 'evals/notes.json'])

  expect(statuses).toEqual({ shaky: 'ERROR' })
  expect(project.read(`${folder}/feedback.md`)).toMatch(/trial 3 is shown[\s\S]*should contain "hi"/)
})

test('a run that the first release stored can be reported, compared, rerun and resumed', async () => {
  const project = createProject(
    suiteFiles({
      name: 'greeter',
      suite: { engine: { name: 'greeter' } },
      cases: Object.fromEntries(['greets', 'parts', 'breaks', 'later'].map((id) => [id, contains('hi')])),
    }),
  )
  const stored = '.evalcase/greeter/iteration-1'
  fs.cpSync(`${REPOSITORY}/fixtures/stored-run/version-1`, project.path(stored), { recursive: true })
  const called = () => project.calls().map(({ id }) => id)

  expect((await project.evalcase(['report', '--format', 'html,markdown,junit'])).code).toBe(0)
  expect(project.read(`${stored}/report.md`)).toContain('1 passed, 1 failed, 1 error, 1 skipped')

  expect((await project.evalcase(['run', '--failed'])).code).toBe(0)
  expect(called().sort()).toEqual(['breaks', 'parts'])
  const compared = await project.evalcase(['compare', '--fail-on-regression'])
  expect([compared.code, compared.out]).toEqual([
    0,
    expect.stringMatching(/iteration-2 against iteration-1[\s\S]*Fixed \(2\)/),
  ])

  for (const folder of [`${stored}/parts`, '.evalcase/greeter/iteration-2'])
    fs.rmSync(project.path(folder), { recursive: true })
  project.write({
    [`${stored}/result.json`]: {
      ...JSON.parse(project.read(`${stored}/result.json`)),
      complete: false,
      case_results: [],
    },
  })
  await project.evalcase(['run', '--resume'])
  const resumed = JSON.parse(project.read(`${stored}/result.json`))
  expect(called().slice(2)).toEqual(['parts', 'parts'])
  expect(resumed.complete).toBe(true)
  expect(
    resumed.case_results.flatMap((row) => (row.configuration === 'with_skill' ? row.status : [])),
  ).toEqual(['PASS', 'PASS', 'ERROR', 'SKIP'])
})

test('two suites: one report, one comparison with the edit of a skill, and no green once one cannot load', async () => {
  const suite = (folder) =>
    suiteFiles({
      folder,
      name: folder,
      agent: "return fs.readFileSync('SKILL.md', 'utf8')",
      cases: { a: contains('helpful') },
    })
  const project = createProject({ ...suite('en'), ...suite('zh') })
  await project.evalcase(['run'])
  project.write({ 'zh/SKILL.md': '---\nname: zh\n---\nBe rude.\n' })
  await project.evalcase(['run', '--format', 'markdown'])
  const written = project.read('.evalcase/report.md')
  const compared = await project.evalcase(['compare', '--fail-on-regression', '--output', 'page.html'])

  expect(written).toMatch(
    /^## ❌ The run failed: 1 suite did not pass\n\n1 of 2 suites passed · cases: 1 passed, 1 failed/,
  )
  expect((await project.evalcase(['report', '--format', 'markdown'])).out).toBe('wrote .evalcase/report.md\n')
  expect(project.read('.evalcase/report.md')).toBe(written)
  expect([compared.code, compared.out]).toEqual([
    1,
    expect.stringContaining('the newest run fails --fail-on-regression: 1 case regressed'),
  ])
  expect(project.read('page.html')).toMatch(/SKILL\.md[\s\S]*rude/)

  project.write({ 'en/evals/eval.yaml': 'cases: [' })
  await project.evalcase(['run', 'en'])
  const reported = await project.evalcase(['report', '.evalcase', '--format', 'markdown'])
  expect([reported.code, reported.out]).toEqual([
    1,
    expect.stringContaining('en (en/evals/eval.yaml): it could not run'),
  ])
  expect(project.read('.evalcase/report.md')).toContain('0 of 2 suites passed')
})
