import * as v from 'valibot'
import { ExecutionError } from '../../system/errors.js'
import { decode, quote } from '../../system/text.js'
import { isUtf8Text } from '../../system/utf8.js'
import { checkMapping, filledList, needingOneOf, needle, regex, workspacePath } from '../fields.js'
import { defineMatcher, type Observation, opposite, under } from '../matcher.js'
import { isUnderNot, pattern, searchLists, substring } from '../search.js'
import type { PathKind, Subject } from '../subject.js'

const NO_FILE: Record<Exclude<PathKind, 'file'>, string> = {
  absent: 'there is no such file',
  other: 'it is not a regular file',
  own: 'evalcase made it to call the agent, so it does not count',
}

/** What `observe` finds in the file at the argument `path`. When there is no file, the predicate does not hold. */
export async function observeFile(
  subject: Subject,
  path: string,
  predicate: string,
  observe: (bytes: Buffer) => Observation[] | Promise<Observation[]>,
): Promise<Observation[]> {
  const kind = subject.kindOf(path)
  if (kind !== 'file')
    return [{ holds: false, path: ['path'], claim: [path, predicate], seen: NO_FILE[kind] }]
  return (await observe(subject.read(path))).map((observation) => ({ ...observation, file: path }))
}

export const filesExist = defineMatcher(
  filledList(workspacePath),
  (paths, subject) =>
    paths.map((path, index): Observation => {
      const kind = subject.kindOf(path)
      return {
        holds: kind === 'file' || kind === 'other',
        path: [index],
        claim: [path, 'exist'],
        seen: kind === 'own' ? NO_FILE.own : undefined,
        file: kind === 'file' ? path : undefined,
      }
    }),
  { workspace: 'files' },
)

export const filesNotExist = opposite(filesExist)

export const fileContains = defineMatcher(
  filledList(v.strictObject({ path: workspacePath, content: needle })),
  async (entries, subject) => {
    const observations: Observation[] = []
    for (const [index, { path, content }] of entries.entries()) {
      const predicate = `contain ${quote(content)}`
      const observed = await observeFile(subject, path, predicate, (bytes) => {
        const { found, seen } = substring.find(decode(bytes), content)
        return [{ holds: found, path: ['content'], claim: [path, predicate], seen }]
      })
      observations.push(...under(index, observed))
    }
    return observations
  },
  { workspace: 'files' },
)

const patterns = v.optional(filledList(regex))

export const fileMatches = defineMatcher(
  needingOneOf(
    ['all', 'any', 'not'],
    checkMapping({ path: workspacePath, all: patterns, any: patterns, not: patterns }),
  ),
  ({ path, ...lists }, subject) =>
    observeFile(subject, path, 'be a file to search', (bytes) => {
      // No pattern would be found in such a file, so one that is forbidden would pass.
      if (!isUtf8Text(bytes)) throw new ExecutionError(`${path} cannot be searched: it is not UTF-8 text`)
      return searchLists(pattern, { name: path, text: decode(bytes) }, lists, ['all', 'any', 'not'])
    }),
  { workspace: 'files', forbids: isUnderNot },
)
