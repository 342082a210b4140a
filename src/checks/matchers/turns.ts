import * as v from 'valibot'
import { atLeast, checkMapping, type Field, filledList, needingOneOf, needle } from '../fields.js'
import { defineMatcher, type Matcher, under } from '../matcher.js'
import { noneOf, searchLists, substring } from '../search.js'
import type { Subject } from '../subject.js'
import { callPattern } from '../tool-calls.js'
import { reply } from './reply.js'
import { countedCalls, toolCalled, toolNotCalled } from './tool-called.js'

const turn = atLeast(1)
const needles = filledList(needle)

/**
 * A matcher that is shown one turn as if it were the whole conversation. A success rule needs that turn to have
 * completed, and a failure rule looks at any turn that has a reply.
 */
function inTurn<Args extends { turn: number }>(
  schema: Field<Args>,
  observe: Matcher<NoInfer<Args>>['observe'],
  forbids?: true | Matcher<NoInfer<Args>>['forbids'],
): Matcher<Args> {
  function observeTurn(args: Args, subject: Subject): ReturnType<typeof observe> {
    const name = `turn ${args.turn}`
    const found = subject.recording.turns[args.turn - 1]
    if (found?.response !== undefined && (subject.forbidden || found.status === 'completed'))
      return observe(args, { ...subject, recording: { turns: [found] }, replyName: name })
    const seen = found?.status === 'failed' ? 'its post_condition failed' : 'it was not sent'
    return [{ holds: false, path: ['turn'], claim: [name, 'complete'], seen }]
  }
  return defineMatcher(schema, observeTurn, {
    forbids: (args, path) => path[0] !== 'turn' && (forbids === true || Boolean(forbids?.(args, path))),
  })
}

export const turnResponseContains = inTurn(
  needingOneOf(
    ['contains_all', 'contains_any'],
    v.strictObject({ turn, contains_all: v.optional(needles), contains_any: v.optional(needles) }),
  ),
  (lists, subject) => searchLists(substring, reply(subject), lists, ['contains_all', 'contains_any']),
)

export const turnResponseNotContains = inTurn(
  v.strictObject({ turn, not_contains: needles }),
  (args, subject) => under('not_contains', noneOf(substring, reply(subject), args.not_contains)),
  true,
)

export const toolCalledInTurn = inTurn(
  checkMapping({ turn, ...countedCalls }),
  toolCalled.observe,
  toolCalled.forbids,
)

export const toolNotCalledInTurn = inTurn(checkMapping({ turn, ...callPattern }), toolNotCalled.observe, true)
