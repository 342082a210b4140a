import { type Assertion, assertion, findFailures } from '../checks/assertion.js'
import { ruleText } from '../checks/needs.js'
import { EXPECTATIONS, MATCHERS } from '../checks/tables.js'
import { subjectOf } from './subject.js'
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
  for (const { text, checks } of groups.filter(({ checks }) => checks.length > 0)) {
    const failures = await Promise.all(
      checks.map((check) => findFailures(MATCHERS[check.name], check, subjectOf(grading, check, false))),
    )
    assertions.push(assertion(text, failures.flat()))
  }
  return assertions
}
