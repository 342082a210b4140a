import { Redactor } from '../../../run/redact.js'
import { isBroken } from '../../../suite/types.js'
import type { Problem } from '../../../system/place.js'
import { type ErrorParts, noVerdict } from '../../test-error.js'
import type { EvalModule } from './eval-module.js'

export function problemOf({ suite, obstacle }: EvalModule): Problem | undefined {
  if (isBroken(suite)) return new Redactor(suite).loadErrors('the suite', suite.errors)
  if (obstacle) return { message: obstacle }
  return suite.isolation?.refusal
}

/** The error of a suite that cannot run at all. */
export function refusalOf(module: EvalModule): ErrorParts | undefined {
  const problem = problemOf(module)
  return problem && noVerdict(module.suite.projectRoot, problem)
}
