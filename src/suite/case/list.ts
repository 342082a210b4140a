// cases.files
import { realpathSync } from 'node:fs'
import { basename, extname, join, resolve } from 'node:path'
import { type FileSet, findFiles, isGlob, setAround } from '../../system/globs.js'
import { LIMITS } from '../../system/limits.js'
import { displayPath, formatPlace, type Place, relativePlace } from '../../system/place.js'
import { count, quote } from '../../system/text.js'
import type { LoadContext } from '../context.js'
import { basesOf, findPath, requirePath } from '../paths.js'
import { isEvalFileName } from '../select/discovery.js'
import { outputGlobs } from '../skills/load.js'
import { Unread } from '../yaml/reader.js'
import type { Value } from '../yaml/value.js'
import type { CaseSource } from './load.js'
import type { CaseIdentity } from './types.js'

export interface CaseList {
  sources: CaseSource[]
  /** Everything that the entries could match, now or when a file is added. */
  sets: FileSet[]
}

async function expandGlob(context: LoadContext, entry: Value<string>, sets: FileSet[]): Promise<string[]> {
  for (const set of sets) {
    const files = (await findFiles(set))
      .map((path) => join(set.root, path))
      .filter((file) => /\.(ya?ml|json)$/i.test(file) && !/^\.[#_]/.test(basename(file)))
      .filter((file) => file !== context.evalFile && !isEvalFileName(file))
    if (files.length > 0) return files
  }
  const tried = basesOf(context).join(' and ')
  context.diagnostics.error(
    entry.at,
    `${entry.field}: no case file matches ${entry.value} (tried in ${tried})`,
  )
  return []
}

async function filesOf(context: LoadContext, entry: Value<string>, sets: FileSet[]): Promise<string[]> {
  if (isGlob(entry.value) && !findPath(context, entry.value)) {
    const candidates = basesOf(context)
      .map((base) => setAround(base, entry.value))
      .map((set) => ({ ...set, exclude: ['**/node_modules', ...outputGlobs(set.root, context.outputs)] }))
    sets.push(...candidates)
    return expandGlob(context, entry, candidates)
  }
  const file = context.diagnostics.unlessFaulty(() => requirePath(context, entry, 'file').value)
  if (!file) context.suiteFiles.add(resolve(context.skillRoot, entry.value))
  return file ? [file] : []
}

export function refuseTooMany({ diagnostics }: LoadContext, at: Place): void {
  diagnostics.error(at, `the suite is over the limit of ${count(LIMITS.cases, 'case')}`)
}

export async function listCases(context: LoadContext, entries: Value<unknown[]>): Promise<CaseList> {
  const { diagnostics } = context
  const list: CaseList = { sources: [], sets: [] }
  const lineOfFile = new Map<string, number>()
  const tooMany = (): CaseList => {
    refuseTooMany(context, entries.keyAt)
    return { ...list, sources: [] }
  }
  if (entries.value.length > LIMITS.cases) return tooMany()
  for (const [index, entry] of entries.items().entries()) {
    const listedAt = entry.at
    if (entry.value instanceof Unread) {
      list.sources.push({ origin: entry.value, defaultId: `case-${index + 1}`, listedAt })
      continue
    }
    for (const file of await filesOf(context, entry as Value<string>, list.sets)) {
      const real = realpathSync.native(file)
      const earlier = lineOfFile.get(real)
      if (earlier)
        diagnostics.error(
          listedAt,
          `${displayPath(context.projectRoot, file)} is listed twice: here and on line ${earlier}`,
        )
      else list.sources.push({ origin: file, defaultId: basename(file, extname(file)), listedAt })
      lineOfFile.set(real, listedAt.line)
      context.suiteFiles.add(file)
    }
  }
  return list.sources.length > LIMITS.cases ? tooMany() : list
}

export function checkUniqueIds({ diagnostics, projectRoot }: LoadContext, cases: CaseIdentity[]): void {
  const firstWithId = new Map<string, CaseIdentity>()
  for (const each of cases) {
    const first = firstWithId.get(each.id)
    const where = (which: CaseIdentity): string =>
      formatPlace(relativePlace(projectRoot, which.row?.at ?? which.at))
    if (first)
      diagnostics.error(
        each.listedAt,
        `two cases have the id ${quote(each.id)}: ${where(first)} and ${where(each)}`,
      )
    else firstWithId.set(each.id, each)
  }
}
