import { posix } from 'node:path'
import * as v from 'valibot'
import { pathMatcher } from '../../system/globs.js'
import { glob } from '../fields.js'
import { defineMatcher } from '../matcher.js'
import type { FileChange } from '../subject.js'

const globs = v.pipe(
  v.array(glob),
  v.check(
    (list) => !list.some((each) => /^(\.|\*\*(\/\*+)*)\/?$/.test(posix.normalize(each))),
    'checks nothing: it allows every file',
  ),
)

const describe = (changes: FileChange[]): string =>
  changes.map(({ kind, path }) => `${kind} ${path}`).join(', ')

export const onlyChanged = defineMatcher(
  globs,
  async (allowed, subject) => {
    const changes = await subject.changedFiles()
    const isAllowed = pathMatcher(allowed)
    const others = changes.filter(({ path }) => !isAllowed(path))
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
        seen: shown.length > 0 ? `it ${subject.brief(describe(shown))}` : 'it changed nothing',
        file: others.find(({ kind }) => kind !== 'deleted')?.path,
      },
    ]
  },
  { workspace: 'changes', forbids: true },
)
