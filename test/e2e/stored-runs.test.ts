// What stored runs say of a suite, and that those of earlier releases go on working.
import fs from 'node:fs'
import { expect, test } from 'vitest'
import { createProject, REPOSITORY } from '../support/project.js'
import { contains, suiteFiles } from '../support/suite.js'

const STORED = `${REPOSITORY}/fixtures/stored-run`
const GREETER = '.evalcase/greeter'

// Each release ran fixtures/stored-run/project twice. The second run was interrupted before its last case ended.
test.each(['a921955', '29313ee'])(
  'runs stored by %s go through report, compare, --resume and --failed',
  async (release) => {
    const project = createProject()
    fs.cpSync(`${STORED}/project`, project.root, { recursive: true })
    fs.cpSync(`${STORED}/${release}`, project.path('.evalcase'), { recursive: true })
    const report = async (iteration) => {
      const { code, out } = await project.evalcase([
        'report',
        `${GREETER}/${iteration}`,
        '--format',
        'html,markdown,junit',
      ])
      expect(code, out).toBe(0)
      return project.read(`${GREETER}/${iteration}/report.md`)
    }
    expect(await report('iteration-1')).toMatch(
      /^## ❌ `greeter` failed[\s\S]*2 passed, 1 failed, 1 error[\s\S]*model is unavailable/,
    )
    expect(await report('iteration-2')).toMatch(/^## ❌.*\n\n- ❌ the run is incomplete.*\n\n1 passed/)

    await project.run(['--resume'])
    const resumed = project.results(GREETER)
    expect(resumed.folder).toMatch(/iteration-2$/)
    expect(resumed.statuses).toEqual({ greets: 'PASS', parts: 'FAIL', breaks: 'ERROR', last: 'PASS' })
    expect(resumed.result.decision).toMatchObject({ passed: false, reasons: [{ rule: 'cases' }] })

    const { code } = await project.run(['--failed'], { env: { MENDED: '1' } })
    expect([code, project.results(GREETER).statuses]).toEqual([0, { parts: 'PASS', breaks: 'PASS' }])
    const compared = await project.evalcase([
      'compare',
      `${GREETER}/iteration-1`,
      GREETER,
      '--fail-on-regression',
    ])
    expect([compared.code, compared.out]).toEqual([0, expect.stringContaining('Fixed (2)')])
  },
)

test('a run of a part is not the state of its suite, and a deleted suite is forgotten', async () => {
  const project = createProject({
    ...suiteFiles({ folder: 'one', name: 'one', cases: { a: contains('hi'), b: contains('bye') } }),
    ...suiteFiles({ folder: 'two', name: 'two', cases: { a: contains('hi') } }),
  })
  const stateAfter = async (...flags) => {
    await project.run(flags)
    await project.evalcase(['report', '.evalcase', '--format', 'markdown', '--output-dir', 'state'])
    return project.read('state/report.md')
  }
  await project.run()
  expect(await stateAfter('--include-case-name', 'a', '--format', 'markdown')).toMatch(
    /^## ❌ The run failed[\s\S]*2 suites passed · cases: 2 passed, 1 failed[\s\S]*newest run had only 1 case[\s\S]*should contain `"bye"`/,
  )
  expect(project.read('.evalcase/report.md')).toMatch(/^## ✅[\s\S]*not the state of the suite/)

  fs.renameSync(project.path('one'), project.path('.away'))
  expect(await stateAfter()).toMatch(/^## ✅ The run passed[\s\S]*1 of 1 suite passed · cases: 1 passed/)
  fs.renameSync(project.path('.away'), project.path('one'))
  expect(await stateAfter('two')).toMatch(/^## ❌ The run failed.*\n\n1 of 2 suites passed/)

  project.write({ 'one/evals/cases/b.yaml': { input: { prompt: 'bye' }, ...contains('bye') } })
  expect(await stateAfter('--failed')).toMatch(
    /^## ✅ The run passed[\s\S]*2 of 2 suites passed · cases: 3 passed/,
  )
})

test('--failed runs the cases that a run was cut short of, although an older run has them green', async () => {
  const project = createProject(
    suiteFiles({
      agent: "return { exit_code: 0, final_message: nth > 1 && id === 'b' ? 'no' : said, input_tokens: 100 }",
      cases: { a: contains('hi'), b: contains('hi') },
    }),
  )
  await project.run()
  await project.run(['--max-total-tokens', '50'])
  const { code, statuses } = await project.run(['--failed'])
  expect([code, statuses]).toEqual([1, { b: 'FAIL' }])

  // Without its iteration, this is a run that was stopped before the suite began.
  fs.rmSync((await project.run()).folder, { recursive: true })
  expect(Object.keys((await project.run(['--failed'])).statuses)).toEqual(['a', 'b'])
})
