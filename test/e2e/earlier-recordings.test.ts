// Release 29313ee ran fixtures/stored-run/recordings/project once, with a stand-in for Claude Code.
import fs from 'node:fs'
import { setTimeout } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { createProject, listFiles, REPOSITORY } from '../support/project.js'

const STORED = `${REPOSITORY}/fixtures/stored-run/recordings`

/** With `inPlace`, the run is later than every file of the project, as where it was made. */
async function upgraded({ inPlace }) {
  const project = createProject()
  fs.cpSync(`${STORED}/project`, project.root, { recursive: true })
  fs.cpSync(`${STORED}/29313ee`, project.path('.evalcase'), { recursive: true })
  const start_time = inPlace ? new Date().toISOString() : '2020-01-01T00:00:00.000Z'
  for (const file of listFiles(project.path('.evalcase')).filter((name) => /(run|attempt)\.json$/.test(name)))
    project.write({ [file]: { ...JSON.parse(project.read(file)), start_time } })
  // Files are dated by a clock that lags by up to a tick, so an edit made at once would seem older than the run.
  await setTimeout(50)
  const log = `${project.env.CALL_LOG}.txt`
  async function replay(args = [], env = {}) {
    fs.writeFileSync(log, '')
    const { out } = await project.evalcase(['run', '--replay', ...args], { env: { MENDED: '1', ...env } })
    const statuses = ['cli', 'local', 'module'].map((name) => project.results(`.evalcase/${name}`).statuses)
    return {
      out,
      statuses: Object.assign({}, ...statuses),
      called: project.read(log).split('\n').slice(0, -1).sort(),
    }
  }
  return { project, replay }
}

test('recordings and verdicts that are still fresh are replayed, also after an edit to a check', async () => {
  const { project, replay } = await upgraded({ inPlace: true })
  const file = 'local/evals/cases/writes.yaml'
  project.write({ [file]: project.read(file).replace('[writes]', '[absent]') })
  const first = await replay()
  // Three criteria of four were enough then, so that judge alone is asked again. The failed checks would pass today.
  expect([first.called, first.statuses], first.out).toEqual([
    ['judge'],
    {
      talks: 'PASS',
      commanded: 'FAIL',
      met: 'PASS',
      scripted: 'FAIL',
      unmet: 'FAIL',
      writes: 'FAIL',
      reads: 'PASS',
    },
  ])

  project.write({ [file]: project.read(file).replace('[absent]', '[writes]') })
  const second = await replay()
  expect([second.called, second.statuses]).toEqual([[], { ...first.statuses, writes: 'PASS' }])
})

test('an edit to the task, a prompt file, a judge or a setting is seen', async () => {
  const { project, replay } = await upgraded({ inPlace: true })
  project.write({
    'local/evals/fixtures/desk/notes.txt': 'Other notes.',
    'local/evals/judge.sh': `${project.read('local/evals/judge.sh')}\n`,
    'module/prompts/system.md': 'Bye',
    'cli/SKILL.md': '---\nname: cli\n---\nBe rude.\n',
  })
  const { called, statuses, out } = await replay()
  expect([called, statuses.reads, statuses.talks]).toEqual([
    ['judge', 'judge', 'module', 'writes'],
    'FAIL',
    'ERROR',
  ])
  expect(out).toContain('kept no digest of module/prompts/system.md')

  const other = await replay(['local', '--include-case-name', 'met'], { MODE: 'loud' })
  expect(other.called).toEqual(['judge', 'met'])
})

test('in a new checkout, the agent is called only where the times of files would have to tell', async () => {
  const { replay } = await upgraded({ inPlace: false })
  const { called } = await replay()
  expect(called).toEqual(['commanded', 'judge', 'module', 'scripted'])
})

test('a recording of a921955 is replayed too', async () => {
  const project = createProject()
  fs.cpSync(`${STORED}/../project`, project.root, { recursive: true })
  fs.cpSync(`${STORED}/../a921955`, project.path('.evalcase'), { recursive: true })
  fs.rmSync(project.path('.evalcase/greeter/iteration-2'), { recursive: true })
  // The fixture has no cache of files, so one recording is given none to restore.
  const file = '.evalcase/greeter/iteration-1/greets/with_skill/attempt.json'
  project.write({ [file]: project.read(file).replace(/"digest": "\w+"/, '"digest": "none"') })
  const { out } = await project.run(['--replay'])
  const { rows } = project.results('.evalcase/greeter')
  expect(
    Object.keys(rows).filter((id) => rows[id].replayed),
    out,
  ).toEqual(['greets'])
  expect(out).toContain("the recording's files are no longer in the cache")
})
