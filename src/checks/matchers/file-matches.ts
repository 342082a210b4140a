import * as v from 'valibot'
import { ExecutionError } from '../../system/errors.js'
import { decode } from '../../system/text.js'
import { isUtf8Text } from '../../system/utf8.js'
import { checkMapping, filledList, needingOneOf, regex, workspacePath } from '../fields.js'
import { defineMatcher } from '../matcher.js'
import { pattern, searchLists } from '../search.js'
import { observeFile } from './files.js'

const patterns = v.optional(filledList(regex))

export const fileMatches = defineMatcher(
  needingOneOf(
    ['all', 'any', 'not'],
    checkMapping({ path: workspacePath, all: patterns, any: patterns, not: patterns }),
  ),
  ({ path, ...lists }, subject) =>
    observeFile(subject, path, 'be a file to search', (bytes) => {
      // No pattern would be found in it, and so none that is forbidden.
      if (!isUtf8Text(bytes)) throw new ExecutionError(`${path} cannot be searched: it is not UTF-8 text`)
      return searchLists(pattern, { name: path, text: decode(bytes) }, lists, ['all', 'any', 'not'])
    }),
  { workspace: 'files' },
)
