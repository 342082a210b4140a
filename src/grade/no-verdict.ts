import { asExecutionError, ExecutionError } from '../system/errors.js'
import type { Place } from '../system/place.js'

/** The error of a judge that broke, with the judge named. */
export function noVerdict(judge: string, cause: unknown, at: Place): ExecutionError {
  const error = asExecutionError(cause, { at })
  return new ExecutionError(`${judge} gave no verdict: ${error.message}`, error)
}
