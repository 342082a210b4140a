// Reads back a file that a run stored, which may have been damaged since, or written by a later version.

import { readFileSync } from 'node:fs'
import * as v from 'valibot'
import { errorCode, messageOf, UsageError } from '../../system/errors.js'
import { isObject } from '../../system/json.js'
import { decode, shorten } from '../../system/text.js'
import { FORMAT_VERSION } from './attempt-record.js'

export class StoredFileError extends UsageError {}

/** Gives what `read` gives, or the error that says why the file cannot be read. */
export function orDamage<T>(read: () => T): T | StoredFileError {
  try {
    return read()
  } catch (error) {
    if (error instanceof StoredFileError) return error
    throw error
  }
}

/** Gives what `read` gives, or undefined for a file that cannot be read. */
export function unlessDamaged<T>(read: () => T): T | undefined {
  const result = orDamage(read)
  return result instanceof StoredFileError ? undefined : result
}

/** Gives undefined when there is no such file. A file with no `format_version` passes, since skill-up's have none. */
function readVersioned(file: string): unknown {
  let data: unknown
  try {
    data = JSON.parse(decode(readFileSync(file)))
  } catch (error) {
    if (['ENOENT', 'ENOTDIR'].includes(errorCode(error) ?? '')) return undefined
    const why = error instanceof SyntaxError ? 'is damaged: it is not valid JSON' : undefined
    throw new StoredFileError(`${file} ${why ?? `cannot be read: ${messageOf(error)}`}`)
  }
  const version = isObject(data) ? data.format_version : undefined
  if (typeof version === 'number' && version > FORMAT_VERSION) {
    throw new StoredFileError(
      `${file} has format_version ${version}, which is newer than the ${FORMAT_VERSION} that this evalcase reads: upgrade evalcase`,
    )
  }
  return data
}

/** Reads one of evalcase's own files, and gives it exactly as it is stored. */
export function readStored<T>(file: string, schema: v.GenericSchema<T, unknown>): T | undefined {
  const data = readVersioned(file)
  if (data === undefined) return undefined
  if (!isObject(data) || typeof data.format_version !== 'number')
    throw new StoredFileError(`${file} is damaged: it has no format_version`)
  const [issue] = v.safeParse(schema, data, { abortEarly: true }).issues ?? []
  if (issue) throw new StoredFileError(`${file} is damaged: ${v.getDotPath(issue)} is missing or not valid`)
  return data as T
}

/** Reads a file that the user names, and says which value is wrong. `kind` is, for example, "a result.json". */
export function readCheckedFile<T>(file: string, kind: string, schema: v.GenericSchema<unknown, T>): T {
  const data = readVersioned(file)
  if (data === undefined) throw new StoredFileError(`there is no file ${file}`)
  const parsed = v.safeParse(schema, data, { abortEarly: true })
  if (parsed.success) return parsed.output
  const [issue] = parsed.issues
  const fault =
    issue.input === undefined
      ? 'is missing'
      : `should be ${issue.expected}, but is ${shorten(issue.received, 60)}`
  throw new StoredFileError(
    `${file} is damaged, or is not ${kind}: ${v.getDotPath(issue) ?? 'its content'} ${fault}`,
  )
}
