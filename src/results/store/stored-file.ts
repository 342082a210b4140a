// Reads back a file that a run stored, which may have been damaged since, or written by a later version.
import { readFileSync } from 'node:fs'
import * as v from 'valibot'
import { errorCode, messageOf, UsageError } from '../../system/errors.js'
import { isObject } from '../../system/json.js'
import { decode } from '../../system/text.js'
import { FORMAT_VERSION } from './attempt-record.js'

export class StoredFileError extends UsageError {}

/** What `read` gives, or why it could not. */
export function orDamage<T>(read: () => T): T | StoredFileError {
  try {
    return read()
  } catch (error) {
    if (error instanceof StoredFileError) return error
    throw error
  }
}

/** Undefined when there is no such file. One with no `format_version` passes, since skill-up's have none. */
export function readVersioned(file: string): unknown {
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

/** One of evalcase's own files, exactly as it is stored. */
export function readStored<T>(file: string, schema: v.GenericSchema<T, unknown>): T | undefined {
  const data = readVersioned(file)
  if (data === undefined) return undefined
  if (!isObject(data) || typeof data.format_version !== 'number')
    throw new StoredFileError(`${file} is damaged: it has no format_version`)
  const [issue] = v.safeParse(schema, data, { abortEarly: true }).issues ?? []
  if (issue) throw new StoredFileError(`${file} is damaged: ${v.getDotPath(issue)} is missing or not valid`)
  return data as T
}
