import { expect, test } from 'vitest'
import { Catalog } from '../../src/suite/select/catalog.js'
import { CASE, ENGINE, loadEval, PROMPT } from '../support/load.js'

const SUITE = `name: shop
engine:
  name: stub
  model: { provider: acme, name: base }
  custom: { transport: local, kwargs: { a: 1, b: 2 }, local: { command: agent, args: [x, y] } }
cases: { files: "*.spec.yaml" }
matrix:
  same:
  small: { model: { name: mini }, custom: { kwargs: { b: 3 }, local: { args: [z] } } }
`
const files = {
  'api.spec.yaml': `${PROMPT}judge: { type: agent_judge, model: acme/judge, criteria: [Greets] }`,
  'b.spec.yaml': CASE,
}

test('each cell is a suite, with its part merged over the engine, and all have the same judge', async () => {
  const { suites, errors } = await loadEval(SUITE, { files })
  const [same, small] = suites

  expect(errors).toEqual([])
  expect(suites.map(({ name, label }) => [name, label])).toEqual([
    ['shop [same]', 'same'],
    ['shop [small]', 'small'],
  ])
  expect(suites.map(({ engine }) => engine.connection)).toMatchObject([
    { provider: 'acme', model: 'base' },
    { provider: 'acme', model: 'mini' },
  ])
  expect(suites.map(({ engine }) => engine.transport.args.length)).toEqual([2, 1])
  expect(Object.keys(small.engine.kwargs)).toEqual(['a', 'b'])
  expect(small.cases[0].judges).toEqual(same.cases[0].judges)
})

test('a fault in a cell breaks that cell alone, at its line', async () => {
  const { suites, errors } = await loadEval(`${SUITE}  bad: { model: { nmae: x } }`, { files })
  expect(suites.map((suite) => 'errors' in suite)).toEqual([false, false, true])
  expect(errors).toEqual([expect.stringMatching(/^eval.yaml:10:19: unknown key "nmae"/)])
})

test('cells may be whole engines', async () => {
  const { suites } = await loadEval(
    'cases: { files: a.yaml }\nmatrix: { a: { name: codex }, b: { name: opencode } }',
  )
  expect(suites.map(({ engine }) => engine.kind)).toEqual(['codex', 'opencode'])
})

test('an option that makes the cells alike is an error', async () => {
  const { suites, project } = await loadEval(SUITE, {
    files: { ...files, 'e.yaml': ENGINE },
    options: { model: 'm' },
  })
  expect(suites[1].errors).toContainEqual(
    expect.objectContaining({ message: expect.stringContaining('--model replaces') }),
  )
  const replaced = await loadEval(SUITE, { files, options: { engineConfig: project.path('e.yaml') } })
  expect([replaced.suites.length, replaced.warnings]).toEqual([
    1,
    expect.arrayContaining([expect.stringContaining('matrix is not run')]),
  ])
})

test('a case file selects its case in every cell, also when it is named like a test', async () => {
  const { project } = await loadEval(SUITE, { files })
  const catalog = new Catalog({ projectRoot: project.root, options: {}, env: {}, outputs: [] })
  for (const filter of [project.path('api.spec.yaml'), 'api.spec.yaml', 'api.spec']) {
    const selections = await catalog.select([filter])
    expect(
      selections.map((each) => [each.suite.label, ...catalog.casesOf(each).map(({ id }) => id)]),
    ).toEqual([
      ['same', 'api.spec'],
      ['small', 'api.spec'],
    ])
  }
})
