import fs from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { parse } from 'yaml'
import { completion, lastMessage } from '../support/models.js'
import { REPOSITORY } from '../support/project.js'
import { serve } from '../support/server.js'
import {
  blocksOf,
  examplesProject,
  expectShown,
  follow,
  nodeProject,
  readerProject,
} from '../support/walkthrough.js'

/** What `npm run examples` does, in a copy. */
function runExamples(project, ...args) {
  const { scripts } = JSON.parse(fs.readFileSync(join(REPOSITORY, 'package.json'), 'utf8'))
  return project.vitest([...scripts.examples.split(' ').slice(1), ...args], { inOrder: true })
}

const readmeBlock = (wanted) => blocksOf('README.md').find(({ language }) => language === wanted).code

test('the examples are green with no warning, and the reviewer needs its skill', async () => {
  const project = examplesProject()
  const { code, out } = await runExamples(project)
  const names = ['patch-reviewer', 'csv-analyst', 'refund-agent', 'support-agent']
  const [reviewer, analyst, refunds, support] = names.map((name) =>
    project.results(`examples/.evalcase/${name}`),
  )

  expect(code, out).toBe(0)
  expect(out).toContain('39 passed | 3 skipped (42)')
  expect(out).toMatch(/figures: recall\.fraud 88%.*accuracy 88%/)
  for (const name of ['ticket-router', 'booking-agent'])
    expect(project.results(`examples/.evalcase/${name}`).result.warnings).toEqual([])
  expect([reviewer, analyst, refunds, support].flatMap(({ result }) => result.warnings)).toEqual([])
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

test("getting started takes a skill's author from a failure to a fix", async () => {
  const model = await serve((request) => {
    const skill = request.body.messages.find(({ role }) => role === 'system')?.content ?? ''
    if (lastMessage(request).includes('word for word')) return completion(skill || 'I have no such skill.')
    return completion(`Fix the login crash${skill.includes('Refs:') ? '\n\nRefs: #482' : ''}`)
  })
  const project = readerProject()
  Object.assign(project.env, { OPENAI_BASE_URL: `${model.url}/v1`, OPENAI_API_KEY: 'a-made-up-key' })

  expect(await follow('docs/guide/getting-started.md#A skill', project)).toEqual([0, 1, 0])
  const rows = project.results('.evalcase/commits').result.case_results
  const baseline = rows.filter(({ configuration }) => configuration === 'without_skill')
  expect(baseline.map(({ status }) => status)).toEqual(['FAIL', 'FAIL'])
})

test('getting started takes a team with a TypeScript function from a failure to a fix', async () => {
  expect(await follow('docs/guide/getting-started.md#A TypeScript function', nodeProject())).toEqual([
    0, 1, 0,
  ])
})

test('getting started takes a team with a Python function from a failure to a fix', async () => {
  const project = readerProject({ 'pyproject.toml': '' })
  expect(await follow('docs/guide/getting-started.md#A Python function', project)).toEqual([0, 1, 0])
})

test('getting started takes a team with an endpoint from an ERROR to a FAIL', async () => {
  const app = await serve(({ body }) => ({ answer: body.question ? 'You have 14 days.' : 'Ask a question.' }))
  const project = readerProject({ 'go.mod': 'module shop\n' })
  project.env.APP_URL = app.url
  expect(await follow('docs/guide/getting-started.md#An endpoint', project)).toEqual([0, 1, 1])
})

test('docs/guide/improve-a-skill.md goes from a failure, by a regression, to a fix', async () => {
  const project = examplesProject()
  const codes = await follow('docs/guide/improve-a-skill.md', project, 'examples/patch-reviewer')
  const feedback = project.read('examples/patch-reviewer/.evalcase/patch-reviewer/iteration-1/feedback.md')

  expect(codes).toEqual([1, 0, 1, 1, 0, 0])
  expect(feedback).toContain('The skill says nothing about shell commands.')
})
