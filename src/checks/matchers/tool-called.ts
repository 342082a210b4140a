import * as v from 'valibot'
import { every, isUnknown, not, type Outcome } from '../../model/outcome.js'
import { count } from '../../system/text.js'
import { atLeast, checkMapping, type Field, needingOneOf } from '../fields.js'
import { defineMatcher, type Observation, opposite, unreportedCalls } from '../matcher.js'
import type { Subject } from '../subject.js'
import {
  type Call,
  type CallPattern,
  callPattern,
  callsOf,
  describeCalls,
  describePattern,
  fits,
} from '../tool-calls.js'

type Range = { min?: number; max?: number }
type Counted = CallPattern & { times?: number | Range }

const bound = v.optional(atLeast(0))
const range: Field<Range> = v.pipe(
  needingOneOf<Range>(['min', 'max'], checkMapping({ min: bound, max: bound })),
  v.check(({ min, max }) => min !== 0 || max !== undefined, 'checks nothing: any number is 0 or more'),
  v.check(({ min = 0, max = Infinity }) => min <= max, 'can never hold: min is above max'),
)

export const countedCalls = { ...callPattern, times: v.optional(v.union([atLeast(0), range])) }

function describeTimes(min: number, max: number): string {
  if (min === max) return ` exactly ${count(min, 'time')}`
  if (max === Infinity) return min === 1 ? '' : ` at least ${count(min, 'time')}`
  return min === 0 ? ` at most ${count(max, 'time')}` : ` from ${min} to ${max} times`
}

function rangeOf({ times = { min: 1 } }: Counted): Required<Range> {
  return typeof times === 'number' ? { min: times, max: times } : { min: 0, max: Infinity, ...times }
}

function observeCalls(wanted: Counted, subject: Subject): Observation[] {
  const { min, max } = rangeOf(wanted)
  const calls = callsOf(subject.recording)
  const fitsOf = (forbidden: boolean): Outcome[] =>
    calls.map((call) => fits(call, wanted, { ...subject, forbidden }))
  const outcomes = fitsOf(subject.forbidden !== (min === 0))
  const fitting = calls.filter((_, index) => outcomes[index] === true)
  // A call in doubt does not help to reach a number that is required, but it may be one too many.
  const doubts = outcomes.filter(isUnknown)
  const excess =
    max < Infinity && !subject.forbidden
      ? fitsOf(true).filter((each, index) => isUnknown(each) && outcomes[index] !== true)
      : doubts
  const unreported = unreportedCalls(subject.recording)
  // A plain wish for a call fails when none was reported, as it does in skill-up.
  const isPlain = !subject.forbidden && !wanted.where && !wanted.status && wanted.times === undefined
  const unseen = (!isPlain && unreported) || false
  const named = fitting.length > 0 ? fitting : calls.filter((call) => call.name === wanted.name)
  const tally = wanted.times === undefined ? '' : `${count(fitting.length, 'such call')}: `
  const describe = (call: Call): string =>
    JSON.stringify(call.arguments) + (wanted.status ? ` (${call.status || 'no status'})` : '')
  const others =
    unreported && calls.length === 0 ? 'the agent returned no transcript of its calls' : describeCalls(calls)
  const seen =
    named.length > 0 ? `it was called with ${subject.brief(named.map(describe).join(', then '))}` : others
  const reaches = (times: number, unsure: Outcome[]): Outcome =>
    fitting.length >= times || (unsure[times - fitting.length - 1] ?? (times < Infinity && unseen))
  return [
    {
      holds: every([reaches(min, doubts), not(reaches(max + 1, excess))]),
      path: [fitting.length > 0 && wanted.times !== undefined ? 'times' : 'name'],
      claim: [subject.replyName ?? 'the agent', `call ${describePattern(wanted)}${describeTimes(min, max)}`],
      seen: tally + seen,
    },
  ]
}

export const toolCalled = defineMatcher<Counted>(checkMapping(countedCalls), observeCalls, {
  forbids: (wanted) => rangeOf(wanted).min === 0,
})

export const toolNotCalled = opposite(toolCalled, checkMapping(callPattern))
