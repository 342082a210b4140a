// Reads one of our JSON files, which may have been edited, cut short or written by another version.
import { readFileSync } from 'node:fs'
import * as v from 'valibot'
import { errorCode, messageOf, UsageError } from '../system/errors.js'
import { isObject } from '../system/json.js'
import { decode, oneLine, shorten } from '../system/text.js'
import { FORMAT_VERSION } from './attempt-record.js'

function readJson(file: string): unknown {
  try {
    return JSON.parse(decode(readFileSync(file)))
  } catch (error) {
    if (errorCode(error) === 'ENOENT') throw new UsageError(`there is no file ${file}`)
    const fault = error instanceof SyntaxError ? 'is damaged, or is not JSON in UTF-8' : 'cannot be read'
    throw new UsageError(`${file} ${fault}: ${oneLine(messageOf(error))}`)
  }
}

/** `kind` names what the file should be, such as "a result.json". */
export function readCheckedFile<T>(file: string, kind: string, schema: v.GenericSchema<unknown, T>): T {
  const data = readJson(file)
  if (isObject(data) && Number(data.format_version) > FORMAT_VERSION) {
    throw new UsageError(
      `${file} has format_version ${data.format_version}, and this evalcase reads up to ${FORMAT_VERSION}: update evalcase to open it`,
    )
  }
  const parsed = v.safeParse(schema, data, { abortEarly: true })
  if (parsed.success) return parsed.output
  const [issue] = parsed.issues
  const fault =
    issue.input === undefined
      ? 'is missing'
      : `should be ${issue.expected}, but is ${shorten(issue.received, 60)}`
  throw new UsageError(
    `${file} is damaged, or is not ${kind}: ${v.getDotPath(issue) ?? 'its content'} ${fault}`,
  )
}
