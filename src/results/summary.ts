import type { Assertion } from '../checks/assertion.js'
import type { Usage } from '../model/recording.js'

export interface AssertionSummary {
  passed: number
  failed: number
  total: number
  pass_rate: number
}

/** A pass that asserted nothing has the rate 1. */
export function summarizeAssertions({
  assertions,
  status,
}: {
  assertions: Assertion[]
  status: string
}): AssertionSummary {
  const total = assertions.length
  const passed = assertions.filter((each) => each.passed).length
  return {
    passed,
    failed: total - passed,
    total,
    pass_rate: total > 0 ? passed / total : Number(status === 'PASS'),
  }
}

export function tokensOf({ input_tokens, output_tokens }: Usage): number {
  return input_tokens + output_tokens
}

export function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0)
}

export function mean(values: number[]): number {
  return values.length > 0 ? sum(values) / values.length : 0
}
