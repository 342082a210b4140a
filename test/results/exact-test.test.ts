import { spawnSync } from 'node:child_process'
import { expect, test } from 'vitest'
import { exactTest } from '../../src/results/exact/exact-test.js'
import { findFalls } from '../../src/results/exact/falls.js'
import { many } from '../support/results.js'
import { alarmRate, caseOf, observe, seeded } from '../support/simulation.js'

const strata = (trials, before, after) =>
  before.map((passes, index) => ({ before: { passes, trials }, after: { passes: after[index], trials } }))
const same = (total, trials, from, to) => strata(trials, Array(total).fill(from), Array(total).fill(to))

function findDeclines(suites) {
  const tested = suites.map((cases) => cases.map(caseOf))
  const { singles, ...rest } = findFalls(tested)
  return { ...rest, cases: suites.flat().filter((_, index) => singles.has(tested.flat()[index])) }
}

test('known values', () => {
  expect(exactTest(strata(5, [2, 3, 1, 4, 2], [4, 5, 4, 5, 3]))).toMatchObject({
    p: expect.closeTo(0.013367, 6),
    stands_out: true,
    difference: expect.closeTo(0.36, 9),
    trials_to_settle: null,
  })
  expect(exactTest(strata(3, [0, 0, 0, 3], [3, 3, 3, 3])).p).toBeCloseTo(0.00025, 9)
  expect(exactTest(same(3, 5, 5, 5))).toMatchObject({ p: 1, difference: 0, trials_to_settle: null })
  expect(exactTest([])).toBeNull()
})

const SCIPY = `
import json, sys, numpy
from scipy import stats
def p(table):
    chances, seen = numpy.ones(1), 0
    for case in table:
        b, a = case['before'], case['after']
        law = stats.hypergeom(b['trials'] + a['trials'], b['passes'] + a['passes'], a['trials'])
        chances, seen = numpy.convolve(chances, law.pmf(range(a['trials'] + 1))), seen + a['passes']
    return min(1, 2 * min(chances[:seen + 1].sum(), chances[seen:].sum()))
def fisher(case):
    cells = [[side['passes'], side['trials'] - side['passes']] for side in (case['after'], case['before'])]
    return min(1, 2 * min(stats.fisher_exact(cells, tail)[1] for tail in ('less', 'greater')))
print(json.dumps([[p(table), fisher(table[0])] for table in json.load(sys.stdin)]))`

const python = ['/usr/bin/python3', 'python3'].find(
  (name) => spawnSync(name, ['-c', 'import scipy']).status === 0,
)

test.runIf(python)('p agrees with SciPy on generated tables', () => {
  const random = seeded()
  const upTo = (most) => 1 + Math.floor(random() * most)
  const tables = Array.from({ length: 120 }, (_, index) => {
    const [most, shift] = [[1, 4, 12, 600][index % 4], (random() - 0.5) / (index % 4 === 3 ? 10 : 1)]
    return many(upTo(12), () => {
      const chance = random()
      return {
        before: observe(random, chance, upTo(most)),
        after: observe(random, chance + shift, upTo(most)),
      }
    })
  })
  const answers = JSON.parse(spawnSync(python, ['-c', SCIPY], { input: JSON.stringify(tables) }).stdout)

  expect(answers.filter(([p]) => p < 0.05).length).toBeGreaterThan(20)
  for (const [index, table] of tables.entries()) {
    const ratios = [table, table.slice(0, 1)].map((each, which) => exactTest(each).p / answers[index][which])
    expect(ratios, JSON.stringify(table)).toEqual([expect.closeTo(1, 7), expect.closeTo(1, 7)])
  }
})

test('2,000 cases of one trial give the sign test, and 2,000 of 20 trials a p that is a number', () => {
  // scipy.stats.binomtest(950, 2000).pvalue
  expect(exactTest([...same(950, 1, 0, 1), ...same(1050, 1, 1, 0)]).p).toBeCloseTo(0.026824146240280348, 9)
  expect(exactTest(same(2000, 20, 10, 10))).toMatchObject({ p: 1, stands_out: false })
  expect(exactTest(same(2000, 20, 19, 1))).toMatchObject({ p: 0, stands_out: true })
})

test.each([
  [1, 10, 0.9, 0.5],
  [3, 10, 0.2, 0.9],
  [5, 5, 0.6, 0.8],
  [30, 1, 0.5, 0.5],
])(
  'the interval holds the true difference, and 0 only as noise: %i cases of %i trials',
  (cases, trials, from, to) => {
    const random = seeded()
    const tests = many(400, () =>
      exactTest(
        many(cases, () => ({ before: observe(random, from, trials), after: observe(random, to, trials) })),
      ),
    )
    const holds = ({ interval: [low, high] }, value) => low <= value && value <= high

    expect(tests.filter((each) => holds(each, to - from)).length / tests.length).toBeGreaterThan(0.94)
    for (const each of tests) {
      expect(holds(each, each.difference)).toBe(true)
      expect(each.stands_out ? each.interval[0] * each.interval[1] >= 0 : holds(each, 0)).toBe(true)
    }
  },
)

test('the trials that are said to settle a difference find it about four times in five', () => {
  const { trials_to_settle: trials } = exactTest(same(3, 5, 4, 3))
  const found = alarmRate({ cases: 3, trials, chances: () => [0.8, 0.6], comparisons: 500 })
  expect(found).toBeGreaterThan(0.74)
  expect(found).toBeLessThan(0.9)
})

test.for([1, 2, 3, 4, 5])('with %i cases that all collapse, the trials said to settle it do', (cases) => {
  const { trials_to_settle: trials } = exactTest(same(cases, 1, 1, 0))
  expect(exactTest(same(cases, trials, trials, 0)).stands_out).toBe(true)
})

test('a case that collapses is found while another rises, and a rise is no decline', () => {
  const cases = strata(10, [9, 1, 5], [1, 9, 5])
  expect(findDeclines([cases])).toEqual({ overall: false, suites: [], cases: [cases[0]] })
  expect(findDeclines([same(3, 10, 1, 9)])).toEqual({ overall: false, suites: [], cases: [] })
  // 5/5 to 0/5 has p = 0.008, which stands out among three cases and not among seven.
  const amid = (others) =>
    findDeclines([[...strata(5, [5, 0], [0, 5]), ...same(others, 5, 3, 3)]]).cases.length
  expect([amid(1), amid(5)]).toEqual([1, 0])
})

test('over a repository, one suite can decline alone, and all can a little', () => {
  const steady = Array.from({ length: 49 }, () => same(3, 5, 4, 4))
  expect(findDeclines([...steady, same(3, 5, 5, 1)])).toMatchObject({ overall: false, suites: [49] })
  expect(findDeclines(steady.map(() => same(1, 1, 1, 0)))).toEqual({ overall: true, suites: [], cases: [] })
})

test.each([
  [1, 2000],
  [10, 1000],
])('with no real change, at most 1 in 20 comparisons of %i suites fail', (suites, comparisons) => {
  expect(
    alarmRate({ suites, cases: 3, trials: 10, chances: () => [0.5, 0.5], comparisons }),
  ).toBeLessThanOrEqual(0.05)
})

// EVALCASE_SIMULATE=1 prints the table of docs/reference/comparing.md.
test.runIf(process.env.EVALCASE_SIMULATE)('false alarms and power', { timeout: 1_800_000 }, () => {
  const unchanged = [() => [0.5, 0.5], () => [0.9, 0.9], (random) => Array(2).fill(random())]
  const rows = [
    [3, 10],
    [5, 5],
    [10, 10],
  ].map(([cases, trials]) => {
    const rate = (suites, chances) => alarmRate({ suites, cases, trials, chances })
    const falseAlarms = (suites) => Math.max(...unchanged.map((chances) => rate(suites, chances)))
    return {
      size: `${cases} × ${trials}`,
      'no change': falseAlarms(1),
      'no change, 50 suites': falseAlarms(50),
      '80% to 60%': rate(1, () => [0.8, 0.6]),
      '90% to 20%': rate(1, () => [0.9, 0.2]),
      '90% to 20% in 1 of 50 suites': rate(50, (_, suite) => [0.9, suite === 0 ? 0.2 : 0.9]),
    }
  })
  console.table(rows)
  for (const row of rows)
    expect(Math.max(row['no change'], row['no change, 50 suites'])).toBeLessThanOrEqual(0.05)
})
