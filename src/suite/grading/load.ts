import { basename } from 'node:path'
import { readSchemaFile } from '../../checks/json-schema.js'
import type { LoadedCheck } from '../../checks/matcher.js'
import {
  type CheckName,
  EXPECTATIONS,
  type ExpectationName,
  fileOf,
  MATCHERS,
  RULES,
  withFile,
} from '../../checks/tables.js'
import { messageOf } from '../../system/errors.js'
import { isMisencoded } from '../../system/files.js'
import { isObject } from '../../system/json.js'
import { NOT_UTF8 } from '../../system/text.js'
import type { LoadContext } from '../context.js'
import { readCheckTexts } from '../lint/check-texts.js'
import { requirePath } from '../paths.js'
import type { ChecksYaml, ExpectYaml } from '../schema/checks.js'
import { Value } from '../yaml/value.js'
import { faultsOfSchema } from './schema-faults.js'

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
  if (isMisencoded(path)) context.diagnostics.error(at, `${field}: ${written.path} ${NOT_UTF8}`)
  return withFile(check, path)
}

function checkSchema({ diagnostics }: LoadContext, check: LoadedCheck<CheckName>, field: string): void {
  const { args, places } = check
  const given = MATCHERS[check.name].needs.file?.kind === 'schema' && isObject(args) ? args.schema : undefined
  if (given === undefined) return
  const what = `${field}.schema${typeof given === 'string' ? ` (${basename(given)})` : ''}`
  try {
    const schema = isObject(given) ? given : readSchemaFile(String(given))
    for (const { message, isFatal } of faultsOfSchema(schema))
      diagnostics[isFatal ? 'error' : 'warn'](places.schema, `${what}: ${message}`)
  } catch (error) {
    diagnostics.error(places.schema, `${what} is not a JSON Schema: ${messageOf(error)}`)
  }
}

function loadCheck<Name extends CheckName>(
  context: LoadContext,
  name: Name,
  args: Value,
  forbidden: boolean,
): LoadedCheck<Name> {
  const written: LoadedCheck<Name> = { name, args: args.value, at: args.keyAt, places: args.places() }
  if (args.damaged) return written
  const readings = readCheckTexts(context.diagnostics, MATCHERS[name], args, forbidden)
  if (readings) written.readings = readings
  const check = context.diagnostics.unlessFaulty(() => locateFile(context, written, args))
  if (check) checkSchema(context, check, args.field)
  return check ?? written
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
    .map(([name, args]) => loadCheck(context, name, args, forbidden))
}

/** A case's lists and rules add to the defaults, and its other kinds replace them. Without `defaults`, these are the suite's. */
export function loadExpect(
  context: LoadContext,
  expect: Value<ExpectYaml> | undefined,
  defaults?: LoadedCheck<ExpectationName>[],
): LoadedCheck<ExpectationName>[] {
  if (!expect) return defaults ?? []
  const own = loadChecks(context, EXPECTATIONS, expect)
  const rules = (expect.get('rules')?.items() ?? []).flatMap((rule) => loadChecks(context, RULES, rule))
  const checks = [...own, ...rules.map((rule) => ({ ...rule, isRule: true as const }))]
  if (!defaults) return checks.map((check) => ({ ...check, isDefault: true }))
  const kept = defaults.filter(
    ({ name, args, isRule }) => isRule || Array.isArray(args) || !own.some((check) => check.name === name),
  )
  return [...kept, ...checks]
}
