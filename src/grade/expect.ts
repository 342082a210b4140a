import type { Assertion } from '../checks/assertion.js'
import { ruleText } from '../checks/needs.js'
import { EXPECTATIONS } from '../checks/tables.js'
import { assertChecks } from './checks.js'
import type { Grading } from './types.js'

/** One assertion for each kind that the case or its defaults use, then one for each of `rules`. */
export async function checkExpect(grading: Grading): Promise<Assertion[]> {
  const { expect } = grading.evalCase
  const groups = [
    ...Object.keys(EXPECTATIONS).map((kind) => ({
      text: `expect.${kind}`,
      checks: expect.filter(({ name, isRule }) => name === kind && !isRule),
    })),
    ...expect.flatMap((rule) =>
      rule.isRule ? { text: `expect.rules: ${ruleText(rule)}`, checks: [rule] } : [],
    ),
  ]
  const assertions: Assertion[] = []
  for (const { text, checks } of groups)
    if (checks.length > 0) assertions.push(await assertChecks(grading, text, checks))
  return assertions
}
