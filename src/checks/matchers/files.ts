import { posix } from 'node:path'
import * as v from 'valibot'
import { type Outcome, Unknown } from '../../model/outcome.js'
import { pathMatcher } from '../../system/globs.js'
import { decode, isUtf8Text, quote } from '../../system/text.js'
import { checkMapping, filledList, glob, needingOneOf, needle, regex, workspacePath } from '../fields.js'
import { defineMatcher, type Observation, opposite, under } from '../matcher.js'
import { byBothReadings } from '../readings.js'
import { allOf, isUnderNot, pattern, searchLists, substring } from '../search.js'
import type { FileChange, PathKind, Subject } from '../subject.js'

const NO_FILE: Record<Exclude<PathKind, 'file'>, string> = {
  absent: 'there is no such file',
  other: 'it is not a regular file',
  own: 'evalcase made it to call the agent, so it does not count',
}

/** Whether there is something at the path. A path that may be meant as a glob has its second reading tried. */
async function isThere(subject: Subject, path: string, isFound: boolean): Promise<Outcome> {
  const globs = !isFound && subject.readings?.get(path)?.patterns
  const others = globs ? await subject.find(globs) : []
  return byBothReadings(subject, path, isFound, () => others.length > 0)
}

/** What `observe` finds in the file at the argument `path`. When there is no file, the predicate does not hold. */
export async function observeFile(
  subject: Subject,
  path: string,
  predicate: string,
  observe: (text: string) => Observation[] | Promise<Observation[]>,
): Promise<Observation[]> {
  const kind = subject.kindOf(path)
  if (kind !== 'file') {
    const holds = await isThere(subject, path, false)
    return [{ holds, path: ['path'], claim: [path, predicate], seen: NO_FILE[kind] }]
  }
  const bytes = subject.read(path)
  const observations = await observe(decode(bytes))
  // Nothing would be found in a file of another encoding, so a text that is forbidden would pass.
  const unreadable = !isUtf8Text(bytes) && new Unknown(`${path} cannot be searched: it is not UTF-8 text`)
  return observations.map((observation) => {
    const isMissed = observation.holds === Boolean(observation.negated)
    const passesByThat = Boolean(observation.negated) !== subject.forbidden
    return {
      ...observation,
      file: path,
      holds: (isMissed && passesByThat && unreadable) || observation.holds,
    }
  })
}

export const filesExist = defineMatcher(
  filledList(workspacePath),
  (paths, subject) =>
    Promise.all(
      paths.map(async (path, index): Promise<Observation> => {
        const kind = subject.kindOf(path)
        return {
          holds: await isThere(subject, path, kind === 'file' || kind === 'other'),
          path: [index],
          claim: [path, 'exist'],
          seen: kind === 'own' ? NO_FILE.own : undefined,
          file: kind === 'file' ? path : undefined,
        }
      }),
    ),
  { workspace: 'files' },
)

export const filesNotExist = opposite(filesExist)

export const fileContains = defineMatcher(
  filledList(v.strictObject({ path: workspacePath, content: needle })),
  async (entries, subject) => {
    const observations: Observation[] = []
    for (const [index, { path, content }] of entries.entries()) {
      const predicate = `contain ${quote(content)}`
      const observed = await observeFile(subject, path, predicate, (text) =>
        allOf(substring, { name: path, text, subject }, [content]).map((each) => ({
          ...each,
          path: ['content'],
        })),
      )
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
    observeFile(subject, path, 'be a file to search', (text) =>
      searchLists(pattern, { name: path, text, subject }, lists, ['all', 'any', 'not']),
    ),
  { workspace: 'files', forbids: isUnderNot },
)

const globs = v.pipe(
  v.array(glob),
  v.check(
    (list) => !list.some((each) => /^(\.|\*\*(\/\*+)*)\/?$/.test(posix.normalize(each))),
    'checks nothing: it allows every file',
  ),
)

const describeChanges = (changes: FileChange[]): string =>
  changes.map(({ kind, path }) => `${kind} ${path}`).join(', ')

export const onlyChanged = defineMatcher(
  globs,
  async (allowed, subject) => {
    const changes = await subject.changedFiles()
    const isAllowed = pathMatcher(allowed)
    const isExcepted = pathMatcher(allowed.flatMap((each) => /^!(.+)/.exec(each)?.[1] ?? []))
    const others = changes.filter(({ path }) => !isAllowed(path) || isExcepted(path))
    const shown = others.length > 0 ? others : changes
    return [
      {
        holds: others.length === 0,
        negated: true,
        path: [],
        claim: [
          'the agent',
          allowed.length > 0 ? `change a file outside ${allowed.join(', ')}` : 'change any file',
        ],
        seen: shown.length > 0 ? `it ${subject.brief(describeChanges(shown))}` : 'it changed nothing',
        file: others.find(({ kind }) => kind !== 'deleted')?.path,
      },
    ]
  },
  { workspace: 'changes', forbids: true },
)
