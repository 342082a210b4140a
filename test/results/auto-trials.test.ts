// Seeded runs of made-up agents, through the scheduler and the decision that a real run uses.
import { expect, test } from 'vitest'
import { testedCaseOf } from '../../src/results/compare/sample.js'
import { decideRun, decideSuite, decideTogether } from '../../src/results/decision.js'
import { levelOfSuite } from '../../src/results/exact/falls.js'
import { AutoTrials } from '../../src/run/auto-trials.js'
import { many } from '../support/results.js'
import { seeded } from '../support/simulation.js'

const IS_FULL = Boolean(process.env.EVALCASE_SIMULATE)

function rowOf(case_id, configuration, trials, screening) {
  const status = ['FAIL', 'ERROR', 'PASS'].find((each) => trials.some((trial) => trial.status === each))
  return { case_id, configuration, status, trials, screening }
}

/** Each case is its chance of a pass before and after, and the chance of a crash on either side. */
async function runSuite(cases, level, random) {
  const scheduler = new AutoTrials(cases.length, level)
  const rows = cases.map(async ([from, to, crashes = 0], index) => {
    const { screening, before, after } = await scheduler.run({
      async run(variant) {
        if (random() < crashes) return { status: 'ERROR', crashed: true }
        return { status: random() < (variant === 'with_skill' ? to : from) ? 'PASS' : 'FAIL' }
      },
      passed: ({ status }) => status === 'PASS',
      isTestable: () => true,
      sample: (old, fresh) =>
        testedCaseOf(rowOf('', 'without_skill', old), rowOf('', 'with_skill', fresh, 0)),
    })
    const own = rowOf(`c${index}`, 'with_skill', [...screening, ...after], screening.length)
    return before.length > 0 ? [own, rowOf(`c${index}`, 'without_skill', before)] : [own]
  })
  const results = {
    header: { complete: true, fail_on_decline: true },
    outcomes: (await Promise.all(rows)).flat(),
  }
  return { ...results, decision: decideSuite(results) }
}

async function simulate(suites, runs) {
  const random = seeded()
  let [failures, calls] = [0, 0]
  for (let run = 0; run < runs; run++) {
    const all = await Promise.all(suites.map((cases) => runSuite(cases, levelOfSuite(suites.length), random)))
    const entries = all.map((results, index) => ({ skill_name: `s${index}`, run: { results } }))
    for (const [index, decision] of decideTogether(entries).entries()) all[index].decision = decision
    failures += Number(!decideRun(entries).passed)
    for (const { trials } of all.flatMap(({ outcomes }) => outcomes)) calls += trials.length
  }
  return { fails: (100 * failures) / runs, calls: calls / runs }
}

const same = (total, ...chances) => Array(total).fill(chances)
const twenty = (falling, to) => [[...same(falling, 1, to), ...same(16 - falling, 1, 1), ...same(4, 0.7, 0.7)]]
const repository = (first) => many(50, (index) => [same(3, 0.9, index === 0 ? first : 0.9)])

// EVALCASE_SIMULATE=1 makes ten times the runs, and prints the table of docs/reference/comparing.md.
test.for([
  ['20 cases, no change', twenty(0), { calls: 114 }],
  ['20 cases, one falls from 100% to 10%', twenty(1, 0.1), { fails: 99.5, calls: 147 }],
  ['20 cases, three fall from 100% to 50%', twenty(3, 0.5), { fails: 95, calls: 191 }],
  ['20 cases, one falls from 100% to 50%', twenty(1, 0.5), { fails: 52, calls: 161 }],
  ['10 cases at 80%, no change', [same(10, 0.8, 0.8)], { calls: 110 }],
  ['10 cases, from 80% to 60%', [same(10, 0.8, 0.6)], { fails: 87, calls: 200 }],
  ['3 cases, from 90% to 20%', [same(3, 0.9, 0.2)], { fails: 100, calls: 32 }],
  ['10 cases at 50%, no change', [same(10, 0.5, 0.5)], {}],
  ['10 cases at 90% that crash three times in ten, no change', [same(10, 0.9, 0.9, 0.3)], {}],
  ['1 case that crashes three times in ten, no change', [same(1, 1, 1, 0.3)], {}],
  ['50 suites of 3 cases at 90%, no change', repository(0.9), {}],
  ['50 suites of 3 cases at 50%, no change', many(50, () => [same(3, 0.5, 0.5)]), {}],
  ['50 suites of 3 cases that crash one time in five, no change', many(50, () => [same(3, 1, 1, 0.2)]), {}],
  ['50 suites, one falls from 90% to 20%', repository(0.2), { fails: 100 }],
])('%s', { timeout: 1_800_000 }, async ([name, suites, goal]) => {
  const { fails, calls } = await simulate(suites, (suites.length > 1 ? 40 : 300) * (IS_FULL ? 10 : 1))
  if (IS_FULL) console.log(`| ${name} | ${fails.toFixed(1)}% | ${Math.round(calls)} |`)
  if (goal.fails) expect(fails).toBeGreaterThanOrEqual(goal.fails - 5)
  else expect(fails).toBeLessThanOrEqual(5)
  if (goal.calls) expect(calls).toBeLessThanOrEqual(goal.calls * 1.15)
})
