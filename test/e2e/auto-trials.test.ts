import fs from 'node:fs'
import { expect, test } from 'vitest'
import { createRepository } from '../support/repository.js'
import { suiteFiles } from '../support/suite.js'

const GATE = ['--against', 'main', '--fail-on-decline']

/** The agent says its skill, and a case fails when the skill names it. `red` is named on both sides. */
function brokenBranch() {
  const reply = `printf '{"exit_code":0,"input_tokens":100,"final_message":"%s"}' "$(tail -n1 SKILL.md)"`
  const skill = (text) => ({ 'SKILL.md': `---\nname: demo\n---\n${text}\n` })
  const lacks = (id) => [id, { expect: { must_not_contain: [id] } }]
  const { project } = createRepository(
    suiteFiles({
      custom: { local: { command: 'sh', args: ['-c', `echo {} >> "$CALL_LOG"; ${reply}`] } },
      cases: {
        ...Object.fromEntries(['sound', 'falls', 'red'].map(lacks)),
        known: { ...lacks('red')[1], known_failure: 'later' },
      },
      files: skill('red'),
    }),
  )
  project.write(skill('red falls'))
  return project
}

const trialsOf = ({ case_results }) =>
  case_results.map(
    ({ case_id, trials, screening }) =>
      `${case_id} ${trials?.length ?? 1}${screening ? ` (${screening})` : ''}`,
  )

const TRIALS = ['sound 4 (4)', 'falls 7 (1)', 'falls 6', 'red 7 (1)', 'red 6', 'known 1 (1)']

test('spends its trials on the doubtful cases, within a budget and over a resume, and logs them', async () => {
  const project = brokenBranch()
  const dry = await project.run([...GATE, '--dry-run'])
  expect([dry.calls.length, dry.out]).toEqual([0, expect.stringContaining('13 to 112 attempts for 4 cases')])

  const log = ['--event-log', 'events.jsonl']
  const events = () =>
    project
      .read('events.jsonl')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line))
  const cut = await project.run([...GATE, ...log, '--max-total-tokens', '1150'])
  expect([cut.code, cut.calls.length, cut.result.complete, events().at(-1).payload.status]).toEqual([
    1,
    12,
    false,
    'ERROR',
  ])

  const { code, calls, result, read, json, out } = await project.run([
    ...GATE,
    ...log,
    '--resume',
    '--format',
    'markdown',
  ])
  expect([code, calls.length, result.complete, result.mixed, trialsOf(result)], out).toEqual([
    1,
    31,
    true,
    undefined,
    TRIALS,
  ])
  expect(result.decision.reasons.find(({ passed }) => !passed).text).toContain(
    'falls (passed trials 6/6 → 0/6: the reply should not contain "falls")',
  )
  expect(json('benchmark.json').run_summary.delta).toBeNull()
  expect(read('report.md')).toContain('2 of 4 cases failed')
  expect(read('report.md')).not.toContain('points')

  const all = events()
  const completed = all.filter(({ event }) => event === 'case_completed').map(({ payload }) => payload)
  expect(all.map(({ sequence_number }) => sequence_number)).toEqual(all.map((_, index) => index + 1))
  expect([all[0].payload.task_total, new Set(completed.map(({ task_id }) => task_id)).size]).toEqual([
    112, 31,
  ])
  expect(all.filter(({ last_event }) => last_event)).toMatchObject([
    {
      event: 'run_finished',
      payload: { status: 'COMPLETED', completed_tasks: 31, passed: 10, failed: 21, errored: 0 },
    },
  ])

  const again = await project.run([...GATE, '--resume'])
  expect([again.code, again.calls.length]).toEqual([1, 31])
})

test('shards screen and test their own cases, and the merge decides', async () => {
  const project = brokenBranch()
  const env = { EVALCASE_AGAINST: 'main', EVALCASE_FAIL_ON_DECLINE: '1' }
  project.write({ '.gitignore': 'blobs\n' })
  for (const index of [1, 2]) {
    const flags = [`--shard=${index}/2`, '--reporter=blob', `--outputFile.blob=blobs/${index}.json`]
    const { code, out } = await project.vitest(['run', ...flags], { env })
    expect(code, out).toBe(0)
  }
  fs.rmSync(project.path('.evalcase'), { recursive: true })
  const { code, out } = await project.vitest(['run', '--merge-reports=blobs'], { env })

  expect([code, out]).toEqual([1, expect.stringContaining('falls (passed trials 16/16 → 0/16')])
  expect(trialsOf(project.results().result)).toEqual([
    'sound 4 (4)',
    'falls 17 (1)',
    'falls 16',
    'red 4 (1)',
    'red 3',
    'known 1 (1)',
  ])
})
