// What a loaded check needs besides the conversation, as its matcher declares it.
import { basename } from 'node:path'
import { isObject } from '../system/json.js'
import type { Place } from '../system/place.js'
import type { CheckFileKind, LoadedCheck } from './matcher.js'
import { type CheckName, MATCHERS } from './tables.js'

export interface CheckFile {
  path: string
  kind: CheckFileKind
  at: Place
}

/** The file of the suite that the check reads or imports. */
export function fileOf({ name, args, at, places }: LoadedCheck<CheckName>): CheckFile | undefined {
  const { key, kind } = MATCHERS[name].needs.file ?? {}
  const path = key && isObject(args) ? args[key] : !key && args
  return kind && typeof path === 'string' ? { path, kind, at: (key && places[key]) || at } : undefined
}

/** The check with another path for its file. */
export function withFile<Name extends CheckName>(check: LoadedCheck<Name>, path: string): LoadedCheck<Name> {
  const key = MATCHERS[check.name].needs.file?.key
  return { ...check, args: key ? { ...(check.args as object), [key]: path } : path }
}

/** What names a rule in results. It is the same in every checkout, so a file has only its name. */
export function ruleText(rule: LoadedCheck<CheckName>): string {
  const file = fileOf(rule)
  return `${rule.name} ${JSON.stringify((file ? withFile(rule, basename(file.path)) : rule).args)}`
}
