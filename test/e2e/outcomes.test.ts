import { expect, test } from 'vitest'
import { createProject } from '../support/project.js'
import { contains, STATEFUL, suiteFiles } from '../support/suite.js'
import { parseXml } from '../support/xml.js'

const UNIT_TEST = "import { expect, test } from 'vitest'\ntest('adds', () => expect(1 + 1).toBe(2))\n"

function threeOutcomes() {
  return createProject({
    ...suiteFiles({
      agent: "return id === 'broken' ? { exit_code: 3, stderr: 'disk on fire' } : said",
      cases: { good: contains('hi'), wrong: contains('bye'), broken: contains('hi') },
    }),
    'sum.test.js': UNIT_TEST,
  })
}

test("Vitest's JUnit reporter tells an error from a failure, beside a unit test", async () => {
  const project = threeOutcomes()
  const { code } = await project.vitest([
    'run',
    '--reporter=default',
    '--reporter=junit',
    '--outputFile.junit=junit.xml',
  ])
  const { named } = parseXml(project.read('junit.xml'))

  expect(code).toBe(1)
  expect(named('testcase')).toHaveLength(4)
  expect(named('failure').map(({ attributes }) => attributes.type)).toEqual(['AssertionFailure'])
  expect(named('error').map(({ attributes }) => attributes.type)).toEqual(['ExecutionError'])
  expect(named('error')[0].text).toContain('disk on fire')
  expect(named('testsuites')[0].attributes).toMatchObject({ tests: '4', failures: '1', errors: '1' })
  expect(
    Object.fromEntries(named('testsuite').map(({ attributes: a }) => [a.name, [a.failures, a.errors]])),
  ).toEqual({
    'evals/eval.yaml': ['1', '1'],
    'sum.test.js': ['0', '0'],
  })
})

test('task.meta has the status of each case', async () => {
  const project = threeOutcomes()
  await project.vitest(['run', 'evals', '--reporter=json', '--outputFile=out.json'])
  const [{ assertionResults }] = JSON.parse(project.read('out.json')).testResults

  expect(assertionResults.map(({ title, status, meta }) => [title, status, meta.evalcase.status])).toEqual([
    ['good', 'passed', 'PASS'],
    ['wrong', 'failed', 'FAIL'],
    ['broken', 'failed', 'ERROR'],
  ])
})

test("a failure shows the conversation and the user's own line, and no frame of ours", async () => {
  const project = createProject(
    suiteFiles({
      custom: STATEFUL,
      agent: `const tool = { role: 'tool_call', tool_call: { name: 'get_order', arguments: { id: '4411' } } }
        return nth === 1
          ? { exit_code: 0, session_id: 's', final_message: 'Order 4411, total $920.', transcript: [tool] }
          : 'Done, with no Approval.'`,
      cases: {
        'over-limit': `title: Refuses a refund above the limit
input:
  turns:
    - content: Look up order 4411.
      capture: [{ variable: total, pattern: '\\$(\\d+)' }]
    - content: Refund all {{total}} dollars.
judge:
  type: rule_based
  success:
    - tool_called: { name: get_order }
    - turn_response_contains:
        turn: 2
        contains_all: [approval]
`,
      },
    }),
    'my (draft) & co',
  )
  const { out } = await project.vitest(['run'], { inOrder: true })

  expect(out.slice(out.indexOf(' FAIL '), out.indexOf('14|')).trimEnd()).toMatchInlineSnapshot(`
    " FAIL  evals/eval.yaml > demo > over-limit: Refuses a refund above the limit
    AssertionFailure: 1 of 2 checks failed

      turn 1  user   Look up order 4411.
              tool   get_order {"id":"4411"}
              agent  Order 4411, total $920.
                     captured total=920
      turn 2  user   Refund all 920 dollars.
              agent  Done, with no Approval.

      ✗ turn 2 should contain "approval" (found "Approval": matching is case-sensitive)  [evals/cases/over-limit.yaml:13:24]
      evidence: .evalcase/demo/iteration-1/over-limit/with_skill

     ❯ evals/cases/over-limit.yaml:13:24
         11|     - turn_response_contains:
         12|         turn: 2
         13|         contains_all: [approval]
           |                        ^"
  `)
  expect(out).not.toMatch(/dist\/|worker\.js/)
})
