// The `files` of an entry: paths of files or folders to copy, and texts to write.
import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import { staysInside } from '../../checks/fields.js'
import type { Place } from '../../system/place.js'
import { quote } from '../../system/text.js'
import type { Reporter } from '../diagnostics.js'
import { type Data, fieldsOf, firstText, isBlank, isScalar, itemsOf, named, textOf } from './fields.js'

/** `path` is in the workspace. `source` is absolute. */
export type InputFile = { path: string; at: Place } & ({ source: string } | { content: string })

const PATHS = ['path', 'dest', 'destination', 'target', 'to', 'filename', 'file', 'name']
const SOURCES = ['source', 'src', 'from']
const CONTENTS = ['content', 'contents', 'text']

function readItem(item: Data, bases: string[], diagnostics: Reporter): InputFile[] {
  const { at, field } = item
  const from = firstText(item, SOURCES)
  const written = isScalar(item) ? item : (firstText(item, PATHS) ?? from)
  if (!written || isBlank(written)) {
    diagnostics.error(at, `${field} must be a path, or an object with path and content`)
    return []
  }
  const path = textOf(written)
  const content = named(item, CONTENTS).find(({ value }) => value !== null)
  if (content) return [{ path, content: textOf(content), at }]
  const tried = [...new Set(bases.map((base) => resolve(base, textOf(from ?? written))))]
  return [{ path, source: tried.find(existsSync) ?? (tried[0] as string), at }]
}

/** `bases` are the folders in which a path is looked for. A file that is not there is for the caller to report. */
export function filesOf(data: Data, bases: string[], diagnostics: Reporter): InputFile[] {
  if (isBlank(data)) return []
  const isTable = fieldsOf(data).length > 0 && !firstText(data, [...PATHS, ...SOURCES])
  const files = isTable
    ? fieldsOf(data).map(([path, content]) => ({ path, content: textOf(content), at: content.keyAt }))
    : itemsOf(data).flatMap((item) => readItem(item, bases, diagnostics))
  return files.filter(({ path, at }) => {
    if (!staysInside(path))
      diagnostics.error(
        at,
        `${data.field}: ${quote(path)} must be a relative path that stays inside the workspace`,
      )
    return staysInside(path)
  })
}
