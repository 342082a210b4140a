import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Check } from 'evalcase'
import { expect } from 'vitest'

const sum = (amounts: number[]): number => amounts.reduce((total, amount) => total + amount, 0)

/** Compares two things that the agent did, which no matcher can. */
export const ledgerMatchesCalls: Check = ({ workspace, toolCalls }) => {
  const orders: Record<string, { refunded: number }> = JSON.parse(
    readFileSync(join(workspace, 'orders.json'), 'utf8'),
  )
  const refunds = toolCalls.filter(({ name }) => name === 'issue_refund')

  expect(sum(Object.values(orders).map(({ refunded }) => refunded))).toBe(
    sum(refunds.map((call) => Number(call.arguments.amount))),
  )
}
