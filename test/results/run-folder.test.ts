import fs from 'node:fs'
import { expect, test } from 'vitest'
import { createProject } from '../support/project.js'
import { contains, suiteFiles } from '../support/suite.js'

const visible = (project, folder) =>
  fs.readdirSync(project.path(folder)).filter((name) => !name.startsWith('.') && name !== 'decision.json')

test('two suites of one name keep their own folders, and runs side by side their own iterations', async () => {
  const project = createProject({
    ...suiteFiles({ folder: 'one', cases: { first: contains('hi') } }),
    ...suiteFiles({ folder: 'two', cases: { second: contains('hi') } }),
  })
  const runs = await Promise.all([project.evalcase(['run']), project.evalcase(['run'])])
  const caseIds = visible(project, '.evalcase').map((suite) =>
    ['iteration-1', 'iteration-2'].map(
      (run) => JSON.parse(project.read(`.evalcase/${suite}/${run}/result.json`)).case_results[0].case_id,
    ),
  )

  expect(runs.map(({ code }) => code)).toEqual([0, 0])
  expect(caseIds.sort()).toEqual([
    ['first', 'first'],
    ['second', 'second'],
  ])
  expect(project.read('.evalcase/.gitignore')).toBe('*\n')
})

test('--output-dir has a folder a suite, or the iterations themselves for one eval file, and loses nothing', async () => {
  const project = createProject({
    ...suiteFiles({
      cases: { a: { id: '../result.json', ...contains('hi') }, b: { id: 'result.json', ...contains('hi') } },
    }),
    'direct/iteration-7/notes.txt': 'mine',
  })
  await project.evalcase(['run', '--output-dir', '../nested'])
  const { out } = await project.evalcase(['run', 'evals/eval.yaml', '--output-dir', 'direct'])

  expect(project.results('../nested/demo').statuses).toEqual({
    '../result.json': 'PASS',
    'result.json': 'PASS',
  })
  expect(visible(project, 'direct')).toEqual(['iteration-7', 'iteration-8'])
  expect(project.read('direct/iteration-7/notes.txt')).toBe('mine')
  expect(out).toContain('direct/iteration-8')
  expect(['.evalcase', 'direct/.gitignore'].filter((name) => fs.existsSync(project.path(name)))).toEqual([])
})
