import { expect, test } from 'vitest'
import { variantsOf } from '../../src/suite/types.js'
import { findFiles } from '../../src/system/globs.js'
import { loadEval } from '../support/load.js'

const SUITE = `engine: { name: claude_code }
benchmark: { enabled: true }
judge: { type: rule_based, success: [{ exit_code: 0 }] }
cases: { defaults: { trials: 3, expect: { must_contain: a } } }
`
const LIST = [
  { query: 'no {{x}}', should_trigger: false },
  { query: 'one', should_trigger: true },
  { query: '007', should_trigger: true },
]

test.for([
  ['{ should: [one, 007], should_not: "no {{x}}" }', {}],
  ['t.json', { 't.json': LIST }],
  ['t.csv', { 't.csv': 'Query;Should trigger\nno {{x}};FALSE\none;yes\n007;1' }],
])('triggers: %s', async ([triggers, files]) => {
  const { suite, errors, warnings } = await loadEval(`${SUITE}triggers: ${triggers}`, { files })
  expect([errors, warnings]).toEqual([[], []])
  expect(
    suite.cases.map(({ id, trigger, turns, expect }) => [
      id,
      trigger,
      turns[0].text,
      ...expect.map(({ name }) => name),
    ]),
  ).toEqual([
    ['trigger-1', 'should', 'one', 'skill_used'],
    ['trigger-2', 'should', '007', 'skill_used'],
    ['no-trigger-1', 'should_not', 'no {{x}}', 'skill_not_used'],
  ])
  for (const each of suite.cases)
    expect([each.judges, each.trials, variantsOf(suite, each)]).toEqual([[], 3, ['with_skill']])
  expect(await findFiles(suite.skills[0].files)).toEqual(['SKILL.md', 'a.yaml'])
})

test.for([
  ['{ should: [] }', /has no request/],
  ['{ should: a, shuld_not: b }', /Did you mean "should_not"/],
  ['{ should: a, should_not: a }', /both should and should not/],
  ['gone.json', /there is no file gone.json/],
  ['t.json', /^t.json:1:2: a trigger needs query/],
])('triggers: %s is refused', async ([triggers, message]) => {
  const { errors } = await loadEval(`${SUITE}triggers: ${triggers}`, {
    files: { 't.json': '[{"query": "a"}]' },
  })
  expect(errors).toEqual([expect.stringMatching(message)])
})

test('triggers with no skill to use are refused', async () => {
  const { errors } = await loadEval(`${SUITE}skills: []\ntriggers: { should_not: a }`)
  expect(errors).toEqual([expect.stringContaining('triggers needs a skill')])
})
