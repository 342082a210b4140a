// Which checks keep their recorded results in a replay. Only the workspace is restored, so a user's own code may see
// another world than it did, and a model judge would be paid for the same question twice.
import { resolve } from 'node:path'
import { MATCHERS } from '../../checks/tables.js'
import type { Judgement, Step } from '../../grade/types.js'
import type { Case } from '../../suite/case/types.js'
import { isSource } from '../../suite/depends/named-files.js'
import { checksOf } from '../../suite/grading/needs.js'
import type { Place } from '../../system/place.js'

/** It is recorded for a user's check that broke. */
export const NO_VERDICT: Judgement = { passed: false, assertions: [] }

export function isUsersCode(step: Step): boolean {
  return 'type' in step ? step.type === 'script' : step.name === 'check' || step.name === 'command_succeeds'
}

export function rememberedSteps(evalCase: Case): Step[] {
  return [
    ...checksOf(evalCase).filter(isUsersCode),
    ...evalCase.judges.filter(({ type }) => type !== 'rule_based'),
  ]
}

export function looksAtWorkspace(step: Step): boolean {
  return 'type' in step ? step.type !== 'rule_based' : Boolean(MATCHERS[step.name].needs.workspace)
}

/** The check may have moved to another line since it was recorded. A line of a function's own code has not. */
export function withTodaysPlaces(
  step: Step,
  { passed, assertions }: Judgement,
  projectRoot: string,
): Judgement {
  const placeOf = (recorded: Place | undefined, index: number): Place => {
    if ('criteria' in step) return (step.criteria[index] ?? step).at
    if ('script' in step) return step.script.at
    return recorded && isSource(recorded.file)
      ? { ...recorded, file: resolve(projectRoot, recorded.file) }
      : step.at
  }
  return {
    passed,
    assertions: assertions.map((assertion, index) => ({
      ...assertion,
      failures: assertion.failures.map((failure) => ({ ...failure, at: placeOf(failure.at, index) })),
    })),
  }
}
