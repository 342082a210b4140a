import { statSync } from 'node:fs'
import type { LoadedCheck } from '../../checks/matcher.js'
import { fileOf, withFile } from '../../checks/needs.js'
import { type CheckName, EXPECTATIONS, type ExpectationName, RULES } from '../../checks/tables.js'
import { NOT_UTF8 } from '../../system/utf8.js'
import type { LoadContext } from '../context.js'
import { isMisencoded } from '../lint/encodings.js'
import { requirePath } from '../paths.js'
import type { ChecksYaml, ExpectYaml } from '../schema/checks.js'
import { Value } from '../yaml/value.js'
import { warnIfWeak } from './weak-checks.js'

/** The check with the absolute path of its file, if it names one. */
function locateFile<Name extends CheckName>(
  context: LoadContext,
  check: LoadedCheck<Name>,
  { at: argsAt, field }: Value,
): LoadedCheck<Name> {
  const written = fileOf(check)
  if (!written) return check
  const at = written.at === check.at ? argsAt : written.at
  const path = requirePath(context, new Value(written.path, at, field), 'file').value
  if (statSync(path, { throwIfNoEntry: false })?.isFile() && isMisencoded(path))
    context.diagnostics.error(at, `${field}: ${written.path} ${NOT_UTF8}`)
  return withFile(check, path)
}

/** The entries of a mapping that are checks of the given table. `forbidden` is true under `failure`. */
export function loadChecks<Name extends CheckName>(
  context: LoadContext,
  table: Record<Name, unknown>,
  mapping: Value<ChecksYaml<NoInfer<Name>>>,
  forbidden = false,
): LoadedCheck<Name>[] {
  return mapping
    .entries()
    .filter(([name]) => Object.hasOwn(table, name))
    .map(([name, args]) => {
      if (!args.damaged) warnIfWeak(context.diagnostics, name, args, forbidden)
      return locateFile(context, { name, args: args.value, at: args.keyAt, places: args.places() }, args)
    })
}

/** A case's lists and rules add to the defaults, and its other kinds replace them. */
export function loadExpect(
  context: LoadContext,
  expect: Value<ExpectYaml> | undefined,
  defaults: LoadedCheck<ExpectationName>[] = [],
): LoadedCheck<ExpectationName>[] {
  if (!expect) return defaults
  const own = loadChecks(context, EXPECTATIONS, expect)
  const rules = (expect.get('rules')?.items() ?? []).flatMap((rule) => loadChecks(context, RULES, rule))
  const kept = defaults.filter(
    ({ name, args, isRule }) => isRule || Array.isArray(args) || !own.some((check) => check.name === name),
  )
  return [...kept, ...own, ...rules.map((rule) => ({ ...rule, isRule: true as const }))]
}
