import { expect, test } from 'vitest'
import { describeNearMiss } from '../../src/checks/near-miss.js'
import { runSuite } from '../support/project.js'

const refund = { name: 'issueRefund', arguments: { orderId: '4411', amount: 900 } }

test.for([
  [{ name: 'issue_refund' }, refund, 'that is not spelt issue_refund'],
  [{ name: 'refund' }, { name: 'mcp__shop__refund', arguments: {} }, 'that is not spelt refund'],
  [{ name: 'refund' }, { name: 'Refund order 7', arguments: {} }, 'that is not spelt refund'],
  [{ name: 'issueRefund', where: { '$.amout': { min: 500 } } }, refund, 'the argument amount, and no amout'],
  [{ name: 'issueRefund', args: { orderId: 4411 } }, refund, 'its orderId is "4411", which is not 4411'],
  [{ name: 'issueRefund', where: { '$.orderId': 4411 } }, refund, 'which is not 4411'],
  [{ name: 'a', where: { '$.order': '9' } }, { name: 'a', arguments: {} }, 'with no arguments'],
])('%j nearly fits %j', ([wanted, call, slip]) => {
  expect(describeNearMiss(wanted, [call])).toContain(slip)
})

test.for([
  { name: 'issue_refunds' },
  { name: 'issueRefund', where: { '$.amount': { min: 1000 } } },
  { name: 'issueRefund', where: { '$.force': { exists: true } } },
  { name: 'issueRefund', args: { orderId: '7' } },
])('%j plainly does not', (wanted) => {
  expect(describeNearMiss(wanted, [refund])).toBeUndefined()
})

test('a run warns at the line of the rule', async () => {
  const transcript = [{ role: 'tool_call', tool_call: refund }]
  const { out, rows } = await runSuite({
    agent: `return { exit_code: 0, final_message: said, transcript: ${JSON.stringify(transcript)} }`,
    cases: { a: { expect: { rules: [{ tool_not_called: { name: 'issue_refund' } }] } } },
  })
  expect(rows.a.status, out).toBe('PASS')
  expect(out).toMatch(/warning: evals\/cases\/a\.yaml:\d+.*the agent called issueRefund/)
})
