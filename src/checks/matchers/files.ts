import * as v from 'valibot'
import { decode, quote } from '../../system/text.js'
import { filledList, filledText, workspacePath } from '../fields.js'
import { defineMatcher, negate, type Observation, under } from '../matcher.js'
import { substring } from '../search.js'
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

export const filesNotExist = defineMatcher(
  filesExist.schema,
  async (paths, subject) => (await filesExist.observe(paths, subject)).map(negate),
  filesExist.needs,
)

export const fileContains = defineMatcher(
  filledList(v.strictObject({ path: workspacePath, content: filledText })),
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
