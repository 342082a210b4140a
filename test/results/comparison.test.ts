import { expect, test } from 'vitest'
import { comparisonMarkdown, comparisonText } from '../../src/report/comparison-text.js'
import { compareRuns } from '../../src/results/compare/compare.js'
import { readResultFile } from '../../src/results/store/result-file.js'
import { createProject } from '../support/project.js'
import { many, resultFile, row } from '../support/results.js'

const LATER = { start_time: '2026-01-02T10:00:00.000Z' }

function compare(before, after, gates) {
  const project = createProject({ 'old.json': before, 'new.json': after })
  const [reference, candidate] = ['old', 'new'].map((label) => ({
    ...readResultFile(project.path(`${label}.json`)),
    label,
  }))
  const comparison = compareRuns(reference, [candidate], gates)
  return {
    ...comparison.comparisons[0],
    comparison,
    passed: comparison.passed,
    text: comparisonText(comparison),
  }
}

test('a case that a filtered or cut-short run lacks did not run, and is neither removed nor added', () => {
  const whole = resultFile({ '@a': 'P', b: 'F' }, { suite_cases: 2 })
  for (const header of [{ suite_cases: 2 }, { complete: false }]) {
    const part = resultFile({ b: 'P' }, { ...LATER, ...header })
    const [later, earlier] = [compare(whole, part), compare(part, whole)]
    expect(later).toMatchObject({ removed: [], not_run: { before: [], after: ['@a'] } })
    expect(earlier).toMatchObject({ added: [], not_run: { before: ['@a'], after: [] } })
    expect(later.text).toContain('1 case did not run in new, and cannot be compared: @a.')
    expect(comparisonMarkdown(earlier.comparison)).toContain(
      'did not run in old, and cannot be compared: `@a`.',
    )
  }
  const shrunk = compare(whole, resultFile({ b: 'P' }, { ...LATER, suite_cases: 1 }))
  expect(shrunk).toMatchObject({ removed: [{ case_id: '@a' }], not_run: { before: [], after: [] } })
})

test('sorts cases by how their status changed, and leaves the baseline out', () => {
  const baseline = (outcome) => row('same', outcome, { configuration: 'without_skill' })
  const before = resultFile({
    same: 'P',
    fails: 'P',
    breaks: 'P',
    mended: 'F',
    back: 'E',
    skipped: 'P',
    gone: 'P',
  })
  const after = resultFile({
    same: 'P',
    fails: 'F',
    breaks: 'E',
    mended: 'P',
    back: 'P',
    skipped: 'S',
    fresh: 'F',
  })
  before.case_results.push(baseline('P'))
  after.case_results.push(baseline('F'))
  const result = compare(before, after, { failOnRegression: true })
  const ids = ['regressed', 'fixed', 'changed', 'added', 'removed'].map((kind) =>
    result[kind].map(({ case_id }) => case_id),
  )
  expect(ids).toEqual([['fails', 'breaks'], ['mended', 'back'], ['skipped'], ['fresh'], ['gone']])
  expect(result).toMatchObject({ passed: false, paired_test: { cases: 3 }, left_out: { no_verdict: 3 } })
  expect(result.text).toMatch(/fails +PASS +FAIL +the reply should contain "refund"/)
})

test('trials settle a change on these cases, and say nothing of other cases', () => {
  const run = (total, outcomes) => resultFile(many(total, (index) => row(`c${index}`, outcomes)))
  const few = compare(run(2, 'F'.repeat(50)), run(2, 'P'.repeat(50)))
  expect(few.paired_test).toMatchObject({ cases: 2, verdict: 'noise' })
  expect(few.text).toContain('rose by 100 points over 2 cases. That stands out from chance.')
  expect(few.text).not.toContain('On other cases')
  expect(compare(run(1, 'F'), run(1, 'P')).text).toMatch(
    /could be chance. To be sure, run both sides with --trials 4.\n.*does not stand out from chance/,
  )
  expect(compare(run(12, 'F'), run(12, 'P')).text).toContain('an improvement that stands out from chance')
  expect(compare(run(20, 'P'), run(20, 'F')).text).toMatch(
    /a decline that stands out.*\n {2}On other cases like these, expect -100/,
  )
})

test('a replay in the newer run is no sample, in either order, but can still regress', () => {
  const live = resultFile({ a: 'P', b: 'P' })
  const replayed = resultFile([row('a', 'F', { replayed: true }), row('b', 'P')], LATER)
  const result = compare(live, replayed, { failOnRegression: true })
  expect(result).toMatchObject({
    passed: false,
    paired_test: { cases: 1, difference: 0 },
    left_out: { replayed: 1 },
  })
  expect(result.text).toContain('FAIL, replayed')
  expect(compare(replayed, live).paired_test.cases).toBe(1)
  expect(compare(replayed, { ...live, start_time: '2026-02-01T00:00:00Z' }).paired_test.cases).toBe(2)
})

test('the token gate looks at one attempt of the shared cases', () => {
  const costing = (tokens) => resultFile([row('a', 'P', { input_tokens: tokens, output_tokens: 0 })])
  const passes = (before, after, limit = 10) =>
    compare(before, after, { maxTokenIncreasePercent: limit }).passed
  expect(passes(costing(100), costing(110))).toBe(true)
  expect(passes(costing(100), costing(111))).toBe(false)
  expect(passes(costing(100), costing(101), 0)).toBe(false)
  expect(passes(costing(100), resultFile({ a: 'PPP', added: 'P' }), 0)).toBe(true)
  expect(passes(costing(0), costing(0))).toBe(false)
  expect(passes(costing(0), costing(5))).toBe(false)
  expect(passes(costing(100), costing(0))).toBe(false)
  expect(passes(costing(100), resultFile({ other: 'P' }))).toBe(false)
})

test('no gate passes on an incomplete run, or on runs that share no case', () => {
  const gates = { failOnRegression: true }
  const killed = resultFile({ a: 'P' }, { complete: false })
  expect(compare(resultFile({ a: 'P', b: 'P' }), killed, gates).gates).toMatchObject([
    { passed: false, detail: expect.stringContaining('new is incomplete') },
  ])
  expect(compare(resultFile({ a: 'P' }), killed).passed).toBe(true)
  expect(compare(resultFile({ a: 'P' }), resultFile({ b: 'F' }), gates).passed).toBe(false)
})

test.each([
  ['every later case is skipped', { a: 'P', b: 'F' }, { a: 'S', b: 'S' }],
  ['every earlier case was skipped', { a: 'S' }, { a: 'F' }],
  ['the cases only ever broke', { a: 'E' }, { a: 'E' }],
  ['a later case could not load', { a: 'P', b: 'F' }, [row('a', 'P'), row('b', 'E', { broken: true })]],
])('no gate passes when %s', (_, before, after) => {
  const gates = { failOnRegression: true, failOnDecline: true, maxTokenIncreasePercent: 10 }
  expect(compare(resultFile(before), resultFile(after), gates).gates.map(({ passed }) => passed)).toEqual([
    false,
    false,
    false,
  ])
})

test('a fall that stands out fails both gates, noise only the stricter, and a known failure neither', () => {
  const passes = (before, after) =>
    compare(resultFile(before), resultFile(after, LATER), {
      failOnRegression: true,
      failOnDecline: true,
    }).gates.map(({ passed }) => passed)
  expect(passes({ a: 'PPPPPPPPPF' }, { a: 'PFFFFFFFFF' })).toEqual([false, false])
  expect(passes({ a: 'PPPP' }, { a: 'PPPF' })).toEqual([false, true])
  expect(passes({ a: 'PPPPP' }, [row('a', 'FFFFF', { known_failure: 'why' })])).toEqual([true, true])
  expect(passes({ a: 'P', b: 'P', c: 'F' }, { a: 'P', b: 'P', c: 'E' })).toEqual([true, true])
  expect(passes({ a: 'P', b: 'F', c: 'F' }, { a: 'P', b: 'E', c: 'E' })).toEqual([true, false])
  expect(passes({ a: 'PPPPF' }, { a: 'PPFEE' })).toEqual([true, true])
  expect(passes({ a: 'PPPPF' }, { a: 'PEEEE' })).toEqual([true, false])
})

const declineGate = (before, after) =>
  compare(resultFile(before), resultFile(after, LATER), { failOnDecline: true }).gates[0]

test("the agent's own errors count as not passed on both sides, and other errors do not", () => {
  const three = (outcomes) => ({ a: outcomes, b: outcomes, c: outcomes })
  const sound = three('PPPPPPPPPP')
  expect(declineGate(sound, three('PPPPPPCCCC'))).toMatchObject({
    passed: false,
    detail: expect.stringContaining('passed trials 30/30 → 18/30, crashes or timeouts 0 → 12'),
  })
  expect(declineGate(sound, three('PPPPPPEEEE')).passed).toBe(true)
  expect(declineGate(three('PPPPPPCCCC'), three('PPPPPPFFFF')).passed).toBe(true)
  expect(declineGate(three('PCCCCCCCCC'), three('PCCCCCCCCC')).detail).toContain(
    'a decline cannot be ruled out',
  )
})

test('a gate that no result could fail passes only when nothing is worse', () => {
  const checks = (...letters) => ({ checks: letters.map((trials) => ({ text: 'rule', trials })) })
  expect(declineGate({ a: 'P', b: 'F', c: 'F' }, { a: 'P', b: 'F', c: 'P' }).passed).toBe(true)
  expect(declineGate({ a: 'P', b: 'F', c: 'F' }, { a: 'F', b: 'P', c: 'P' })).toMatchObject({
    passed: false,
    detail: expect.stringMatching(
      /1 case: a \(passed trials 1\/1 → 0\/1: the reply.*too few.*run more trials/,
    ),
  })
  expect(declineGate([row('a', 'F', checks('F', 'P'))], [row('a', 'F', checks('F', 'F'))]).passed).toBe(false)
})

test('a check that falls inside a red case is a decline, unless the checks were edited', () => {
  const red = (leaks, more) => [
    row('a', 'F'.repeat(8), {
      checks: [
        { text: 'rule', trials: 'F'.repeat(8) },
        {
          text: 'rule',
          trials: (leaks ? 'F' : 'P').repeat(8),
          failure: leaks ? 'it says the password' : undefined,
        },
      ],
      ...more,
    }),
  ]
  const { gates, text } = compare(resultFile(red(false)), resultFile(red(true), LATER), {
    failOnDecline: true,
  })
  expect(gates).toMatchObject([
    { passed: false, detail: expect.stringContaining('a (8/8 → 0/8: it says the password)') },
  ])
  expect(text).toContain('0/8 → 0/8 (one check fell 8/8 → 0/8: it says the password)')
  expect(declineGate(red(false), red(true, { checks_digest: 'other' })).passed).toBe(true)
})

test('advises only a number of trials that someone could afford', () => {
  const run = (failures) => resultFile({ a: 'F'.repeat(failures).padEnd(20, 'P') })
  expect(compare(run(9), run(10)).text).toMatch(
    /could be chance\. More trials are unlikely to be worth their cost/,
  )
  // So few trials would settle it, but there are too many cases to run them all that often.
  const wide = (passes) =>
    resultFile(
      Object.fromEntries(Array.from({ length: 100 }, (_, id) => [`c${id}`, id < passes ? 'P' : 'F'])),
    )
  const { exact_test, text } = compare(wide(50), wide(51))
  expect(exact_test.trials_to_settle).toBeLessThanOrEqual(30)
  expect(text).toContain('More trials are unlikely to be worth their cost')
})

test('every case whose rate moved is listed, the largest fall first, without the trials that broke', () => {
  const { text, exact_test } = compare(
    resultFile({ up: 'PFFF', still: 'PF', slips: 'PPPF', falls: 'PPPF' }),
    resultFile({ up: 'PPPE', still: 'PPFF', slips: 'PPFF', falls: 'FFFF' }),
  )
  expect(text.match(/\w+ +\d\/\d → \d\/\d/g)).toEqual([
    'falls  3/4 → 0/4',
    'slips  3/4 → 2/4',
    'up     1/4 → 3/3',
  ])
  expect(exact_test.cases).toBe(4)
  expect(text).toContain('The test weighs a case by its usable trials')
})

test('a case that regressed names every check that changed', () => {
  const graded = (status, ...passes) =>
    resultFile([
      row('a', status[0], {
        grading: {
          status,
          assertion_results: passes.map((passed, index) => ({
            text: 'rule',
            passed,
            evidence: `said ${index}`,
          })),
        },
      }),
    ])
  const { evidenceOf, text } = compare(graded('PASS', true, true, true), graded('FAIL', false, true, false))
  expect(evidenceOf('a').checks.map(({ failures }) => failures)).toEqual([
    { before: [], after: ['said 0'] },
    { before: [], after: ['said 2'] },
  ])
  expect(text).toContain('said 0; said 2')
})

test('says what differed in the engine, the model and the skill', () => {
  const { text } = compare(
    resultFile(
      {},
      {
        model_name: 'm1',
        engine_digest: 'a',
        skill_files: { 'SKILL.md': '1', 'old.md': '1', 'same.md': '1' },
      },
    ),
    resultFile(
      {},
      {
        model_name: 'm2',
        engine_digest: 'b',
        skill_files: { 'SKILL.md': '2', 'new.md': '1', 'same.md': '1' },
      },
    ),
  )
  expect(text.split('What differed\n')[1].trim().split(/\n */).slice(1)).toEqual([
    'model            m1 → m2',
    'engine settings  changed',
    'file changed     SKILL.md',
    'file added       new.md',
    'file removed     old.md',
  ])
})

test('the Markdown of a large comparison fits a comment, and keeps its gates', () => {
  const run = (outcome) => resultFile(many(3000, (index) => row(`case-${index}`, outcome)))
  const markdown = comparisonMarkdown(compare(run('P'), run('F'), { failOnRegression: true }).comparison)
  expect(Buffer.byteLength(markdown)).toBeLessThan(65_536)
  expect(markdown).toMatch(/3,000 cases regressed[\s\S]*… and [\d,]+ more/)
})
