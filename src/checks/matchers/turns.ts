import * as v from 'valibot'
import { every, some } from '../../model/outcome.js'
import { answeredTurns, type Turn } from '../../model/recording.js'
import { atLeast, checkMapping, type Field, filledList, needingOneOf, needle } from '../fields.js'
import { defineMatcher, type Matcher, type Observation, under } from '../matcher.js'
import { twoReadings } from '../readings.js'
import { noneOf, searchLists, substring } from '../search.js'
import type { Subject } from '../subject.js'
import { callPattern } from '../tool-calls.js'
import { reply } from './reply.js'
import { countedCalls, toolCalled, toolNotCalled } from './tool-called.js'

const turn = v.union([atLeast(1), v.picklist(['all'])])
const needles = filledList(needle)

const SOME_TURNS =
  'It holds in some turns, and a failure rule with turn: all fires only when it holds in every one. To forbid it in any turn, put the opposite rule, with turn: all, under success. To forbid only all at once, use a check function'

/** A matcher that is shown one turn, or each in its place, as if that were the whole conversation. */
function inTurn<Args extends { turn: number | 'all' }>(
  schema: Field<Args>,
  observe: Matcher<NoInfer<Args>>['observe'],
  forbids?: true | Matcher<NoInfer<Args>>['forbids'],
): Matcher<Args> {
  const isBan = (args: Args, path: Observation['path']): boolean =>
    path[0] !== 'turn' && (forbids === true || Boolean(forbids?.(args, path)))

  const observeIn = (found: Turn, args: Args, subject: Subject): ReturnType<typeof observe> =>
    observe(args, { ...subject, recording: { turns: [found] }, replyName: `turn ${found.turn_number}` })

  async function observeAll(args: Args, subject: Subject): Promise<Observation[]> {
    const turns = await Promise.all(
      answeredTurns(subject.recording).map((each) => observeIn(each, args, subject)),
    )
    const outcomes = turns.map((observations) => every(observations.map(({ holds }) => holds)))
    const isInSome = outcomes.includes(false) && some(outcomes) !== false
    if (!subject.forbidden || isBan(args, []) || !isInSome) return turns.flat()
    return [{ holds: twoReadings(SOME_TURNS), path: ['turn'], claim: ['the conversation', 'meet this rule'] }]
  }

  /** A success rule needs its turn to have completed, and a failure rule looks at any turn that has a reply. */
  function observeTurn(args: Args, subject: Subject): ReturnType<typeof observe> {
    if (args.turn === 'all') return observeAll(args, subject)
    const found = subject.recording.turns[args.turn - 1]
    if (found?.response !== undefined && (subject.forbidden || found.status === 'completed'))
      return observeIn(found, args, subject)
    const seen = found?.status === 'failed' ? 'its post_condition failed' : 'it was not sent'
    return [{ holds: false, path: ['turn'], claim: [`turn ${args.turn}`, 'complete'], seen }]
  }

  return defineMatcher(schema, observeTurn, { forbids: isBan })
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
