import type { Check } from '../checks/matcher.js'
import { EXPECTATIONS, type ExpectationName } from '../checks/tables.js'
import type { LoadContext } from './context.js'
import { requirePath } from './paths.js'
import type { ChecksYaml } from './schema/checks.js'
import type { Value } from './yaml/value.js'

/** The entries of a mapping that are checks of the given table. */
export function loadChecks<Name extends string>(
  table: Record<Name, unknown>,
  mapping: Value<ChecksYaml<NoInfer<Name>>>,
): Check<Name>[] {
  return mapping
    .entries()
    .filter(([name]) => Object.hasOwn(table, name))
    .map(([name, args]) => ({ name, args: args.value, at: args.keyAt, places: args.places() }))
}

export function loadExpect(
  context: LoadContext,
  expect: Value<ChecksYaml<ExpectationName>> | undefined,
  defaults: Check<ExpectationName>[] = [],
): Check<ExpectationName>[] {
  if (!expect) return defaults
  const golden = expect.get('golden_file') as Value<string> | undefined
  const own = loadChecks(EXPECTATIONS, expect).map((check) =>
    golden && check.name === 'golden_file'
      ? { ...check, args: requirePath(context, golden, 'file').value }
      : check,
  )
  const kept = defaults.filter(
    ({ name, args }) => Array.isArray(args) || !own.some((check) => check.name === name),
  )
  return [...kept, ...own]
}
