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

test('says when a run has only some of the cases', () => {
  const before = resultFile({ a: 'P', b: 'F' }, { suite_cases: 2 })
  const note = "only some of its suite's cases"
  expect(compare(before, resultFile({ b: 'P' }, { ...LATER, suite_cases: 2 })).text).toContain(note)
  expect(compare(before, resultFile({ b: 'P' }, { ...LATER, suite_cases: 1 })).text).not.toContain(note)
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
  expect(few.text).toContain('+100 points over 2 cases, an improvement that stands out from noise')
  expect(few.text).not.toContain('On other cases')
  expect(compare(run(1, 'F'), run(1, 'P')).text).toMatch(
    /does not stand out from noise.*\n {2}About 4 trials/,
  )
  expect(compare(run(12, 'F'), run(12, 'P')).text).toContain('an improvement that stands out from noise')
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
  expect(passes({ a: 'PPP' }, { a: 'PPF' })).toEqual([false, true])
  expect(passes({ a: 'PPPPP' }, [row('a', 'FFFFF', { known_failure: 'why' })])).toEqual([true, true])
  expect(passes({ a: 'P', b: 'P', c: 'F' }, { a: 'P', b: 'P', c: 'E' })).toEqual([true, true])
  expect(passes({ a: 'P', b: 'F', c: 'F' }, { a: 'P', b: 'E', c: 'E' })).toEqual([true, false])
  expect(passes({ a: 'PPPPF' }, { a: 'PPFEE' })).toEqual([true, true])
  expect(passes({ a: 'PPPPF' }, { a: 'PEEEE' })).toEqual([true, false])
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
    'model               m1 → m2',
    'engine settings     changed',
    'skill file changed  SKILL.md',
    'skill file added    new.md',
    'skill file removed  old.md',
  ])
})

test('the Markdown of a large comparison fits a comment, and keeps its gates', () => {
  const run = (outcome) => resultFile(many(3000, (index) => row(`case-${index}`, outcome)))
  const markdown = comparisonMarkdown(compare(run('P'), run('F'), { failOnRegression: true }).comparison)
  expect(Buffer.byteLength(markdown)).toBeLessThan(65_536)
  expect(markdown).toMatch(/3,000 cases regressed[\s\S]*… and [\d,]+ more/)
})
