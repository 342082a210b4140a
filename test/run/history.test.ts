import fs from 'node:fs'
import { expect, test } from 'vitest'
import { writerOf } from '../../src/run/writer-lock.js'
import { createProject, listFiles, waitFor } from '../support/project.js'
import { serve } from '../support/server.js'
import { contains, STATEFUL, suiteFiles, turns } from '../support/suite.js'
import { parseXml } from '../support/xml.js'

const contentsOf = (folder) => listFiles(folder).map((file) => [file, fs.readFileSync(file, 'utf8')])

/** A run that hangs in the second turn of the case `stuck`, after `wrong` has failed. */
async function hangingRun(flags = []) {
  let hung = false
  const { url, requests } = await serve(({ body }) => {
    const said = body.messages[0].content
    if (said !== 'two' || hung) return { exit_code: 0, session_id: 's', final_message: said }
    hung = true
  })
  const cases = {
    wrong: contains('bye'),
    stuck: { ...turns('one', 'two'), ...contains('two') },
    last: contains('hi'),
  }
  const project = createProject(suiteFiles({ url, custom: STATEFUL, cases }))
  const running = project.startEvalcase(['run', ...flags])
  await waitFor(() => expect(hung).toBe(true))
  const { folder } = project.results()
  const kill = async (signal) => {
    running.child.kill(signal)
    await running.done
    await waitFor(() => expect(writerOf(folder)).not.toBe('live'))
  }
  return { project, folder, kill, called: () => requests.map(({ body }) => body.case_id) }
}

test.each(['SIGKILL', 'SIGINT'])('--resume finishes a run in its own folder after %s', async (signal) => {
  const { project, folder, kill, called } = await hangingRun()
  await kill(signal)
  const finished = contentsOf(`${folder}/wrong`)
  expect(project.results().result.complete).toBe(false)
  const resumed = await project.run(['--resume'])

  expect([resumed.code, resumed.folder, resumed.result.complete]).toEqual([1, folder, true])
  expect(resumed.statuses).toEqual({ wrong: 'FAIL', stuck: 'PASS', last: 'PASS' })
  expect(called()).toEqual(['wrong', 'stuck', 'stuck', 'stuck', 'stuck', 'last'])
  expect(resumed.out).toContain('should contain "bye"')
  expect(contentsOf(`${folder}/wrong`)).toEqual(finished)
  expect(
    resumed.read('stuck/with_skill/interrupted-1/outputs/agent/run/turn-1/session-result.json'),
  ).toContain('one')
  expect(writerOf(folder)).toBe('none')
})

test('--resume leaves a live run alone, refuses another model, and keeps the plan that the run began with', async () => {
  const { project, folder, kill, called } = await hangingRun(['--trials', '2'])
  const beside = await project.run(['--resume'])
  expect([beside.code, called().length]).toEqual([1, 4])
  expect(beside.out).toContain('another process is still running it')

  await kill('SIGKILL')
  const other = await project.run(['--resume', '--model', 'other'])
  expect([other.code, called().length]).toEqual([1, 4])
  expect(other.out).toContain('it ran stub, and this is stub with other')

  project.write({ 'evals/eval.yaml': project.read('evals/eval.yaml').replace(/.*last.yaml\n/, '') })
  fs.appendFileSync(project.path('SKILL.md'), 'Be brief.\n')
  const resumed = await project.run(['--resume'])
  expect([resumed.folder, resumed.result.complete]).toEqual([folder, true])
  expect(resumed.statuses).toEqual({ wrong: 'FAIL', stuck: 'PASS', last: 'SKIP' })
  expect(resumed.rows.stuck.trials).toHaveLength(2)
  expect(resumed.out).toContain('so 1 case (wrong) ran again')
  expect(called().filter((id) => id === 'wrong')).toHaveLength(4)
  expect([resumed.result.mixed, resumed.json('wrong/with_skill/interrupted-1/attempt.json').status]).toEqual([
    undefined,
    'FAIL',
  ])
})

test('--resume keeps the verdicts of another version whose files were all copied since, and says that it cannot tell', async () => {
  const { project, folder, kill, called } = await hangingRun()
  await kill('SIGINT')
  const file = `${folder}/wrong/with_skill/attempt.json`
  const stored = {
    ...JSON.parse(project.read(file)),
    fingerprint: 'ab12',
    start_time: '2020-01-01T00:00:00.000Z',
  }
  project.write({ [file]: stored })
  const resumed = await project.run(['--resume'])
  const gated = await project.evalcase(['compare', folder, folder, '--fail-on-regression'])

  expect(called().filter((id) => id === 'wrong')).toHaveLength(1)
  expect(resumed.out).toContain('the verdicts of 1 case (wrong) were kept, though evalcase cannot tell')
  expect([resumed.result.mixed, gated.code]).toEqual([true, 1])
})

test("a killed run's reports say that it is incomplete, and --resume writes them again with those that it is asked for", async () => {
  const { project, folder, kill } = await hangingRun()
  await kill('SIGKILL')
  const junit = (name) => parseXml(project.read(`${folder}/report.xml`)).named(name)
  await project.evalcase(['report', folder, '--format', 'junit'])
  expect(junit('testcase').map(({ attributes }) => attributes.name)).toEqual([
    expect.stringContaining('wrong'),
    'the run',
  ])
  expect(junit('error')[0].attributes.message).toContain('the run is incomplete')
  expect(junit('testsuite')[0].attributes).toMatchObject({ tests: '2', failures: '1', errors: '1' })
  expect((await project.evalcase(['compare', folder, folder])).out).toContain(
    '0 passed, 1 failed, 0 errors, incomplete',
  )

  const resumed = await project.run(['--resume', '--format', 'markdown'])
  expect([junit('testcase').length, junit('error').length]).toEqual([3, 0])
  expect(resumed.read('report.md')).toContain('2 passed, 1 failed')
})

test('--resume writes a result.json that was moved away, with no call', async () => {
  const project = createProject(suiteFiles({ cases: { good: contains('hi') } }))
  const first = await project.run()
  fs.rmSync(`${first.folder}/result.json`)
  const resumed = await project.run(['--resume'])

  expect([resumed.folder, resumed.rows, resumed.calls.length]).toEqual([first.folder, first.rows, 1])
})

test('--resume with nothing to resume starts a first run, and reports a finished one without touching it', async () => {
  const project = createProject(suiteFiles({ cases: { good: contains('hi') } }))
  const first = await project.run(['--resume'])
  const stored = contentsOf(first.folder)
  const again = await project.run(['--resume'])
  project.write({ 'evals/cases/good.yaml': { input: { prompt: 'hi' }, ...contains('bye') } })
  const edited = await project.run(['--resume'])

  expect([first.code, again.code, edited.code, edited.calls.length]).toEqual([0, 0, 1, 1])
  expect(again.out).toContain('nothing to resume: .evalcase/demo/iteration-1')
  expect(edited.out).toContain('the case has changed since its last run')
  expect(contentsOf(edited.folder)).toEqual(stored)
})

test('--resume names a damaged file and changes nothing', async () => {
  const { project, folder, kill, called } = await hangingRun()
  await kill('SIGKILL')
  project.write({ [`${folder}/wrong/with_skill/attempt.json`]: '' })
  const stored = contentsOf(folder)
  const { code, out } = await project.run(['--resume'])

  expect([code, called().length]).toEqual([1, 3])
  expect(out).toContain('wrong/with_skill/attempt.json is damaged')
  expect(out).not.toMatch(/dist\/|node:internal/)
  expect(contentsOf(folder)).toEqual(stored)
})

test("--failed goes by each case's last result, in whichever run that was", async () => {
  let mended = ['good']
  const { url } = await serve(({ body: { case_id, variant } }) => {
    if (mended.includes(case_id)) return variant === 'with_skill' ? 'hi' : 'no'
    return case_id === 'broken' ? { exit_code: 1 } : 'no'
  })
  const cases = Object.fromEntries(['good', 'fixed', 'wrong', 'broken'].map((id) => [id, contains('hi')]))
  const project = createProject(suiteFiles({ url, cases }))
  await project.run(['--baseline'])
  mended = Object.keys(cases)
  await project.run(['--include-case-name', 'fixed'])
  const failed = await project.run(['--failed'])
  const none = await project.run(['--failed'])

  expect(failed.statuses).toEqual({ wrong: 'PASS', broken: 'PASS' })
  expect(failed.result.suite_cases).toBe(4)
  expect([none.code, none.folder]).toEqual([0, failed.folder])
  expect(none.out).toContain('--failed selects 0 of 4 cases')
})

test('--failed remembers the results of a suite under its earlier name', async () => {
  const project = createProject(suiteFiles({ cases: { good: contains('hi'), wrong: contains('bye') } }))
  await project.run()
  project.write({ 'evals/eval.yaml': `name: renamed\n${project.read('evals/eval.yaml')}` })
  const { code } = await project.run(['--failed'])
  expect([code, project.results('.evalcase/renamed')?.statuses]).toEqual([1, { wrong: 'FAIL' }])
})

test('--resume takes up only the newest run, and passes over no new case', async () => {
  const { project, folder, kill } = await hangingRun()
  await kill('SIGKILL')
  const addCase = (id) =>
    project.write({
      [`evals/cases/${id}.yaml`]: { input: { prompt: 'hi' }, ...contains('hi') },
      'evals/eval.yaml': `${project.read('evals/eval.yaml')}    - evals/cases/${id}.yaml\n`,
    })
  addCase('added')
  const resumed = await project.run(['--resume'])
  expect([resumed.folder, resumed.result.complete, resumed.statuses.added]).toEqual([folder, true, 'PASS'])

  const newer = await project.run()
  fs.rmSync(`${folder}/result.json`)
  const again = await project.run(['--resume'])
  expect(again.out).toContain('nothing to resume: .evalcase/demo/iteration-2')
  expect(fs.existsSync(`${folder}/result.json`)).toBe(false)

  addCase('later')
  const late = await project.run(['--resume'])
  expect([late.code, late.folder]).toEqual([1, newer.folder])
  expect(late.out).toContain('there is nothing to resume for 1 case (later)')
})

test('--resume finishes a run that a budget stopped', async () => {
  const { url, requests } = await serve(() => ({ exit_code: 0, final_message: 'hi', input_tokens: 100 }))
  const project = createProject(suiteFiles({ url, cases: { a: contains('hi'), b: contains('hi') } }))
  const stopped = await project.run(['--max-total-tokens', '50'])
  const resumed = await project.run(['--resume'])

  expect([stopped.code, stopped.statuses]).toEqual([1, { a: 'PASS' }])
  expect([resumed.code, resumed.folder, resumed.result.complete]).toEqual([0, stopped.folder, true])
  expect(requests).toHaveLength(2)
})

test('the digests of another version of evalcase are not taken for edits, and hide none that can be seen', async () => {
  const project = createProject(suiteFiles({ cases: { a: contains('hi'), b: contains('hi') } }))
  const { folder } = await project.run()
  for (const file of listFiles(folder).filter((name) => name.endsWith('.json')))
    project.write({ [file]: project.read(file).replace(/(fingerprint|_digest)": ?"\d+-/g, '$1": "ab') })
  const untouched = await project.run(['--resume'])
  project.write({ 'evals/cases/b.yaml': { input: { prompt: 'hi there' }, ...contains('hi') } })
  const edited = await project.run(['--resume'])
  project.write({ 'SKILL.md': '---\nname: demo\n---\nBe brief.\n' })
  const newer = await project.run(['--replay'])
  const { stdout } = await project.evalcase(['compare', folder, newer.folder, '--format', 'json'])

  expect([untouched.code, edited.code, edited.calls.length]).toEqual([0, 1, 2])
  expect(edited.out).toMatch(/Tests +1 failed \| 1 passed/)
  expect(newer.out).toContain('the agent or its input has changed since the recording')
  const { differences } = JSON.parse(stdout).comparisons[0]
  expect(differences.map(({ what, path, case_id }) => [what, path ?? case_id])).toEqual([
    ['version of evalcase', undefined],
    ['skill file', 'SKILL.md'],
    ['task of case', 'b'],
  ])
})
