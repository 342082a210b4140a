import fs from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { parse } from 'yaml'
import { REPOSITORY } from '../support/project.js'
import { blocksOf, examplesProject, expectShown, follow, readerProject } from '../support/walkthrough.js'

/** What `npm run examples` does, in a copy. */
function runExamples(project, ...args) {
  const { scripts } = JSON.parse(fs.readFileSync(join(REPOSITORY, 'package.json'), 'utf8'))
  return project.vitest([...scripts.examples.split(' ').slice(1), ...args])
}

const readmeBlock = (wanted) => blocksOf('README.md').find(({ language }) => language === wanted).code

test('the examples are green with no warning, and the reviewer needs its skill', async () => {
  const project = examplesProject()
  const { code, out } = await runExamples(project)
  const [reviewer, analyst, refunds] = ['patch-reviewer', 'csv-analyst', 'refund-agent'].map((name) =>
    project.results(`examples/.evalcase/${name}`),
  )

  expect(code, out).toBe(0)
  expect(out).toContain('10 passed (10)')
  expect([reviewer, analyst, refunds].flatMap(({ result }) => result.warnings)).toEqual([])
  const baseline = reviewer.result.case_results.filter((row) => row.configuration === 'without_skill')
  expect(Object.fromEntries(baseline.map((row) => [row.case_id, row.status]))).toEqual({
    'bare-except': 'FAIL',
    'clean-fix': 'PASS',
    credential: 'FAIL',
    'sql-injection': 'FAIL',
  })
  expect(analyst.read('by-region/with_skill/outputs/agent/run/answer.csv')).toBe('north,3650\nsouth,2350')
  expect(refunds.rows['over-limit'].turn_results[1].content).toBe('Refund all $920.')
})

test('the README shows the failing example and its real output', async () => {
  const project = examplesProject()
  const { code, out } = await runExamples(project, 'examples/refund-agent/evals/failing.yaml')

  expect(code).toBe(1)
  expectShown(out, readmeBlock('text'))
  expect(parse(readmeBlock('yaml'))).toEqual(
    parse(project.read('examples/refund-agent/evals/failing/split-refund.yaml')),
  )
})

test('docs/getting-started.md works from an empty folder', async () => {
  expect(await follow('docs/getting-started.md', readerProject())).toEqual([0, 0, 0, 0, 0, 0])
})

test('docs/improving-a-skill.md goes from a failure, by a regression, to a fix', async () => {
  const project = examplesProject()
  const codes = await follow('docs/improving-a-skill.md', project, 'examples/patch-reviewer')
  const feedback = project.read('examples/patch-reviewer/.evalcase/patch-reviewer/iteration-1/feedback.md')

  expect(codes).toEqual([1, 0, 1, 1, 0, 0])
  expect(feedback).toContain('The skill says nothing about shell commands.')
})
