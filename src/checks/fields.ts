// The valibot schemas that checks and suites are made of.

import { posix, win32 } from 'node:path'
import * as v from 'valibot'
import { messageOf } from '../system/errors.js'
import type { Json } from '../system/json.js'
import { queryJson } from '../system/jsonpath.js'
import { goRegex } from '../system/regex.js'
import { alwaysSucceeds } from './shell-text.js'

export type Field<T> = v.GenericSchema<T, T>

/** How a check reads a text of its own. That decides how a value is escaped in it, and how it can be mistyped. */
export type Role = 'needle' | 'regex' | 'path' | 'glob' | 'jsonpath' | 'shell' | 'tool' | 'value'

const withRole = <T>(role: Role, field: Field<T>): Field<T> => Object.assign({ role }, field)

export const text = v.string()
export const filledText = v.pipe(text, v.nonEmpty('is empty'))
export const words = v.pipe(text, v.regex(/\S/, 'is blank'))
export const flag = v.boolean()
export const integer = v.pipe(v.number(), v.integer('must be a whole number'))
export const textMap = v.record(text, text)
export const json = v.any() as Field<Json>

/** Text that is looked for inside another. */
export const needle = withRole('needle', filledText)
export const toolName = withRole('tool', filledText)
/** Data that is compared whole. */
export const exactValue = withRole('value', json)

export function between(least: number, most: number, base: Field<number> = integer): Field<number> {
  const message = `must be from ${least} to ${most}`
  return v.pipe(base, v.minValue(least, message), v.maxValue(most, message))
}

export function atLeast(least: number, base: Field<number> = integer): Field<number> {
  return v.pipe(base, v.minValue(least, `must be ${least} or more`))
}

export function filledList<T>(item: Field<T>): Field<T[]> {
  return v.pipe(v.array(item), v.minLength(1, 'is an empty list: give it an item, or remove it'))
}

/** Text that `compile` accepts. Its error becomes the message. */
export function compiling(what: string, compile: (source: string) => unknown): Field<string> {
  return v.pipe(
    filledText,
    v.rawCheck(({ dataset, addIssue }) => {
      try {
        if (dataset.typed && !dataset.issues) compile(dataset.value)
      } catch (error) {
        addIssue({ message: `is not ${what}: ${messageOf(error)}` })
      }
    }),
  )
}

export const regex = withRole('regex', compiling('a regular expression in Go (RE2) syntax', goRegex))

export function staysInside(path: string): boolean {
  return !win32.isAbsolute(path) && !/^\.\.(\/|$)/.test(posix.normalize(path)) && !path.includes('\0')
}

const pathThat = (isInside: (path: string) => boolean): Field<string> =>
  v.pipe(filledText, v.check(isInside, 'must be a relative path that stays inside the workspace'))

export const workspacePath = withRole('path', pathThat(staysInside))
export const glob = withRole(
  'glob',
  pathThat((pattern) => staysInside(pattern.replace(/^\\(?=[^\w\\])/, ''))),
)
export const jsonPath = withRole('jsonpath', text)

export const validJsonPath = compiling('a JSONPath', (path) => queryJson(null, path))

export const shellText: Field<string> = v.pipe(
  withRole('shell', words),
  v.check((run) => !alwaysSucceeds(run), 'checks nothing: it always succeeds'),
)

/** A mapping whose keys are all optional, of which at least one of `keys` must be there. */
export function needingOneOf<T extends object>(keys: (keyof T & string)[], schema: Field<T>): Field<T> {
  return v.pipe(
    schema,
    v.check(
      (value) => keys.some((key) => value[key] !== undefined),
      `checks nothing: give it one of the keys ${keys.join(', ')}`,
    ),
  )
}

/** Marks a mapping of checks, in which an empty key is a mistake and not an absent key. */
export const holdsChecks = { holdsChecks: true }

/** A mapping of what to check, in which `where: {}` is refused and not passed over. */
export function checkMapping<Entries extends v.ObjectEntries>(
  entries: Entries,
): Field<v.InferOutput<v.StrictObjectSchema<Entries, undefined>>> {
  return v.pipe(v.strictObject(entries), v.metadata(holdsChecks)) as never
}
