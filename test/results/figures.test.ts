import { execFileSync } from 'node:child_process'
import { expect, test } from 'vitest'
import { findingsByCheck } from '../../src/results/by-check.js'
import { figureChanges } from '../../src/results/figure-changes.js'
import { figuresOf } from '../../src/results/figures.js'
import { readResultFile, resultsOf } from '../../src/results/store/result-file.js'
import { createProject } from '../support/project.js'
import { many, resultFile, row } from '../support/results.js'
import { seeded } from '../support/simulation.js'

const near = (value) => expect.closeTo(value, 9)
const open = (rows, header) =>
  resultsOf(readResultFile(createProject({ 'result.json': resultFile(rows, header) }).root))

function rowOf({ expected, trials }, index) {
  const spent = { duration_ms: 1, input_tokens: 0, output_tokens: 0 }
  const stored = trials.map(({ quality, label }) =>
    quality === undefined
      ? { ...spent, status: 'ERROR' }
      : { ...spent, status: 'PASS', scores: { quality }, label },
  )
  return {
    case_id: `c${index}`,
    status: 'PASS',
    expected_label: expected,
    scores: { quality: 0 },
    trials: stored,
  }
}

test('percentiles, F1 and the intervals agree with NumPy, SciPy and scikit-learn', () => {
  const random = seeded()
  const pick = (letters) => letters[Math.floor(random() * letters.length)]
  const cases = many(300, (index) => ({ expected: pick('aabbc'), level: random(), trials: 1 + (index % 3) }))
  const sides = [0.6, 0.8].map((skill) =>
    cases.map(({ expected, level, trials }) => ({
      expected,
      trials: many(trials, (trial) =>
        trial === 2 && random() < 0.2
          ? {}
          : { quality: level + skill * random(), label: random() < skill ? expected : pick('abcx') },
      ),
    })),
  )
  const input = JSON.stringify(sides)
  const theirs = JSON.parse(
    execFileSync('/usr/bin/python3', [`${import.meta.dirname}/figures.py`], { input }),
  )
  const [before, after] = sides.map((side) => side.map(rowOf))
  const figures = figuresOf(before)
  const changes = figureChanges(before.map((each, index) => [each, after[index]]))

  expect(Object.keys(theirs.values)).toHaveLength(16)
  for (const [name, value] of Object.entries(theirs.values))
    expect(figures[name].value, name).toEqual(near(value))
  expect(figures.quality.interval).toEqual(theirs.mean.map(near))
  expect(changes.quality.interval).toEqual(theirs.difference.map(near))
  expect(open({ a: 'P', b: 'P', c: 'E' }).figures.pass_rate.interval).toEqual(theirs.wilson.map(near))
  // Resampling is random, so these ends agree only to within a sixth of the interval's width.
  for (const [name, [low, high]] of Object.entries(theirs.resampled)) {
    const [ourLow, ourHigh] = changes[name].interval
    expect(Math.max(Math.abs(ourLow - low), Math.abs(ourHigh - high)), name).toBeLessThan((high - low) / 6)
  }
  expect([changes.quality.moved, changes.f1.moved, changes.seconds.moved]).toEqual([true, true, false])
})

const scored = (id, outcome, quality, more) =>
  row(id, outcome, {
    scorers: ['checks.ts quality'],
    scores: quality === undefined ? undefined : { quality },
    ...more,
  })
const nine = many(9, (index) => scored(`c${index}`, 'P', 0.9))
const AT_LEAST = { quality: { min: 0.9 } }

test.each([
  ['equals its bound', nine, AT_LEAST, true, 'quality 0.9 meets its minimum of 0.9'],
  ['is just below', [scored('a', 'P', 0.899_999)], AT_LEAST, false, '0.899999 is below its minimum of 0.9'],
  [
    'is above its most',
    nine,
    { 'seconds.p95': { max: 0.5 } },
    false,
    'seconds.p95 1 is above its maximum of 0.5',
  ],
  ['lost a tenth to errors', [...nine, scored('e', 'E')], AT_LEAST, true, 'meets its minimum'],
  ['lost more', [...nine, scored('e', 'E'), scored('f', 'E')], AT_LEAST, false, '19% of its attempts broke'],
  [
    'lost nothing to the errors of other cases',
    [...nine, row('e', 'E'), row('f', 'E')],
    AT_LEAST,
    true,
    'meets its minimum',
  ],
  ['lost all to errors', [scored('e', 'E')], AT_LEAST, false, 'since every case is an ERROR'],
  [
    'is misspelt',
    nine,
    { qualty: { min: 0 } },
    false,
    'the figures are pass_rate, quality, seconds, tokens;',
  ],
  ['is a key of every object', nine, { toString: { min: 0 } }, false, 'no figure of this run'],
  ['was not reported', nine, { cost: { max: 1 } }, false, 'no figure of this run'],
  [
    'was reported by half',
    [row('a', 'P'), row('b', 'P', { input_tokens: 0, output_tokens: 0 })],
    { tokens: { max: 500 } },
    false,
    '50% of its attempts',
  ],
  [
    'is of a tag',
    [...nine, row('s', 'PE', { tags: ['safety'] })],
    { 'pass_rate.safety': { min: 1 } },
    false,
    '50% is below',
  ],
])('a limit on a figure that %s', (_, rows, limits, passed, words) => {
  const { decision } = open(rows, { gate: { min_pass_rate: 0, limits } })
  expect([decision.passed, decision.reasons.at(-1).text]).toEqual([passed, expect.stringContaining(words)])
})

test('a part checks no limit whose cases it left out, and fails one whose cases all broke', () => {
  const passes = (rows) =>
    open(rows, { suite_cases: 9, gate: { min_pass_rate: 0, limits: AT_LEAST } }).decision.passed
  expect([passes([row('a', 'P')]), passes([row('a', 'P'), scored('e', 'E')])]).toEqual([true, false])
})

test('scores of too many names fail the run, and say why', () => {
  const { decision } = open(many(101, (index) => row(`c${index}`, 'P', { scores: { [`s${index}`]: 1 } })))
  expect([decision.passed, decision.reasons.at(-1).text]).toEqual([
    false,
    expect.stringContaining('can have 100'),
  ])
})

test('checks are told apart by what they say of two sides', () => {
  const side = (cases) =>
    Object.entries(cases).map(([case_id, checks]) => ({
      case_id,
      checks: Object.entries(checks).map(([text, trials]) => ({ text, trials })),
    }))
  const before = side({ a: { x: 'FF', y: 'PP', z: 'FF', cut: '--' }, b: { x: 'PP', y: 'PP' } })
  const after = side({ a: { x: 'PP', y: 'PP', z: 'FF', cut: 'PP' }, b: { x: 'PF', y: 'P-' } })
  expect(
    findingsByCheck([before, after]).map(({ text, finding, case_ids }) => `${text} ${finding} ${case_ids}`),
  ).toEqual(['x differs a', 'x differs b', 'z never_holds a', 'y always_holds a,b'])
})
