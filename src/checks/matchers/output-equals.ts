import * as v from 'valibot'
import { quote } from '../../system/text.js'
import { checkMapping, flag, text } from '../fields.js'
import { defineMatcher } from '../matcher.js'
import { folded } from '../search.js'
import { reply } from './reply.js'

export const outputEquals = defineMatcher<string | { text: string; ignore_case?: boolean }>(
  v.union([text, checkMapping({ text, ignore_case: v.optional(flag) })]),
  (given, subject) => {
    const { text: wanted, ignore_case } = typeof given === 'string' ? { text: given } : given
    const { name, text: actual } = reply(subject)
    const comparable = (each: string): string => {
      const plain = (subject.forbidden ? folded(each) : each.normalize()).trim().replace(/\r\n?/g, '\n')
      // By way of capitals, ß equals SS.
      return ignore_case ? plain.toUpperCase().toLowerCase() : plain
    }
    const holds = comparable(actual) === comparable(wanted)
    const seen = holds ? undefined : `it is ${quote(subject.brief(actual.trim()))}`
    const predicate = `be ${quote(wanted.trim())}${ignore_case ? ', in any letter case' : ''}`
    return [{ holds, path: typeof given === 'string' ? [] : ['text'], claim: [name, predicate], seen }]
  },
)
