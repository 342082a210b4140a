import { type Assertion, assertion, findFailures } from '../checks/assertion.js'
import { EXPECTATIONS, type ExpectationName } from '../checks/tables.js'
import type { Grading } from './types.js'

/** One assertion for each kind that the case or its defaults use. */
export async function checkExpect({ evalCase, recording, attempt }: Grading): Promise<Assertion[]> {
  const subject = { recording, workspace: attempt.workspace, forbidden: false }
  const assertions: Assertion[] = []
  for (const kind of Object.keys(EXPECTATIONS) as ExpectationName[]) {
    const checks = evalCase.expect.filter(({ name }) => name === kind)
    if (checks.length === 0) continue
    const failures = await Promise.all(
      checks.map((check) => findFailures(EXPECTATIONS[kind], check, subject)),
    )
    assertions.push(assertion(`expect.${kind}`, failures.flat()))
  }
  return assertions
}
