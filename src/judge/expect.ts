import { type Assertion, assertion, findFailures } from '../checks/assertion.js'
import { EXPECTATIONS, type ExpectationName } from '../checks/tables.js'
import type { Grading } from './types.js'

/** One assertion for each kind that the case or its defaults use. */
export function checkExpect({ evalCase, recording, attempt }: Grading): Assertion[] {
  const subject = { recording, workspace: attempt.workspace, forbidden: false }
  return (Object.keys(EXPECTATIONS) as ExpectationName[]).flatMap((kind) => {
    const checks = evalCase.expect.filter(({ name }) => name === kind)
    const failures = checks.flatMap((check) => findFailures(EXPECTATIONS[kind], check, subject))
    return checks.length > 0 ? [assertion(`expect.${kind}`, failures)] : []
  })
}
