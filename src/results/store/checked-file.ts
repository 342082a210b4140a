// Reads a file that the user names, and says which of its values is wrong.
import * as v from 'valibot'
import { shorten } from '../../system/text.js'
import { readVersioned, StoredFileError } from './stored-file.js'

/** `kind` names what the file should be, such as "a result.json". */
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
