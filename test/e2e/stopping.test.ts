import fs from 'node:fs'
import { expect, test } from 'vitest'
import { hostsOf, matching, processesOf, signal, straysAfter } from '../support/processes.js'
import { createProject, waitFor } from '../support/project.js'
import { contains, suiteFiles } from '../support/suite.js'

/** Far more than the 3 s that are promised, since a busy machine is no fault. The fault run holds them to 3 s. */
const PATIENCE_MS = 20_000

/** Ignores SIGTERM and starts children that do too: in its group, in a session of their own, and with no variables. */
const STUBBORN = `trap '' TERM INT
sleep 300 &
(setsid sleep 300 &)
env -i HOME="$HOME" setsid sleep 300 &
touch "$HOME/$1"
wait
`

function stubbornProject({ cases, suite, ...rest } = {}) {
  return createProject(
    suiteFiles({
      agent: `if (id === 'hangs') cp.spawnSync('sh', [argv[0], 'agent'])
        if (id === 'fails') while (!fs.existsSync(process.env.HOME + '/agent')) await sleep(20)
        return said`,
      args: ['${skill_dir}/stubborn.sh'],
      files: { 'stubborn.sh': STUBBORN, 'judge.sh': 'exec sh "$(dirname "$0")/stubborn.sh" script\n' },
      cases: cases ?? {
        done: contains('hi'),
        hangs: contains('hi'),
        judged: { judge: { type: 'script', script_path: 'judge.sh', timeout_seconds: 300 } },
      },
      suite: { cases: { parallelism: 3 }, ...suite },
      ...rest,
    }),
  )
}

const hasStarted = (project, name) => expect(fs.existsSync(`${project.env.HOME}/${name}`)).toBe(true)
const scratchOf = (project) =>
  fs.readdirSync(project.env.TMPDIR).filter((name) => name.startsWith('evalcase-'))
const DONE = '.evalcase/demo/iteration-1/done/with_skill/attempt.json'

/** Resolves once one case has ended, an agent hangs and a judge script hangs. */
async function startHanging(project, pool) {
  const run = project.startVitest(['run', `--pool=${pool}`])
  await waitFor(() => {
    hasStarted(project, 'agent')
    hasStarted(project, 'script')
    project.read(DONE)
  })
  return run
}

const TARGETS = {
  Vitest: (all, main) => all.filter(({ pid }) => pid === main),
  // What a terminal signals: Vitest and its workers. Everything else is in a session of its own.
  'the foreground group': (all, main) => [...TARGETS.Vitest(all, main), ...TARGETS['the worker'](all)],
  'the worker': matching(/workers\/forks/),
  'the process host': hostsOf,
}

test.each([
  ['SIGINT', 'Vitest', 'forks'],
  ['SIGINT', 'the foreground group', 'forks'],
  ['SIGTERM', 'Vitest', 'threads'],
  ['SIGKILL', 'Vitest', 'forks'],
  ['SIGKILL', 'Vitest', 'threads'],
  ['SIGKILL', 'the worker', 'forks'],
])(
  '%s to %s in the %s pool leaves nothing running and keeps the finished case',
  async (name, target, pool) => {
    const project = stubbornProject()
    const run = await startHanging(project, pool)
    const known = processesOf(project)
    const hosts = hostsOf(known)
    expect(matching(/^sleep/)(known).length).toBeGreaterThan(0)
    for (const { pid } of TARGETS[target](known, run.child.pid)) signal(pid, name)

    expect(await straysAfter(project, PATIENCE_MS, [...known, ...hosts])).toEqual([])
    const { code, out } = await run.done
    expect(code).not.toBe(0)
    if (name !== 'SIGKILL') expect(out).toMatch(/interrupted.*EVALCASE_RESUME=1/)
    expect(JSON.parse(project.read(DONE)).status).toBe('PASS')
    expect(fs.existsSync(project.path(DONE.replace('done', 'hangs')))).toBe(false)
    expect(project.results().result.complete).toBe(false)
  },
)

test('the death of the process host is an ERROR, and what it supervised is ended', async () => {
  const project = stubbornProject()
  const run = await startHanging(project, 'forks')
  for (const { pid } of TARGETS['the process host'](processesOf(project))) signal(pid, 'SIGKILL')

  expect(await straysAfter(project, PATIENCE_MS)).toEqual([])
  expect((await run.done).out).toContain('the process that supervises commands ended (SIGKILL)')
  expect(project.results().statuses).toEqual({ done: 'PASS', hangs: 'ERROR', judged: 'ERROR' })
})

test.each(['forks', 'threads'])('--bail in the %s pool ends the agents in flight', async (pool) => {
  const project = stubbornProject({ cases: { hangs: contains('hi'), fails: contains('bye') } })
  const run = project.startVitest(['run', '--bail=1', `--pool=${pool}`])

  expect((await run.done).code).toBe(1)
  expect(await straysAfter(project, PATIENCE_MS)).toEqual([])
  expect(project.results().statuses).toEqual({ fails: 'FAIL' })
  expect(scratchOf(project)).toEqual([])
})

test('a timeout ends all that the agent started, while the run goes on', async () => {
  const project = createProject(
    suiteFiles({
      custom: { local: { command: 'sh', args: ['${skill_dir}/stubborn.sh', '${case_id}'] } },
      files: {
        'stubborn.sh': `[ "$1" = next ] && touch "$HOME/next" && exec tail -f /dev/null\n${STUBBORN}`,
      },
      cases: { slow: { ...contains('hi'), constraints: { timeout_seconds: 2 } }, next: contains('hi') },
    }),
  )
  const run = project.startEvalcase(['run'])
  await waitFor(() => hasStarted(project, 'next'))

  hasStarted(project, 'slow')
  await waitFor(() => expect(matching(/^sleep/)(processesOf(project))).toEqual([]), PATIENCE_MS)
  run.child.kill('SIGINT')
  expect(await straysAfter(project, PATIENCE_MS)).toEqual([])
})

test("a service dies with a killed run, whose workspaces a later run removes, but never a live run's", async () => {
  const service = {
    command: 'node',
    args: ['${skill_dir}/service.mjs'],
    ready_url: 'http://127.0.0.1:${service_port}/',
  }
  const project = createProject({
    ...suiteFiles({
      url: service.ready_url,
      custom: { service },
      cases: { hangs: contains('hi') },
      files: {
        'service.mjs': `import { spawn } from 'node:child_process'
          import { createServer } from 'node:http'
          process.on('SIGTERM', () => {})
          createServer((request, response) => request.method === 'GET' ? response.end() : spawn('sh', ['stubborn.sh', 'service']))
            .listen(process.env.PORT, '127.0.0.1')`,
        'stubborn.sh': STUBBORN,
      },
    }),
    ...suiteFiles({ folder: 'quick', name: 'quick', cases: { done: contains('hi') } }),
  })
  const live = project.startEvalcase(['run', 'evals/eval.yaml'])
  await waitFor(() => hasStarted(project, 'service'))
  const held = scratchOf(project)

  expect((await project.evalcase(['run', 'quick'])).code).toBe(0)
  expect(scratchOf(project)).toEqual(held)

  live.child.kill('SIGKILL')
  expect(await straysAfter(project, PATIENCE_MS)).toEqual([])
  expect(scratchOf(project)).not.toEqual([])
  await project.evalcase(['run', 'quick'])
  expect(scratchOf(project)).toEqual([])
})

test("a check does not hold because the run's temporary folder has gone", async () => {
  const agent = `fs.writeFileSync('forbidden', '')
    fs.renameSync(fs.realpathSync('..'), process.env.HOME + '/moved')
    return said`
  const { rows } = await createProject(
    suiteFiles({ agent, cases: { one: { expect: { files_not_exist: ['forbidden'] } } } }),
  ).run()

  expect(rows.one.status).toBe('ERROR')
  expect(rows.one.error).toMatch(/temporary folder .* was removed/)
})
