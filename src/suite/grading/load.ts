import type { Check } from '../../checks/matcher.js'
import { EXPECTATIONS, type ExpectationName } from '../../checks/tables.js'
import { NOT_UTF8 } from '../../system/utf8.js'
import type { LoadContext } from '../context.js'
import { isMisencoded } from '../lint/encodings.js'
import { requirePath } from '../paths.js'
import type { ChecksYaml } from '../schema/checks.js'
import type { Value } from '../yaml/value.js'
import { warnIfWeak } from './weak-checks.js'

/** The entries of a mapping that are checks of the given table. `forbidden` is true under `failure`. */
export function loadChecks<Name extends string>(
  { diagnostics }: LoadContext,
  table: Record<Name, unknown>,
  mapping: Value<ChecksYaml<NoInfer<Name>>>,
  forbidden = false,
): Check<Name>[] {
  return mapping
    .entries()
    .filter(([name]) => Object.hasOwn(table, name))
    .map(([name, args]) => {
      if (!args.damaged) warnIfWeak(diagnostics, name, args, forbidden)
      return { name, args: args.value, at: args.keyAt, places: args.places() }
    })
}

function goldenPath(context: LoadContext, golden: Value<string>): string {
  const errorsBefore = context.diagnostics.errors.length
  const { value: file, at } = requirePath(context, golden, 'file')
  if (context.diagnostics.errors.length === errorsBefore && isMisencoded(file))
    context.diagnostics.error(at, `${golden.field}: ${golden.value} ${NOT_UTF8}`)
  return file
}

export function loadExpect(
  context: LoadContext,
  expect: Value<ChecksYaml<ExpectationName>> | undefined,
  defaults: Check<ExpectationName>[] = [],
): Check<ExpectationName>[] {
  if (!expect) return defaults
  const golden = expect.get('golden_file') as Value<string> | undefined
  const own = loadChecks(context, EXPECTATIONS, expect).map((check) =>
    golden && check.name === 'golden_file' ? { ...check, args: goldenPath(context, golden) } : check,
  )
  const kept = defaults.filter(
    ({ name, args }) => Array.isArray(args) || !own.some((check) => check.name === name),
  )
  return [...kept, ...own]
}
