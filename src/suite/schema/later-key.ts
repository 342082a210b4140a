import * as v from 'valibot'
import type { ParsedNode } from 'yaml'

export interface LaterKey {
  /** Whether a value is meant for the key, even if it is wrong in its details. */
  isMeant(node: ParsedNode): boolean
}

/**
 * A top-level key that the first release did not have. A suite may keep notes under that name or a similar one, so
 * a value of another shape and a near miss of the name are warnings.
 */
export function laterKey<S extends v.GenericSchema>(
  schema: S,
  isMeant: LaterKey['isMeant'],
): v.OptionalSchema<S, undefined> & LaterKey {
  return { ...v.optional(schema), isMeant }
}
