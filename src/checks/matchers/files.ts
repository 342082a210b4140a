import * as v from 'valibot'
import { readInside, statInside } from '../../system/confine.js'
import { LIMITS } from '../../system/limits.js'
import { decode, quote } from '../../system/text.js'
import { filledList, filledText, workspacePath } from '../fields.js'
import { defineMatcher, negate, type Observation } from '../matcher.js'
import { substring } from '../search.js'

export const filesExist = defineMatcher(
  filledList(workspacePath),
  (paths, { workspace }) =>
    paths.map((path, index) => ({
      holds: statInside(workspace, path) !== undefined,
      path: [index],
      claim: [path, 'exist'],
    })),
  { workspace: 'files' },
)

export const filesNotExist = defineMatcher(
  filesExist.schema,
  async (paths, subject) => (await filesExist.observe(paths, subject)).map(negate),
  filesExist.needs,
)

export const fileContains = defineMatcher(
  filledList(v.strictObject({ path: workspacePath, content: filledText })),
  (entries, { workspace }) =>
    entries.map(({ path, content }, index): Observation => {
      const claim: Observation['claim'] = [path, `contain ${quote(content)}`]
      const stats = statInside(workspace, path)
      if (!stats?.isFile()) {
        const seen = stats ? 'it is not a regular file' : 'there is no such file'
        return { holds: false, path: [index, 'path'], claim, seen }
      }
      const { found, seen } = substring.find(
        decode(readInside(workspace, path, LIMITS.checkedFileBytes)),
        content,
      )
      return { holds: found, path: [index, 'content'], claim, seen }
    }),
  { workspace: 'files' },
)
