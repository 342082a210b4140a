import { expect, test } from 'vitest'
import { allPass, anyPass, pairedTest, wilsonInterval } from '../../src/results/statistics.js'
import { trialStats } from '../../src/results/trial-stats.js'
import { many } from '../support/results.js'

const near = (value) => expect.closeTo(value, 9)
const times = (total, value) => Array(total).fill(value)

// SciPy 1.10.1: stats.binomtest(passes, n).proportion_ci(method='wilson')
test.each([
  [0, 1, 0, 0.7934506856227626],
  [3, 4, 0.30064184258240184, 0.9544127391902995],
  [5, 5, 0.5655175352168251, 1],
  [0, 10, 0, 0.27753279986288926],
  [81, 263, 0.2552885198782742, 0.36620957698280004],
])('the Wilson interval of %i in %i', (passes, n, low, high) => {
  expect(wilsonInterval(passes, n)).toEqual([near(low), near(high)])
})

// stats.hypergeom.sf(0, n, passes, k) and stats.hypergeom.pmf(k, n, passes, k)
test.each([
  [3, 5, 2, 0.9, 0.3],
  [3, 10, 3, 0.7083333333333333, 0.008333333333333333],
  [9, 10, 5, 1, 0.5],
  [37, 200, 10, 0.8773745673794602, 1.5515124900677956e-8],
])('pass@k and pass^k of %i in %i, for k = %i', (passes, n, k, any, all) => {
  expect([anyPass(passes, n, k), allPass(passes, n, k)]).toEqual([near(any), near(all)])
})

// r = stats.ttest_1samp(differences + [1, -1], 0); r.pvalue, and r.confidence_interval() cut to [-1, 1]
test.each([
  [[1], 0.6666666666666667, -1, 1, 'noise'],
  [[1, 0], 0.6376180914006018, -1, 1, 'noise'],
  [[1, 0, -1], 1, -1, 1, 'noise'],
  [
    [...times(6, 1), ...times(14, 0)],
    0.030253612077826588,
    0.028657279176587475,
    0.516797266277958,
    'better',
  ],
  [
    [0.4, 0.2, 0, -0.2, 0.6, 0.8, 0.4, 0.2, 1],
    0.10874050931406704,
    -0.08200882273419258,
    0.7001906409160108,
    'noise',
  ],
  [
    [...times(30, -1), ...times(12, 1), ...times(959, 0)],
    0.0065962338328900885,
    -0.030882605790961304,
    -0.005009717239945975,
    'worse',
  ],
])('the paired test agrees with SciPy (%#)', (differences, p, low, high, verdict) => {
  expect(pairedTest(differences)).toMatchObject({
    p_value: near(p),
    interval: [near(low), near(high)],
    verdict,
  })
})

test('errors are counted apart, and are no part of a rate', () => {
  const stats = (...statuses) => trialStats(statuses.map((status) => ({ status })))
  expect(stats('PASS', 'ERROR', 'FAIL', 'PASS', 'PASS')).toEqual({
    trials: 5,
    passes: 3,
    failures: 1,
    errors: 1,
    flaky: true,
    pass_rate: 0.75,
    interval: wilsonInterval(3, 4),
    pass_at_k: { 1: 0.75, 2: 1, 3: 1, 4: 1 },
    pass_hat_k: { 1: 0.75, 2: near(0.5), 3: near(0.25), 4: 0 },
  })
  expect(stats('PASS', 'ERROR')).toMatchObject({ flaky: false, pass_rate: 1 })
  expect(stats('ERROR', 'ERROR')).toMatchObject({ flaky: false, pass_rate: null, interval: null })
})

/** The share of 2,000 seeded comparisons that claim a change. `chances` gives a case's two true pass rates. */
function claimRate(cases, [trialsBefore, trialsAfter], chances) {
  let state = 20_260_101
  const random = () => {
    state = (state * 48_271) % 2_147_483_647
    return state / 2_147_483_647
  }
  const observe = (chance, trials) => times(trials, 0).filter(() => random() < chance).length / trials
  const difference = () => {
    const [before, after] = chances(random)
    return observe(after, trialsAfter) - observe(before, trialsBefore)
  }
  return (
    many(2000, () => pairedTest(many(cases, difference))).filter(({ verdict }) => verdict !== 'noise')
      .length / 2000
  )
}

const NO_CHANGE = {
  'coin flips': () => [0.5, 0.5],
  'cases that mostly pass': () => [0.9, 0.9],
  'cases of mixed difficulty': (random) => times(2, random()),
  'cases that move, but not on average': (random) => [random(), random()],
}

test.each(Object.keys(NO_CHANGE))('with no real change, at most about 1 in 20 claim one: %s', (name) => {
  const rates = [3, 10, 30, 100].flatMap((cases) =>
    [
      [1, 1],
      [5, 5],
      [1, 10],
    ].map((trials) => claimRate(cases, trials, NO_CHANGE[name])),
  )
  // 5%, and three standard errors of the simulation.
  expect(Math.max(...rates)).toBeLessThan(0.065)
})

test('a real change is found', () => {
  expect(claimRate(30, [5, 5], () => [0.6, 0.8])).toBeGreaterThan(0.8)
})
