import * as v from 'valibot'
import type { Turn } from '../../model/recording.js'
import { atLeast, checkMapping, type Field, filledList, filledText, needingOneOf } from '../fields.js'
import { defineMatcher, type Matcher, negate, type Observation, under } from '../matcher.js'
import { type Haystack, noneOf, searchLists, substring } from '../search.js'
import type { Subject } from '../subject.js'
import { callPattern } from '../tool-calls.js'
import { countedCalls, observeCalls } from './tool-called.js'

const turn = atLeast(1)
const needles = filledList(filledText)

/** A success rule needs its turn to have completed. A failure rule looks at any turn that has a reply. */
function turnMatcher<Args extends { turn: number }>(
  schema: Field<Args>,
  observe: (args: Args, turn: Turn, reply: Haystack, subject: Subject) => Observation[],
): Matcher<Args> {
  return defineMatcher(schema, (args, subject) => {
    const name = `turn ${args.turn}`
    const found = subject.recording.turns[args.turn - 1]
    if (found?.response !== undefined && (subject.forbidden || found.status === 'completed')) {
      return observe(args, found, { name, text: found.response }, subject)
    }
    const seen = found?.status === 'failed' ? 'its post_condition failed' : 'it was not sent'
    return [{ holds: false, path: ['turn'], claim: [name, 'complete'], seen }]
  })
}

export const turnResponseContains = turnMatcher(
  needingOneOf(
    ['contains_all', 'contains_any'],
    v.strictObject({ turn, contains_all: v.optional(needles), contains_any: v.optional(needles) }),
  ),
  (lists, _, reply) => searchLists(substring, reply, lists, ['contains_all', 'contains_any']),
)

export const turnResponseNotContains = turnMatcher(
  v.strictObject({ turn, not_contains: needles }),
  (args, _, reply) => under('not_contains', noneOf(substring, reply, args.not_contains)),
)

export const toolCalledInTurn = turnMatcher(
  checkMapping({ turn, ...countedCalls }),
  (wanted, found, { name }, subject) => [observeCalls(name, [found], wanted, subject, !subject.forbidden)],
)

export const toolNotCalledInTurn = turnMatcher(
  checkMapping({ turn, ...callPattern }),
  (wanted, found, { name }, subject) => [
    negate(observeCalls(name, [found], wanted, subject, subject.forbidden)),
  ],
)
