// Kills evalcase or its agent at random moments and counts the damage. FAULT_COUNT and FAULT_SEED change the run.
import fs from 'node:fs'
import { basename } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { hostsOf, matching, processesOf, signal, straysAfter } from '../support/processes.js'
import { createProject, listFiles } from '../support/project.js'
import { contains, suiteFiles } from '../support/suite.js'
import { parseXml } from '../support/xml.js'

const COUNT = Number(process.env.FAULT_COUNT ?? 200)
const SEED = Number(process.env.FAULT_SEED ?? 1)
const LANES = 3
const GONE_WITHIN_MS = 3000
const IDS = Array.from({ length: 9 }, (_, index) => `case-${index}`)

/** Every call leaves a child in its group and one in a session of its own. In one case they ignore SIGTERM. */
const AGENT = `[ "$1" = case-1 ] && trap '' TERM
(setsid sleep 300 &)
sleep 300 > /dev/null 2>&1 &
echo done > made.txt
sleep 0.03
echo '{"exit_code": 0, "final_message": "hi"}'
`

const FILES = {
  ...suiteFiles({
    custom: { local: { command: 'sh', args: ['${skill_dir}/agent.sh', '${case_id}'] } },
    cases: Object.fromEntries(
      IDS.map((id) => [
        id,
        { expect: { ...contains('hi').expect, files_exist: ['made.txt'] }, collect_artifacts: ['made.txt'] },
      ]),
    ),
    suite: { cases: { parallelism: 3 }, report: { formats: ['json', 'junit'] } },
    files: { 'agent.sh': AGENT },
  }),
  // What Vitest was told of is a witness apart from the results folder.
  'witness.mjs': `import { appendFileSync } from 'node:fs'
export default class {
  onTestCaseResult(test) { appendFileSync(process.env.CALL_LOG, JSON.stringify({ id: test.name, state: test.result().state }) + '\\n') }
}`,
}

const VICTIMS = {
  evalcase: matching(/cli\.js/),
  'evalcase and its worker': matching(/cli\.js|workers\/forks/),
  worker: matching(/workers\/forks/),
  'process host': hostsOf,
  agent: (all) => matching(/agent\.sh/)(all).slice(0, 1),
}

const fault = fc
  .record({
    victim: fc.constantFrom('evalcase', 'evalcase', 'agent', ...Object.keys(VICTIMS)),
    name: fc.constantFrom('SIGKILL', 'SIGKILL', 'SIGINT', 'SIGTERM'),
    pool: fc.constantFrom('forks', 'threads'),
    // The moment is counted from the progress of the run, so that it means the same on a slow machine.
    afterCases: fc.integer({ min: -1, max: IDS.length - 2 }),
    thenMs: fc.integer({ min: 0, max: 60 }),
  })
  // Vitest waits a minute for a worker that died before it answered, so start-up is left to the faults that end Vitest.
  .filter(({ victim, afterCases }) => afterCases >= 0 || victim.startsWith('evalcase'))
  .map((each) => (each.victim.includes('worker') ? { ...each, pool: 'forks' } : each))

const ITERATION = '.evalcase/demo/iteration-1'
const attemptFile = (project, id) => project.path(`${ITERATION}/${id}/with_skill/attempt.json`)
const storedIds = (project) => IDS.filter((id) => fs.existsSync(attemptFile(project, id)))

function isUnreadable(file) {
  const parse = file.endsWith('.json') ? JSON.parse : file.endsWith('.xml') ? parseXml : String
  try {
    parse(fs.readFileSync(file, 'utf8'))
    return false
  } catch {
    return true
  }
}

/** The damage that one fault did, or undefined when the run was over before it struck. */
async function inflict({ victim, name, pool, afterCases, thenMs }) {
  const project = createProject(FILES)
  const run = project.startEvalcase([
    'run',
    '--',
    `--pool=${pool}`,
    `--reporter=${project.path('witness.mjs')}`,
  ])
  const isLive = () => run.child.exitCode === null && run.child.signalCode === null
  const isDue = () =>
    afterCases < 0 || (fs.existsSync(project.path(ITERATION)) && storedIds(project).length >= afterCases)
  while (isLive() && !isDue()) await sleep(15)
  const hosts = hostsOf(processesOf(project))
  await sleep(afterCases < 0 ? thenMs * 10 : thenMs)
  const finished = storedIds(project)
  let struck = false
  while (isLive() && !struck) {
    struck = VICTIMS[victim](processesOf(project)).filter(({ pid }) => signal(pid, name)).length > 0
    if (!struck) await sleep(30)
  }
  // A run that was not itself killed goes on to its end.
  if (!victim.startsWith('evalcase')) await Promise.race([run.done, sleep(60_000, undefined, { ref: false })])
  const strays = await straysAfter(project, GONE_WITHIN_MS, hosts)
  await run.done

  const reported = project
    .calls()
    .filter(({ state }) => state === 'passed')
    .map(({ id }) => id)
  const stored = storedIds(project)
  const unreadable = listFiles(project.path('.evalcase')).filter(isUnreadable)
  // This agent never fails a check, and an ERROR is right only if it or its host was the victim.
  const allowed = ['agent', 'process host'].includes(victim) ? ['PASS', 'ERROR'] : ['PASS']
  const records = stored.map((id) => attemptFile(project, id)).filter((file) => !unreadable.includes(file))
  const wrong = records
    .map((file) => JSON.parse(project.read(file)))
    .filter(({ status }) => !allowed.includes(status))
  const damage = {
    'stray processes': strays,
    'lost finished cases': [...new Set([...finished, ...reported])].filter((id) => !stored.includes(id)),
    'unreadable files': unreadable.map((file) => basename(file)),
    'wrong verdicts': wrong.map(
      ({ case_id, status, error }) => `${case_id} ${status} ${error?.message ?? ''}`,
    ),
  }
  await project.remove()
  return struck ? damage : undefined
}

test(`${COUNT} kills leave no stray process, lose no finished case and tear no file`, async () => {
  const faults = fc.sample(fault, { seed: SEED, numRuns: COUNT * 2, unbiased: true })
  const outcomes = []
  let wanted = COUNT
  async function lane() {
    while (wanted > 0 && faults.length > 0) {
      wanted--
      const next = faults.shift()
      const damage = await inflict(next)
      if (damage) outcomes.push({ fault: next, damage })
      else wanted++
    }
  }
  await Promise.all(Array.from({ length: LANES }, lane))

  const totals = Object.keys(outcomes[0].damage).map(
    (kind) => `${outcomes.flatMap(({ damage }) => damage[kind]).length} ${kind}`,
  )
  console.log(`${outcomes.length} kills with seed ${SEED}: ${totals.join(', ')}`)
  expect(outcomes.filter(({ damage }) => Object.values(damage).flat().length > 0)).toEqual([])
  expect(outcomes).toHaveLength(COUNT)
})
